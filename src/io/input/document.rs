//! Framing for input that is not line-delimited: arrays of records, and records over several lines.
//!
//! Counting brackets finds a record's end, and can go on wherever a read left off. The workers
//! check the syntax. It is checked here only while a record stays open, so that a lost bracket
//! is reported soon instead of swallowing the rest of the input.

use super::extent::Extent;
use super::step::{FramingError, LOOKAHEAD, Step};
use candymill_base::json::syntax::{self, SyntaxErrorKind, is_space, skip_space};
use candymill_base::json::syntax_report::SyntaxReport;
use candymill_base::text::{BOM, excerpt};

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
    pub skipping: bool,
    /// Hands on no record whose syntax is broken, instead of leaving that to the workers.
    checks_syntax: bool,
}

impl Document {
    pub fn new(line: u64, checks_syntax: bool) -> Self {
        Self { line, position: Position::TopLevel, record: None, skipping: false, checks_syntax }
    }

    /// Whether the text in hand is outside any array or record.
    pub fn is_at_top_level(&self) -> bool {
        self.position == Position::TopLevel && self.record.is_none()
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
            (Position::AfterComma, Some(b']')) => return Err(FramingError::TrailingComma),
            (_, Some(b',' | b']' | b'}')) => return unexpected("a record"),
            (Position::TopLevel, _) => match opening(text, ended) {
                Opening::Unclear => return Ok(Step::Starved),
                Opening::ArrayOfRecords => Position::ArrayStart,
                Opening::Record => return self.begin_record(Position::TopLevel, text),
            },
            _ => return self.begin_record(Position::AfterItem, text),
        };
        Ok(Step::Skip(1))
    }

    fn begin_record(&mut self, afterwards: Position, text: &[u8]) -> Result<Step, FramingError> {
        // Counting brackets would run far past a cut record, and do so again for the next.
        if self.checks_syntax
            && let Err(error) = syntax::structure(text)
            && error.at < text.len()
        {
            return Err(FramingError::Syntax(SyntaxReport::new(text, error, Some(self.line))));
        }
        self.position = afterwards;
        self.record = Some(Extent::default());
        Ok(Step::Skip(0))
    }

    fn inside_record(
        &mut self,
        mut extent: Extent,
        text: &[u8],
        ended: bool,
        limit: usize,
    ) -> Result<Step, FramingError> {
        let line = self.line;
        let mut end = extent.find_end(text);
        if end.is_none() && ended && extent.is_scalar() {
            end = Some(text.len());
        }
        let seen = &text[..end.unwrap_or(text.len())];
        let oversized = seen.len() > limit && (end.is_some() || seen.len() > LOOKAHEAD);
        let lost_quote = extent.lost_quote(seen);
        let must_be_valid = self.checks_syntax && end.is_some() && !self.skipping;
        if must_be_valid
            && let Err(error) = syntax::structure(seen).and_then(|end| syntax::end(seen, end))
        {
            return Err(FramingError::Syntax(SyntaxReport::new(seen, error, Some(line))));
        }
        let must_check = oversized || lost_quote;
        if !self.skipping
            && (end.is_none() || must_check)
            && let Some(error) = extent.damage(seen, must_check || ended)
            && (self.checks_syntax || error.kind != SyntaxErrorKind::TooDeep)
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
            _ => Step::record(0..seen.len(), line, limit, seen.len(), false),
        };
        if end.is_some() {
            self.line += extent.line_breaks;
            self.skipping = false;
            return Ok(step);
        }
        if self.skipping || oversized {
            self.skipping = true;
            extent.forget_text();
        }
        self.record = Some(extent);
        Ok(step)
    }
}
