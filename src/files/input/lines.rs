//! Framing for input that has a record on each line.

use std::ops::Range;

use super::labelled::{Labelled, Reach};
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
    pub skipping: bool,
    /// Line ends between the record's label and the end of its matrix.
    label_breaks: u64,
    labelled: Labelled,
}

impl Lines {
    pub fn new(line: u64) -> Self {
        Self { line, searched: 0, skipping: false, label_breaks: 0, labelled: Labelled::default() }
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
        let may_be_label = !is_object && !is_blank && text[0] != b'[';
        if may_be_label && let Some(step) = self.join_label(text, content.clone(), ended, limit) {
            return step;
        }
        self.line += 1 + std::mem::take(&mut self.label_breaks);
        self.searched = 0;
        if std::mem::take(&mut self.skipping) || is_blank {
            return Step::Skip(consumed);
        }
        Step::record(content, line, limit, consumed)
    }

    /// If the first `line` is a label whose matrix ends further down, makes the record reach that.
    fn join_label(
        &mut self,
        text: &[u8],
        line: Range<usize>,
        ended: bool,
        limit: usize,
    ) -> Option<Step> {
        // A line past the limit may have been handed on before its end came.
        let is_oversized = line.len() > limit.max(KEPT_OF_OVERSIZED);
        if self.skipping || self.label_breaks > 0 || is_oversized {
            return None;
        }
        let Reach::To(last) = self.labelled.reach(&text[line.start..], ended, limit.max(LOOKAHEAD))
        else {
            return Some(Step::Starved);
        };
        self.labelled = Labelled::default();
        self.searched = line.start + last;
        self.label_breaks = memchr::memchr_iter(b'\n', &text[..self.searched]).count() as u64;
        (self.label_breaks > 0).then_some(Step::Skip(0))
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
        self.searched = 0;
        self.skipping = true;
        Step::record(content, self.line, limit, text.len())
    }
}

/// A line without its byte order mark and carriage return.
#[inline(always)]
fn content(line: &[u8]) -> Range<usize> {
    bom_len(line)..line.len() - usize::from(line.ends_with(b"\r"))
}
