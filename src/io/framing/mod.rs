//! Framing: finds where records start and end, in text that arrives a little at a time.
//!
//! A [`Framer`] does no I/O and holds no text. Its caller keeps the *pending text*, which has been
//! read but not yet consumed, and passes all of it to [`Framer::step`]. The [`Step`] that comes
//! back emits a record, skips some bytes, or asks for more text. The records are the same however
//! the input is divided into reads.
//!
//! The first record decides, once, whether an input is line-delimited ([`lines`]) or a *document*,
//! whose JSON values may have any layout ([`document`]). Level files have a framing of their own
//! ([`levels`]).
//!
//! A record that is longer than the limit is *oversized*. Only its start is emitted, and the rest
//! is skipped as it arrives, so that memory stays bounded.

mod document;
mod levels;
mod lines;

use std::io::{self, Read};
use std::ops::Range;

use candymill_base::json::syntax::{self, SyntaxError, SyntaxErrorKind, skip_space};
use candymill_base::json::syntax_report::SyntaxReport;
use candymill_base::text::{BOM, bom_len};
use document::{ConcatenatedFramer, DocumentFramer, ValueKind, classify_value};
use levels::LevelFramer;
pub use lines::{LineFramer, may_be_joined};

use super::MAX_RECORD_BYTES;
use super::decompress::Format;

/// The number of bytes that are kept of an oversized record, to show in the `--rejects` file.
const OVERSIZED_PREFIX_BYTES: usize = 1024;

/// The number of bytes that a framer may look ahead to decide something, however low the record
/// limit is.
const LOOKAHEAD_BYTES: usize = 1 << 20;

/// The state machine that finds the records of one input. It detects the input's framing, and then
/// delegates to the matching framer.
pub struct Framer {
    /// The length of the longest record that is accepted, in bytes.
    limit: usize,
    state: State,
}

/// The framer that is in use. It is `Undecided` until enough of the first record has been seen.
enum State {
    Undecided { line: u64, first: FirstRecord },
    Lines(LineFramer),
    Document(DocumentFramer),
    Concatenated(ConcatenatedFramer),
    Levels(LevelFramer),
}

impl Framer {
    /// Returns a framer that detects the framing from the first record.
    pub fn new(limit: usize) -> Self {
        Self { limit, state: State::Undecided { line: 1, first: FirstRecord::default() } }
    }

    /// Returns a framer for text that is known to be line-delimited, and starts on `line`.
    pub fn for_lines(limit: usize, line: u64) -> Self {
        Self { limit, state: State::Lines(LineFramer::new(line)) }
    }

    pub fn for_levels(limit: usize) -> Self {
        Self { limit, state: State::Levels(LevelFramer::new()) }
    }

    pub fn is_undecided(&self) -> bool {
        matches!(self.state, State::Undecided { .. })
    }

    /// Whether the input is line-delimited, and the pending text starts a line that the framer has
    /// not begun on.
    pub fn is_between_lines(&self) -> bool {
        matches!(&self.state, State::Lines(lines) if lines.is_between_lines())
    }

    /// Returns how records are being told apart, which is [`Framing::Lines`] until that is decided.
    #[inline(always)]
    pub fn framing(&self) -> Framing {
        match self.state {
            State::Undecided { .. } | State::Lines(_) => Framing::Lines,
            State::Document(_) => Framing::Document,
            State::Concatenated(_) => Framing::Concatenated,
            State::Levels(LevelFramer { framing, .. }) => framing,
        }
    }

    /// Returns the number of the line on which the pending text starts.
    pub fn line(&self) -> u64 {
        match &self.state {
            State::Undecided { line, .. } => *line,
            State::Lines(lines) => lines.line,
            State::Document(document)
            | State::Concatenated(ConcatenatedFramer { document, .. }) => document.line,
            State::Levels(levels) => levels.line,
        }
    }

    /// Returns the number of the first line after those from which records have been emitted.
    pub fn next_line(&self) -> u64 {
        match &self.state {
            State::Lines(lines) => lines.next_line(),
            _ => self.line(),
        }
    }

