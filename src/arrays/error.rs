//! Why an array cannot be worked on.

use candymill_board::BoardError;
use candymill_game::MAX_SWAPS_SIDE;

/// What is wrong with a [`BoardArray`](crate::BoardArray), or with the slices for its results.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArrayError {
    /// The boards have no cells, or too long a side.
    #[error(transparent)]
    Shape(BoardError),
    /// A slice does not have the length that the boards call for.
    #[error("a slice's length does not fit the number of boards and their size")]
    Length,
    /// The cells' type cannot hold the value of an empty cell.
    #[error(
        "the array's type cannot hold the value of `empty`; convert it to a signed or wider one"
    )]
    EmptyDoesNotFit,
    /// Swaps are listed for sides up to 64.
    #[error("the boards have a side longer than {MAX_SWAPS_SIDE}, the limit for listing swaps")]
    TooLargeForSwaps,
    /// A cell is no candy, and neither empty nor a hole. All three numbers count from 0.
    #[error("board {board}, row {row}, column {col}: {cause}")]
    #[non_exhaustive]
    Cell {
        /// The first board with such a cell.
        board: usize,
        /// The cell's row.
        row: usize,
        /// The cell's column.
        col: usize,
        /// What is wrong with it.
        cause: String,
    },
}
