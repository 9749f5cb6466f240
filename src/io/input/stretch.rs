//! Whole lines of a plain file that a worker reads and frames for itself.
//!
//! The reader only looks for where a stretch may end, so it does not learn how many lines that has.
//! Locations in it, and after it, are counted as if it had none. Whoever takes chunks in order
//! adds what is missing, with a [`Shift`](crate::location::Shift).

use std::io;
use std::ops::Range;

use super::decode::read_some;
use super::joined::may_be_joined;
use super::lines::Lines;
use super::section::Section;
use super::step::{Framing, Step};
use super::watched::shrunk;
use crate::buffer::Buffer;
use crate::location::Location;

pub struct Stretch {
    /// Until it has been read. The file stays open no longer than that.
    unread: Option<Section>,
    pub len: usize,
    /// Of the record before the first, but with the first line.
    pub start: Location,
    /// The same for the text that is yet to be framed.
    pub next: Location,
    framed: usize,
    /// The end of the latest line that holds several records.
    joined_end: usize,
}

impl Stretch {
    pub fn new(section: Section, start: Location) -> Self {
        let len = (section.range.end - section.range.start) as usize;
        Self { unread: Some(section), len, start, next: start, framed: 0, joined_end: 0 }
    }

    /// Reads it into `text`, unless that has been done.
    pub fn load(&mut self, text: &mut Buffer) -> io::Result<()> {
        let Some(mut section) = self.unread.take() else { return Ok(()) };
        while text.len() < self.len {
            let wanted = self.len - text.len();
            match read_some(&mut section, &mut text.spare(wanted)[..wanted])? {
                0 => return Err(shrunk()),
                read => text.advance(read),
            }
        }
        Ok(())
    }

    pub fn is_framed(&self, text: &[u8]) -> bool {
        self.unread.is_none() && self.framed == text.len()
    }

    /// The next record in `text`: its location, its bytes, whether it is past the limit, and
    /// how it was told from its neighbours.
    #[inline(always)]
    pub fn next_record(
        &mut self,
        text: &[u8],
        limit: usize,
    ) -> Option<(Location, Range<usize>, bool, Framing)> {
        let start = self.framed;
        let rest = &text[start..];
        // Nearly every line is an object with nothing around it.
        if rest.first() == Some(&b'{')
            && start >= self.joined_end
            && let Some(len) = memchr::memchr(b'\n', rest)
            && rest[len - 1] != b'\r'
            && len <= limit
            && !may_be_joined(&rest[..len])
        {
            self.next.record += 1;
            let location = self.next;
            self.next.line += 1;
            self.framed += len + 1;
            return Some((location, start..start + len, false, Framing::Lines));
        }
        self.next_of_any_kind(text, limit)
    }

    /// Where the next line starts, and the location of a record on it.
    #[inline(always)]
    pub fn look_ahead(&self) -> (usize, Location) {
        let Location { input, record, line } = self.next;
        (self.framed, Location { input, record: record + 1, line })
    }

    /// Goes past a record of `len` bytes, if its line ends there.
    #[inline(always)]
    pub fn pass_line(&mut self, text: &[u8], len: usize) -> bool {
        let ending = match text.get(self.framed + len..) {
            Some([b'\n', ..]) => "\n",
            Some([b'\r', b'\n', ..]) => "\r\n",
            _ => return false,
        };
        self.framed += len + ending.len();
        self.next.record += 1;
        self.next.line += 1;
        true
    }

    #[inline(never)]
    fn next_of_any_kind(
        &mut self,
        text: &[u8],
        limit: usize,
    ) -> Option<(Location, Range<usize>, bool, Framing)> {
        let mut lines = Lines::resume(self.next.line, self.joined_end.saturating_sub(self.framed));
        loop {
            let start = self.framed;
            let step = lines.step(&text[start..], true, limit);
            self.next.line = lines.line;
            match step {
                Step::Starved => return None,
                Step::Skip(consumed) => self.framed += consumed,
                Step::Record { text, line, oversized, consumed, shares_line } => {
                    self.framed += consumed;
                    self.joined_end = self.framed + lines.rest_of_line();
                    self.next.record += 1;
                    return Some((
                        Location { line, ..self.next },
                        start + text.start..start + text.end,
                        oversized,
                        if shares_line { Framing::Glued } else { Framing::Lines },
                    ));
                }
            }
        }
    }
}
