//! Framing (finding where records start and end) for line-delimited input, such as NDJSON.
//! [`super`] defines *pending text* and *oversized*.
//!
//! A record is normally one line, and blank lines are skipped. There are two exceptions. A line may
//! hold several records, which is what `cat` makes of files without a final newline. And a record
//! that starts with a label, such as `board =`, reaches to the end of its matrix, even over several
//! lines.

use std::mem::take;
use std::ops::Range;

use candymill_base::json::label::label_end;
use candymill_base::json::syntax::{self, is_space, skip_space};
use candymill_base::text::bom_len;

use super::{BracketScanner, LOOKAHEAD_BYTES, OVERSIZED_PREFIX_BYTES, Step};

#[derive(Default)]
pub struct LineFramer {
    /// The number of the line on which the pending text starts.
    pub line: u64,
    /// The number of bytes at the front of the pending text that need not be searched again for the
    /// end of the record's last line.
    searched: usize,
    /// Whether the framer is inside an oversized line, whose start has already been emitted.
    pub skipping: bool,
    /// The number of line breaks between the record's label and the end of its matrix.
    label_breaks: u64,
    label_scanner: LabelScanner,
    /// Whether the pending text is the rest of a line from which a record has been split off.
    is_mid_line: bool,
    /// The length that an unfinished line had when [`split_point`] last found no second record.
    unsplit_len: usize,
}

impl LineFramer {
    pub fn new(line: u64) -> Self {
        Self { line, ..Self::default() }
    }

    /// Returns a framer that goes on where another stopped. `rest` is what
    /// [`rest_of_line`](Self::rest_of_line) returned for that one.
    pub fn resume(line: u64, rest: usize) -> Self {
        Self { searched: rest, is_mid_line: rest > 0, ..Self::new(line) }
    }

    /// Returns the number of bytes that are left of a whole line after records were split off it,
    /// or 0 if none were.
    pub fn rest_of_line(&self) -> usize {
        if self.is_mid_line { self.searched } else { 0 }
    }

    /// Returns the number of the first line after those from which records have been emitted.
    pub fn next_line(&self) -> u64 {
        if self.skipping { self.line + 1 + self.label_breaks } else { self.line }
    }

    /// Whether the pending text starts a line that the framer has not begun on.
    pub fn is_between_lines(&self) -> bool {
        !self.skipping && self.label_breaks == 0 && !self.is_mid_line
    }

    /// Says what to do with the front of the pending `text`.
    #[inline(always)]
    pub fn step(&mut self, text: &[u8], at_eof: bool, limit: usize) -> Step {
        let line = self.line;
        // The reader may put back the rest of a long line, and offer it again a little at a time.
        self.searched = self.searched.min(text.len());
        let (end, consumed) = match memchr::memchr(b'\n', &text[self.searched..]) {
            Some(found) => (self.searched + found, self.searched + found + 1),
            None if text.is_empty() => return Step::NeedMore,
            None if at_eof => (text.len(), text.len()),
            None => return self.step_unfinished_line(text, limit),
        };
        if let Some(step) = self.split_off(&text[..end], limit) {
            return step;
        }
        let content = content(&text[..end]);
        let is_object = text[0] == b'{';
        let is_blank = !is_object
            && text[content.clone()].iter().all(|&byte| is_space(byte))
            && content.len() <= limit.max(LOOKAHEAD_BYTES);
        let may_be_label = !is_object && !is_blank && text[0] != b'[';
        if may_be_label && let Some(step) = self.join_label(text, content.clone(), at_eof, limit) {
            return step;
        }
        self.line += 1 + take(&mut self.label_breaks);
        self.searched = 0;
        self.unsplit_len = 0;
        let shares_line = take(&mut self.is_mid_line);
        if take(&mut self.skipping) || is_blank {
            return Step::Skip(consumed);
        }
        Step::record(content, line, limit, consumed, shares_line)
    }

    /// Emits the first record of `line`, which may be incomplete, if another record follows it
    /// there.
    #[inline(always)]
    fn split_off(&mut self, line: &[u8], limit: usize) -> Option<Step> {
        if self.skipping || self.label_breaks > 0 {
            return None;
        }
        // Look at a fixed amount of the line, so that the result does not depend on the read sizes.
        let Range { start, end } = content(line);
        let seen = (end - start).min(limit.max(OVERSIZED_PREFIX_BYTES).saturating_add(1));
        let (len, next) = split_point(&line[start..start + seen])?;
        self.searched = line.len() - (start + next);
        self.unsplit_len = 0;
        self.is_mid_line = true;
        Some(Step::record(start..start + len, self.line, limit, start + next, true))
    }

    /// Extends the record to the end of its matrix, if its first `line` is a label whose matrix
    /// ends further down. Returns `None` if the record is just that line.
    fn join_label(
        &mut self,
        text: &[u8],
        line: Range<usize>,
        at_eof: bool,
        limit: usize,
    ) -> Option<Step> {
        // An oversized line is never joined: with smaller reads, it would already have been
        // emitted.
        let is_oversized = line.len() > limit.max(OVERSIZED_PREFIX_BYTES);
        if self.skipping || self.label_breaks > 0 || is_oversized {
            return None;
        }
        let Some(last) = self.label_scanner.find_last_line(
            &text[line.start..],
            at_eof,
            limit.max(LOOKAHEAD_BYTES),
        ) else {
            return Some(Step::NeedMore);
        };
        self.label_scanner = LabelScanner::default();
        self.searched = line.start + last;
        self.label_breaks = memchr::memchr_iter(b'\n', &text[..self.searched]).count() as u64;
        (self.label_breaks > 0).then_some(Step::Skip(0))
    }