    /// Says what to do with the front of `text`, which must be all the pending text. `at_eof` says
    /// that no more will come. Fails if a document is too broken to go on.
    #[inline]
    pub fn step(&mut self, text: &[u8], at_eof: bool) -> Result<Step, FramingError> {
        match &mut self.state {
            State::Lines(lines) => Ok(lines.step(text, at_eof, self.limit)),
            State::Document(document) => document.step(text, at_eof, self.limit),
            State::Concatenated(concatenated) => concatenated.step(text, at_eof, self.limit),
            State::Levels(levels) => levels.step(text, at_eof, self.limit),
            State::Undecided { line, first } => {
                let blank = &text[..skip_space(text, bom_len(text))];
                if let Some(line_end) = memchr::memrchr(b'\n', blank) {
                    *line += memchr::memchr_iter(b'\n', blank).count() as u64;
                    return Ok(Step::Skip(line_end + 1));
                }
                let max_len = self.limit.max(LOOKAHEAD_BYTES);
                self.state = match detect_framing(
                    &text[blank.len()..],
                    first,
                    at_eof || blank.len() > LOOKAHEAD_BYTES,
                    max_len,
                ) {
                    None => return Ok(Step::NeedMore),
                    Some(Framing::Document) => State::Document(DocumentFramer::new(*line)),
                    Some(Framing::Concatenated) => {
                        State::Concatenated(ConcatenatedFramer::new(*line))
                    }
                    Some(Framing::Lines) => State::Lines(LineFramer::new(*line)),
                };
                Ok(Step::Skip(0))
            }
        }
    }
}

/// How an input's records are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// Each record has a line of its own.
    Lines,
    /// Records are JSON values with any layout, so broken syntax leaves no way to find the next.
    Document,
    /// Records share lines, as in `}{`, or span them, but broken syntax spoils only one record.
    Concatenated,
}

/// A framer's instruction for what to do with the front of the pending text.
#[derive(Debug)]
pub enum Step {
    /// The range `text` is a record that starts on `line`, or only its start if it is `oversized`.
    /// The caller drops `consumed` bytes. `shares_line` is set for one of several records on a line
    /// of line-delimited input.
    Record { text: Range<usize>, line: u64, oversized: bool, consumed: usize, shares_line: bool },
    /// The caller drops this many bytes, which may be none, and calls again.
    Skip(usize),
    /// The caller must call again with more text. At the end of the input, this means that framing
    /// is done.
    NeedMore,
}

impl Step {
    /// Returns the step for the record at `text`. A record that is longer than `limit` is marked as
    /// oversized, and only its start is kept.
    #[inline]
    fn record(
        text: Range<usize>,
        line: u64,
        limit: usize,
        consumed: usize,
        shares_line: bool,
    ) -> Self {
        let oversized = text.len() > limit;
        let end =
            if oversized { text.end.min(text.start + OVERSIZED_PREFIX_BYTES) } else { text.end };
        Self::Record { text: text.start..end, line, oversized, consumed, shares_line }
    }
}

/// Damage to a document that leaves no way to find the next record.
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

/// Whether Spark may cut an input at any line end and process the splits separately, as far as the
/// first record shows. Fails if the input cannot be read.
pub fn can_split(mut stored: impl Read) -> io::Result<bool> {
    let mut read_more = |text: &mut Vec<u8>| stored.by_ref().take(64 << 10).read_to_end(text);
    let mut text = Vec::new();
    let mut at_eof = read_more(&mut text)? == 0;
    // An unsupported format counts as plain, and is reported when it is read.
    let is_plain = matches!(
        Format::detect(&text, true),
        Some(Format::Text | Format::Parquet | Format::Unsupported(_))
    );
    let mut framer = Framer::new(MAX_RECORD_BYTES);
    while is_plain && framer.framing() == Framing::Lines {
        match framer.step(&text, at_eof) {
            Ok(Step::Skip(consumed)) => drop(text.drain(..consumed)),
            Ok(Step::NeedMore) if !at_eof => at_eof = read_more(&mut text)? == 0,
            Ok(Step::Record { text: range, .. }) => {
                let record = text[range].trim_ascii_start();
                let is_json = matches!(record, [b'{' | b'[', ..]);
                // Under another record limit, what looks broken here may open a document.
                let is_broken = is_json && syntax::structure(record).is_err();
                return Ok(!is_broken && !record.contains(&b'\n'));
            }
            end => return Ok(end.is_ok()),
        }
    }
    Ok(false)
}

/// The progress of the search for the end of an input's first value.
#[derive(Default)]
struct FirstRecord {
    scanner: BracketScanner,
    end: Option<usize>,
}

