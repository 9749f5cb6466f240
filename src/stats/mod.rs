//! The statistics of a run over a dataset: how they are counted, stored and merged.
//!
//! Worker threads count boards in a [`Tally`], which is cheap to update. At the end of a run the
//! tally becomes a [`Stats`], which is both public API and, as JSON, the format of a statistics
//! file. So its field names must not change, and older files must still open. A [`Sum`] merges the
//! statistics of several runs, or of the files of one run into a folder.

mod graded;
mod tally;

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use candymill_base::error::{Error, Result};
use candymill_base::text::{BOM, printable};
pub use graded::{Graded, GroupBin, MistakeBin, ScoreBin};
use graded::{GradedSum, Groups};
use serde::{Deserialize, Serialize};
pub(crate) use tally::{SummaryCounts, Tally};

use crate::grade::Reason;

/// The version of the file format that this release writes, and the newest that it reads.
const VERSION: u64 = 1;

/// The size of the largest statistics file, which has room for two million different board sizes.
const MAX_FILE_BYTES: usize = 64 << 20;

/// The statistics of a run over a dataset. They serialize to the format of `candymill run --stats`.
///
/// The tables are in ascending order and have no empty bins. Everything but [`run`](Self::run) is
/// exact, and is the same for every number of threads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    #[serde(deserialize_with = "known_version")]
    pub(crate) version: u64,
    /// The number of boards that were stabilized.
    pub boards: u64,
    /// The number of records that were skipped because they could not be used.
    pub rejected: u64,
    /// The number of cells of all boards, including empty cells but not holes.
    pub cells: u64,
    /// The number of candies that were removed.
    pub crushed: u64,
    /// The total number of rounds of all boards. In a round, candies are crushed and others fall.
    pub rounds: u64,
    /// The number of boards that needed no round.
    pub already_stable: u64,
    /// The number of boards that had at least one round and ended empty.
    pub cleared: u64,
    /// The number of boards that came in with a candy above an empty cell.
    pub floating: u64,
    /// A histogram of the boards by their number of rounds.
    pub by_rounds: Vec<RoundsBin>,
    /// A histogram of the boards by the share of their cells that was crushed.
    pub by_crushed_percent: Vec<PercentBin>,
    /// A histogram of the boards by their size.
    pub by_size: Vec<SizeBin>,
    /// The first board with the most rounds, or `None` if there was no board.
    pub deepest: Option<Deepest>,
    /// The scores of the answers, if answers were graded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graded: Option<Graded>,
    /// The timing and the settings of the run. Merged statistics have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunInfo>,
}

impl Default for Stats {
    fn default() -> Self {
        Tally::default().to_stats(&[])
    }
}

impl Stats {
    /// Whether at least one record had a board and, if answers were graded, an answer.
    pub(crate) fn has_good_record(&self) -> bool {
        let mut mistakes = self.graded.iter().flat_map(|graded| &graded.by_mistake);
        let missing = mistakes.find(|bin| bin.mistake == Reason::Missing.name());
        self.boards > missing.map_or(0, |bin| bin.boards)
    }

    /// Adds the statistics of a later part of the same dataset.
    ///
    /// # Errors
    ///
    /// Fails, and changes nothing, if a count would pass `u64::MAX` or if the two were grouped by
    /// different fields.
    ///
    /// # Examples
    ///
    /// ```
    /// let run = |text: &'static str| candymill::process(text.as_bytes(), std::io::sink(), &Default::default());
    /// let mut total = run("[[1,1,1]]")?;
    /// total.merge(&run("[[2,2,2,2]]")?)?;
    /// assert_eq!((total.boards, total.crushed), (2, 7));
    /// # Ok::<(), candymill::Error>(())
    /// ```
    pub fn merge(&mut self, later: &Self) -> Result<(), Error> {
        let mut sum = Sum::default();
        sum.add(self)?;
        sum.add(later)?;
        *self = sum.into_stats();
        Ok(())
    }

