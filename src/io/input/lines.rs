//! Framing for input that has a record on each line, or now and then several.

use std::mem::take;
use std::ops::Range;

use super::joined::split_point;
use super::labelled::{Labelled, Reach};
use super::step::{KEPT_OF_OVERSIZED, LOOKAHEAD, Step};
use candymill_base::json::syntax::{is_space, skip_space};
use candymill_base::text::bom_len;

#[derive(Default)]
pub struct Lines {
    pub line: u64,
    /// Bytes at the front that are known to hold no line end.
    searched: usize,
    /// Inside a line past the limit, whose start has been handed on.
    pub skipping: bool,
    /// Line ends between the record's label and the end of its matrix.
    label_breaks: u64,
    labelled: Labelled,
    /// The text in hand is the rest of a line that a record has been split off.
    is_mid_line: bool,
    /// The length that an unfinished line had when it was last found to have no split point.
    unsplit_len: usize,
}

impl Lines {
    pub fn new(line: u64) -> Self {
        Self { line, ..Self::default() }
    }

    /// Goes on with a line whose [`rest_of_line`](Self::rest_of_line) was `rest`.
    pub fn resume(line: u64, rest: usize) -> Self {
        Self { searched: rest, is_mid_line: rest > 0, ..Self::new(line) }
    }

    /// The bytes that are left of a whole line after the records that were split off it, or else 0.
    pub fn rest_of_line(&self) -> usize {
        if self.is_mid_line { self.searched } else { 0 }
    }

    pub fn next_line(&self) -> u64 {
        if self.skipping { self.line + 1 + self.label_breaks } else { self.line }
    }

    pub fn is_between_lines(&self) -> bool {
        !self.skipping && self.label_breaks == 0 && !self.is_mid_line
    }

    #[inline(always)]
    pub fn step(&mut self, text: &[u8], ended: bool, limit: usize) -> Step {
        let line = self.line;
        // The reader may take back the rest of a long line, and give it again in pieces.
        self.searched = self.searched.min(text.len());
        let (end, consumed) = match memchr::memchr(b'\n', &text[self.searched..]) {
            Some(found) => (self.searched + found, self.searched + found + 1),
            None if text.is_empty() => return Step::Starved,
            None if ended => (text.len(), text.len()),
            None => return self.unfinished(text, limit),
        };
        if let Some(step) = self.split_off(&text[..end], limit) {
            return step;
        }
        let content = content(&text[..end]);
        let is_object = text[0] == b'{';
        let is_blank = !is_object
            && text[content.clone()].iter().all(|&byte| is_space(byte))
            && content.len() <= limit.max(LOOKAHEAD);
        let may_be_label = !is_object && !is_blank && text[0] != b'[';
        if may_be_label && let Some(step) = self.join_label(text, content.clone(), ended, limit) {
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

    /// Hands on the first record of a line, or of the start of one, if another follows it there.
    #[inline(always)]
    fn split_off(&mut self, line: &[u8], limit: usize) -> Option<Step> {
        if self.skipping || self.label_breaks > 0 {
            return None;
        }
        // Only so much of a line is sure to be seen at once, however the input is cut into reads.
        let Range { start, end } = content(line);
        let seen = (end - start).min(limit.max(KEPT_OF_OVERSIZED).saturating_add(1));
        let (len, next) = split_point(&line[start..start + seen])?;
        self.searched = line.len() - (start + next);
        self.unsplit_len = 0;
        self.is_mid_line = true;
        Some(Step::record(start..start + len, self.line, limit, start + next, true))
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
        let is_oversized = content.len() > limit.max(KEPT_OF_OVERSIZED);
        // Looking again only when the line has doubled keeps the total work linear.
        if is_oversized || text.len() >= 2 * self.unsplit_len {
            if let Some(step) = self.split_off(text, limit) {
                return step;
            }
            self.unsplit_len = text.len();
        }
        let may_be_blank =
            || content.len() <= LOOKAHEAD && skip_space(text, content.start) == text.len();
        if !is_oversized || may_be_blank() {
            self.searched = text.len();
            return Step::Starved;
        }
        self.searched = 0;
        self.skipping = true;
        Step::record(content, self.line, limit, text.len(), self.is_mid_line)
    }
}

/// A line without its byte order mark and carriage return.
#[inline(always)]
fn content(line: &[u8]) -> Range<usize> {
    bom_len(line)..line.len() - usize::from(line.ends_with(b"\r"))
}
