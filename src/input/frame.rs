//! Finds where records start and end, in text that arrives piece by piece.
//!
//! The first record decides, once, whether an input is line-delimited or a document.

use std::ops::Range;

use super::document::{Document, Extent, Opening, opening};
use crate::record::Fault;
use crate::record::syntax::{is_space, skip_space};

pub const BOM: &[u8] = b"\xef\xbb\xbf";

/// How much of a record past the limit is kept, for the rejects.
const KEPT_OF_OVERSIZED: usize = 1024;

/// How far to look for the shape of an input, however low the record limit is.
pub const LOOKAHEAD: usize = 1 << 20;

/// What to do with the front of the text.
#[derive(Debug)]
pub enum Step {
    /// `text` is a record, or the start of an oversized one. Drop `consumed` bytes.
    Record { text: Range<usize>, line: u64, oversized: bool, consumed: usize },
    /// Drop this many bytes.
    Skip(usize),
    /// Come again with more text. At the end of the input: all is done.
    Starved,
}

impl Step {
    pub fn record(text: Range<usize>, line: u64, limit: usize, consumed: usize) -> Self {
        let oversized = text.len() > limit;
        let end = if oversized { text.end.min(text.start + KEPT_OF_OVERSIZED) } else { text.end };
        Self::Record { text: text.start..end, line, oversized, consumed }
    }
}

/// Damage to a document that leaves no way to go on.
pub struct Broken {
    pub line: u64,
    pub fault: Fault,
}

pub struct Framer {
    limit: usize,
    state: State,
}

enum State {
    Undecided { line: u64, first: Extent },
    Lines(Lines),
    Document(Document),
}

impl Framer {
    pub fn new(limit: usize) -> Self {
        Self { limit, state: State::Undecided { line: 1, first: Extent::default() } }
    }

    pub fn in_document(&self) -> bool {
        matches!(self.state, State::Document(_))
    }

    /// Takes all the text that has not been dropped yet. `ended` says that no more will come.
    #[inline]
    pub fn step(&mut self, text: &[u8], ended: bool) -> Result<Step, Broken> {
        match &mut self.state {
            State::Lines(lines) => Ok(lines.step(text, ended, self.limit)),
            State::Document(document) => document.step(text, ended, self.limit),
            State::Undecided { line, first } => {
                let blank = &text[..skip_space(text, bom_len(text))];
                if let Some(line_end) = memchr::memrchr(b'\n', blank) {
                    *line += memchr::memchr_iter(b'\n', blank).count() as u64;
                    return Ok(Step::Skip(line_end + 1));
                }
                let patience = self.limit.max(LOOKAHEAD);
                self.state = match is_document(
                    &text[blank.len()..],
                    first,
                    ended || blank.len() > LOOKAHEAD,
                    patience,
                ) {
                    None => return Ok(Step::Starved),
                    Some(true) => State::Document(Document::new(*line)),
                    Some(false) => {
                        State::Lines(Lines { line: *line, searched: 0, skipping: false })
                    }
                };
                Ok(Step::Skip(0))
            }
        }
    }
}

/// Judges an input by the text from its first record on. `None` asks for more.
fn is_document(text: &[u8], first: &mut Extent, ended: bool, patience: usize) -> Option<bool> {
    if text.len() < BOM.len() && BOM.starts_with(text) {
        return ended.then_some(false);
    }
    match opening(text, ended) {
        Opening::Unclear => return None,
        Opening::ArrayOfRecords => return Some(true),
        Opening::Record if !matches!(text[0], b'{' | b'[') => return Some(false),
        Opening::Record => {}
    }
    let end = first.find_end(text);
    let out_of_patience = text.len() > patience;
    match end {
        _ if first.line_breaks == 0 => (end.is_some() || ended || out_of_patience).then_some(false),
        Some(end) => Some(first.damage(&text[..end], true).is_none()),
        None if ended || first.damage(text, out_of_patience).is_some() => Some(false),
        None => out_of_patience.then_some(true),
    }
}

/// Joining files can leave several marks in a row, when one held nothing else.
#[inline(always)]
fn bom_len(text: &[u8]) -> usize {
    const MOST_MARKS: usize = 64;
    if text.first() != BOM.first() {
        return 0;
    }
    text.chunks(BOM.len()).take(MOST_MARKS).take_while(|&mark| mark == BOM).count() * BOM.len()
}

struct Lines {
    line: u64,
    /// Bytes at the front that are known to hold no line end.
    searched: usize,
    /// Inside a line past the limit, whose start has been handed on.
    skipping: bool,
}

impl Lines {
    #[inline(always)]
    fn step(&mut self, text: &[u8], ended: bool, limit: usize) -> Step {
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
