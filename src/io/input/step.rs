//! What every kind of framing gives back.

use std::ops::Range;

use candymill_base::json::syntax_report::SyntaxReport;

/// How much of a record past the limit is kept, for the rejects.
pub const KEPT_OF_OVERSIZED: usize = 1024;

/// How far to look for the shape of an input, however low the record limit is.
pub const LOOKAHEAD: usize = 1 << 20;

/// How an input's records are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Lines,
    Document,
    /// Records share lines, as `}{`, or span them, but broken syntax spoils only one record.
    Glued,
}

/// What to do with the front of the text.
#[derive(Debug)]
pub enum Step {
    /// `text` is a record, or the start of an oversized one. Drop `consumed` bytes.
    /// `shares_line` is set for one of several records on a line of line-delimited input.
    Record { text: Range<usize>, line: u64, oversized: bool, consumed: usize, shares_line: bool },
    /// Drop this many bytes.
    Skip(usize),
    /// Come again with more text. At the end of the input: all is done.
    Starved,
}

impl Step {
    #[inline]
    pub fn record(
        text: Range<usize>,
        line: u64,
        limit: usize,
        consumed: usize,
        shares_line: bool,
    ) -> Self {
        let oversized = text.len() > limit;
        let end = if oversized { text.end.min(text.start + KEPT_OF_OVERSIZED) } else { text.end };
        Self::Record { text: text.start..end, line, oversized, consumed, shares_line }
    }
}

/// Damage to a document that leaves no way to go on.
#[derive(Debug, thiserror::Error)]
pub enum FramingError {
    #[error("{0}")]
    Syntax(SyntaxReport),
    #[error("broken JSON: expected {wanted}, found `{found}`")]
    Unexpected { wanted: &'static str, found: String },
    #[error("broken JSON: a trailing comma before the array's closing `]`; remove it")]
    TrailingComma,
    #[error("broken JSON: the input ends before the array's closing `]`")]
    UnclosedArray,
    #[error("broken JSON: a string is not closed on its line")]
    UnclosedString,
    #[error("broken JSON: the input ends inside this record")]
    UnclosedRecord,
}
