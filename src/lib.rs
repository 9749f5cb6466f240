//! Stabilizes Candy Crush boards (LeetCode 723): crush every run of three or more, let candies
//! fall, and repeat until no run is left.
//!
//! - [`Board`] is one board, stabilized in place.
//! - [`process`] streams a dataset from a reader to a writer on all cores, and gives its [`Stats`].
//!
//! ```
//! let mut board = candymill::Board::from_rows(&[[1, 3, 4], [2, 2, 2], [3, 1, 4], [2, 2, 2], [4, 5, 4]])?;
//! assert_eq!(board.stabilize().rounds, 2);
//! assert_eq!(board.get(4, 2), Some(0));
//! # Ok::<(), candymill::BoardError>(())
//! ```

mod board;
mod buffer;
mod cli;
mod cpu;
mod error;
mod grid;
mod input;
mod kernel;
mod mill;
mod output;
mod pipeline;
mod platform;
mod record;
mod render;
mod stats;
mod text;

pub use board::{Board, BoardError};
pub use cli::command_line;
pub use error::{BadRecord, Error};
pub use kernel::Outcome;
pub use mill::{Options, process};
pub use stats::{Deepest, PercentBin, RoundsBin, RunInfo, SizeBin, Stats};