/// Chooses an input's framing from `text`, which starts with its first record. Returns `None` if
/// more text is needed. Once there are more than `max_len` bytes, it decides on what it has.
fn detect_framing(
    text: &[u8],
    first: &mut FirstRecord,
    at_eof: bool,
    max_len: usize,
) -> Option<Framing> {
    if text.len() < BOM.len() && BOM.starts_with(text) {
        return at_eof.then_some(Framing::Lines);
    }
    match classify_value(text, at_eof) {
        ValueKind::NeedMore => return None,
        ValueKind::ArrayOfRecords => return Some(Framing::Document),
        ValueKind::Record if !matches!(text[0], b'{' | b'[') => return Some(Framing::Lines),
        ValueKind::Record => {}
    }
    if is_pretty_printed(text) {
        return Some(Framing::Document);
    }
    let FirstRecord { scanner, end } = first;
    if end.is_none() {
        *end = scanner.find_end(text);
    }
    let is_too_long = text.len() > max_len;
    if scanner.line_breaks == 0 {
        let after_record = &text[end.unwrap_or(text.len())..];
        return match after_record.iter().find(|byte| !b" \t".contains(byte)) {
            Some(b'{') => Some(Framing::Concatenated),
            None if !at_eof && !is_too_long => None,
            _ => Some(Framing::Lines),
        };
    }
    let seen = &text[..end.unwrap_or(text.len())];
    let syntax_error = scanner.syntax_error(seen, end.is_some() || is_too_long);
    let is_broken = syntax_error.is_some_and(|error| error.kind != SyntaxErrorKind::TooDeep);
    // A first value that breaks is taken for one bad line, so that the lines after it still count.
    if is_broken || scanner.has_unclosed_string(seen) || (at_eof && end.is_none()) {
        return Some(Framing::Lines);
    }
    (end.is_some() || is_too_long).then_some(Framing::Document)
}

/// Whether the first line is only `{`, and the next starts with a key.
fn is_pretty_printed(text: &[u8]) -> bool {
    let key = skip_space(text, 1);
    text[0] == b'{' && text.get(key) == Some(&b'"') && text[..key].contains(&b'\n')
}

/// A resumable search for the end of a JSON value that may span lines. It counts brackets outside
/// strings, and checks no other syntax.
#[derive(Default)]
struct BracketScanner {
    line_breaks: u64,
    scanned_len: usize,
    /// The length that the text had when its syntax was last checked.
    checked_len: usize,
    depth: u64,
    in_string: bool,
    escaped: bool,
}

impl BracketScanner {
    /// Goes on scanning `text`, which starts with the value, and returns the value's length once
    /// that is known.
    fn find_end(&mut self, text: &[u8]) -> Option<usize> {
        while let Some(&byte) = text.get(self.scanned_len) {
            let at = self.scanned_len;
            self.scanned_len += 1;
            match byte {
                // No string holds a line break, so a missing quote shows here.
                b'\n' if self.in_string => {
                    self.line_breaks += 1;
                    return Some(at + 1);
                }
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' if self.in_string && self.depth == 0 => return Some(at + 1),
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'[' | b'{' => {
                    self.depth += 1;
                    self.scanned_len += row_blocks_len(&text[self.scanned_len..]);
                }
                b']' | b'}' | b',' | b' ' | b'\t' | b'\r' | b'\n' if self.depth == 0 => {
                    return Some(at);
                }
                b']' | b'}' if self.depth == 1 => return Some(at + 1),
                b']' | b'}' => self.depth -= 1,
                b'\n' => self.line_breaks += 1,
                _ => {}
            }
        }
        None
    }

    /// Whether the scan ended at a line break inside a string. `seen` is the text that it covered.
    fn has_unclosed_string(&self, seen: &[u8]) -> bool {
        self.in_string && seen.ends_with(b"\n")
    }

    /// Whether the value is a number or a word, which the end of the input also ends.
    fn is_scalar(&self) -> bool {
        self.depth == 0 && !self.in_string
    }

    /// Notes that the caller has dropped the text scanned so far, so that the next text continues
    /// the value.
    fn forget_text(&mut self) {
        self.scanned_len = 0;
    }

    /// Returns a syntax error in `text` that more text cannot mend, if it finds one. Unless `force`
    /// is set, a long value is checked only each time that it has doubled, which keeps the total
    /// work linear.
    fn syntax_error(&mut self, text: &[u8], force: bool) -> Option<SyntaxError> {
        if !force && text.len() > (16 << 10) && text.len() < 2 * self.checked_len {
            return None;
        }
        self.checked_len = text.len();
        let walked = syntax::structure(text).and_then(|end| syntax::end(text, end));
        walked.err().filter(|error| error.at < text.len())
    }
}

/// Returns the length of the 16-byte blocks at the start of `text` that hold only digits, commas
/// and spaces, as most of a long row does. Skipping them makes a run on an array of huge boards
/// three times as fast.
fn row_blocks_len(text: &[u8]) -> usize {
    let is_in_row = |byte: u8| byte.is_ascii_digit() | (byte == b',') | (byte == b' ');
    let is_row_block =
        |block: &&[u8; 16]| block.iter().fold(true, |all, &byte| all & is_in_row(byte));
    16 * text.as_chunks().0.iter().take_while(is_row_block).count()
}
