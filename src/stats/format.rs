//! The statistics as they are stored.

use serde::{Deserialize, Serialize};

use super::graded::Graded;

/// The format that this release writes, and the newest that it reads.
pub const VERSION: u64 = 1;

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
    /// Cells of all boards, empty ones included but not holes.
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
    /// The scores, if answers were graded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graded: Option<Graded>,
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
