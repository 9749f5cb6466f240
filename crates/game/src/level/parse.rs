//! Parses a level's JSON into a [`RawLevel`].
//!
//! This step checks only the keys and the types of their values, and leaves ranges and consistency
//! to [`validate`](super::validate). It works on spans of text that is already known to be valid
//! JSON, so that an error can quote a value just as it was written. Each function that reads a
//! value takes the text, the value's span and its key, and fails if the value has another type.

use std::ops::Range;
use std::str::FromStr;

use candymill_base::error::Error;
use candymill_base::json::syntax::{self, skip_space};
use candymill_base::json::syntax_report::SyntaxReport;
use candymill_base::json::{items, unquote, whole_number};
use candymill_base::text::excerpt;

use crate::goal::Objective;
use crate::level::Level;
use crate::level::builder::LevelBuilder;
use crate::level::keys::{ExtraKeys, Section, Values};
use crate::level::validate::{
    LevelError, LevelErrorKind, LevelResult, MAX_LEVEL_SIDE, RawGoal, RawLevel, RawMechanics,
};

/// Parses a level from one JSON object, as `candymill play` does. An unknown key is an error,
/// unless it is at the top level and its value is a string. Other data of your own goes under
/// `meta`.
///
/// # Errors
///
/// Fails if the text is not valid JSON, or does not describe a valid level.
impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        // A syntax error names a line only if the text has several.
        let first_line = text.trim_end().contains('\n').then_some(1);
        let text = text.as_bytes();
        if let Err(error) = syntax::validate(text) {
            return Err(Error::Request(SyntaxReport::new(text, error, first_line).to_string()));
        }
        parse_level(text, ExtraKeys::default()).map_err(|error| Error::Request(error.to_string()))
    }
}

