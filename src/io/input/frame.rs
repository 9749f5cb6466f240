//! Finds where records start and end, in text that arrives piece by piece.
//!
//! The first record decides, once, whether an input is line-delimited or a document. Level files
//! have a framing of their own.

use std::io::{self, Read};

use super::MAX_RECORD_BYTES;
use super::document::{Document, Opening, opening};
use super::extent::Extent;
use super::format::Format;
use super::glued::Glued;
use super::levels::Levels;
use super::lines::Lines;
use super::step::{Framing, FramingError, LOOKAHEAD, Step};
use candymill_base::json::syntax::{self, SyntaxErrorKind, skip_space};
use candymill_base::text::{BOM, bom_len};

pub struct Framer {
    limit: usize,
    state: State,
}

enum State {
    Undecided { line: u64, first: FirstRecord },
    Lines(Lines),
    Document(Document),
    Glued(Glued),
    Levels(Levels),
}

impl Framer {
    pub fn new(limit: usize) -> Self {
        Self { limit, state: State::Undecided { line: 1, first: FirstRecord::default() } }
    }

    /// For text that is known to be lines, from this one on.
    pub fn of_lines(limit: usize, line: u64) -> Self {
        Self { limit, state: State::Lines(Lines::new(line)) }
    }

    pub fn of_levels(limit: usize) -> Self {
        Self { limit, state: State::Levels(Levels::new()) }
    }

    pub fn is_undecided(&self) -> bool {
        matches!(self.state, State::Undecided { .. })
    }

    /// Whether the text in hand starts a line that nothing has been decided about.
    pub fn is_between_lines(&self) -> bool {
        matches!(&self.state, State::Lines(lines) if lines.is_between_lines())
    }

    #[inline(always)]
    pub fn framing(&self) -> Framing {
        match self.state {
            State::Undecided { .. } | State::Lines(_) => Framing::Lines,
            State::Document(_) => Framing::Document,
            State::Glued(_) => Framing::Glued,
            State::Levels(Levels { framing, .. }) => framing,
        }
    }

    /// The line that the text in hand starts on.
    pub fn line(&self) -> u64 {
        match &self.state {
            State::Undecided { line, .. } => *line,
            State::Lines(lines) => lines.line,
            State::Document(document) | State::Glued(Glued { document, .. }) => document.line,
            State::Levels(levels) => levels.line,
        }
    }

    /// The first line after those that records have been handed on from.
    pub fn next_line(&self) -> u64 {
        match &self.state {
            State::Lines(lines) => lines.next_line(),
            _ => self.line(),
        }
    }

    /// Takes all the text that has not been dropped yet. `ended` says that no more will come.
    #[inline]
    pub fn step(&mut self, text: &[u8], ended: bool) -> Result<Step, FramingError> {
        match &mut self.state {
            State::Lines(lines) => Ok(lines.step(text, ended, self.limit)),
            State::Document(document) => document.step(text, ended, self.limit),
            State::Glued(glued) => glued.step(text, ended, self.limit),
            State::Levels(levels) => levels.step(text, ended, self.limit),
            State::Undecided { line, first } => {
                let blank = &text[..skip_space(text, bom_len(text))];
                if let Some(line_end) = memchr::memrchr(b'\n', blank) {
                    *line += memchr::memchr_iter(b'\n', blank).count() as u64;
                    return Ok(Step::Skip(line_end + 1));
                }
                let patience = self.limit.max(LOOKAHEAD);
                self.state = match decide(
                    &text[blank.len()..],
                    first,
                    ended || blank.len() > LOOKAHEAD,
                    patience,
                ) {
                    None => return Ok(Step::Starved),
                    Some(Framing::Document) => State::Document(Document::new(*line, false)),
                    Some(Framing::Glued) => State::Glued(Glued::new(*line)),
                    Some(Framing::Lines) => State::Lines(Lines::new(*line)),
                };
                Ok(Step::Skip(0))
            }
        }
    }
}

/// Whether an input can be cut at any line end, as far as its first record shows.
pub fn can_split(mut stored: impl Read) -> io::Result<bool> {
    let mut read_on = |text: &mut Vec<u8>| stored.by_ref().take(64 << 10).read_to_end(text);
    let mut text = Vec::new();
    let mut ended = read_on(&mut text)? == 0;
    let is_plain = matches!(Format::of(&text, true), Some(Format::Text | Format::Foreign(_)));
    let mut framer = Framer::new(MAX_RECORD_BYTES);
    while is_plain && framer.framing() == Framing::Lines {
        match framer.step(&text, ended) {
            Ok(Step::Skip(consumed)) => drop(text.drain(..consumed)),
            Ok(Step::Starved) if !ended => ended = read_on(&mut text)? == 0,
            Ok(Step::Record { text: range, .. }) => {
                let record = text[range].trim_ascii_start();
                let is_json = matches!(record, [b'{' | b'[', ..]);
                // Under another record limit, what looks broken here may open a document.
                let is_broken = is_json && syntax::structure(record).is_err();
                return Ok(!is_broken && !record.contains(&b'\n'));
            }
            end => return Ok(end.is_ok()),
        }
    }
    Ok(false)
}

/// What is known of an input's first value.
#[derive(Default)]
struct FirstRecord {
    extent: Extent,
    end: Option<usize>,
}

/// Judges an input by the text from its first record on. `None` asks for more.
fn decide(text: &[u8], first: &mut FirstRecord, ended: bool, patience: usize) -> Option<Framing> {
    if text.len() < BOM.len() && BOM.starts_with(text) {
        return ended.then_some(Framing::Lines);
    }
    match opening(text, ended) {
        Opening::Unclear => return None,
        Opening::ArrayOfRecords => return Some(Framing::Document),
        Opening::Record if !matches!(text[0], b'{' | b'[') => return Some(Framing::Lines),
        Opening::Record => {}
    }
    if is_pretty_printed(text) {
        return Some(Framing::Document);
    }
    let FirstRecord { extent, end } = first;
    if end.is_none() {
        *end = extent.find_end(text);
    }
    let out_of_patience = text.len() > patience;
    if extent.line_breaks == 0 {
        let after_record = &text[end.unwrap_or(text.len())..];
        return match after_record.iter().find(|byte| !b" \t".contains(byte)) {
            Some(b'{') => Some(Framing::Glued),
            None if !ended && !out_of_patience => None,
            _ => Some(Framing::Lines),
        };
    }
    let seen = &text[..end.unwrap_or(text.len())];
    let damage = extent.damage(seen, end.is_some() || out_of_patience);
    let is_broken = damage.is_some_and(|error| error.kind != SyntaxErrorKind::TooDeep);
    if is_broken || extent.lost_quote(seen) || (ended && end.is_none()) {
        return Some(Framing::Lines);
    }
    (end.is_some() || out_of_patience).then_some(Framing::Document)
}

/// Whether the first line is only `{`, and the next opens with a key.
fn is_pretty_printed(text: &[u8]) -> bool {
    let key = skip_space(text, 1);
    text[0] == b'{' && text.get(key) == Some(&b'"') && text[..key].contains(&b'\n')
}
