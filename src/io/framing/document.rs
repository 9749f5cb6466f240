//! Framing (finding where records start and end) for *documents*, which are inputs that are not
//! line-delimited: arrays of records, records that span lines, and records joined as in `}{`.
//!
//! A record's end is found by counting brackets, which can resume wherever a read left off. Worker
//! threads check the syntax later. A [`DocumentFramer`] checks it only while a record stays open,
//! so that a missing bracket is reported soon instead of swallowing the rest of the input.
//! [`super`] defines *pending text* and *oversized*.

use candymill_base::json::syntax::{self, SyntaxErrorKind, is_space, skip_space};
use candymill_base::json::syntax_report::SyntaxReport;
use candymill_base::text::{BOM, excerpt};

use super::lines::LineFramer;
use super::{BracketScanner, FramingError, LOOKAHEAD_BYTES, Step};

/// The framer for a sequence of JSON values, each of which is a record or an array of records.
pub struct DocumentFramer {
    /// The number of the line on which the pending text, or the current record, starts.
    pub line: u64,
    position: Position,
    /// The search for the end of the current record, or `None` between records.
    record: Option<BracketScanner>,
    /// Whether the framer is inside an oversized record, whose start has already been emitted.
    skipping: bool,
    /// Whether to check each record's syntax here, instead of leaving that to the workers.
    checks_syntax: bool,
}

/// Where a framer is in the syntax that surrounds the records.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    TopLevel,
    ArrayStart,
    AfterItem,
    AfterComma,
}

impl DocumentFramer {
    pub fn new(line: u64) -> Self {
        let position = Position::TopLevel;
        Self { line, position, record: None, skipping: false, checks_syntax: false }
    }

    pub fn is_at_top_level(&self) -> bool {
        self.position == Position::TopLevel && self.record.is_none()
    }

    /// Says what to do with the front of the pending `text`. Fails if the document is broken.
    pub fn step(&mut self, text: &[u8], at_eof: bool, limit: usize) -> Result<Step, FramingError> {
        match self.record.take() {
            Some(scanner) => self.inside_record(scanner, text, at_eof, limit),
            None => self.between_records(text, at_eof),
        }
    }

    /// Skips whitespace and an array's punctuation, or begins a record.
    fn between_records(&mut self, text: &[u8], at_eof: bool) -> Result<Step, FramingError> {
        let spaces = if text.starts_with(BOM) { BOM.len() } else { skip_space(text, 0) };
        if spaces > 0 {
            self.line += memchr::memchr_iter(b'\n', &text[..spaces]).count() as u64;
            return Ok(Step::Skip(spaces));
        }
        if !at_eof && BOM.starts_with(text) {
            return Ok(Step::NeedMore);
        }
        let unexpected =
            |wanted| Err(FramingError::Unexpected { wanted, found: excerpt(&text[..1]) });
        self.position = match (self.position, text.first()) {
            (Position::TopLevel, None) => return Ok(Step::NeedMore),
            (_, None) => return Err(FramingError::UnclosedArray),
            (Position::ArrayStart | Position::AfterItem, Some(b']')) => Position::TopLevel,
            (Position::AfterItem, Some(b',')) => Position::AfterComma,
            (Position::AfterItem, _) => return unexpected("`,` or `]` after the record before"),
            (Position::AfterComma, Some(b']')) => return Err(FramingError::TrailingComma),
            (_, Some(b',' | b']' | b'}')) => return unexpected("a record"),
            (Position::TopLevel, _) => match classify_value(text, at_eof) {
                ValueKind::NeedMore => return Ok(Step::NeedMore),
                ValueKind::ArrayOfRecords => Position::ArrayStart,
                ValueKind::Record => return self.begin_record(Position::TopLevel, text),
            },
            _ => return self.begin_record(Position::AfterItem, text),
        };
        Ok(Step::Skip(1))
    }

    /// Begins the record at the front of `text`. `afterwards` is the position that follows it.
    fn begin_record(&mut self, afterwards: Position, text: &[u8]) -> Result<Step, FramingError> {
        // Counting brackets would run far past a truncated record, and do so again for the next.
        if self.checks_syntax
            && let Err(error) = syntax::structure(text)
            && error.at < text.len()
        {
            return Err(FramingError::Syntax(SyntaxReport::new(text, error, Some(self.line))));
        }
        self.position = afterwards;
        self.record = Some(BracketScanner::default());
        Ok(Step::Skip(0))
    }