/// Parses and validates a level from text that is known to be valid JSON. Fails at the first key or
/// value that is wrong.
pub fn parse_level(text: &[u8], extra: ExtraKeys<'_>) -> Result<Level, LevelError> {
    let start = skip_space(text, 0);
    if text[start] != b'{' {
        return Err(LevelErrorKind::NotAnObject(excerpt(&text[start..])).into());
    }
    let level = Object::read(text, start, Section::Top, extra)?;
    let goal = level.nested("goal", Section::Goal, r#"an object such as {"total":40}"#)?;
    let mechanics =
        level.nested("mechanics", Section::Mechanics, r#"an object such as {"specials":true}"#)?;
    // Dataframes write an object of nulls for a level that has no mechanics.
    let mechanics = mechanics.filter(|mechanics| !mechanics.values.is_empty());
    let mechanics = mechanics.as_ref().map(raw_mechanics).transpose()?;

    let board = level.get("board", matrix)?;
    let pieces = mechanics.as_ref().and_then(|mechanics| mechanics.pieces.as_ref());
    // `rows` and `cols` default to the size of `board`, or else of `pieces`.
    let size = match (&board, pieces) {
        (Some(rows), _) => Some((rows.len(), rows.first().map_or(0, Vec::len))),
        (None, Some(rows)) => Some((rows.len(), rows[0].chars().count())),
        (None, None) => None,
    };
    let required = |name, default: Option<usize>| {
        let given = level.get(name, number)?;
        given.or(default.map(|default| default as i64)).ok_or(LevelErrorKind::Missing(name))
    };
    let raw = RawLevel {
        rows: required("rows", size.map(|(rows, _)| rows))?,
        cols: required("cols", size.map(|(_, cols)| cols))?,
        colors: required("colors", None)?,
        moves: required("moves", None)?,
        weights: level.get("weights", list)?,
        goal: goal.as_ref().map(raw_goal).transpose()?,
        board,
        mechanics,
    };
    LevelBuilder(raw).build()
}

fn raw_goal(goal: &Object<'_>) -> LevelResult<RawGoal> {
    let mut raw = RawGoal {
        total: goal.get("total", number)?.unwrap_or(0),
        collect: goal.get("collect", list)?.unwrap_or_default(),
        jelly: goal.get("jelly", matrix)?,
        ..RawGoal::default()
    };
    for objective in Objective::ALL {
        raw.objectives[objective as usize] = goal.get(objective.name(), number)?;
    }
    Ok(raw)
}

fn raw_mechanics(mechanics: &Object<'_>) -> LevelResult<RawMechanics> {
    Ok(RawMechanics {
        specials: mechanics.get("specials", boolean)?.unwrap_or(false),
        pieces: mechanics.get("pieces", piece_rows)?,
        spawners: mechanics.get("spawners", cells)?,
        ingredient_spawners: mechanics.get("ingredient_spawners", cells)?,
        exits: mechanics.get("exits", cells)?,
        max_ingredients: mechanics.get("max_ingredients", number)?,
    })
}

/// The JSON object of a level, of its goal or of its mechanics, whose keys have been checked.
struct Object<'a> {
    text: &'a [u8],
    values: Values,
}

impl<'a> Object<'a> {
    fn read(
        text: &'a [u8],
        start: usize,
        section: Section,
        extra: ExtraKeys<'_>,
    ) -> LevelResult<Self> {
        let values = Values::read(text, start, section, extra).map_err(LevelErrorKind::Key)?;
        Ok(Self { text, values })
    }

    /// Returns the value of the key `name` as `parse` reads it, or `None` if it is absent.
    fn get<T>(
        &self,
        name: &str,
        parse: fn(&[u8], Range<usize>, &str) -> LevelResult<T>,
    ) -> LevelResult<Option<T>> {
        self.values.get(name).map(|value| parse(self.text, value, name)).transpose()
    }

    /// Returns the object under the key `name`. For any other value, the error says that `wanted`
    /// was expected.
    fn nested(
        &self,
        name: &str,
        section: Section,
        wanted: &'static str,
    ) -> LevelResult<Option<Self>> {
        let Some(value) = self.values.get(name) else { return Ok(None) };
        if self.text[value.start] != b'{' {
            return Err(wrong_type(self.text, value, name, wanted));
        }
        Self::read(self.text, value.start, section, ExtraKeys::default()).map(Some)
    }
}

fn number(text: &[u8], value: Range<usize>, key: &str) -> LevelResult<i64> {
    let spelled = str::from_utf8(&text[value.clone()]).unwrap_or("null");
    whole_number(spelled).map_err(|_| wrong_type(text, value, key, "given in whole numbers"))
}

fn list(text: &[u8], value: Range<usize>, key: &str) -> LevelResult<Vec<i64>> {
    short_list(text, value, key, "a list of up to 16 numbers")?
        .map(|item| number(text, item, key))
        .collect()
}

fn matrix(text: &[u8], value: Range<usize>, key: &str) -> LevelResult<Vec<Vec<i64>>> {
    const WANTED: &str = "a list of rows, with sides up to 16";
    let row =
        |row| short_list(text, row, key, WANTED)?.map(|cell| number(text, cell, key)).collect();
    short_list(text, value, key, WANTED)?.map(row).collect()
}

fn boolean(text: &[u8], value: Range<usize>, key: &str) -> LevelResult<bool> {
    match &text[value.clone()] {
        b"true" => Ok(true),
        b"false" => Ok(false),
        _ => Err(wrong_type(text, value, key, "true or false")),
    }
}

/// Reads the rows of `pieces`. There is at least one, and none is empty.
fn piece_rows(text: &[u8], value: Range<usize>, key: &str) -> LevelResult<Vec<String>> {
    const WANTED: &str = "a list of 1 to 16 strings, each a row of 1 to 16 pieces";
    let mut rows = Vec::new();
    for row in short_list(text, value.clone(), key, WANTED)? {
        if text[row.start] != b'"' {
            return Err(wrong_type(text, value, key, WANTED));
        }
        let symbols = unquote(&text[row.clone()]);
        if !(1..=MAX_LEVEL_SIDE).contains(&symbols.chars().count()) {
            return Err(wrong_type(text, row, key, WANTED));
        }
        rows.push(symbols);
    }
    if rows.is_empty() { Err(wrong_type(text, value, key, WANTED)) } else { Ok(rows) }
}

fn cells(text: &[u8], value: Range<usize>, key: &str) -> LevelResult<Vec<[i64; 2]>> {
    const WANTED: &str = "a list of cells, each [row,col]";
    if text[value.start] != b'[' {
        return Err(wrong_type(text, value, key, WANTED));
    }
    let cell = |cell: Range<usize>| {
        let pair = Vec::from_iter(short_list(text, cell.clone(), key, WANTED)?);
        let Ok([row, col]) = <[_; 2]>::try_from(pair) else {
            return Err(wrong_type(text, cell, key, WANTED));
        };
        Ok([number(text, row, key)?, number(text, col, key)?])
    };
    items(text, value.start).map(cell).collect()
}

/// Returns the spans of a list's items. Fails if the value is not a list, or has more items than a
/// board's longest side.
fn short_list(
    text: &[u8],
    value: Range<usize>,
    key: &str,
    wanted: &'static str,
) -> LevelResult<impl Iterator<Item = Range<usize>>> {
    if text[value.start] != b'[' || items(text, value.start).nth(MAX_LEVEL_SIDE).is_some() {
        return Err(wrong_type(text, value, key, wanted));
    }
    Ok(items(text, value.start))
}

fn wrong_type(text: &[u8], value: Range<usize>, key: &str, wanted: &'static str) -> LevelErrorKind {
    LevelErrorKind::WrongType { what: format!("\"{key}\""), wanted, found: excerpt(&text[value]) }
}
