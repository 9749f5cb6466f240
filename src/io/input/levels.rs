//! Framing for level files, which people type by hand.
//!
//! Each level may take one line or many, whatever the others do. A valid level ends at its closing
//! brace. The brackets of a broken one cannot be trusted, so it reaches to the next line that opens a
//! level and is indented no further. It is handed on as one record, whose parser names the line of
//! the error.

use super::document::{Document, Opening, opening};
use super::extent::Extent;
use super::lines::Lines;
use super::step::{Framing, FramingError, LOOKAHEAD, Step};
use candymill_base::json::syntax::{self, skip_space};
use candymill_base::text::BOM;

/// The most spaces that are looked past for the next mark on a line.
const MOST_SPACES: usize = 256;

pub struct Levels {
    pub line: u64,
    /// How the latest record was told apart from its neighbours.
    pub framing: Framing,
    /// Bytes of the current line that come before the text in hand.
    column: usize,
    state: State,
}

enum State {
    Between,
    /// In a level that is valid so far. Its extent is kept once a read has ended inside it.
    Level(Option<Extent>),
    /// In a broken level, whose first `searched` bytes hold the start of no other.
    Broken {
        searched: usize,
    },
    /// In a level past the limit, which started at this column and has been handed on.
    Oversized {
        indent: usize,
    },
    Array(Document),
    /// On a line that holds no level, and is handed on as a bad record.
    OtherLine(Lines),
}

impl Levels {
    pub fn new() -> Self {
        Self { line: 1, framing: Framing::Lines, column: 0, state: State::Between }
    }

    pub fn step(&mut self, text: &[u8], ended: bool, limit: usize) -> Result<Step, FramingError> {
        // Only so much of a level is looked at, however the input is cut into reads.
        let window = limit.max(LOOKAHEAD).saturating_add(2 * MOST_SPACES);
        let seen = &text[..text.len().min(window)];
        let is_all = ended && seen.len() == text.len();
        let is_full = seen.len() == window;
        let end = match &mut self.state {
            State::Between => return Ok(self.begin(text, ended)),
            State::Array(document) => {
                let step = document.step(text, ended, limit)?;
                self.line = document.line;
                if document.is_at_top_level() {
                    self.column = 1;
                    self.state = State::Between;
                }
                return Ok(step);
            }
            State::OtherLine(lines) => {
                let step = lines.step(text, ended, limit);
                if lines.line > self.line {
                    self.line = lines.line;
                    self.column = 0;
                    self.state = State::Between;
                }
                return Ok(step);
            }
            State::Oversized { indent } => {
                return Ok(match next_level(text, 0, *indent, ended) {
                    Search::EndsAt(end) => {
                        self.state = State::Between;
                        self.skip(&text[..end])
                    }
                    Search::NotBefore(0) => Step::Starved,
                    Search::NotBefore(searched) => self.skip(&text[..searched]),
                });
            }
            State::Broken { searched } => match next_level(seen, *searched, self.column, is_all) {
                Search::EndsAt(end) => Some(end),
                Search::NotBefore(offset) => {
                    *searched = offset;
                    None
                }
            },
            State::Level(unfinished) => match check_level(seen, unfinished, is_all, is_full) {
                Check::EndsAt(end) => Some(end),
                Check::Unfinished => None,
                Check::Broken => {
                    self.state = State::Broken { searched: 0 };
                    return Ok(Step::Skip(0));
                }
            },
        };
        Ok(match end {
            Some(end) => {
                self.state = State::Between;
                self.record(text[..end].trim_ascii_end(), limit)
            }
            None if is_full => {
                self.state = State::Oversized { indent: self.column };
                self.record(&seen[..window - MOST_SPACES], limit)
            }
            None => Step::Starved,
        })
    }

