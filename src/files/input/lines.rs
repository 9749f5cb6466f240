//! Framing for input that has a record on each line.

use std::ops::Range;

use super::step::{KEPT_OF_OVERSIZED, LOOKAHEAD, Step};
use crate::json::label::label_end;
use crate::json::syntax::{is_space, skip_space};
use crate::text::BOM;

/// How far to look for the matrix that a label such as `board =` announces.
const LABEL_BYTES: usize = 256;

/// Joining files can leave several marks in a row, when one held nothing else.
#[inline(always)]
pub fn bom_len(text: &[u8]) -> usize {
    const MOST_MARKS: usize = 64;
    if text.first() != BOM.first() {
        return 0;
    }
    text.chunks(BOM.len()).take(MOST_MARKS).take_while(|&mark| mark == BOM).count() * BOM.len()
}

pub struct Lines {
    pub line: u64,
    /// Bytes at the front that are known to hold no line end.
    searched: usize,
    /// Inside a line past the limit, whose start has been handed on.
    pub skipping: bool,
    /// Line ends between the record's label and its matrix.
    label_breaks: u64,
}

impl Lines {
    pub fn new(line: u64) -> Self {
        Self { line, searched: 0, skipping: false, label_breaks: 0 }
    }

    pub fn next_line(&self) -> u64 {
        if self.skipping { self.line + 1 + self.label_breaks } else { self.line }
    }

    pub fn is_between_lines(&self) -> bool {
        !self.skipping && self.label_breaks == 0
    }

    #[inline(always)]
    pub fn step(&mut self, text: &[u8], ended: bool, limit: usize) -> Step {
        let line = self.line;
        let (end, consumed) = match memchr::memchr(b'\n', &text[self.searched..]) {
            Some(found) => (self.searched + found, self.searched + found + 1),
            None if text.is_empty() => return Step::Starved,
            None if ended => (text.len(), text.len()),
            None => return self.unfinished(text, limit),
        };
        let content = content(&text[..end]);
        let is_object = text[0] == b'{';
        let is_blank = !is_object
            && text[content.clone()].iter().all(|&byte| is_space(byte))
            && content.len() <= limit.max(LOOKAHEAD);
        if !is_object
            && !is_blank
            && let Some(step) = self.join_label(text, end, ended)
        {
            return step;
        }
        (self.line, self.searched) = (line + 1 + std::mem::take(&mut self.label_breaks), 0);
        if std::mem::take(&mut self.skipping) || is_blank {
            return Step::Skip(consumed);
        }
        Step::record(content, line, limit, consumed)
    }

    /// If the line that ends at `end` is a label with its matrix below, makes the record reach that.
    fn join_label(&mut self, text: &[u8], end: usize, ended: bool) -> Option<Step> {
        if self.skipping || self.label_breaks > 0 || end >= LABEL_BYTES {
            return None;
        }
        let (head, start) = (&text[..text.len().min(LABEL_BYTES)], bom_len(text));
        let value = start + label_end(&head[start..])?;
        match head.get(value) {
            None if head.len() < LABEL_BYTES && !ended => Some(Step::Starved),
            Some(b'[') if value > end => {
                self.label_breaks = memchr::memchr_iter(b'\n', &head[..value]).count() as u64;
                self.searched = value;
                Some(Step::Skip(0))
            }
            _ => None,
        }
    }

    fn unfinished(&mut self, text: &[u8], limit: usize) -> Step {
        if self.skipping {
            return Step::Skip(text.len());
        }
        let content = content(text);
        let may_be_blank =
            || content.len() <= LOOKAHEAD && skip_space(text, content.start) == text.len();
        if content.len() <= limit.max(KEPT_OF_OVERSIZED) || may_be_blank() {
            self.searched = text.len();
            return Step::Starved;
        }
        (self.searched, self.skipping) = (0, true);
        Step::record(content, self.line, limit, text.len())
    }
}

/// A line without its byte order mark and carriage return.
#[inline(always)]
fn content(line: &[u8]) -> Range<usize> {
    bom_len(line)..line.len() - usize::from(line.ends_with(b"\r"))
}
