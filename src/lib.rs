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
mod corpus;
#[cfg(any(test, feature = "internals"))]
mod crosscheck;
mod grade;
mod io;
mod json;
mod location;
mod parquet;
mod pipeline;
mod render;
mod shards;
mod spares;
mod stats;
mod training;

pub use arrays::{ArrayError, BoardArray, Integer};
pub use board::Board;
pub use candymill_base::error::{BadRecord, Error};
pub use candymill_board::{BoardError, CellValues, Outcome, Rounds};
pub use candymill_game::{
    Bot, Explanation, Game, GameBatch, Level, LevelBuilder, LevelError, Losses, Move, Player,
    Score, Swap, Unmet,
};
pub use cli::command_line;
pub use corpus::Corpus;
pub use pipeline::{Grade, Options, grade, grade_json, process};
pub use stats::{
    Deepest, Graded, GroupBin, MistakeBin, PercentBin, RoundsBin, RunInfo, ScoreBin, SizeBin, Stats,
};

/// Runs the examples of the manual's page on this library.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct ManualExamples;

/// For this repository's benchmarks and fuzz targets. Not a stable API.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use candymill_board::{Cpu, Engine};
    pub use candymill_game::crosscheck::levels;

    pub use crate::cli::measure::{
        BOTS, BuiltInWorkload, Stage, Workload, games_step, swaps_step, time_pipeline, time_stages,
    };
    pub use crate::crosscheck::{
        bitsliced_batches, decoders, framing, key_templates, replies, validator,
    };
}
