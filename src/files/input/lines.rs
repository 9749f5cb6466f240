//! Framing for input that has a record on each line.

use std::ops::Range;

use super::step::{KEPT_OF_OVERSIZED, LOOKAHEAD, Step};
use crate::json::syntax::{is_space, skip_space};
use crate::text::BOM;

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
    skipping: bool,
}

impl Lines {
    pub fn new(line: u64) -> Self {
        Self { line, searched: 0, skipping: false }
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
        (self.line, self.searched) = (line + 1, 0);
        let content = content(&text[..end]);
        let is_blank = text[0] != b'{'
            && text[content.clone()].iter().all(|&byte| is_space(byte))
            && content.len() <= limit.max(LOOKAHEAD);
        if std::mem::take(&mut self.skipping) || is_blank {
            return Step::Skip(consumed);
        }
        Step::record(content, line, limit, consumed)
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
