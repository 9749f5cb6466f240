//! Reproducible corpora, with boards of a chosen depth.
//!
//! A seed keeps its corpus in every release. Any change to what is drawn here, or in which
//! order, changes boards; golden tests guard against that.

mod calm;
mod chain;
mod filler;
mod job;
mod maker;
pub(crate) mod random;
mod step;

use std::io::Write;
use std::ops::RangeInclusive;

use maker::Maker;

use crate::board::Board;
use crate::error::{Error, Result};
use crate::grid::{MAX_CANDY, MAX_SIDE};
use crate::mill::{Plain, Sink};
use crate::text::counted;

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
            threads: 0,
        }
    }
}

impl Corpus {
    /// The board with this id, which need not be among those that `write` writes.
    pub fn board(&self, id: u64) -> Result<Board, Error> {
        self.validate()?;
        Maker::default().make(self, id).map(Board::from_grid)
    }

    /// Writes one line of JSON for each board.
    pub fn write(&self, output: impl Write) -> Result<(), Error> {
        let mut sink = Plain(output);
        self.write_to(&mut sink)?;
        sink.finish()
    }

    /// Gives the bytes of text written.
    pub(crate) fn write_to(&self, sink: &mut dyn Sink) -> Result<u64> {
        self.validate()?;
        job::run(self, sink)
    }

    /// Refuses a request if any combination that its ranges allow is impossible.
    pub(crate) fn validate(&self) -> Result<()> {
        let refuse = |why: String| Err(Error::Request(why));
        let side = 1..=MAX_SIDE as u32;
        let limits = [
            ("rows", Some(&self.rows), side.clone()),
            ("cols", Some(&self.cols), side),
            ("colors", Some(&self.colors), 1..=MAX_CANDY),
            ("rounds", self.rounds.as_ref(), 0..=u32::MAX),
        ];
        for (flag, range, allowed) in limits {
            match range.map(|range| (range.start(), range.end())) {
                Some((low, high)) if low > high => {
                    return refuse(format!(
                        "--{flag} {low}-{high} is backwards; write {high}-{low}"
                    ));
                }
                Some((low, high)) if !allowed.contains(low) || !allowed.contains(high) => {
                    return refuse(format!(
                        "--{flag} must be from {} to {}",
                        allowed.start(),
                        allowed.end()
                    ));
                }
                _ => {}
            }
        }
        let colors = *self.colors.end();
        if self.max_value.is_some_and(|max_value| !(colors..=MAX_CANDY).contains(&max_value)) {
            return refuse(format!(
                "--max-value must be from {colors} to {MAX_CANDY}, to leave room for {colors} different colours"
            ));
        }
        if self.start.checked_add(self.count.saturating_sub(1)).is_none() {
            return refuse(format!("--start and --count reach past the last id, {}", u64::MAX));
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
            return refuse(format!(
                "a {rows}x{cols} board cannot take {} (at most {most}); lower --rounds, or raise --rows or --cols",
                counted((*rounds.end()).into(), "round")
            ));
        }
        let with_one_color = u32::from(*self.rows.end().max(self.cols.end()) >= 3);
        if *self.colors.start() == 1 && *rounds != (with_one_color..=with_one_color) {
            return refuse(
                "a board of one colour clears in exactly one round; raise --colors".into(),
            );
        }
        Ok(())
    }
}