    /// Reads a statistics file. Fails if it is not one, has a newer format, is too long, or has
    /// counts that contradict each other.
    pub(crate) fn read(file: impl Read) -> io::Result<Self> {
        let mut text = Vec::new();
        file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut text)?;
        Self::parse(text.strip_prefix(BOM).unwrap_or(&text), text.len() > MAX_FILE_BYTES)
            .map_err(io::Error::other)
    }

    /// Parses and validates the text of a statistics file. `is_truncated` says that the file is
    /// longer than the limit, so that `text` is only its start.
    fn parse(text: &[u8], is_truncated: bool) -> Result<Self, FileError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let refuse = |error: serde_json::Error| {
            if is_truncated && error.is_eof() {
                return FileError::TooLong;
            }
            FileError::NotStatistics(printable(&format!("{:.100}", error.to_string())))
        };
        // The version is read on its own first, since a newer format may have changed the rest.
        let Versioned { version } = serde_json::from_slice(text).map_err(refuse)?;
        if version > VERSION {
            return Err(FileError::Newer(version));
        }
        if is_truncated {
            return Err(FileError::TooLong);
        }
        let stats: Self = serde_json::from_slice(text).map_err(refuse)?;
        match stats.contradiction() {
            Some(what) => Err(FileError::Contradiction(what)),
            None => Ok(stats),
        }
    }

    /// Returns a message for the first contradiction among the counts, if there is one.
    fn contradiction(&self) -> Option<&'static str> {
        let boards = u128::from(self.boards);
        // A second factor of 1 sums a column, and a condition as that factor sums the rows that
        // meet it.
        let in_rounds = sum_of_products(&self.by_rounds, |bin| [bin.boards, 1]);
        let in_sizes = sum_of_products(&self.by_size, |bin| [bin.boards, 1]);
        let in_percents = sum_of_products(&self.by_crushed_percent, |bin| {
            [bin.boards, (bin.percent <= 100).into()]
        });
        let rounds = sum_of_products(&self.by_rounds, |bin| [bin.boards, bin.rounds]);
        let cells =
            sum_of_products(&self.by_size, |bin| [bin.boards, bin.rows.saturating_mul(bin.cols)]);
        let stable = sum_of_products(&self.by_rounds, |bin| [bin.boards, (bin.rounds == 0).into()]);
        let deepest = self.deepest.as_ref().map(|deepest| deepest.rounds);
        let last_bin =
            self.by_rounds.iter().filter(|bin| bin.boards > 0).map(|bin| bin.rounds).max();
        let with_round = self.boards.saturating_sub(self.already_stable);
        let adds_up = |graded: &Graded| graded.is_consistent() && graded.boards <= self.boards;
        let rules = [
            (in_rounds == boards, "by_rounds does not add up to boards"),
            (in_sizes == boards, "by_size does not add up to boards"),
            (in_percents == boards, "by_crushed_percent does not add up to boards"),
            (rounds == self.rounds.into(), "by_rounds does not add up to rounds"),
            (
                stable == self.already_stable.into(),
                "already_stable is not the boards with no round",
            ),
            (cells >= self.cells.into(), "cells is more than by_size holds"),
            (self.crushed <= self.cells, "crushed is more than cells"),
            (self.crushed >= self.rounds, "crushed is less than rounds"),
            (self.crushed == 0 || self.rounds > 0, "candies are crushed without a round"),
            (self.cleared <= with_round, "cleared is more than the boards with a round"),
            (self.graded.as_ref().is_none_or(adds_up), "graded does not add up"),
            (self.floating <= self.boards, "floating is more than boards"),
            (deepest == last_bin, "deepest is not the end of by_rounds"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map(|(_, what)| what)
    }

    /// Writes the statistics as one line of JSON. Fails, and writes nothing, if [`Self::read`]
    /// would refuse the file.
    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut text = serde_json::to_vec(self)?;
        text.push(b'\n');
        if let Err(cause) = Self::read(&text[..]) {
            let refusal =
                format!("it could not be read back: {cause}; put fewer results in one file");
            return Err(io::Error::other(refusal));
        }
        out.write_all(&text)
    }
}

/// Adds up the product of the two `factors` of each row in `table`.
fn sum_of_products<B>(table: &[B], factors: impl Fn(&B) -> [u64; 2]) -> u128 {
    let products = table.iter().map(factors).map(|[a, b]| u128::from(a) * u128::from(b));
    products.fold(0, u128::saturating_add)
}

#[derive(Debug, thiserror::Error)]
enum FileError {
    #[error(
        "this is not a statistics file ({0}); make one with `candymill run INPUT --stats FILE`"
    )]
    NotStatistics(String),
    #[error("it has format version {0}, and this release reads up to {VERSION}; upgrade candymill")]
    Newer(u64),
    #[error("it is longer than the limit of 64 MiB for a statistics file")]
    TooLong,
    #[error("its counts contradict each other: {0}")]
    Contradiction(&'static str),
}

/// A row of [`Stats::by_rounds`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RoundsBin {
    /// The number of rounds.
    pub rounds: u64,
    /// The number of boards that took this many rounds.
    pub boards: u64,
}

