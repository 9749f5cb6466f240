//! A level's JSON to a level.

use std::ops::Range;
use std::str::FromStr;

use candymill_base::error::Error;
use candymill_base::json::syntax::{self, skip_space};
use candymill_base::json::syntax_report::SyntaxReport;
use candymill_base::text::excerpt;

use super::level_keys::{ExtraKeys, Section, Values};
use super::level_value::{Read, boolean, cells, list, matrix, number, piece_rows, wrong_kind};
use crate::{
    GoalSettings, Level, LevelBuilder, LevelError, LevelProblem, MechanicsSettings, Part, Settings,
};

/// Reads a level as `candymill play` does, from one JSON object. An unknown key is an error, unless
/// it is at the top level and holds text. Other data of your own goes under `meta`.
impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let first_line = text.trim_end().contains('\n').then_some(1);
        let text = text.as_bytes();
        if let Err(error) = syntax::validate(text) {
            return Err(Error::Request(SyntaxReport::new(text, error, first_line).to_string()));
        }
        parse_level(text, ExtraKeys::default()).map_err(|error| Error::Request(error.to_string()))
    }
}

/// Reads a level from text that is known to be valid JSON.
pub fn parse_level(text: &[u8], extra: ExtraKeys<'_>) -> Result<Level, LevelError> {
    let start = skip_space(text, 0);
    if text[start] != b'{' {
        return Err(LevelProblem::NotAnObject(excerpt(&text[start..])).into());
    }
    let level = Object::read(text, start, Section::Top, extra)?;
    let goal = level.nested("goal", Section::Goal, r#"an object such as {"total":40}"#)?;
    let mechanics =
        level.nested("mechanics", Section::Mechanics, r#"an object such as {"specials":true}"#)?;
    // Dataframes write an object of nulls for a level that has no mechanics.
    let mechanics = mechanics.filter(|mechanics| !mechanics.values.is_empty());
    let mechanics = mechanics.as_ref().map(mechanics_settings).transpose()?;

    let board = level.get("board", matrix)?;
    let pieces = mechanics.as_ref().and_then(|mechanics| mechanics.pieces.as_ref());
    let size = match (&board, pieces) {
        (Some(rows), _) => Some((rows.len(), rows.first().map_or(0, Vec::len))),
        (None, Some(rows)) => Some((rows.len(), rows[0].chars().count())),
        (None, None) => None,
    };
    let required = |name, default: Option<usize>| {
        let given = level.get(name, number)?;
        given.or(default.map(|default| default as i64)).ok_or(LevelProblem::Missing(name))
    };
    let settings = Settings {
        rows: required("rows", size.map(|(rows, _)| rows))?,
        cols: required("cols", size.map(|(_, cols)| cols))?,
        colors: required("colors", None)?,
        moves: required("moves", None)?,
        weights: level.get("weights", list)?,
        goal: goal.as_ref().map(goal_settings).transpose()?,
        board,
        mechanics,
    };
    LevelBuilder(settings).build()
}

fn goal_settings(goal: &Object<'_>) -> Read<GoalSettings> {
    let mut settings = GoalSettings {
        total: goal.get("total", number)?.unwrap_or(0),
        collect: goal.get("collect", list)?.unwrap_or_default(),
        jelly: goal.get("jelly", matrix)?,
        ..GoalSettings::default()
    };
    for part in Part::ALL {
        settings.parts[part as usize] = goal.get(part.name(), number)?;
    }
    Ok(settings)
}

fn mechanics_settings(mechanics: &Object<'_>) -> Read<MechanicsSettings> {
    Ok(MechanicsSettings {
        specials: mechanics.get("specials", boolean)?.unwrap_or(false),
        pieces: mechanics.get("pieces", piece_rows)?,
        spawners: mechanics.get("spawners", cells)?,
        ingredient_spawners: mechanics.get("ingredient_spawners", cells)?,
        exits: mechanics.get("exits", cells)?,
        max_ingredients: mechanics.get("max_ingredients", number)?,
    })
}

/// The level, its goal or its mechanics, once its keys have been checked.
struct Object<'a> {
    text: &'a [u8],
    values: Values,
}

impl<'a> Object<'a> {
    fn read(text: &'a [u8], start: usize, section: Section, extra: ExtraKeys<'_>) -> Read<Self> {
        let values = Values::read(text, start, section, extra).map_err(LevelProblem::Key)?;
        Ok(Self { text, values })
    }

    /// Returns the value of the key `name` as `parse` reads it, or `None` if it is absent.
    fn get<T>(
        &self,
        name: &str,
        parse: fn(&[u8], Range<usize>, &str) -> Read<T>,
    ) -> Read<Option<T>> {
        self.values.get(name).map(|value| parse(self.text, value, name)).transpose()
    }

    /// Returns the object under the key `name`. Any other value is refused as not being `wanted`.
    fn nested(&self, name: &str, section: Section, wanted: &'static str) -> Read<Option<Self>> {
        let Some(value) = self.values.get(name) else { return Ok(None) };
        if self.text[value.start] != b'{' {
            return Err(wrong_kind(self.text, value, name, wanted));
        }
        Self::read(self.text, value.start, section, ExtraKeys::default()).map(Some)
    }
}
