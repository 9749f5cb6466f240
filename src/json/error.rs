//! The reasons why a record, one JSON value of a dataset, cannot be used, and their messages.
//!
//! A message gives the cause, the spot, and the fix where there is one. To suggest a fix, a
//! [`FormatHint`] guesses which other format the input is in. The file and line are not known here,
//! and are added by the caller.

use candymill_base::error::{Error, Naming};
use candymill_base::json::syntax_report::{SyntaxReport, TOLIST_HINT};
use candymill_base::json::{CellError, Field, fields, items, unquote};
use candymill_base::text::{printable, shell};
use candymill_board::BoardError;
use candymill_game::{LevelError, MAX_SWAPS_SIDE};
use serde_json::Value;

/// The reason why a record cannot be processed. Any input that it quotes is already shortened and
/// safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RecordError {
    /// The record is not valid JSON.
    Syntax(SyntaxReport),
    /// The record, or something made from it, is longer than `limit` bytes. `what` names which.
    TooLong { what: &'static str, limit: usize },
    /// The record is valid JSON, but neither an object nor a matrix.
    NotARecord { found: String },
    /// The record has nothing under `field`. `keys` lists the first few keys that it does have.
    NoBoard { field: String, keys: Vec<String>, hint: Option<FormatHint> },
    /// Two keys match the name `field` equally well.
    DuplicateField { field: String, keys: [String; 2] },
    /// The value in the board's place is neither a list nor a string that holds one.
    NotAMatrix { found: String, hint: Option<FormatHint> },
    /// The board is a flat list, and its width was not given.
    FlatList,
    /// The board is a flat list that does not fill its last row.
    PartialRow { cells: usize, cols: usize },
    /// An item of the board is not a list of cells.
    NotARow { row: usize, found: String },
    /// The key that `setting` matched is one that the output replaces.
    AddedField { setting: &'static str, key: String },
    /// An added field would replace the record's `own` value under `key` with a different one.
    OwnField {
        key: String,
        own: String,
        new: String,
        /// The setting with which the user chose the field's name, if they did.
        chosen_by: Option<&'static str>,
    },
    /// The named field looks like a model's reply, and the user has not said which field to grade.
    UngradedReply(String),
    /// A labelled matrix, such as `board = [[1]]`, spans lines in a file that Apache Spark may cut
    /// at any line end, to share it out among its tasks.
    LabelInSplit,
    /// The board is valid, but its Parquet column has a type to which no board can be written.
    NoParquetForm,
    /// A Parquet row is bad for this `cause`, and the output would lose something without it.
    CannotDropRow { cause: Box<Self>, lost: String },
    /// The board is empty, ragged or too large.
    Shape(BoardError),
    /// The board has a side longer than [`MAX_SWAPS_SIDE`], so its swaps cannot be listed.
    TooLargeForSwaps,
    /// The record lists special candies or blockers, whose rules only `play` knows.
    HasPieces,
    /// The record is not a valid level.
    Level(LevelError),
    /// A cell is not a candy, an empty cell or a hole.
    Cell { row: usize, col: usize, found: String, problem: CellError },
    /// A record to grade has an `expected` field that differs from its stable board.
    ExpectedMismatch { difference: String },
    /// A record to grade has an `expected` field that is not a board, for the reason inside.
    ExpectedNotABoard(Box<Self>),
}

impl RecordError {
    /// Whether the JSON itself is broken, so that, if records span lines, there is no telling where
    /// the next one starts.
    pub fn breaks_syntax(&self) -> bool {
        matches!(self, Self::Syntax(report) if report.is_broken_json())
    }

    /// Whether the record itself is valid, and the fault lies with a request that would lose data
    /// or give a wrong result.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::OwnField { .. }
                | Self::UngradedReply(_)
                | Self::LabelInSplit
                | Self::NoParquetForm
                | Self::CannotDropRow { .. }
        )
    }

    /// Whether a command may skip the record and go on.
    ///
    /// A record that contradicts its `expected` may not be skipped. Such records come from a
    /// solution that changed its input in place. Skipping them would leave only the boards that the
    /// solution did not change, and so raise its score.
    pub fn can_be_skipped(&self) -> bool {
        !self.is_refusal() && !matches!(self, Self::ExpectedMismatch { .. })
    }

    /// Converts this to the error for a value that was passed to the library, and so has no file or
    /// line.
    pub fn into_error(self, name: Naming) -> Error {
        Error::Request(self.describe(name))
    }

    /// Returns the message for the user. `name` turns the name of a setting into the form that the
    /// user knows, such as `--field` for `field`.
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
            Self::NoBoard { field, keys, hint } => {
                let found = if keys.is_empty() { "no keys".into() } else { keys.join(", ") };
                let fix = match hint {
                    Some(hint) => hint.advice(name),
                    None => format!("name the board's key with {}", name("field")),
                };
                format!("no \"{}\" field (found {found}); {fix}", printable(field))
            }
            Self::DuplicateField { field, keys: [first, second] } => {
                format!("two {} fields, {first} and {second}; keep one", printable(field))
            }
            Self::NotAMatrix { found, hint } => {
                let mut message =
                    format!("expected a matrix such as [[1,2],[3,4]], found `{found}`");
                if let Some(hint) = hint {
                    message += &format!("; {}", hint.advice(name));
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
            Self::NoParquetForm => format!(
                "no board can be written to a Parquet column of this type; cast it to text or to \
                 lists of integers (signed ones, for a negative {}), or write NDJSON",
                name("empty")
            ),
            Self::CannotDropRow { cause, lost } => format!(
                "skipping this row would lose {lost}, so remove the bad rows first, or write \
                 NDJSON. The row is bad: {}",
                cause.describe(name)
            ),
            Self::Level(error) => error.describe(&name("keep")),
            Self::Shape(error) => error.to_string(),
            Self::Cell { row, col, found, problem } => {
                format!("row {row}, column {col}: {}", problem.describe(found, name))
            }
            Self::ExpectedMismatch { difference } => format!(
                "the board does not lead to \"expected\" ({difference}); \
                 if a solution changed the board in place, give it a copy"
            ),
            Self::ExpectedNotABoard(error) => {
                format!("\"expected\" is not a board: {}", error.describe(name))
            }
        }
    }
}

