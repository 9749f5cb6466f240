//! The settings of a corpus, and which of them can be met.

use std::ops::RangeInclusive;

use super::error::CorpusError;
use crate::{MAX_CANDY, MAX_SIDE};

/// The settings that decide which boards a corpus has. Ranges are drawn from for each board.
#[derive(Clone, Debug)]
pub struct CorpusSpec {
    /// The number of boards.
    pub count: u64,
    /// The id of the first board.
    pub start: u64,
    /// Picks one of the corpora with this shape.
    pub seed: u64,
    /// The number of rows.
    pub rows: RangeInclusive<u32>,
    /// The number of columns.
    pub cols: RangeInclusive<u32>,
    /// The number of colours on a board.
    pub colors: RangeInclusive<u32>,
    /// If set, each board's colours are drawn from 1 to this value.
    pub max_value: Option<u32>,
    /// The exact number of rounds that a board takes. Without it, cells are independent.
    pub rounds: Option<RangeInclusive<u32>>,
}

impl CorpusSpec {
    /// Refuses a request if any combination that its ranges allow is impossible.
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
        let most = match (rows, cols) {
            (..3, ..3) => 0,
            // Nothing can fall in a single row.
            (1, _) => 1,
            _ => rows * cols / 3,
        };
        if *rounds.end() > most {
            return Err(CorpusError::TooManyRounds { rows, cols, rounds: *rounds.end(), most });
        }
        let with_one_color = u32::from(*self.rows.end().max(self.cols.end()) >= 3);
        if *self.colors.start() == 1 && *rounds != (with_one_color..=with_one_color) {
            return Err(CorpusError::OneColor);
        }
        Ok(())
    }
}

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