/// A row of [`Stats::by_crushed_percent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PercentBin {
    /// The share of a board's cells that was crushed: `100 * crushed / cells`, rounded down.
    pub percent: u64,
    /// The number of boards with this share.
    pub boards: u64,
}

/// A row of [`Stats::by_size`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SizeBin {
    /// The number of rows.
    pub rows: u64,
    /// The number of columns.
    pub cols: u64,
    /// The number of boards of this size.
    pub boards: u64,
}

/// The location of the board that took the most rounds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deepest {
    /// The number of rounds that the board took.
    pub rounds: u64,
    /// The name of the input that holds the board.
    pub file: String,
    /// The line on which the board's record starts, counted from 1.
    pub line: u64,
    /// The record's number in its input, counted from 1.
    pub record: u64,
}

/// The facts about a run that may vary from one run to the next on the same data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunInfo {
    /// The wall-clock time of the run, in seconds.
    pub seconds: f64,
    /// The number of bytes of input text, after decompression.
    pub input_bytes: u64,
    /// The number of worker threads.
    pub threads: usize,
    /// The name of the SIMD instruction set that was used, or `reference` for the scalar code.
    pub kernel: String,
}

/// Deserializes the format version, and fails on any but [`VERSION`].
fn known_version<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    match u64::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(serde::de::Error::custom(format!(
            "format version {other} is unknown to this release"
        ))),
    }
}

/// An accumulator for several [`Stats`]. Adding one takes time in proportion to its own tables,
/// however large the sum has grown.
#[derive(Default)]
pub struct Sum {
    /// The totals so far. Its histograms stay empty, because the maps below stand in for them.
    total: Stats,
    by_rounds: BTreeMap<u64, u64>,
    by_percent: BTreeMap<u64, u64>,
    by_size: BTreeMap<(u64, u64), u64>,
    graded: GradedSum,
}

impl Sum {
    /// Adds the next statistics. They must come in the dataset's order, so that the first of
    /// several boards with the most rounds stays the deepest.
    ///
    /// Fails if a count overflows, or if scores were grouped by different fields. The sum is
    /// meaningless after that.
    pub fn add(&mut self, next: &Stats) -> Result<()> {
        let total = &mut self.total;
        add(&mut total.boards, next.boards)?;
        add(&mut total.rejected, next.rejected)?;
        add(&mut total.cells, next.cells)?;
        add(&mut total.crushed, next.crushed)?;
        add(&mut total.rounds, next.rounds)?;
        add(&mut total.already_stable, next.already_stable)?;
        add(&mut total.cleared, next.cleared)?;
        add(&mut total.floating, next.floating)?;
        for bin in &next.by_rounds {
            add(self.by_rounds.entry(bin.rounds).or_default(), bin.boards)?;
        }
        for bin in &next.by_crushed_percent {
            add(self.by_percent.entry(bin.percent).or_default(), bin.boards)?;
        }
        for bin in &next.by_size {
            add(self.by_size.entry((bin.rows, bin.cols)).or_default(), bin.boards)?;
        }
        if let Some(graded) = &next.graded {
            self.graded.add(graded)?;
        }
        let depth = |stats: &Stats| stats.deepest.as_ref().map(|deepest| deepest.rounds);
        if depth(next) > depth(total) {
            total.deepest.clone_from(&next.deepest);
        }
        Ok(())
    }

    /// Returns the scores so far of each group of `--group-by`.
    pub fn groups(&self) -> &Groups {
        &self.graded.groups
    }

    pub fn into_stats(self) -> Stats {
        let percent_bin = |percent, boards| PercentBin { percent, boards };
        Stats {
            by_rounds: bins(self.by_rounds, |rounds, boards| RoundsBin { rounds, boards }),
            by_crushed_percent: bins(self.by_percent, percent_bin),
            by_size: bins(self.by_size, |(rows, cols), boards| SizeBin { rows, cols, boards }),
            graded: self.graded.to_graded(),
            ..self.total
        }
    }
}

fn add(sum: &mut u64, count: u64) -> Result<()> {
    let overflow = || Error::Request("the counts are too large to add up".into());
    *sum = sum.checked_add(count).ok_or_else(overflow)?;
    Ok(())
}

/// Turns the non-zero counts of `table` into the rows of a stored histogram.
fn bins<K, B>(table: BTreeMap<K, u64>, bin: impl Fn(K, u64) -> B) -> Vec<B> {
    let filled = table.into_iter().filter(|&(_, boards)| boards > 0);
    filled.map(|(key, boards)| bin(key, boards)).collect()
}
