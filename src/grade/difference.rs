//! Compares an answer with the stable board.

use std::fmt;

use candymill_board::{CellValues, Grid};

/// How an answer fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reason {
    Ok,
    Cell,
    Shape,
    Unreadable,
    Missing,
}

impl Reason {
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

/// The first way in which an answer is not the right board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Shape { given: (usize, usize), right: (usize, usize) },
    Cell { row: usize, col: usize, given: i32, right: i32 },
}

impl Difference {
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
