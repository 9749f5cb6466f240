//! What comes of reading a reply.

use candymill_board::{BoardError, Grid};

/// A reply's final matrix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub grid: Grid,
    /// Whether it was written as one flat list.
    pub is_flat: bool,
}

/// Why a reply has no answer. Text that it quotes is cut short and safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoAnswer {
    #[error("the reply ends inside {0}")]
    StillThinking(String),
    #[error("the reply lacks the text that its answer must come after")]
    NoMarker,
    #[error("the reply has the unknown mark {0}, which may open thinking")]
    UnknownMark(String),
    #[error("the reply declares no answer, and is more than a matrix")]
    Undeclared,
    #[error("the reply has no matrix")]
    NoMatrix,
    #[error("the answer is cut off, or its brackets do not match")]
    CutOff,
    #[error("what follows the reply's last declaration is not one matrix and nothing else")]
    NotOneMatrix,
    #[error("the reply declares two different answers")]
    Hedge,
    #[error("the answer's flat list of {cells} cells does not fill rows of {cols}")]
    PartialRow { cells: usize, cols: usize },
    #[error("row {row}, column {col} of the answer is no candy, empty cell or hole")]
    NotACell { row: usize, col: usize },
    #[error(transparent)]
    Shape(BoardError),
}
