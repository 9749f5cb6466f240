//! Names the group that a record is scored in.

use std::borrow::Cow;
use std::ops::Range;

use candymill_base::json::key::unquote;
use candymill_base::json::members::is_given;

/// Takes a value of a valid record.
pub fn name(text: &[u8], value: Range<usize>) -> Cow<'_, str> {
    if !is_given(text, &value) {
        return "".into();
    }
    match &text[value] {
        [b'"', plain @ .., b'"'] if !plain.contains(&b'\\') => String::from_utf8_lossy(plain),
        escaped @ [b'"', ..] => unquote(escaped).into(),
        nested @ [b'[' | b'{', ..] => compact(&String::from_utf8_lossy(nested)).into(),
        other => String::from_utf8_lossy(other),
    }
}

/// Drops the whitespace outside strings. Parsing would round numbers, and refuse NaN.
fn compact(json: &str) -> String {
    let mut compact = String::with_capacity(json.len());
    let mut in_string = false;
    let mut is_escaped = false;
    for character in json.chars() {
        if character == '"' && !is_escaped {
            in_string = !in_string;
        }
        is_escaped = character == '\\' && !is_escaped;
        if in_string || !character.is_ascii_whitespace() {
            compact.push(character);
        }
    }
    compact
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_is_itself_and_anything_else_its_compact_json() {
        for (json, wanted) in [
            (r#"" a é ""#, " a é "),
            (r#""\u0061\n\"""#, "a\n\""),
            (r#""""#, ""),
            ("null", ""),
            ("NaN", ""),
            ("0.70", "0.70"),
            ("false", "false"),
            ("{ \"a b\" :\r\n[1, NaN] }", r#"{"a b":[1,NaN]}"#),
            (r#"["\" ", "\\", " "]"#, r#"["\" ","\\"," "]"#),
        ] {
            assert_eq!(name(json.as_bytes(), 0..json.len()), wanted);
        }
    }
}
