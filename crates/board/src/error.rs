//! What keeps cells from being a board.

use super::grid::{MAX_CANDY, MAX_SIDE};

/// Why some rows are not a [`Board`](super::Board). Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BoardError {
    /// There are no rows, or no columns.
    #[error("the board has no cells")]
    Empty,
    /// There are more than 4096 rows or columns.
    #[error("the board has a side longer than the limit of {MAX_SIDE}")]
    TooLarge,
    /// A row is not as long as the first.
    #[error("ragged rows: row {row} has length {len}, but row 0 has length {cols}")]
    Ragged {
        /// The first such row.
        row: usize,
        /// Its length.
        len: usize,
        /// The length of row 0.
        cols: usize,
    },
    /// A cell is larger than 2147483647.
    #[error("row {row}, column {col}: the cell is larger than the largest candy, {MAX_CANDY}")]
    CellTooLarge {
        /// The cell's row.
        row: usize,
        /// The cell's column.
        col: usize,
    },
}
