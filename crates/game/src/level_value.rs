//! The numbers, lists and matrices that a level is made of.

use std::ops::Range;

use crate::{LevelProblem, MAX_LEVEL_SIDE};
use candymill_base::json::key::unquote;
use candymill_base::json::members::items;
use candymill_base::json::number::whole_number;
use candymill_base::text::excerpt;

pub type Read<T> = Result<T, LevelProblem>;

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

pub fn boolean(text: &[u8], value: Range<usize>, field: &str) -> Read<bool> {
    match &text[value.clone()] {
        b"true" => Ok(true),
        b"false" => Ok(false),
        _ => Err(wrong_kind(text, value, field, "true or false")),
    }
}

pub fn piece_rows(text: &[u8], value: Range<usize>, field: &str) -> Read<Vec<String>> {
    const WANTED: &str = "a list of 1 to 16 strings, each a row of 1 to 16 pieces";
    let mut rows = Vec::new();
    for row in short_list(text, value.clone(), field, WANTED)? {
        if text[row.start] != b'"' {
            return Err(wrong_kind(text, value, field, WANTED));
        }
        let symbols = unquote(&text[row.clone()]);
        if !(1..=MAX_LEVEL_SIDE).contains(&symbols.chars().count()) {
            return Err(wrong_kind(text, row, field, WANTED));
        }
        rows.push(symbols);
    }
    if rows.is_empty() { Err(wrong_kind(text, value, field, WANTED)) } else { Ok(rows) }
}

pub fn cells(text: &[u8], value: Range<usize>, field: &str) -> Read<Vec<[i64; 2]>> {
    const WANTED: &str = "a list of cells, each [row,col]";
    if text[value.start] != b'[' {
        return Err(wrong_kind(text, value, field, WANTED));
    }
    let cell = |cell: Range<usize>| {
        let pair = Vec::from_iter(short_list(text, cell.clone(), field, WANTED)?);
        let Ok([row, col]) = <[_; 2]>::try_from(pair) else {
            return Err(wrong_kind(text, cell, field, WANTED));
        };
        Ok([number(text, row, field)?, number(text, col, field)?])
    };
    items(text, value.start).map(cell).collect()
}

/// The items of a list that is no longer than anything in a level.
fn short_list(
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