/// The most fields of an object that are searched for a hint. An object with more is unlikely to be
/// a wrapper around the real data.
const MAX_FIELDS: usize = 32;

/// The deepest level of nesting at which a misplaced board is looked for.
const MAX_DEPTH: usize = 5;

/// A guess at the format that was given in place of a record or a board, which lets an error
/// message name the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FormatHint {
    /// A table that pandas wrote with an `orient` other than `records`.
    PandasTable,
    /// A NumPy array as Python prints it, such as `[[1 2]]` or `array([[1, 2]])`.
    PrintedArray,
    /// An object that holds a list of records under this key.
    Wrapper(String),
    /// A record that has its board further in, at this dotted path.
    Nested(String),
}

impl FormatHint {
    /// Guesses the format of the valid object at `at`, which has no board under the key `name`.
    pub fn for_record(text: &[u8], at: usize, name: &str) -> Option<Self> {
        let first = fields(text, at).next()?;
        let has_table_key = ["columns", "schema"].iter().any(|key| first.key.is(text, key));
        if has_table_key || is_row_number(text, &first) {
            return Some(Self::PandasTable);
        }
        let mut fields = fields(text, at).take(MAX_FIELDS);
        if let Some(list) = fields.find(|field| lists_records(text, field.value.start, name)) {
            return Some(Self::Wrapper(unquote(&text[list.key.span])));
        }
        let last_step = name.rsplit('.').next().unwrap_or(name);
        let steps = path_to(text, at, last_step, MAX_DEPTH)?;
        // A path cannot go through a key with a dot.
        let is_path = !steps.iter().any(|step| step.contains('.'));
        is_path.then(|| Self::Nested(steps.join(".")))
    }

    /// Guesses the format of a valid object that stands in the board's place.
    pub fn for_object(text: &[u8]) -> Option<Self> {
        is_row_number(text, &fields(text, 0).next()?).then_some(Self::PandasTable)
    }

    /// Guesses the format of the content of a string that stands in the board's place.
    pub fn for_text(text: &[u8]) -> Option<Self> {
        let is_printed =
            text.starts_with(b"array(") || (text.starts_with(b"[[") && !text.contains(&b','));
        is_printed.then_some(Self::PrintedArray)
    }

    fn advice(&self, name: Naming) -> String {
        match self {
            Self::PandasTable => {
                "if pandas wrote this, use to_json(orient=\"records\", lines=True)".into()
            }
            Self::PrintedArray => TOLIST_HINT.into(),
            Self::Nested(path) => {
                let setting = name("field");
                let fix = match shell::flag(&setting, path) {
                    Some(flag) if flag.starts_with('-') => format!("use {flag}"),
                    Some(_) => format!("set {setting} to {path}"),
                    None => format!("set {setting} to its path"),
                };
                format!("there is one further in: {fix}")
            }
            Self::Wrapper(key) => match shell::word(&jq_elements(key)) {
                Some(filter) => {
                    format!("to unwrap a list of records, pipe the file through `jq -c {filter}`")
                }
                None => "this holds a list of records, which jq can unwrap".into(),
            },
        }
    }
}

/// Returns the jq filter that yields each element of the list under `key`. The key is quoted only
/// if it has to be, since double quotes cannot be advised on Windows.
fn jq_elements(key: &str) -> String {
    let is_word = key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    if is_word && !key.is_empty() {
        format!(".{key}[]")
    } else {
        format!(".{}[]", Value::from(key))
    }
}

/// Whether the key of `field` is all digits, like the row numbers of a pandas table.
fn is_row_number(text: &[u8], field: &Field) -> bool {
    let key = &text[field.key.span.start + 1..field.key.span.end - 1];
    !key.is_empty() && key.iter().all(u8::is_ascii_digit)
}

/// Whether the value at `at` is a list whose first item is a record: a matrix, or an object with
/// the key `name`.
fn lists_records(text: &[u8], at: usize, name: &str) -> bool {
    if text[at] != b'[' {
        return false;
    }
    let Some(first) = items(text, at).next() else { return false };
    match text[first.start] {
        b'{' => fields(text, first.start).any(|field| field.key.is_ignoring_case(text, name)),
        b'[' => items(text, first.start).next().is_some_and(|row| text[row.start] == b'['),
        _ => false,
    }
}

/// Returns the steps from the value at `at` to a key `name`, at most `levels` deep. Only the first
/// item of a list is searched.
fn path_to(text: &[u8], at: usize, name: &str, levels: usize) -> Option<Vec<String>> {
    let levels = levels.checked_sub(1)?;
    let (first, rest) = match text[at] {
        b'[' => ("0".into(), path_to(text, items(text, at).next()?.start, name, levels)?),
        b'{' => fields(text, at).take(MAX_FIELDS).find_map(|Field { key, value }| {
            let is_board = key.is_ignoring_case(text, name);
            let rest =
                if is_board { Vec::new() } else { path_to(text, value.start, name, levels)? };
            Some((unquote(&text[key.span]), rest))
        })?,
        _ => return None,
    };
    Some([vec![first], rest].concat())
}
