//! Turns a syntax error into a message: where it is, what stands there, and its likely cause.
//!
//! The likely causes are guessed from the bytes around the error. They include a wrong encoding, a
//! trailing comma, and Python's or NumPy's printed form in place of JSON.
//!
//! The text is one *record*: a line of JSON Lines, or a value in a *document*, where records may
//! span lines.

use std::fmt;

use super::label::after_answer_heading;
use super::syntax::{MAX_DEPTH, SyntaxError, SyntaxErrorKind, Token, skip_space};
use crate::text::excerpt;

/// The advice for text that looks like a printed NumPy array.
pub const TOLIST_HINT: &str =
    "if this is a printed NumPy array, write `array.tolist()` as JSON instead";

/// A [`SyntaxError`] with all that its message needs, so that it can outlive the text. It displays
/// as that message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxReport {
    problem: Problem,
    position: Position,
    /// Advice on the likely cause, which ends the message.
    hint: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Problem {
    TooDeep,
    NotUtf8 {
        in_string: bool,
    },
    CutOff,
    TrailingComma,
    /// The record is not JSON at all. The string is the whole message.
    NotJson(&'static str),
    Unexpected {
        token: Token,
        found: String,
    },
}

/// The position of an error as the message gives it. Bytes and lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Position {
    /// A byte column, in input with one record a line.
    Column(usize),
    /// A byte on the first line of a document's record, counted from the start of the record.
    InRecord(usize),
    /// A line of a document, and a byte column in it.
    Line { line: u64, column: usize },
}

impl SyntaxReport {
    /// Diagnoses `error`, which was found in `text`. If `text` is a record of a document,
    /// `document_line` is the line that it starts on.
    #[cold]
    pub fn new(text: &[u8], error: SyntaxError, document_line: Option<u64>) -> Self {
        let (before, rest) = text.split_at(error.at);
        let position = Position::after(before, document_line);
        let plain = |problem| Self { problem, position, hint: None };
        let token = match error.kind {
            SyntaxErrorKind::TooDeep => return plain(Problem::TooDeep),
            SyntaxErrorKind::NotUtf8 => return plain(Problem::NotUtf8 { in_string: true }),
            SyntaxErrorKind::Expected(token) => token,
        };
        let closes = matches!((token, rest), (Token::Value, [b']', ..]) | (Token::Key, [b'}', ..]));
        if let Some(what) = not_json(before, rest) {
            plain(Problem::NotJson(what))
        } else if closes && let Some(before) = before.trim_ascii_end().strip_suffix(b",") {
            Self {
                position: Position::after(before, document_line),
                ..plain(Problem::TrailingComma)
            }
        } else if rest.is_empty() {
            Self { problem: Problem::CutOff, position, hint: cut_off_hint(text) }
        } else if !opens_with_character(rest) {
            plain(Problem::NotUtf8 { in_string: false })
        } else {
            let problem = Problem::Unexpected { token, found: excerpt(rest) };
            Self { problem, position, hint: hint(before, rest, token) }
        }
    }

    /// Whether the error is one after which the brackets and quotes of the text cannot be trusted.
    pub fn is_broken_json(&self) -> bool {
        !matches!(self.problem, Problem::TooDeep | Problem::NotUtf8 { in_string: true })
    }
}

impl fmt::Display for SyntaxReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = self.position;
        match &self.problem {
            Problem::TooDeep => {
                write!(f, "nesting is deeper than the limit of {MAX_DEPTH} at {position}")
            }
            Problem::NotUtf8 { .. } => {
                write!(f, "the text is not UTF-8 at {position}; save the file as UTF-8")
            }
            Problem::TrailingComma => {
                write!(f, "broken JSON at {position}: a trailing comma; remove it")
            }
            Problem::NotJson(what) => f.write_str(what),
            Problem::CutOff => write!(f, "broken JSON: the record is cut off at {position}"),
            Problem::Unexpected { token, found } => {
                write!(
                    f,
                    "broken JSON at {position}: expected {}, found `{found}`",
                    describe(*token)
                )
            }
        }?;
        match self.hint {
            Some(hint) => write!(f, "; {hint}"),
            None => Ok(()),
        }
    }
}

