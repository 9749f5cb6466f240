//! Compares JSON values by what they mean, since a tool on the way may have spelled them afresh.

use std::ops::Range;

use candymill_base::json::key::{unquote, with_content};
use candymill_base::json::members::{Field, fields, items};

/// Whether two valid values are equal, apart from whitespace, escapes, the order of keys and the
/// spelling of numbers. The work is bounded by the nesting and the keys of `ours`.
pub fn are_equal(ours: &[u8], theirs: &[u8]) -> bool {
    if ours == theirs {
        return true;
    }
    let same = |one: Range<usize>, other: Range<usize>| are_equal(&ours[one], &theirs[other]);
    match (ours[0], theirs[0]) {
        (b'[', b'[') => {
            let mut others = items(theirs, 0);
            items(ours, 0).all(|one| others.next().is_some_and(|other| same(one, other)))
                && others.next().is_none()
        }
        (b'{', b'{') => {
            let is_in_theirs = |Field { key, value }| {
                let name = unquote(&ours[key.span]);
                let other = fields(theirs, 0).find(|other| other.key.is(theirs, &name));
                other.is_some_and(|other| same(value, other.value))
            };
            fields(ours, 0).count() == fields(theirs, 0).count()
                && fields(ours, 0).all(is_in_theirs)
        }
        (b'"', b'"') => {
            with_content(ours, |one| with_content(theirs, |other| one == other)) == Some(Some(true))
        }
        _ => {
            let number = |text| str::from_utf8(text).ok()?.parse::<f64>().ok();
            number(ours).is_some_and(|one| number(theirs) == Some(one))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_spelling_may_differ() {
        for (one, other, are_same) in [
            ("3", "3.0", true),
            ("0.25", "25e-2", true),
            (r#""a/é""#, r#""\u0061\/\u00e9""#, true),
            (r#"[{"a":[1,2],"b":null}]"#, r#"[ {"b": null, "a": [1.0, 2]} ]"#, true),
            ("3", "4", false),
            ("3", r#""3""#, false),
            ("1", "true", false),
            (r#""a""#, r#""A""#, false),
            ("[1,2]", "[1,2,3]", false),
            ("[]", "{}", false),
            (r#"{"a":1}"#, r#"{"a":1,"b":2}"#, false),
            (r#"{"a":1,"b":2}"#, r#"{"a":1,"c":2}"#, false),
        ] {
            assert_eq!(are_equal(one.as_bytes(), other.as_bytes()), are_same, "{one} {other}");
            assert_eq!(are_equal(other.as_bytes(), one.as_bytes()), are_same, "{other} {one}");
        }
    }
}
