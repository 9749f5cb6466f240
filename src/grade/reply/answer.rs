//! What comes of reading a reply.

use crate::board::{BoardError, Grid};

/// A reply's final matrix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// Its rows and columns.
    pub size: (usize, usize),
    /// Its cells, up to one row and one column beyond the board.
    pub grid: Grid,
    pub is_flat: bool,
}

/// Why a reply has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoAnswer {
    #[error("the reply ends inside {0}")]
    StillThinking(String),
    #[error("the reply lacks the text that its answer must come after")]
    NoMarker,
    #[error("the reply has no matrix")]
    NoMatrix,
    #[error("the reply's last matrix is cut off, or holds more than whole numbers")]
    Broken,
    #[error("the reply's board is cut off, or in a style that cannot be read")]
    UnknownStyle,
    #[error("what follows the reply's last matrix looks like another board, or the start of one")]
    Lookalike,
    #[error("row {row}, column {col} of the reply's last matrix is no candy, empty cell or hole")]
    NotACell { row: usize, col: usize },
    #[error(transparent)]
    Shape(BoardError),
}
