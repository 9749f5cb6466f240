//! Framing (finding where records start and end) for level files, which people type by hand.
//!
//! Each level may take one line or many, whatever the others do. A valid level ends at its closing
//! brace. The brackets of a broken level cannot be trusted, so it is taken to end before the next
//! line that starts a level and is indented no further. All of it is emitted as one record, and the
//! parser then names the line of the error. [`super`] defines *pending text* and *oversized*.

use candymill_base::json::syntax::{self, skip_space};
use candymill_base::text::BOM;

use super::document::{DocumentFramer, ValueKind, classify_value};
use super::lines::LineFramer;
use super::{BracketScanner, Framing, FramingError, LOOKAHEAD_BYTES, Step};

/// The most spaces that are skipped in looking for the next character on a line.
const MAX_SPACES: usize = 256;

pub struct LevelFramer {
    /// The number of the line on which the pending text starts.
    pub line: u64,
    /// How the latest record was told apart from its neighbours.
    pub framing: Framing,
    /// The number of bytes of the current line that come before the pending text.
    column: usize,
    state: State,
}

enum State {
    /// Between two records.
    Between,
    /// In a level that is valid so far. The scanner is created once a read ends inside the level.
    Level(Option<BracketScanner>),
    /// In a broken level. No other level starts in its first `searched` bytes.
    Broken { searched: usize },
    /// In an oversized level that started at the column `indent`, and has already been emitted.
    Oversized { indent: usize },
    /// In an array of levels.
    Array(DocumentFramer),
    /// On a line that is not a level. The line is emitted, for the parser to reject.
    OtherLine(LineFramer),
}

impl LevelFramer {
    pub fn new() -> Self {
        Self { line: 1, framing: Framing::Lines, column: 0, state: State::Between }
    }

    /// Says what to do with the front of the pending `text`. Fails if an array of levels is broken.
    pub fn step(&mut self, text: &[u8], at_eof: bool, limit: usize) -> Result<Step, FramingError> {
        // Look at a fixed amount of a level, so that the result does not depend on the read sizes.
        let window = limit.max(LOOKAHEAD_BYTES).saturating_add(2 * MAX_SPACES);
        let seen = &text[..text.len().min(window)];
        let sees_eof = at_eof && seen.len() == text.len();
        let is_full = seen.len() == window;
        let end = match &mut self.state {
            State::Between => return Ok(self.begin(text, at_eof)),
            State::Array(document) => {
                let step = document.step(text, at_eof, limit)?;
                self.line = document.line;
                if document.is_at_top_level() {
                    // The array's `]` comes before the pending text, so the column is not 0.
                    self.column = 1;
                    self.state = State::Between;
                }
                return Ok(step);
            }
            State::OtherLine(lines) => {
                let step = lines.step(text, at_eof, limit);
                if lines.line > self.line {
                    self.line = lines.line;
                    self.column = 0;
                    self.state = State::Between;
                }
                return Ok(step);
            }
            State::Oversized { indent } => {
                return Ok(match next_level(text, 0, *indent, at_eof) {
                    Search::EndsAt(end) => {
                        self.state = State::Between;
                        self.skip(&text[..end])
                    }
                    Search::NotBefore(0) => Step::NeedMore,
                    Search::NotBefore(searched) => self.skip(&text[..searched]),
                });
            }
            State::Broken { searched } => {
                match next_level(seen, *searched, self.column, sees_eof) {
                    Search::EndsAt(end) => Some(end),
                    Search::NotBefore(offset) => {
                        *searched = offset;
                        None
                    }
                }
            }
            State::Level(unfinished) => match check_level(seen, unfinished, sees_eof, is_full) {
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
                // This much is still over the limit, so the record is marked as oversized.
                self.record(&seen[..window - MAX_SPACES], limit)
            }
            None => Step::NeedMore,
        })
    }

    /// Skips whitespace, or chooses how to frame the record that `text` starts with.
    fn begin(&mut self, text: &[u8], at_eof: bool) -> Step {
        let spaces = skip_space(text, 0);
        if spaces > 0 {
            return self.skip(&text[..spaces]);
        }
        if text.starts_with(BOM) {
            return Step::Skip(BOM.len());
        }
        if text.is_empty() || (!at_eof && BOM.starts_with(text)) {
            return Step::NeedMore;
        }
        (self.state, self.framing) = match classify_value(text, at_eof) {
            ValueKind::NeedMore => return Step::NeedMore,
            ValueKind::ArrayOfRecords => {
                (State::Array(DocumentFramer::new(self.line)), Framing::Document)
            }
            ValueKind::Record if text[0] == b'{' => (State::Level(None), Framing::Lines),
            ValueKind::Record => (State::OtherLine(LineFramer::new(self.line)), Framing::Lines),
        };
        Step::Skip(0)
    }

    /// Emits `record`, which is at the front of the pending text.
    fn record(&mut self, record: &[u8], limit: usize) -> Step {
        let step = Step::record(0..record.len(), self.line, limit, record.len(), false);
        if self.column > 0 || record.contains(&b'\n') {
            self.framing = Framing::Concatenated;
        }
        self.skip(record);
        step
    }

    /// Advances the line and the column past `skipped`, and returns the step that drops it.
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
    /// The level ends at this offset. It is either valid, or broken but only one line long.
    EndsAt(usize),
    Unfinished,
    /// The level is broken, and may go on past the line of its error.
    Broken,
}

