//! [`LevelError`], and the message for every way in which a level, a game or a saved game can fail.

use crate::level::keys::KeyError;
use crate::piece::Piece;

/// The reason that a level is invalid, that it turned out to be unplayable, or that a saved game
/// cannot be opened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct LevelError(pub(crate) LevelErrorKind);

impl LevelError {
    /// Returns the message for a front end in which the flag `keep_flag` makes more keys
    /// acceptable.
    #[doc(hidden)]
    pub fn describe(&self, keep_flag: &str) -> String {
        match &self.0 {
            LevelErrorKind::Key(error) => error.describe(Some(keep_flag)),
            kind => kind.to_string(),
        }
    }
}

/// The result of this crate's internal functions. Public ones wrap the error in a [`LevelError`].
pub type LevelResult<T> = Result<T, LevelErrorKind>;

/// The cases of a [`LevelError`], kept private so that they can change.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LevelErrorKind {
    #[error(r#"a level must be an object such as {{"rows":9,"cols":9,"colors":6,"moves":20}}, not `{0}`"#)]
    NotAnObject(String),
    #[error("{}", .0.describe(None))]
    Key(KeyError),
    #[error("the level has no \"{0}\"")]
    Missing(&'static str),
    #[error("{what} must be {wanted}, not `{found}`")]
    WrongKind { what: String, wanted: &'static str, found: String },
    #[error("{what} must be from {low} to {high}, not {found}")]
    OutOfRange { what: String, low: i64, high: i64, found: i64 },
    #[error("\"{field}\" must be {rows}x{cols}, like the level")]
    WrongSize { field: &'static str, rows: usize, cols: usize },
    #[error("\"weights\" must have one number for each of the {0} colours")]
    WeightCount(usize),
    #[error("\"collect\" has more numbers than the {0} colours")]
    CollectCount(usize),
    #[error("\"goal\" asks for \"{0}\", which only a level with \"mechanics\" has")]
    NeedsMechanics(&'static str),
    #[error(
        "\"pieces\" has `{found}` at row {row}, column {col}; a piece is one of `{}`",
        Piece::SYMBOLS
    )]
    UnknownPiece { row: usize, col: usize, found: String },
    #[error("\"pieces\" is ragged: row {row} is {found} long, and row 0 is {first}")]
    RaggedPieces { row: usize, found: usize, first: usize },
    #[error("\"pieces\" has `{symbol}` at row {row}, column {col}, where \"board\" has a hole")]
    PieceOnHole { row: usize, col: usize, symbol: char },
    #[error("\"board\" gives a colour to the `{symbol}` at row {row}, column {col}; write 0 there")]
    ColorOnPiece { row: usize, col: usize, symbol: char },
    #[error("\"{0}\" lists no cell; leave it out for the default")]
    NoCells(&'static str),
    #[error("\"{field}\" has [{row},{col}], which is {which}")]
    WrongCell { field: &'static str, row: i64, col: i64, which: &'static str },
    #[error("\"goal\" asks for nothing; leave it out to play to the last move")]
    EmptyGoal,
    #[error("\"jelly\" lies on a {what} at row {row}, column {col}; write 0 there")]
    MisplacedJelly { what: &'static str, row: usize, col: usize },
    #[error("\"board\" already has a run, at row {row}, column {col}")]
    PresetRun { row: usize, col: usize },
    #[error(
        "1,000 deals in a row had a run or no legal swap; give the level more room, or other colours"
    )]
    CannotDeal,
    #[error("a move passed 10,000 rounds; add colours, or even out their weights")]
    EndlessMove,
    #[error("the saved game cannot be opened: {0}")]
    BadSave(String),
    #[error("there is no level {index} among {count}, counted from 0")]
    NoSuchLevel { index: usize, count: usize },
}

impl From<LevelErrorKind> for LevelError {
    fn from(kind: LevelErrorKind) -> Self {
        Self(kind)
    }
}
