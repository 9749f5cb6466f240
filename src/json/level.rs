//! A record's text to a level.

use std::ops::Range;

use super::error::RecordError;
use super::layout::Layout;
use super::level_value::{Read, is_given, list, matrix, number, wrong_kind};
use super::mechanics::{mechanics_of, mentions_mechanics};
use super::members::fields;
use super::misplaced::misplaced_keys;
use super::record::Record;
use crate::game::{
    Doubt, GoalSettings, Level, LevelBuilder, LevelError, LevelProblem, MechanicsSettings, Part,
    Settings,
};
use crate::text::excerpt;

impl From<LevelProblem> for RecordError {
    fn from(problem: LevelProblem) -> Self {
        Self::Level(LevelError(problem))
    }
}

/// Validates all of `record`, and leaves its fields in `layout`.
pub fn parse_level(record: Record<'_>, layout: &mut Layout) -> Result<Level, RecordError> {
    layout.parse_object(record)?;
    let text = record.text;
    let mechanics = mechanics_of(text, layout)?;
    let is_plain = mechanics.is_none();
    level(text, layout, mechanics).map_err(|error| match error {
        // A misspelt key is the likely cause of these.
        RecordError::Level(LevelError(
            problem @ (LevelProblem::Missing("rows" | "cols") | LevelProblem::NeedsMechanics(_)),
        )) if is_plain && mentions_mechanics(text, layout) => {
            LevelProblem::WithUnusedMechanics(problem.into()).into()
        }
        error => error,
    })
}

fn level(
    text: &[u8],
    layout: &Layout,
    mechanics: Option<MechanicsSettings>,
) -> Result<Level, RecordError> {
    let optional =
        |name| Ok::<_, RecordError>(layout.find(text, name)?.filter(|value| is_given(text, value)));
    let required = |name, default: Option<usize>| match (optional(name)?, default) {
        (Some(value), _) => Ok::<_, RecordError>(number(text, value, name)?),
        (None, Some(default)) => Ok(default as i64),
        (None, None) => Err(LevelProblem::Missing(name).into()),
    };
    let board = optional("board")?.map(|value| matrix(text, value, "board")).transpose()?;
    let pieces = mechanics.as_ref().and_then(|mechanics| mechanics.pieces.as_ref());
    let size = match (&board, pieces) {
        (Some(rows), _) => Some((rows.len(), rows.first().map_or(0, Vec::len))),
        (None, Some(rows)) => Some((rows.len(), rows[0].chars().count())),
        (None, None) => None,
    };
    let mut doubts = misplaced_keys(text, layout);
    if mechanics.is_none() && mentions_mechanics(text, layout) {
        doubts.push(Doubt::UnusedMechanics);
    }
    let settings = Settings {
        rows: required("rows", size.map(|(rows, _)| rows))?,
        cols: required("cols", size.map(|(_, cols)| cols))?,
        colors: required("colors", None)?,
        moves: required("moves", None)?,
        weights: optional("weights")?.map(|value| list(text, value, "weights")).transpose()?,
        goal: optional("goal")?.map(|value| goal(text, value)).transpose()?,
        board,
        mechanics,
        doubts,
    };
    LevelBuilder(settings).build().map_err(RecordError::Level)
}

fn goal(text: &[u8], value: Range<usize>) -> Read<GoalSettings> {
    if text[value.start] != b'{' {
        return Err(wrong_kind(text, value, "goal", "an object such as {\"total\":40}"));
    }
    let mut parts = GoalSettings::default();
    for field in fields(text, value.start) {
        let is = |name: &str| field.key.is(text, name);
        let name = ["total", "collect", "jelly"].into_iter().find(|name| is(name));
        let part = Part::ALL.into_iter().find(|part| is(part.name()));
        match (name, part) {
            (None, None) => return Err(LevelProblem::UnknownGoal(excerpt(&text[field.key.span]))),
            _ if !is_given(text, &field.value) => {}
            (_, Some(part)) => {
                parts.parts[part as usize] = Some(number(text, field.value, part.name())?)
            }
            (Some(name @ "total"), _) => parts.total = number(text, field.value, name)?,
            (Some(name @ "collect"), _) => parts.collect = list(text, field.value, name)?,
            (Some(name), _) => parts.jelly = Some(matrix(text, field.value, name)?),
        }
    }
    Ok(parts)
}