/// Checks the syntax of the level that `text` starts with. `sees_eof` says that the input ends with
/// `text`, and `is_last_look` that no more of the level will be offered.
fn check_level(
    text: &[u8],
    unfinished: &mut Option<BracketScanner>,
    sees_eof: bool,
    is_last_look: bool,
) -> Check {
    // Try the bracket count first: it resumes after a read, whereas the syntax check starts over.
    if let Some(scanner) = unfinished
        && !(sees_eof || is_last_look)
        && scanner.find_end(text).is_none()
        && scanner.syntax_error(text, false).is_none()
    {
        return Check::Unfinished;
    }
    *unfinished = None;
    let error_at = match syntax::structure(text) {
        // A brace too many ends a level early, so the rest of its line has to be looked at too.
        Ok(end) => {
            match text[end..].iter().take(MAX_SPACES).find(|byte| !b" \t\r".contains(byte)) {
                None if !sees_eof && text.len() < end + MAX_SPACES => return Check::Unfinished,
                // Only a line end, another level or a byte order mark (0xEF) may follow.
                Some(byte) if !b"\n{[\xef".contains(byte) => end,
                _ => return Check::EndsAt(end),
            }
        }
        Err(error) if error.at == text.len() && !sees_eof => {
            *unfinished = Some(BracketScanner::default());
            return Check::Unfinished;
        }
        Err(error) => error.at,
    };
    // A broken level of one line is reported at once, without waiting on a pipe for the next.
    match memchr::memchr(b'\n', text) {
        Some(end) if error_at <= end && text[..end].trim_ascii_end().ends_with(b"}") => {
            Check::EndsAt(end)
        }
        None if !sees_eof => Check::Unfinished,
        _ => Check::Broken,
    }
}

/// The result of searching for the end of a broken or oversized level.
enum Search {
    /// The level ends at this offset.
    EndsAt(usize),
    /// More text is needed, and the search can go on from this offset.
    NotBefore(usize),
}

/// Searches from the offset `from` for the next line that starts a level or an array of levels,
/// with at most `indent` spaces in front. The current level ends with the line before that one.
fn next_level(text: &[u8], from: usize, indent: usize, sees_eof: bool) -> Search {
    for end in memchr::memchr_iter(b'\n', &text[from..]).map(|offset| from + offset) {
        let line = &text[end + 1..];
        let spaces =
            line.iter().take(indent.min(MAX_SPACES)).take_while(|byte| b" \t".contains(byte));
        let start = &line[spaces.count()..];
        let start = start.strip_prefix(BOM).unwrap_or(start);
        match (start.first(), classify_value(start, sees_eof)) {
            (Some(b'{'), _) | (Some(b'['), ValueKind::ArrayOfRecords) => {
                return Search::EndsAt(end);
            }
            (Some(b'['), ValueKind::NeedMore) => return Search::NotBefore(end),
            _ if !sees_eof && BOM.starts_with(start) => return Search::NotBefore(end),
            _ => {}
        }
    }
    if sees_eof { Search::EndsAt(text.len()) } else { Search::NotBefore(text.len()) }
}
