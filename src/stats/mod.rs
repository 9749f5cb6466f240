//! Aggregate statistics, as they are stored and merged.

mod tally;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};

use serde::de::value::MapDeserializer;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub(crate) use tally::Tally;

use crate::error::{Error, Result};
use crate::text::{BOM, printable};

/// The format that this release writes, and the newest that it reads.
const VERSION: u64 = 1;

/// What a run saw. Serializes to the format of `candymill run --stats`.
///
/// Tables are in ascending order and have no empty bins. Everything but [`run`](Self::run) is exact,
/// and the same for every thread count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    #[serde(deserialize_with = "known_version")]
    pub(crate) version: u64,
    /// Boards stabilized.
    pub boards: u64,
    /// Bad records skipped.
    pub rejected: u64,
    /// Cells of all boards, empty ones included.
    pub cells: u64,
    /// Candies removed.
    pub crushed: u64,
    /// Rounds of all boards.
    pub rounds: u64,
    /// Boards with no round.
    pub already_stable: u64,
    /// Boards that had a round and ended empty.
    pub cleared: u64,
    /// Boards that came in with a candy above an empty cell.
    pub floating: u64,
    /// Boards by their number of rounds.
    pub by_rounds: Vec<RoundsBin>,
    /// Boards by the share of their cells that was crushed.
    pub by_crushed_percent: Vec<PercentBin>,
    /// Boards by size.
    pub by_size: Vec<SizeBin>,
    /// The first board with the most rounds, if there was a board.
    pub deepest: Option<Deepest>,
    /// How the run went. Merged statistics have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunInfo>,
}

/// A row of [`Stats::by_rounds`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RoundsBin {
    /// The number of rounds.
    pub rounds: u64,
    /// Boards that took so many.
    pub boards: u64,
}

/// A row of [`Stats::by_crushed_percent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PercentBin {
    /// `100 * crushed / cells`, rounded down.
    pub percent: u64,
    /// Boards with that share.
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
    /// Boards of that size.
    pub boards: u64,
}

/// Where the deepest cascade is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deepest {
    /// Its rounds.
    pub rounds: u64,
    /// The input's name.
    pub file: String,
    /// The line that its record starts on, counted from 1.
    pub line: u64,
    /// The record's number in its input, counted from 1.
    pub record: u64,
}

/// Facts about a run that vary from one to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunInfo {
    /// Wall time.
    pub seconds: f64,
    /// Bytes of input text, after decompression.
    pub input_bytes: u64,
    /// Worker threads.
    pub threads: usize,
    /// The instructions in use, or `reference`.
    pub kernel: String,
}

fn known_version<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    match u64::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(serde::de::Error::custom(format!(
            "format version {other} is unknown to this release"
        ))),
    }
}

impl Default for Stats {
    fn default() -> Self {
        Tally::default().to_stats(&[])
    }
}

impl Stats {
    /// Adds the statistics of a later part of the same dataset. Fails, and changes nothing,
    /// if a count would pass `u64::MAX`.
    ///
    /// ```
    /// let run = |text: &'static str| candymill::process(text.as_bytes(), std::io::sink(), &Default::default());
    /// let mut total = run("[[1,1,1]]")?;
    /// total.merge(&run("[[2,2,2,2]]")?)?;
    /// assert_eq!((total.boards, total.crushed), (2, 7));
    /// # Ok::<(), candymill::Error>(())
    /// ```
    pub fn merge(&mut self, later: &Self) -> Result<(), Error> {
        *self = self
            .merged(later)
            .ok_or_else(|| Error::Request("the counts are too large to add up".into()))?;
        Ok(())
    }

    fn merged(&self, later: &Self) -> Option<Self> {
        let sum = |count: fn(&Self) -> u64| count(self).checked_add(count(later));
        let by_rounds =
            sum_bins([&self.by_rounds, &later.by_rounds], |bin| (bin.rounds, bin.boards))?;
        let by_percent = sum_bins([&self.by_crushed_percent, &later.by_crushed_percent], |bin| {
            (bin.percent, bin.boards)
        })?;
        let by_size =
            sum_bins([&self.by_size, &later.by_size], |bin| ((bin.rows, bin.cols), bin.boards))?;
        Some(Self {
            version: VERSION,
            boards: sum(|stats| stats.boards)?,
            rejected: sum(|stats| stats.rejected)?,
            cells: sum(|stats| stats.cells)?,
            crushed: sum(|stats| stats.crushed)?,
            rounds: sum(|stats| stats.rounds)?,
            already_stable: sum(|stats| stats.already_stable)?,
            cleared: sum(|stats| stats.cleared)?,
            floating: sum(|stats| stats.floating)?,
            by_rounds: by_rounds.map(|(rounds, boards)| RoundsBin { rounds, boards }).collect(),
            by_crushed_percent: by_percent
                .map(|(percent, boards)| PercentBin { percent, boards })
                .collect(),
            by_size: by_size.map(|((rows, cols), boards)| SizeBin { rows, cols, boards }).collect(),
            // Of equals, `max_by_key` keeps the last.
            deepest: later
                .deepest
                .iter()
                .chain(&self.deepest)
                .max_by_key(|deepest| deepest.rounds)
                .cloned(),
            run: None,
        })
    }

    /// Reads a statistics file. Of a dataset given by mistake, it reads only the first record.
    pub(crate) fn read(text: impl Read) -> io::Result<Self> {
        let mut text = BufReader::new(text);
        if text.fill_buf()?.starts_with(BOM) {
            text.consume(BOM.len());
        }
        let not_statistics = |why: &dyn ToString| {
            let why = printable(&why.to_string().chars().take(100).collect::<String>());
            io::Error::other(format!(
                "this is not a statistics file ({why}); make one with `candymill run INPUT --stats FILE`"
            ))
        };

        let fields: BTreeMap<String, Box<RawValue>> = match serde_json::from_reader(text) {
            Err(error) if error.is_io() => return Err(error.into()),
            parsed => parsed.map_err(|error| not_statistics(&error))?,
        };
        // Before anything else, which a newer format may have changed.
        if let Some(Ok(version @ 2..)) =
            fields.get("version").map(|version| version.get().parse::<u64>())
        {
            return Err(io::Error::other(format!(
                "it has format version {version}, and this release reads up to {VERSION}; upgrade candymill"
            )));
        }
        let entries = fields.iter().map(|(key, value)| (key.as_str(), &**value));
        Self::deserialize(MapDeserializer::<_, serde_json::Error>::new(entries))
            .map_err(|error| not_statistics(&error))
    }

    pub(crate) fn to_line(&self) -> Vec<u8> {
        let mut line = serde_json::to_vec(self).expect("statistics have only string keys");
        line.push(b'\n');
        line
    }
}

fn sum_bins<B, K: Ord>(
    tables: [&Vec<B>; 2],
    entry: fn(&B) -> (K, u64),
) -> Option<impl Iterator<Item = (K, u64)> + use<B, K>> {
    let mut sums = BTreeMap::new();
    for (key, boards) in tables.into_iter().flatten().map(entry) {
        let sum: &mut u64 = sums.entry(key).or_default();
        *sum = sum.checked_add(boards)?;
    }
    Some(sums.into_iter().filter(|&(_, boards)| boards > 0))
}
