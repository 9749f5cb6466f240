//! A record's text to a level.

use std::ops::Range;

use super::error::RecordError;
use super::layout::Layout;
use super::members::{fields, items};
use super::number::whole_number;
use super::record::Record;
use crate::game::{GoalParts, Level, LevelBuilder, LevelError, LevelProblem, MAX_LEVEL_SIDE};
use crate::text::excerpt;

type Read<T> = Result<T, LevelProblem>;

impl From<LevelProblem> for RecordError {
    fn from(problem: LevelProblem) -> Self {
        Self::Level(LevelError(problem))
    }
}

/// Validates all of `record`, and leaves its fields in `layout`.
pub fn parse_level(record: Record<'_>, layout: &mut Layout) -> Result<Level, RecordError> {
    layout.parse_object(record)?;
    let text = record.text;
    let optional =
        |name| Ok::<_, RecordError>(layout.find(text, name)?.filter(|value| is_given(text, value)));
    let required = |name, default: Option<usize>| match (optional(name)?, default) {
        (Some(value), _) => Ok::<_, RecordError>(number(text, value, name)?),
        (None, Some(default)) => Ok(default as i64),
        (None, None) => Err(LevelProblem::Missing(name).into()),
    };
    let board = optional("board")?.map(|value| matrix(text, value, "board")).transpose()?;
    let builder = LevelBuilder {
        rows: required("rows", board.as_ref().map(Vec::len))?,
        cols: required("cols", board.as_ref().map(|rows| rows.first().map_or(0, Vec::len)))?,
        colors: required("colors", None)?,
        moves: required("moves", None)?,
        weights: optional("weights")?.map(|value| list(text, value, "weights")).transpose()?,
        goal: optional("goal")?.map(|value| goal(text, value)).transpose()?,
        board,
    };
    builder.build().map_err(RecordError::Level)
}

/// Dataframes write null or NaN where a record has no such field.
pub fn is_given(text: &[u8], value: &Range<usize>) -> bool {
    !matches!(&text[value.clone()], b"null" | b"NaN")
}

fn goal(text: &[u8], value: Range<usize>) -> Read<GoalParts> {
    if text[value.start] != b'{' {
        return Err(wrong_kind(text, value, "goal", "an object such as {\"total\":40}"));
    }
    let mut parts = GoalParts::default();
    for field in fields(text, value.start) {
        let name = ["total", "collect", "jelly"].into_iter().find(|name| field.key.is(text, name));
        match name {
            None => return Err(LevelProblem::UnknownGoal(excerpt(&text[field.key.span]))),
            Some(_) if !is_given(text, &field.value) => {}
            Some(name @ "total") => parts.total = number(text, field.value, name)?,
            Some(name @ "collect") => parts.collect = list(text, field.value, name)?,
            Some(name) => parts.jelly = Some(matrix(text, field.value, name)?),
        }
    }
    Ok(parts)
}

fn number(text: &[u8], value: Range<usize>, field: &str) -> Read<i64> {
    let spelled = str::from_utf8(&text[value.clone()]).unwrap_or("null");
    whole_number(spelled).map_err(|_| wrong_kind(text, value, field, "given in whole numbers"))
}

fn list(text: &[u8], value: Range<usize>, field: &str) -> Read<Vec<i64>> {
    short_list(text, value, field, "a list of up to 16 numbers")?
        .map(|item| number(text, item, field))
        .collect()
}

fn matrix(text: &[u8], value: Range<usize>, field: &str) -> Read<Vec<Vec<i64>>> {
    const WANTED: &str = "a list of rows, with sides up to 16";
    let row =
        |row| short_list(text, row, field, WANTED)?.map(|cell| number(text, cell, field)).collect();
    short_list(text, value, field, WANTED)?.map(row).collect()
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

fn wrong_kind(text: &[u8], value: Range<usize>, field: &str, wanted: &'static str) -> LevelProblem {
    LevelProblem::WrongKind { place: format!("\"{field}\""), wanted, found: excerpt(&text[value]) }
}
