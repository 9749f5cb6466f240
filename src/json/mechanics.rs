//! A level's `mechanics` to its settings.

use std::ops::Range;

use super::error::RecordError;
use super::key::unquote;
use super::layout::Layout;
use super::level_value::{Read, is_given, number, short_list, wrong_kind};
use super::members::{Field, fields, items};
use crate::game::{LevelProblem, MAX_LEVEL_SIDE, MechanicsSettings};
use crate::text::excerpt;

const KEYS: [&str; 6] =
    ["specials", "pieces", "spawners", "ingredient_spawners", "exits", "max_ingredients"];

const FIELD: &str = "mechanics";

/// The settings of a record that is in `layout`, unless it has none or only the user's own data.
pub fn mechanics_of(
    text: &[u8],
    layout: &Layout,
) -> Result<Option<MechanicsSettings>, RecordError> {
    // The user's own data may stand twice, like any other field of theirs.
    if !given_values(text, layout).iter().any(|value| has_a_key(text, value)) {
        return Ok(None);
    }
    let value = layout.find(text, FIELD)?.filter(|value| has_a_key(text, value));
    Ok(value.map(|value| settings(text, value)).transpose()?)
}

/// Whether the record has such a field at all.
pub fn mentions_mechanics(text: &[u8], layout: &Layout) -> bool {
    !given_values(text, layout).is_empty()
}

fn given_values(text: &[u8], layout: &Layout) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    layout.for_each_field(text, |field| {
        if field.key.is_ignoring_case(text, FIELD) && is_given(text, &field.value) {
            values.push(field.value.clone());
        }
    });
    values
}

/// A value that has none of the keys is the user's own data.
fn has_a_key(text: &[u8], value: &Range<usize>) -> bool {
    text[value.start] == b'{'
        && given_fields(text, value).any(|field| name_of(text, &field).is_some())
}

fn given_fields<'a>(
    text: &'a [u8],
    object: &Range<usize>,
) -> impl Iterator<Item = Field> + use<'a> {
    fields(text, object.start).filter(|field| is_given(text, &field.value))
}

fn name_of(text: &[u8], field: &Field) -> Option<&'static str> {
    KEYS.into_iter().find(|name| field.key.is(text, name))
}

fn settings(text: &[u8], object: Range<usize>) -> Read<MechanicsSettings> {
    let mut settings = MechanicsSettings::default();
    for field in given_fields(text, &object) {
        let name = name_of(text, &field);
        let Field { key, value } = field;
        match name {
            None => return Err(LevelProblem::UnknownMechanic(excerpt(&text[key.span]))),
            Some(name @ "specials") => settings.specials = boolean(text, value, name)?,
            Some(name @ "pieces") => settings.pieces = Some(strings(text, value, name)?),
            Some(name @ "spawners") => settings.spawners = Some(cells(text, value, name)?),
            Some(name @ "exits") => settings.exits = Some(cells(text, value, name)?),
            Some(name @ "ingredient_spawners") => {
                settings.ingredient_spawners = Some(cells(text, value, name)?);
            }
            Some(name) => settings.max_ingredients = Some(number(text, value, name)?),
        }
    }
    Ok(settings)
}

fn boolean(text: &[u8], value: Range<usize>, field: &str) -> Read<bool> {
    match &text[value.clone()] {
        b"true" => Ok(true),
        b"false" => Ok(false),
        _ => Err(wrong_kind(text, value, field, "true or false")),
    }
}

fn strings(text: &[u8], value: Range<usize>, field: &str) -> Read<Vec<String>> {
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

fn cells(text: &[u8], value: Range<usize>, field: &str) -> Read<Vec<[i64; 2]>> {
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
