//! The settings of a corpus, the check that they can be met, and the errors when they cannot.

use std::ops::RangeInclusive;

use candymill_base::error::{Error, Naming};
use candymill_base::text::counted;

use super::Target;
use crate::{MAX_CANDY, MAX_SIDE};

/// The settings that decide which boards a corpus has. Each board draws its own value from each
/// range.
#[derive(Clone, Debug)]
pub struct CorpusSpec {
    /// The number of boards.
    pub count: u64,
    /// The id of the first board.
    pub start: u64,
    /// The seed, which picks one of all the corpora with these settings.
    pub seed: u64,
    /// The number of rows.
    pub rows: RangeInclusive<u32>,
    /// The number of columns.
    pub cols: RangeInclusive<u32>,
    /// The number of colours on a board.
    pub colors: RangeInclusive<u32>,
    /// The largest cell value. If it is set, each board's colours get distinct random values from 1
    /// to this.
    pub max_value: Option<u32>,
    /// The exact number of rounds that a board takes. If it is not set, every cell is drawn
    /// independently.
    pub rounds: Option<RangeInclusive<u32>>,
}

impl CorpusSpec {
    /// Checks the settings. Fails if one is out of range, or if any combination that the ranges
    /// allow is impossible.
    pub fn validate(&self) -> Result<(), CorpusError> {
        check_range("rows", &self.rows, 1..=MAX_SIDE as u32)?;
        check_range("cols", &self.cols, 1..=MAX_SIDE as u32)?;
        check_range("colors", &self.colors, 1..=MAX_CANDY)?;
        if let Some(rounds) = &self.rounds {
            check_range("rounds", rounds, 0..=u32::MAX)?;
        }
        let colors = *self.colors.end();
        if self.max_value.is_some_and(|max_value| !(colors..=MAX_CANDY).contains(&max_value)) {
            return Err(CorpusError::MaxValue { colors });
        }
        if self.start.checked_add(self.count.saturating_sub(1)).is_none() {
            return Err(CorpusError::PastLastId);
        }
        let Some(rounds) = &self.rounds else { return Ok(()) };
        let (rows, cols) = (*self.rows.start(), *self.cols.start());
        let max = match (rows, cols) {
            (..3, ..3) => 0,
            // Nothing can fall in a single row.
            (1, _) => 1,
            _ => rows * cols / 3,
        };
        if *rounds.end() > max {
            return Err(CorpusError::TooManyRounds { rows, cols, rounds: *rounds.end(), max });
        }
        let with_one_color = u32::from(*self.rows.end().max(self.cols.end()) >= 3);
        if *self.colors.start() == 1 && *rounds != (with_one_color..=with_one_color) {
            return Err(CorpusError::OneColor);
        }
        Ok(())
    }
}

/// Checks that a setting's range is not backwards, and lies within `allowed`.
fn check_range(
    setting: &'static str,
    range: &RangeInclusive<u32>,
    allowed: RangeInclusive<u32>,
) -> Result<(), CorpusError> {
    let (low, high) = (*range.start(), *range.end());
    if low > high {
        return Err(CorpusError::Backwards { setting, low, high });
    }
    if !allowed.contains(&low) || !allowed.contains(&high) {
        return Err(CorpusError::OutOfRange { setting, allowed });
    }
    Ok(())
}

/// The reason why a corpus, or one of its boards, cannot be generated.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the comment on each variant covers its fields")]
pub enum CorpusError {
    /// A setting's range starts above its end.
    Backwards { setting: &'static str, low: u32, high: u32 },
    /// A setting is outside its limits.
    OutOfRange { setting: &'static str, allowed: RangeInclusive<u32> },
    /// `max_value` is less than the number of colours, or more than the largest candy.
    MaxValue { colors: u32 },
    /// The id of the last board would not fit 64 bits.
    PastLastId,
    /// The smallest board cannot take as many rounds as were asked for.
    TooManyRounds { rows: u32, cols: u32, rounds: u32, max: u32 },
    /// A board may have one colour, and such a board cannot take the rounds that were asked for.
    OneColor,
    /// The search for one board spent its budget.
    GaveUp { id: u64, target: Target },
}

impl CorpusError {
    /// Converts this into an [`Error::Request`] whose message refers to settings by `name`.
    pub fn into_error(self, name: Naming) -> Error {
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
            Self::TooManyRounds { rows, cols, rounds, max } => format!(
                "a {rows}x{cols} board cannot take {} (at most {max}); \
                 lower {rounds_name}, or raise {rows_name} or {cols_name}",
                counted(rounds.into(), "round")
            ),
            Self::OneColor => {
                format!("a board of one colour clears in exactly one round; raise {colors_name}")
            }
            Self::GaveUp { id, target: Target { rows, cols, colors, rounds } } => format!(
                "gave up on board {id}: found no {rows}x{cols} board with {colors} colours that takes \
                 {rounds} rounds; lower {rounds_name}, or raise {colors_name}, {rows_name} or {cols_name}"
            ),
        })
    }
}
