//! Goes through the objects and arrays of text that has been validated.

use std::ops::Range;

use super::key::Key;
use super::syntax::{self, skip_space};

/// A field of an object.
#[derive(Clone, Debug)]
pub struct Field {
    pub key: Key,
    pub value: Range<usize>,
}

/// The fields that follow `at`, which is at an object's opening brace or the end of one of its values.
pub fn fields(text: &[u8], mut at: usize) -> impl Iterator<Item = Field> {
    std::iter::from_fn(move || {
        let key = syntax::key(text, next_member(text, at)?).ok()?;
        let start = skip_space(text, skip_space(text, key.span.end) + 1);
        at = syntax::value(text, start, 0).ok()?;
        Some(Field { key, value: start..at })
    })
}

/// The items of the array that opens at `at`.
pub fn items(text: &[u8], mut at: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = next_member(text, at)?;
        at = syntax::value(text, start, 0).ok()?;
        Some(start..at)
    })
}

/// Dataframes write null or NaN where a record has no such field.
pub fn is_given(text: &[u8], value: &Range<usize>) -> bool {
    !matches!(&text[value.clone()], b"null" | b"NaN")
}

fn next_member(text: &[u8], at: usize) -> Option<usize> {
    let mark = skip_space(text, at);
    let start = skip_space(text, mark + 1);
    let closes = |at: usize| matches!(text.get(at), None | Some(b'}' | b']'));
    if closes(mark) || closes(start) { None } else { Some(start) }
}