    /// Passes over whitespace, or chooses how to frame the record that `text` opens with.
    fn begin(&mut self, text: &[u8], ended: bool) -> Step {
        let spaces = skip_space(text, 0);
        if spaces > 0 {
            return self.skip(&text[..spaces]);
        }
        if text.starts_with(BOM) {
            return Step::Skip(BOM.len());
        }
        if text.is_empty() || (!ended && BOM.starts_with(text)) {
            return Step::Starved;
        }
        (self.state, self.framing) = match opening(text, ended) {
            Opening::Unclear => return Step::Starved,
            Opening::ArrayOfRecords => {
                (State::Array(Document::new(self.line, false)), Framing::Document)
            }
            Opening::Record if text[0] == b'{' => (State::Level(None), Framing::Lines),
            Opening::Record => (State::OtherLine(Lines::new(self.line)), Framing::Lines),
        };
        Step::Skip(0)
    }

    fn record(&mut self, record: &[u8], limit: usize) -> Step {
        let step = Step::record(0..record.len(), self.line, limit, record.len(), false);
        if self.column > 0 || record.contains(&b'\n') {
            self.framing = Framing::Glued;
        }
        self.skip(record);
        step
    }

    fn skip(&mut self, skipped: &[u8]) -> Step {
        self.line += memchr::memchr_iter(b'\n', skipped).count() as u64;
        self.column = match memchr::memrchr(b'\n', skipped) {
            Some(line_end) => skipped.len() - (line_end + 1),
            None => self.column.saturating_add(skipped.len()),
        };
        Step::Skip(skipped.len())
    }
}

enum Check {
    EndsAt(usize),
    Unfinished,
    /// The level is broken, and may go on past the line of its error.
    Broken,
}

/// Checks the syntax of the level that `text` opens with. `is_all` says that the input ends with
/// `text`, and `is_last_look` that no more of it will be offered.
fn check_level(
    text: &[u8],
    unfinished: &mut Option<Extent>,
    is_all: bool,
    is_last_look: bool,
) -> Check {
    // Counting brackets goes on from the last read, where the syntax check would start over.
    if let Some(extent) = unfinished
        && !(is_all || is_last_look)
        && extent.find_end(text).is_none()
        && extent.damage(text, false).is_none()
    {
        return Check::Unfinished;
    }
    *unfinished = None;
    let error_at = match syntax::structure(text) {
        // A brace too many ends a level early, so the rest of its line has to be looked at too.
        Ok(end) => match text[end..].iter().take(MOST_SPACES).find(|byte| !b" \t\r".contains(byte))
        {
            None if !is_all && text.len() < end + MOST_SPACES => return Check::Unfinished,
            Some(byte) if !b"\n{[\xef".contains(byte) => end,
            _ => return Check::EndsAt(end),
        },
        Err(error) if error.at == text.len() && !is_all => {
            *unfinished = Some(Extent::default());
            return Check::Unfinished;
        }
        Err(error) => error.at,
    };
    // A broken level of one line is reported at once, without waiting on a pipe for the next.
    match memchr::memchr(b'\n', text) {
        Some(end) if error_at <= end && text[..end].trim_ascii_end().ends_with(b"}") => {
            Check::EndsAt(end)
        }
        None if !is_all => Check::Unfinished,
        _ => Check::Broken,
    }
}

enum Search {
    EndsAt(usize),
    /// More text is needed, and the search can go on from this offset.
    NotBefore(usize),
}

/// Looks from `from` on for the end of the last line before one that opens a level or an array of
/// levels, with at most `indent` spaces in front.
fn next_level(text: &[u8], from: usize, indent: usize, is_all: bool) -> Search {
    for end in memchr::memchr_iter(b'\n', &text[from..]).map(|offset| from + offset) {
        let line = &text[end + 1..];
        let spaces =
            line.iter().take(indent.min(MOST_SPACES)).take_while(|byte| b" \t".contains(byte));
        let start = &line[spaces.count()..];
        let start = start.strip_prefix(BOM).unwrap_or(start);
        match (start.first(), opening(start, is_all)) {
            (Some(b'{'), _) | (Some(b'['), Opening::ArrayOfRecords) => return Search::EndsAt(end),
            (Some(b'['), Opening::Unclear) => return Search::NotBefore(end),
            _ if !is_all && BOM.starts_with(start) => return Search::NotBefore(end),
            _ => {}
        }
    }
    if is_all { Search::EndsAt(text.len()) } else { Search::NotBefore(text.len()) }
}
