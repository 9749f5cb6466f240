//! Framing for input that is not line-delimited: arrays of records, and records over several lines.
//!
//! Counting brackets finds a record's end, and can go on wherever a read left off. The workers
//! check the syntax. It is checked here only while a record stays open, so that a lost bracket
//! is reported soon instead of swallowing the rest of the input.

use super::step::{FramingError, LOOKAHEAD, Step};
use crate::json::SyntaxReport;
use crate::json::syntax::{self, SyntaxError, SyntaxErrorKind, is_space, skip_space};
use crate::text::{BOM, excerpt};

pub enum Opening {
    ArrayOfRecords,
    Record,
    Unclear,
}

/// Tells `[{`, `[[[` and `[]` from a bare matrix, or any other value.
pub fn opening(text: &[u8], ended: bool) -> Opening {
    let mut marks = text.iter().take(LOOKAHEAD).filter(|&&byte| !is_space(byte));
    match [marks.next(), marks.next(), marks.next()] {
        [Some(b'['), Some(b'{' | b']'), _] | [Some(b'['), Some(b'['), Some(b'[')] => {
            Opening::ArrayOfRecords
        }
        [Some(b'['), None | Some(b'['), None] if !ended && text.len() < LOOKAHEAD => {
            Opening::Unclear
        }
        _ => Opening::Record,
    }
}

/// How far the search for a value's end has come.
#[derive(Default)]
pub struct Extent {
    pub line_breaks: u64,
    scanned: usize,
    checked: usize,
    depth: u64,
    in_string: bool,
    escaped: bool,
}

impl Extent {
    /// Goes on through `text`, which starts with the value, and gives the value's length once known.
    pub fn find_end(&mut self, text: &[u8]) -> Option<usize> {
        while let Some(&byte) = text.get(self.scanned) {
            let at = self.scanned;
            self.scanned += 1;
            match byte {
                // No string holds a line break, so a lost quote shows here.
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
                    self.scanned += cells_len(&text[self.scanned..]);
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

    /// A syntax error that more text cannot mend. Unless `now` insists, a long value is looked at
    /// only each time that it has doubled, which keeps the total work linear.
    pub fn damage(&mut self, text: &[u8], now: bool) -> Option<SyntaxError> {
        if !now && text.len() > 16 << 10 && text.len() < 2 * self.checked {
            return None;
        }
        self.checked = text.len();
        syntax::validate(text).err().filter(|error| {
            matches!(error.kind, SyntaxErrorKind::Expected(_)) && error.at < text.len()
        })
    }
}

/// Whole blocks of digits, commas and spaces at the start of `text`: most of a long row.
fn cells_len(text: &[u8]) -> usize {
    let is_in_row = |byte: u8| byte.is_ascii_digit() | (byte == b',') | (byte == b' ');
    let is_cells = |block: &&[u8; 16]| block.iter().fold(true, |all, &byte| all & is_in_row(byte));
    16 * text.as_chunks().0.iter().take_while(is_cells).count()
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    TopLevel,
    ArrayStart,
    AfterItem,
    AfterComma,
}

pub struct Document {
    pub line: u64,
    position: Position,
    record: Option<Extent>,
    /// Inside a record past the limit, whose start has been handed on.
    skipping: bool,
}

impl Document {
    pub fn new(line: u64) -> Self {
        Self { line, position: Position::TopLevel, record: None, skipping: false }
    }

    pub fn step(&mut self, text: &[u8], ended: bool, limit: usize) -> Result<Step, FramingError> {
        match self.record.take() {
            Some(extent) => self.inside_record(extent, text, ended, limit),
            None => self.between_records(text, ended),
        }
    }

    fn between_records(&mut self, text: &[u8], ended: bool) -> Result<Step, FramingError> {
        let spaces = if text.starts_with(BOM) { BOM.len() } else { skip_space(text, 0) };
        if spaces > 0 {
            self.line += memchr::memchr_iter(b'\n', &text[..spaces]).count() as u64;
            return Ok(Step::Skip(spaces));
        }
        if !ended && BOM.starts_with(text) {
            return Ok(Step::Starved);
        }
        let unexpected =
            |wanted| Err(FramingError::Unexpected { wanted, found: excerpt(&text[..1]) });
        self.position = match (self.position, text.first()) {
            (Position::TopLevel, None) => return Ok(Step::Starved),
            (_, None) => return Err(FramingError::UnclosedArray),
            (Position::ArrayStart | Position::AfterItem, Some(b']')) => Position::TopLevel,
            (Position::AfterItem, Some(b',')) => Position::AfterComma,
            (Position::AfterItem, _) => return unexpected("`,` or `]` after the record before"),
            (_, Some(b',' | b']' | b'}')) => return unexpected("a record"),
            (Position::TopLevel, _) => match opening(text, ended) {
                Opening::Unclear => return Ok(Step::Starved),
                Opening::ArrayOfRecords => Position::ArrayStart,
                Opening::Record => return Ok(self.begin_record(Position::TopLevel)),
            },
            _ => return Ok(self.begin_record(Position::AfterItem)),
        };
        Ok(Step::Skip(1))
    }

    fn begin_record(&mut self, afterwards: Position) -> Step {
        (self.position, self.record) = (afterwards, Some(Extent::default()));
        Step::Skip(0)
    }

    fn inside_record(
        &mut self,
        mut extent: Extent,
        text: &[u8],
        ended: bool,
        limit: usize,
    ) -> Result<Step, FramingError> {
        let line = self.line;
        let is_scalar = |extent: &Extent| extent.depth == 0 && !extent.in_string;
        let end =
            extent.find_end(text).or_else(|| (ended && is_scalar(&extent)).then_some(text.len()));
        let seen = &text[..end.unwrap_or(text.len())];
        let oversized = seen.len() > limit && (end.is_some() || seen.len() > LOOKAHEAD);
        let lost_quote = extent.in_string && seen.ends_with(b"\n");
        if !self.skipping
            && (end.is_none() || oversized || lost_quote)
            && let Some(error) = extent.damage(seen, oversized || ended || lost_quote)
        {
            return Err(FramingError::Syntax(SyntaxReport::new(seen, error, Some(line))));
        }
        if lost_quote {
            return Err(FramingError::UnclosedString);
        }
        if ended && end.is_none() {
            return Err(FramingError::UnclosedRecord);
        }

        let step = match end {
            _ if self.skipping && (end.is_some() || !seen.is_empty()) => Step::Skip(seen.len()),
            None if !oversized => Step::Starved,
            _ => Step::record(0..seen.len(), line, limit, seen.len()),
        };
        if end.is_some() {
            (self.line, self.skipping) = (line + extent.line_breaks, false);
            return Ok(step);
        }
        if self.skipping || oversized {
            (self.skipping, extent.scanned) = (true, 0);
        }
        self.record = Some(extent);
        Ok(step)
    }
}
