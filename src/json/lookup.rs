//! Finds a field by its name, and a nested value by its path.

use std::ops::Range;

use super::error::RecordError;
use candymill_base::json::key::Key;
use candymill_base::json::members::{Field, fields, items};
use candymill_base::text::excerpt;

/// A value's place in its record, if it is there.
pub type Found = Result<Option<Range<usize>>, RecordError>;

/// The value under the key `name` or, failing that, under the only key that differs in case.
/// `for_each_field` goes through an object's fields.
pub fn by_name(text: &[u8], name: &str, for_each_field: impl Fn(&mut dyn FnMut(&Field))) -> Found {
    for matches in [Key::is, Key::is_ignoring_case] {
        let mut first = None;
        let mut second = None;
        for_each_field(&mut |field| {
            if second.is_none() && matches(&field.key, text, name) {
                match first {
                    None => first = Some(field.clone()),
                    Some(_) => second = Some(field.clone()),
                }
            }
        });
        match (first, second) {
            (None, _) => {}
            (Some(only), None) => return Ok(Some(only.value)),
            (Some(first), Some(second)) => {
                let keys = [first, second].map(|field| excerpt(&text[field.key.span]));
                return Err(RecordError::TwoFields { field: name.into(), keys });
            }
        }
    }
    Ok(None)
}

/// Follows keys and list indices, as in `choices.0.text`, from a valid `value`.
pub fn by_path(text: &[u8], mut value: Range<usize>, path: &str) -> Found {
    for step in path.split('.') {
        let inner = match text[value.start] {
            b'{' => by_name(text, step, |visit| {
                fields(text, value.start).for_each(|field| visit(&field))
            })?,
            b'[' => step.parse().ok().and_then(|index| items(text, value.start).nth(index)),
            _ => None,
        };
        let Some(inner) = inner else { return Ok(None) };
        value = inner;
    }
    Ok(Some(value))
}
