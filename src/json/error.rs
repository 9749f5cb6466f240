//! Why a record is bad, and how to say so: the cause, the spot, and the fix where there is one.

use super::syntax_report::{SyntaxReport, TOLIST_HINT};
use crate::board::BoardError;
use crate::error::Naming;
use crate::text::printable;

const PANDAS_HINT: &str = "if pandas wrote this, use to_json(orient=\"records\", lines=True)";

/// Why a record is bad. Input that it quotes is already cut short and safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RecordError {
    Syntax(SyntaxReport),
    /// `what` is the record, or something made from it.
    TooLong {
        what: &'static str,
        limit: usize,
    },
    NotARecord {
        found: String,
    },
    NoBoard {
        field: String,
        keys: Vec<String>,
        seems: Option<Lookalike>,
    },
    TwoFields {
        field: String,
        keys: [String; 2],
    },
    NotAMatrix {
        found: String,
        seems: Option<Lookalike>,
    },
    FlatList,
    NotARow {
        row: usize,
    },
    Shape(BoardError),
    Cell {
        row: usize,
        col: usize,
        found: String,
        problem: CellProblem,
    },
    /// A record to grade has an `expected` that is not its stable board.
    Unexpected {
        difference: String,
    },
    UnreadableExpected(Box<Self>),
}

/// What was given in place of a board or a record, as far as one can tell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookalike {
    PandasTable,
    PrintedArray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellProblem {
    NotANumber,
    NotFinite,
    Fractional,
    Negative,
    TooLarge,
    Nested,
}

impl RecordError {
    /// Whether the JSON itself is broken, so that in a document there is no telling where the next
    /// record starts.
    pub fn breaks_syntax(&self) -> bool {
        matches!(self, Self::Syntax(report) if report.is_broken_json())
    }

    pub fn describe(&self, name: Naming) -> String {
        match self {
            Self::Syntax(report) => report.to_string(),
            Self::TooLong { what, limit } => format!(
                "the {what} is longer than {limit} bytes; raise {} to allow it",
                name("max_record_bytes")
            ),
            Self::NotARecord { found } => {
                format!("a record must be an object or a matrix, not `{found}`")
            }
            Self::NoBoard { field, keys, seems } => {
                let found = if keys.is_empty() { "no keys".into() } else { keys.join(", ") };
                let fix = match seems {
                    Some(lookalike) => lookalike.advice(),
                    None => format!("name the board's key with {}", name("field")),
                };
                format!("no \"{}\" field (found {found}); {fix}", printable(field))
            }
            Self::TwoFields { field, keys: [first, second] } => {
                format!("two {} fields, {first} and {second}; keep one", printable(field))
            }
            Self::NotAMatrix { found, seems } => {
                let mut message =
                    format!("expected a matrix such as [[1,2],[3,4]], found `{found}`");
                if let Some(lookalike) = seems {
                    message += &format!("; {}", lookalike.advice());
                }
                message
            }
            Self::FlatList => {
                "the board is a flat list; it must be a list of rows, such as [[1,2],[3,4]]".into()
            }
            Self::NotARow { row } => format!("row {row} is not a list of cells"),
            Self::Shape(error) => error.to_string(),
            Self::Cell { row, col, found, problem } => {
                format!("row {row}, column {col}: {}", problem.describe(found))
            }
            Self::Unexpected { difference } => format!(
                "the board does not lead to \"expected\" ({difference}); \
                 if a solution changed the board in place, give it a copy"
            ),
            Self::UnreadableExpected(error) => {
                format!("\"expected\" is not a board: {}", error.describe(name))
            }
        }
    }
}

impl Lookalike {
    fn advice(&self) -> String {
        match self {
            Self::PandasTable => PANDAS_HINT.into(),
            Self::PrintedArray => TOLIST_HINT.into(),
        }
    }
}

impl CellProblem {
    fn describe(self, found: &str) -> String {
        match self {
            Self::NotANumber => format!(
                "`{found}` is not a number; candies are numbered from 1, and 0 is an empty cell"
            ),
            Self::NotFinite => "NaN and Infinity are not candies; write 0 for an empty cell".into(),
            Self::Fractional => format!("`{found}` is not a whole number"),
            Self::Negative => format!("`{found}` is negative; blockers are not in the rules"),
            Self::TooLarge => format!("`{found}` is too large; the largest candy is 2147483647"),
            Self::Nested => format!("`{found}` is a list: the matrix is nested too deep"),
        }
    }
}
