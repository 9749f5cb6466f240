//! The numbers, lists and matrices that a level is made of.

use std::ops::Range;

use super::members::items;
use super::number::whole_number;
use crate::game::{LevelProblem, MAX_LEVEL_SIDE};
use crate::text::excerpt;

pub type Read<T> = Result<T, LevelProblem>;

/// Dataframes write null or NaN where a record has no such field.
pub fn is_given(text: &[u8], value: &Range<usize>) -> bool {
    !matches!(&text[value.clone()], b"null" | b"NaN")
}

pub fn number(text: &[u8], value: Range<usize>, field: &str) -> Read<i64> {
    let spelled = str::from_utf8(&text[value.clone()]).unwrap_or("null");
    whole_number(spelled).map_err(|_| wrong_kind(text, value, field, "given in whole numbers"))
}

pub fn list(text: &[u8], value: Range<usize>, field: &str) -> Read<Vec<i64>> {
    short_list(text, value, field, "a list of up to 16 numbers")?
        .map(|item| number(text, item, field))
        .collect()
}

pub fn matrix(text: &[u8], value: Range<usize>, field: &str) -> Read<Vec<Vec<i64>>> {
    const WANTED: &str = "a list of rows, with sides up to 16";
    let row =
        |row| short_list(text, row, field, WANTED)?.map(|cell| number(text, cell, field)).collect();
    short_list(text, value, field, WANTED)?.map(row).collect()
}

/// The items of a list that is no longer than anything in a level.
pub fn short_list(
    text: &[u8],
    value: Range<usize>,
    field: &str,
    wanted: &'static str,
) -> Read<impl Iterator<Item = Range<usize>>> {
    if text[value.start] != b'[' || items(text, value.start).nth(MAX_LEVEL_SIDE).is_some() {
        return Err(wrong_kind(text, value, field, wanted));
    }
    Ok(items(text, value.start))
}

pub fn wrong_kind(
    text: &[u8],
    value: Range<usize>,
    field: &str,
    wanted: &'static str,
) -> LevelProblem {
    LevelProblem::WrongKind { place: format!("\"{field}\""), wanted, found: excerpt(&text[value]) }
}
