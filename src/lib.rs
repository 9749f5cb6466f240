//! Stabilizes Candy Crush boards (LeetCode 723): crush every run of three or more, let candies
//! fall, and repeat until no run is left.
//!
//! - [`Board`] is one board, stabilized in place, at once or by [`Rounds`].
//! - [`BoardArray`] is many boards of one size in a slice.
//! - [`process`] streams a dataset from a reader to a writer on all cores, and gives its [`Stats`].
//! - [`Level`] is a match-3 level, which a [`Bot`] plays many times or a [`Game`] move by move.
//! - [`grade()`] reads a model's reply to a board, and names its mistake.
//! - [`Corpus`] generates boards, reproducibly and of a chosen depth.
//!
//! ```
//! let mut board = candymill::Board::from_rows(&[[1, 3, 4], [2, 2, 2], [3, 1, 4], [2, 2, 2], [4, 5, 4]])?;
//! assert_eq!(board.stabilize().rounds, 2);
//! assert_eq!(board.get(4, 2), Some(0));
//! # Ok::<(), candymill::BoardError>(())
//! ```

mod arrays;
mod board;
mod buffer;
mod cli;
#[cfg(any(test, feature = "internals"))]
mod crosscheck;
mod dataset;
mod error;
mod files;
mod game;
mod generate;
mod grade;
mod interval;
mod json;
mod location;
mod random;
mod shell;
mod stats;
#[cfg(test)]
mod testing;
mod text;

pub use arrays::{ArrayError, BoardArray, Integer};
pub use board::{Board, BoardError, CellValues, Outcome, Rounds};
pub use cli::{command_line, command_line_with};
pub use dataset::{Grade, Options, grade, grade_json, process};
pub use error::{BadRecord, Error};
pub use game::{
    Bot, Explanation, Game, GameBatch, Level, LevelBuilder, LevelError, Losses, Move, Player,
    Score, Swap, Unmet,
};
pub use generate::Corpus;
pub use stats::{
    Deepest, Graded, GroupBin, MistakeBin, PercentBin, RoundsBin, RunInfo, ScoreBin, SizeBin, Stats,
};

/// For this repository's benchmarks and fuzz targets. Not a stable API.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::board::{Cpu, Engine};
    pub use crate::cli::measure::games::{BOTS, games_step, swaps_step};
    pub use crate::cli::measure::{BuiltIn, Stage, Workload, time_pipeline, time_stages};
    pub use crate::crosscheck::{bundles, decoders, framing, levels, replies, shapes, walker};
}
