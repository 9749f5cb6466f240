//! The library's settings for generating boards.

use std::ops::RangeInclusive;

use candymill_base::error::{Error, field_name};
use candymill_board::generate::{CorpusSpec, Maker};

use crate::Board;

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
    /// The board with this id, which need not be among those that `write` writes.
    pub fn board(&self, id: u64) -> Result<Board, Error> {
        let spec = self.spec();
        spec.validate().map_err(|error| error.worded(field_name))?;
        let mut maker = Maker::default();
        let grid = maker.make(&spec, id).map_err(|error| error.worded(field_name))?;
        Ok(Board::from_grid(grid))
    }

    /// Returns the settings that decide which boards are generated.
    pub(crate) fn spec(&self) -> CorpusSpec {
        let Self { count, start, seed, rows, cols, colors, max_value, rounds, .. } = self.clone();
        CorpusSpec { count, start, seed, rows, cols, colors, max_value, rounds }
    }
}