impl Position {
    /// Returns the position of the byte that follows `before`, which is the start of a record.
    fn after(before: &[u8], document_line: Option<u64>) -> Self {
        match (document_line, memchr::memrchr(b'\n', before)) {
            (Some(first), Some(line_end)) => Self::Line {
                line: first + memchr::memchr_iter(b'\n', before).count() as u64,
                column: before.len() - line_end,
            },
            (Some(_), None) => Self::InRecord(before.len() + 1),
            (None, _) => Self::Column(before.len() + 1),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Column(column) => write!(f, "byte column {column}"),
            Self::InRecord(byte) => write!(f, "byte {byte} of the record"),
            Self::Line { line, column } => write!(f, "line {line}, byte column {column}"),
        }
    }
}

fn opens_with_character(text: &[u8]) -> bool {
    text[..text.len().min(4)].utf8_chunks().next().is_some_and(|chunk| !chunk.valid().is_empty())
}

/// Returns a message that says what a record is, if its first bytes show that it was never meant as
/// JSON in UTF-8. `before` and `rest` are the record, split at the error.
fn not_json(before: &[u8], rest: &[u8]) -> Option<&'static str> {
    // These are what `{"` and `[[` turn into when they are read as UTF-16.
    const MISREAD: [&str; 3] = ["\u{227b}", "\u{7b22}", "\u{5b5b}"];
    if before.trim_ascii().len() > 1 {
        return None;
    }
    let head = &rest[..rest.len().min(64)];
    let is_control = |byte: &u8| *byte < b' ' && !b"\t\r\n\x1b".contains(byte);
    // ASCII text in UTF-16 has a zero in every second byte.
    let alternates = matches!(head, [0, 1..128, 0, ..] | [0, 1..128] | [1..128, 0, 1..128, 0, ..]);
    if head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff") {
        Some(
            "the encoding changes to UTF-16 here, as after PowerShell's `>>`; save all of the file as UTF-8",
        )
    } else if alternates || (head == [0] && !before.is_empty()) {
        Some("this line is UTF-16 without a byte order mark; save all of the file as UTF-8")
    } else if MISREAD.iter().any(|start| head.starts_with(start.as_bytes())) {
        Some("the encoding changes from UTF-16 to UTF-8 here; save all of the file as UTF-8")
    } else if head.starts_with(b"\x1e") {
        Some("an RS character stands before the record; pipe the file through `tr -d '\\036'`")
    } else if head.iter().any(is_control) {
        Some(
            "this is binary data, not JSON; the file may be damaged, or in a format that is not read",
        )
    } else if after_answer_heading(rest, 0).is_some() {
        Some("this is an example's output, not a board; remove it")
    } else {
        None
    }
}

/// Returns advice for a record that ends where more must follow. The cause may be further on: an
/// input whose first record has an error after its first line is read as JSON Lines.
fn cut_off_hint(text: &[u8]) -> Option<&'static str> {
    match text.trim_ascii_end().last() {
        Some(b'[' | b'{' | b',') => Some("if it goes on over more lines, check their syntax"),
        _ => None,
    }
}

fn describe(token: Token) -> &'static str {
    match token {
        Token::Value => "a value",
        Token::Key => "a key in double quotes",
        Token::Colon => "`:`",
        Token::CommaOrBrace => "`,` or `}`",
        Token::CommaOrBracket => "`,` or `]`",
        Token::Digit => "a digit",
        Token::Escape => "a JSON escape",
        Token::ClosingQuote => "the string's closing quote",
        Token::End => "nothing after the record",
    }
}

/// Returns advice on the likely cause of an unexpected token, if it matches a common mistake.
/// `before` and `rest` are the record, split at the error.
fn hint(before: &[u8], rest: &[u8], token: Token) -> Option<&'static str> {
    let opens_with =
        |starts: &[&str]| starts.iter().any(|start| rest.starts_with(start.as_bytes()));
    Some(match token {
        _ if rest[0].is_ascii_digit() && before.ends_with(b"0") => {
            "write numbers without leading zeros"
        }
        Token::End if before.ends_with(b"\r") => "lines end in CR alone: convert them to LF",
        Token::End if opens_with(&["{", "[", ",", "\u{feff}"]) => {
            "put one record on each line, with no comma between them"
        }
        Token::Key | Token::Value if opens_with(&["'", "True", "False", "None"]) => {
            "if Python printed this, write it with `json.dumps`"
        }
        Token::Value if opens_with(&["array("]) => TOLIST_HINT,
        Token::CommaOrBracket if rest[0].is_ascii_digit() && before.ends_with(b" ") => TOLIST_HINT,
        _ if skip_space(before, 0) == before.len() => {
            "every line must be JSON: remove titles, comments and code fences, and convert CSV"
        }
        _ => return None,
    })
}
