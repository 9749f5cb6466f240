//! Finds where records start and end, in text that arrives piece by piece.
//!
//! The first record decides, once, whether an input is line-delimited or a document.

use super::document::{Document, Extent, Opening, opening};
use super::lines::{Lines, bom_len};
use super::step::{FramingError, LOOKAHEAD, Step};
use crate::json::syntax::skip_space;
use crate::text::BOM;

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

    /// The line that the text in hand starts on.
    pub fn line(&self) -> u64 {
        match &self.state {
            State::Undecided { line, .. } => *line,
            State::Lines(lines) => lines.line,
            State::Document(document) => document.line,
        }
    }

    /// Takes all the text that has not been dropped yet. `ended` says that no more will come.
    #[inline]
    pub fn step(&mut self, text: &[u8], ended: bool) -> Result<Step, FramingError> {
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
                    Some(false) => State::Lines(Lines::new(*line)),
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
