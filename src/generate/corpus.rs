//! The settings of a corpus, and which of them can be met.

use std::ops::RangeInclusive;

use super::error::CorpusError;
use crate::board::{MAX_CANDY, MAX_SIDE};

/// A corpus of full boards. Each field is the flag of `candymill generate` with that name, and
/// ranges are drawn from for each board.
///
/// A board depends only on its id, the seed and the shape fields, on every machine and in every release.
///
/// ```
/// let mut corpus = candymill::Corpus::default();
/// corpus.rounds = Some(12..=12);
/// assert_eq!(corpus.board(7)?.stabilize().rounds, 12);
///
/// corpus.count = 3;
/// let mut lines = Vec::new();
/// corpus.write(&mut lines)?;
/// assert!(lines.starts_with(br#"{"id":0,"board":[["#));
/// # Ok::<(), candymill::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Corpus {
    /// How many boards [`write`](Self::write) writes. The default is 1000.
    pub count: u64,
    /// The id of the first of them.
    pub start: u64,
    /// Picks one of the corpora with this shape.
    pub seed: u64,
    /// The default is 9.
    pub rows: RangeInclusive<u32>,
    /// The default is 9.
    pub cols: RangeInclusive<u32>,
    /// The default is 6.
    pub colors: RangeInclusive<u32>,
    /// Draw each board's colours from 1 to this value.
    pub max_value: Option<u32>,
    /// The exact number of rounds that a board takes. Without it, cells are independent.
    pub rounds: Option<RangeInclusive<u32>>,
    /// Write `expected`, `rounds` and `crushed` with each board.
    pub answers: bool,
    /// Write a hash of each board that ignores its colours' names and a left-right mirror.
    pub fingerprint: bool,
    /// Worker threads. The default, 0, means one for each core.
    pub threads: usize,
}

impl Default for Corpus {
    fn default() -> Self {
        Self {
            count: 1000,
            start: 0,
            seed: 0,
            rows: 9..=9,
            cols: 9..=9,
            colors: 6..=6,
            max_value: None,
            rounds: None,
            answers: false,
            fingerprint: false,
            threads: 0,
        }
    }
}

impl Corpus {
    /// Refuses a request if any combination that its ranges allow is impossible.
    pub(crate) fn validate(&self) -> Result<(), CorpusError> {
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
