//! Grades an answer to a board by comparing it with the stable board.
//!
//! A [`Difference`] is the first way in which the two differ, and a [`Reason`] is the grade that is
//! reported. If the answer is a model's reply in free text, [`reply`] first finds the matrix in it.
//! If the answer is wrong, an [`Explainer`] can name the likely [`Mistake`].

mod mistake;
pub mod reply;

use std::fmt;

use candymill_board::{CellValues, Grid};
pub use mistake::{Explainer, Mistake};

/// The result of grading one answer, as the field `reason` reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reason {
    /// The answer is the stable board.
    Ok,
    /// The answer has the right size, but at least one wrong cell.
    Cell,
    /// The answer has the wrong number of rows or columns.
    Shape,
    /// The answer cannot be read as a board.
    Unreadable,
    /// The record has no answer.
    Missing,
}

impl Reason {
    /// Returns the name that the output and the statistics use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Cell => "cell",
            Self::Shape => "shape",
            Self::Unreadable => "unreadable",
            Self::Missing => "missing",
        }
    }
}

/// The first way in which an answer differs from the right board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    /// The sizes differ. Each is a number of rows and of columns.
    Shape { given: (usize, usize), right: (usize, usize) },
    /// This is the first cell that differs, in reading order, with its values as the user writes
    /// them.
    Cell { row: usize, col: usize, given: i32, right: i32 },
}

impl Difference {
    /// Returns the first difference between two boards, or `None` if they are equal.
    pub fn between(given: &Grid, right: &Grid, values: CellValues) -> Option<Self> {
        let size = |grid: &Grid| (grid.rows, grid.cols);
        if size(given) != size(right) {
            return Some(Self::Shape { given: size(given), right: size(right) });
        }
        let index = given.cells.iter().zip(&right.cells).position(|(a, b)| a != b)?;
        let (row, col) = right.position(index);
        let value = |grid: &Grid| values.value(grid.cells[index]);
        Some(Self::Cell { row, col, given: value(given), right: value(right) })
    }

    /// Returns the grade of an answer that has this difference.
    pub fn reason(self) -> Reason {
        match self {
            Self::Shape { .. } => Reason::Shape,
            Self::Cell { .. } => Reason::Cell,
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shape { given, right } => {
                write!(f, "{}x{}, should be {}x{}", given.0, given.1, right.0, right.1)
            }
            Self::Cell { row, col, given, right } => {
                write!(f, "row {row}, column {col}: {given}, should be {right}")
            }
        }
    }
}
