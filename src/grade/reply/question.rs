//! All that the reader knows of the board.

use crate::board::CellValues;

/// What a reply is read with.
#[derive(Clone, Copy, Debug)]
pub struct Question {
    pub rows: usize,
    pub cols: usize,
    pub values: CellValues,
    /// The width of a flat list, if one counts as a matrix.
    pub flat_cols: Option<usize>,
}