    /// Goes on searching for the end of the current record, and emits the record once it has ended
    /// or passed the limit.
    fn inside_record(
        &mut self,
        mut scanner: BracketScanner,
        text: &[u8],
        at_eof: bool,
        limit: usize,
    ) -> Result<Step, FramingError> {
        let line = self.line;
        let mut end = scanner.find_end(text);
        if end.is_none() && at_eof && scanner.is_scalar() {
            end = Some(text.len());
        }
        let seen = &text[..end.unwrap_or(text.len())];
        // Under a low limit, wait for more of an open record, in case it has a syntax error.
        let oversized = seen.len() > limit && (end.is_some() || seen.len() > LOOKAHEAD_BYTES);
        let has_unclosed_string = scanner.has_unclosed_string(seen);
        let must_be_valid = self.checks_syntax && end.is_some() && !self.skipping;
        if must_be_valid
            && let Err(error) = syntax::structure(seen).and_then(|end| syntax::end(seen, end))
        {
            return Err(FramingError::Syntax(SyntaxReport::new(seen, error, Some(line))));
        }
        // The workers will never parse a record that is oversized or does not end, so check it
        // here.
        let must_check = oversized || has_unclosed_string;
        if !self.skipping
            && (end.is_none() || must_check)
            && let Some(error) = scanner.syntax_error(seen, must_check || at_eof)
            && (self.checks_syntax || error.kind != SyntaxErrorKind::TooDeep)
        {
            return Err(FramingError::Syntax(SyntaxReport::new(seen, error, Some(line))));
        }
        if has_unclosed_string {
            return Err(FramingError::UnclosedString);
        }
        if at_eof && end.is_none() {
            return Err(FramingError::UnclosedRecord);
        }

        let step = match end {
            _ if self.skipping && (end.is_some() || !seen.is_empty()) => Step::Skip(seen.len()),
            None if !oversized => Step::NeedMore,
            _ => Step::record(0..seen.len(), line, limit, seen.len(), false),
        };
        if end.is_some() {
            self.line += scanner.line_breaks;
            self.skipping = false;
            return Ok(step);
        }
        if self.skipping || oversized {
            self.skipping = true;
            scanner.forget_text();
        }
        self.record = Some(scanner);
        Ok(step)
    }
}

/// The framer for records that were written without line breaks between them, as in `}{`.
///
/// Such an input is a document, but usually one of lines that a careless writer joined. So after
/// broken syntax, the text from the record's start to the end of that line is emitted as one record
/// for the parser to reject, and framing goes on.
pub struct ConcatenatedFramer {
    pub document: DocumentFramer,
    /// The framer that takes over after broken syntax, until the end of that line.
    rest_of_line: Option<LineFramer>,
}

impl ConcatenatedFramer {
    pub fn new(line: u64) -> Self {
        let document = DocumentFramer { checks_syntax: true, ..DocumentFramer::new(line) };
        Self { document, rest_of_line: None }
    }

    /// Says what to do with the front of the pending `text`. Fails only if the input ends inside an
    /// array of records.
    pub fn step(&mut self, text: &[u8], at_eof: bool, limit: usize) -> Result<Step, FramingError> {
        if let Some(lines) = &mut self.rest_of_line {
            let step = lines.step(text, at_eof, limit);
            if lines.line > self.document.line {
                *self = Self::new(lines.line);
            }
            return Ok(step);
        }
        match self.document.step(text, at_eof, limit) {
            Err(_) if !text.is_empty() || self.document.skipping => {
                let mut lines = LineFramer::new(self.document.line);
                lines.skipping = self.document.skipping;
                self.rest_of_line = Some(lines);
                Ok(Step::Skip(0))
            }
            stepped => stepped,
        }
    }
}

/// What a top-level JSON value is, as far as its first bytes show.
pub enum ValueKind {
    ArrayOfRecords,
    /// The value is one record, such as an object or a bare matrix.
    Record,
    NeedMore,
}

/// Tells an array of records, which starts with `[{`, `[[[` or `[]`, from a bare matrix (`[[1,2]]`)
/// or any other value.
pub fn classify_value(text: &[u8], at_eof: bool) -> ValueKind {
    let mut bytes = text.iter().take(LOOKAHEAD_BYTES).filter(|&&byte| !is_space(byte));
    match [bytes.next(), bytes.next(), bytes.next()] {
        [Some(b'['), Some(b'{' | b']'), _] | [Some(b'['), Some(b'['), Some(b'[')] => {
            ValueKind::ArrayOfRecords
        }
        [Some(b'['), None | Some(b'['), None] if !at_eof && text.len() < LOOKAHEAD_BYTES => {
            ValueKind::NeedMore
        }
        _ => ValueKind::Record,
    }
}