    /// Handles a line whose end has not been read yet. It splits off a record, emits the start of
    /// an oversized line, or asks for more text.
    fn step_unfinished_line(&mut self, text: &[u8], limit: usize) -> Step {
        if self.skipping {
            return Step::Skip(text.len());
        }
        let content = content(text);
        let is_oversized = content.len() > limit.max(OVERSIZED_PREFIX_BYTES);
        // Looking again only when the line has doubled keeps the total work linear.
        if is_oversized || text.len() >= 2 * self.unsplit_len {
            if let Some(step) = self.split_off(text, limit) {
                return step;
            }
            self.unsplit_len = text.len();
        }
        let may_be_blank =
            || content.len() <= LOOKAHEAD_BYTES && skip_space(text, content.start) == text.len();
        if !is_oversized || may_be_blank() {
            self.searched = text.len();
            return Step::NeedMore;
        }
        self.searched = 0;
        self.skipping = true;
        Step::record(content, self.line, limit, text.len(), self.is_mid_line)
    }
}

/// Returns the range of `line` without its byte order marks and carriage return.
#[inline(always)]
fn content(line: &[u8]) -> Range<usize> {
    bom_len(line)..line.len() - usize::from(line.ends_with(b"\r"))
}

/// Returns where the first record of `line` ends and where the second starts, if the line starts
/// with a whole object or array and another follows it.
///
/// Every line passes through here, so a quick scan rules out nearly all of them, and the syntax is
/// checked only for the rest.
#[inline(always)]
fn split_point(line: &[u8]) -> Option<(usize, usize)> {
    let start = skip_space(line, 0);
    if !may_be_joined(&line[start..]) {
        return None;
    }
    let end = start + syntax::structure(&line[start..]).ok()?;
    Some((end, next_record(line, end)?))
}

/// Whether `line` may hold several records. This is never false for a line that has a
/// [`split_point`]. It stops at the first candidate, so that the time to take a long line apart
/// stays linear.
#[inline(always)]
pub fn may_be_joined(line: &[u8]) -> bool {
    match line {
        [b'{', inside @ .., _] => {
            // `inside` starts at offset 1 of `line`, so `brace + 2` is just past the brace.
            memchr::memchr_iter(b'}', inside).any(|brace| next_record(line, brace + 2).is_some())
        }
        // A matrix has too many `]` to visit each, so test blocks of it without branches.
        [b'[', after @ ..] => line.chunks(64).zip(after.chunks(64)).any(|(bytes, next_bytes)| {
            bytes.iter().zip(next_bytes).fold(false, |found, (&byte, &next)| {
                found | ((byte == b']') & (next != b',') & (next != b']'))
            })
        }),
        _ => false,
    }
}

/// Returns the start of an object or array that follows `at`, past whitespace and byte order marks.
fn next_record(line: &[u8], at: usize) -> Option<usize> {
    let bom_start = skip_space(line, at);
    let start = skip_space(line, bom_start + bom_len(&line[bom_start..]));
    matches!(line.get(start), Some(b'{' | b'[')).then_some(start)
}

/// The number of bytes from the start of a label within which its matrix must start.
const MAX_LABEL_BYTES: usize = 256;

/// A resumable search for the end of a record that starts with a label, such as `board =`.
///
/// The matrix may start on a later line than the label, and may span several lines if it is valid.
/// A broken matrix takes only the line that it starts on, so it swallows no record after it.
#[derive(Default)]
struct LabelScanner {
    /// The scan of a matrix that has not been read to its end, which saves checking its syntax
    /// again after every read.
    unfinished: Option<BracketScanner>,
}

impl LabelScanner {
    /// Returns an offset on the last line of the record, or `None` if more text is needed. `text`
    /// must start with a whole line. A matrix of more than `max_len` bytes counts as broken.
    fn find_last_line(&mut self, text: &[u8], at_eof: bool, max_len: usize) -> Option<usize> {
        let head = &text[..text.len().min(MAX_LABEL_BYTES)];
        let Some(start) = label_end(head) else { return Some(0) };
        match head.get(start) {
            Some(b'[') => {}
            None if head.len() < MAX_LABEL_BYTES && !at_eof => return None,
            _ => return Some(0),
        }
        let matrix = &text[start..text.len().min(start.saturating_add(max_len))];
        // Most matrices are on the label's line, and need no syntax check here.
        let first_line = &text[..memchr::memchr(b'\n', text).unwrap_or(text.len())];
        if first_line.trim_ascii_end().ends_with(b"]]") {
            return Some(0);
        }
        let is_last_look = at_eof || matrix.len() == max_len;
        if let Some(scanner) = &mut self.unfinished
            && !is_last_look
            && scanner.find_end(matrix).is_none()
            && scanner.syntax_error(matrix, false).is_none()
        {
            return None;
        }
        match syntax::structure(matrix) {
            Ok(len) => Some(start + len),
            Err(error) if error.at < matrix.len() || is_last_look => Some(start),
            Err(_) => {
                self.unfinished = Some(BracketScanner::default());
                None
            }
        }
    }
}
