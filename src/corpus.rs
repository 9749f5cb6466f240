//! [`Corpus`], the library's interface to the board generator.
//!
//! The generator itself is [`candymill_board::generate`]. [`Corpus::write`] runs it on many
//! threads, and so is defined with the pipeline.

use std::ops::RangeInclusive;

use candymill_base::error::{Error, field_name};
use candymill_board::generate::{BoardGenerator, CorpusSpec};

use crate::{ArrayError, Board};

/// The settings for generating a reproducible set of boards without empty cells. Each field is the
/// flag of `candymill generate` with the same name. Where a field is a range, each board draws its
/// own value from it.
///
/// A board depends only on its id, `seed`, `rows`, `cols`, `colors`, `max_value` and `rounds`, and
/// is the same on every machine and in every release.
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
    /// The number of boards that [`write`](Self::write) and [`fill`](Self::fill) produce. The
    /// default is 1000.
    pub count: u64,
    /// The id of the first board. The default is 0.
    pub start: u64,
    /// The random seed. Each seed gives different boards for the same settings.
    pub seed: u64,
    /// The number of rows of a board. The default is 9.
    pub rows: RangeInclusive<u32>,
    /// The number of columns of a board. The default is 9.
    pub cols: RangeInclusive<u32>,
    /// The number of colours of a board. The default is 6.
    pub colors: RangeInclusive<u32>,
    /// The largest value of a candy. If it is set, each board draws its colours from 1 to this
    /// value.
    pub max_value: Option<u32>,
    /// The exact number of rounds that a board takes to stabilize. Without it, each cell is drawn
    /// independently.
    pub rounds: Option<RangeInclusive<u32>>,
    /// Whether to write `expected` (the stabilized board), `rounds` and `crushed` with each board.
    pub answers: bool,
    /// Whether to write a hash of each board that ignores its colours' names and a left-right
    /// mirror.
    pub fingerprint: bool,
    /// The number of worker threads. The default, 0, means one for each core.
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
    /// Generates the board with this id, which need not be among the `count` ids from `start` on.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Request`] if a setting is out of range, if the settings contradict each
    /// other, or if no board with the requested number of rounds is found.
    pub fn board(&self, id: u64) -> Result<Board, Error> {
        let spec = self.spec();
        spec.validate().map_err(|error| error.into_error(field_name))?;
        let mut generator = BoardGenerator::default();
        let grid = generator.generate(&spec, id).map_err(|error| error.into_error(field_name))?;
        Ok(Board::from_grid(grid))
    }

    /// Generates `count` boards from the id `start` on, and writes them to `cells`, each in reading
    /// order. It runs on the calling thread.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Request`] unless `rows` and `cols` are each a single number and `cells` is
    /// exactly as long as the boards. It also fails wherever [`board`](Self::board) would.
    ///
    /// # Examples
    ///
    /// ```
    /// let mut corpus = candymill::Corpus::default();
    /// corpus.count = 2;
    /// let mut cells = [0; 2 * 81];
    /// corpus.fill(&mut cells)?;
    /// assert_eq!(Some(cells[81] as u32), corpus.board(1)?.get(0, 0));
    /// # Ok::<(), candymill::Error>(())
    /// ```
    pub fn fill(&self, cells: &mut [i32]) -> Result<(), Error> {
        let spec = self.spec();
        spec.validate().map_err(|error| error.into_error(field_name))?;
        let size = (self.rows.start() * self.cols.start()) as usize;
        let has_one_size =
            self.rows.start() == self.rows.end() && self.cols.start() == self.cols.end();
        if !has_one_size || self.count.checked_mul(size as u64) != Some(cells.len() as u64) {
            return Err(Error::Request(ArrayError::Length.to_string()));
        }
        let mut generator = BoardGenerator::default();
        for (number, board) in (0..).zip(cells.chunks_mut(size)) {
            let grid = generator
                .generate(&spec, self.start + number)
                .map_err(|error| error.into_error(field_name))?;
            for (value, &cell) in board.iter_mut().zip(&grid.cells) {
                *value = cell as i32;
            }
        }
        Ok(())
    }

    pub(crate) fn spec(&self) -> CorpusSpec {
        let Self { count, start, seed, rows, cols, colors, max_value, rounds, .. } = self.clone();
        CorpusSpec { count, start, seed, rows, cols, colors, max_value, rounds }
    }
}
