//! Why a corpus cannot be made.

use std::ops::RangeInclusive;

use super::search::Request;
use crate::MAX_CANDY;
use candymill_base::error::{Error, Naming};
use candymill_base::text::counted;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CorpusError {
    Backwards { setting: &'static str, low: u32, high: u32 },
    OutOfRange { setting: &'static str, allowed: RangeInclusive<u32> },
    MaxValue { colors: u32 },
    PastLastId,
    TooManyRounds { rows: u32, cols: u32, rounds: u32, most: u32 },
    OneColor,
    GaveUp { id: u64, request: Request },
}

impl CorpusError {
    pub fn worded(self, name: Naming) -> Error {
        let [rows_name, cols_name, colors_name, rounds_name] =
            ["rows", "cols", "colors", "rounds"].map(name);
        Error::Request(match self {
            Self::Backwards { setting, low, high } => {
                format!("{} {low}-{high} is backwards; write {high}-{low}", name(setting))
            }
            Self::OutOfRange { setting, allowed } => {
                format!("{} must be from {} to {}", name(setting), allowed.start(), allowed.end())
            }
            Self::MaxValue { colors } => format!(
                "{} must be from {colors} to {MAX_CANDY}, to leave room for {colors} different colours",
                name("max_value")
            ),
            Self::PastLastId => format!(
                "{} and {} reach past the last id, {}",
                name("start"),
                name("count"),
                u64::MAX
            ),
            Self::TooManyRounds { rows, cols, rounds, most } => format!(
                "a {rows}x{cols} board cannot take {} (at most {most}); \
                 lower {rounds_name}, or raise {rows_name} or {cols_name}",
                counted(rounds.into(), "round")
            ),
            Self::OneColor => {
                format!("a board of one colour clears in exactly one round; raise {colors_name}")
            }
            Self::GaveUp { id, request: Request { rows, cols, colors, rounds } } => format!(
                "gave up on board {id}: found no {rows}x{cols} board with {colors} colours that takes \
                 {rounds} rounds; lower {rounds_name}, or raise {colors_name}, {rows_name} or {cols_name}"
            ),
        })
    }
}
