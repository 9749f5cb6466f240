//! Why a record is bad, and how to say so: the cause, the spot, and the fix where there is one.

use super::lookalike::Lookalike;
use candymill_base::error::{Error, Naming};
use candymill_base::json::number::CellProblem;
use candymill_base::json::syntax_report::SyntaxReport;
use candymill_base::text::printable;
use candymill_board::BoardError;
use candymill_game::{LevelError, MAX_SWAPS_SIDE};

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
    /// A flat list does not fill its last row.
    PartialRow {
        cells: usize,
        cols: usize,
    },
    NotARow {
        row: usize,
        found: String,
    },
    /// The key that a setting matched is one that the output replaces.
    AddedField {
        setting: &'static str,
        key: String,
    },
    /// An added field would take the place of the record's own, which has another value.
    OwnField {
        key: String,
        own: String,
        new: String,
        /// The setting with which the user chose the field's name.
        chosen_by: Option<&'static str>,
    },
    /// This field looks like a model's reply, and nobody has said which field is to be graded.
    UngradedReply(String),
    /// A labelled matrix spans lines, in a file that Spark cuts at any line end.
    LabelInSplit,
    Shape(BoardError),
    TooLargeForSwaps,
    HasPieces,
    Level(LevelError),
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

impl RecordError {
    /// Whether the JSON itself is broken, so that in a document there is no telling where the next
    /// record starts.
    pub fn breaks_syntax(&self) -> bool {
        matches!(self, Self::Syntax(report) if report.is_broken_json())
    }

    /// Whether the record is valid, and it is the request that cannot be followed without harm.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::OwnField { .. } | Self::UngradedReply(_) | Self::LabelInSplit)
    }

    /// Whether a run may go on without the record. To skip one that contradicts its `expected` would
    /// leave only the boards that a solution did not change in place, and so raise its score.
    pub fn can_be_skipped(&self) -> bool {
        !self.is_refusal() && !matches!(self, Self::Unexpected { .. })
    }

    /// For a value that the library was handed, and that is in no file.
    pub fn worded(self, name: Naming) -> Error {
        Error::Request(self.describe(name))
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
                    Some(lookalike) => lookalike.advice(name),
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
                    message += &format!("; {}", lookalike.advice(name));
                }
                message
            }
            Self::FlatList => format!(
                "the board is a flat list; give its width with {}, or write a list of rows such as [[1,2],[3,4]]",
                name("cols")
            ),
            Self::PartialRow { cells, cols } => format!(
                "a flat list of {cells} cells does not fill rows of {cols}; check {}",
                name("cols")
            ),
            Self::NotARow { row, found } => match found.as_bytes()[0] {
                b'"' => format!(
                    "row {row} is a string, {found}; write it as a list of numbers, such as [1,2,3]"
                ),
                b'{' => format!(
                    "row {row} is an object, `{found}`, not a list of cells; if these are records, unwrap them with `jq -c '.KEY[]'`"
                ),
                _ => format!("row {row} is not a list of cells: found `{found}`"),
            },
            Self::AddedField { setting, key } => format!(
                "{} matches {key}, a field that the output replaces; rename it",
                name(setting)
            ),
            Self::TooLargeForSwaps => format!(
                "the board has a side longer than {MAX_SWAPS_SIDE}, the limit for listing swaps"
            ),
            Self::HasPieces => {
                "\"pieces\" has more than plain candies and holes, and only `play` knows their rules; \
                 to take them for plain candies, remove that field"
                    .into()
            }
            Self::OwnField { key, own, new, chosen_by } => {
                let [prefix, replace] = ["prefix", "replace_fields"].map(name);
                let rename = match chosen_by {
                    Some(setting) => format!(
                        "give {} another name ({prefix} leaves that one alone)",
                        name(setting)
                    ),
                    None => format!("set a {prefix} for the added fields"),
                };
                format!(
                    "the record's own {key}, `{own}`, would be replaced by `{new}`; \
                     to keep both, {rename}, or else pass {replace}"
                )
            }
            Self::UngradedReply(field) => {
                let setting = name("answer_field");
                format!(
                    "\"{field}\" looks like the model's reply, and \"answer\" is often the gold one; \
                     say which to grade, with {setting} {field} or {setting} answer"
                )
            }
            Self::LabelInSplit => {
                "a labelled matrix goes on past its line, where Spark may cut the file; \
                 put each record on one line, or compress the file to keep it in one piece"
                    .into()
            }
            Self::Level(error) => error.describe(&name("keep")),
            Self::Shape(error) => error.to_string(),
            Self::Cell { row, col, found, problem } => {
                format!("row {row}, column {col}: {}", problem.describe(found, name))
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
