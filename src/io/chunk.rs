//! The chunks of input that the [`Reader`](super::Reader) hands to worker threads.
//!
//! A [`Chunk`] holds only whole records, and yields a [`Frame`] for each, which says where the
//! record is. To *frame* a record is to find its start and end. Either the reader has already done
//! so, or the chunk is a [`LineRange`] of a file, which the worker frames for itself. A worker uses
//! the same methods for both.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use candymill_base::error::{BadRecord, Naming};

use super::decompress::read_some;
use super::framing::{Framing, LineFramer, Step, may_be_joined};
use super::source::{FileRange, shrunk_error};
use crate::buffer::{Buffer, SLACK};
use crate::json::{Record, RecordError};
use crate::location::Location;

/// A sequence of whole records, with their text.
#[derive(Default)]
pub struct Chunk {
    pub content: Content,
    /// How many bytes had been read from all inputs, before decompression, when the chunk was made.
    pub stored_bytes: u64,
    /// The records' text. For a plain file's [`LineRange`], it is empty until [`Self::load`].
    pub bytes: Buffer,
    /// The length of the longest record that is accepted, in bytes.
    pub(super) limit: usize,
}

impl Chunk {
    /// Empties the chunk, so that records of the input with this index can be added. `limit` is the
    /// size limit of a record.
    pub fn reset(&mut self, input: usize, limit: usize) {
        self.content = Content::Framed(Frames { input, ..Frames::default() });
        self.bytes.clear();
        self.limit = limit;
    }

    /// Makes a record of the text from `start` to its end, and returns the record's frame.
    pub fn frame_last(&mut self, start: usize, location: Location) -> Frame {
        let text = start..self.bytes.len();
        let oversized = text.len() > self.limit;
        let frame = Frame { location, in_archive: false, framing: Framing::Lines, oversized, text };
        if let Content::Framed(frames) = &mut self.content {
            frames.waiting.push_back(frame.clone());
        }
        frame
    }

    /// Returns the index of the input in which the chunk starts.
    pub fn input(&self) -> usize {
        match &self.content {
            Content::Framed(frames) => frames.input,
            Content::LineRange(line_range) => line_range.start.input,
        }
    }

    /// Returns the number of the line after the chunk. Lines in any [`LineRange`] are not counted.
    pub fn next_line(&self) -> u64 {
        match &self.content {
            Content::Framed(frames) => frames.next_line,
            Content::LineRange(line_range) => line_range.start.line,
        }
    }

    /// Returns the length of the chunk's text in bytes, whether or not it has been read yet.
    pub fn len(&self) -> usize {
        match &self.content {
            Content::Framed(_) => self.bytes.len(),
            Content::LineRange(line_range) => line_range.len,
        }
    }

    /// Reads the text, if the reader left that to a worker. Fails if the file cannot be read or has
    /// changed.
    pub fn load(&mut self) -> io::Result<()> {
        match &mut self.content {
            Content::Framed(_) => Ok(()),
            Content::LineRange(line_range) => line_range.load(&mut self.bytes),
        }
    }

    pub fn has_more(&self) -> bool {
        match &self.content {
            Content::Framed(frames) => !frames.waiting.is_empty(),
            Content::LineRange(line_range) => !line_range.is_framed(&self.bytes),
        }
    }

    #[inline(always)]
    pub fn next_frame(&mut self) -> Option<Frame> {
        match &mut self.content {
            Content::Framed(frames) => frames.waiting.pop_front(),
            Content::LineRange(line_range) => {
                let (location, text, oversized, framing) =
                    line_range.next_record(&self.bytes, self.limit)?;
                Some(Frame {
                    location,
                    in_archive: line_range.in_archive,
                    framing,
                    oversized,
                    text,
                })
            }
        }
    }

    /// Returns the text from where the next record should start to the end of the chunk, followed
    /// by [`SLACK`] bytes of padding, and that record's location.
    ///
    /// This is the fast path for a parser that finds the record's end for itself, and then calls
    /// [`Self::consume_record`].
    #[inline(always)]
    pub fn peek(&self) -> Option<(&[u8], Location)> {
        let (start, location) = match &self.content {
            Content::Framed(frames) => {
                let frame = frames.waiting.front()?;
                (frame.text.start, frame.location)
            }
            Content::LineRange(line_range) => line_range.peek(),
        };
        Some((self.bytes.padded().get(start..self.bytes.len() + SLACK)?, location))
    }

    /// Returns the number of bytes from the start of the next record to the end of the chunk.
    pub fn bytes_left(&self) -> usize {
        self.peek().map_or(0, |(text, _)| text.len() - SLACK)
    }

    /// Advances past the next record if it is exactly the next `len` bytes and is within the limit,
    /// and returns whether it did. Those bytes must hold no line end, unless the input is a
    /// multi-line JSON document.
    #[inline(always)]
    pub fn consume_record(&mut self, len: usize) -> bool {
        match &mut self.content {
            Content::Framed(frames) => {
                let is_whole = |frame: &mut Frame| frame.text.len() == len && !frame.oversized;
                frames.waiting.pop_front_if(is_whole).is_some()
            }
            Content::LineRange(line_range) => {
                len <= self.limit && line_range.consume_line(&self.bytes, len)
            }
        }
    }

    /// Advances past all remaining records, and counts their lines.
    #[cold]
    pub fn skip_rest(&mut self) {
        while self.next_frame().is_some() {}
    }

    /// Returns a record's text, or only its start if the record is oversized.
    pub fn text(&self, frame: &Frame) -> &[u8] {
        &self.bytes[frame.text.clone()]
    }

    /// Returns a record, ready to be parsed. Fails if the record is oversized.
    #[inline(always)]
    pub fn record(&self, frame: &Frame) -> Result<Record<'_>, RecordError> {
        if frame.oversized {
            return Err(RecordError::TooLong { what: "record", limit: self.limit });
        }
        let document_line = (frame.framing != Framing::Lines).then_some(frame.location.line);
        Ok(Record::new(&self.bytes.padded()[frame.text.start..], frame.text.len(), document_line))
    }
}

pub enum Content {
    /// The reader has read and framed the records.
    Framed(Frames),
    /// The reader has left the framing to a worker and, in a plain file, the reading too.
    LineRange(LineRange),
}

impl Default for Content {
    fn default() -> Self {
        Self::Framed(Frames::default())
    }
}

#[derive(Default)]
pub struct Frames {
    /// The frames that have not been handed out yet.
    pub(super) waiting: VecDeque<Frame>,
    /// The index of the first record's input.
    pub(super) input: usize,
    /// The number of the line after the last record.
    pub(super) next_line: u64,
}

/// The position of one record, both in its input and in its chunk's text.
#[derive(Clone, Debug)]
pub struct Frame {
    pub location: Location,
    /// Whether the record's input is compressed.
    pub in_archive: bool,
    /// How the record was told apart from its neighbours.
    pub(super) framing: Framing,
    /// Whether the record is longer than the limit, in which case `text` covers only its start.
    pub(super) oversized: bool,
    pub(super) text: Range<usize>,
}

impl Frame {
    pub(super) fn bad_record(&self, file: &str, cause: String) -> BadRecord {
        let Location { line, record, .. } = self.location;
        BadRecord {
            file: file.into(),
            line,
            record,
            cause,
            in_document: self.framing != Framing::Lines,
            is_refusal: false,
        }
    }

    /// Turns an error in this record into a report for the user. `file` is the name of its input.
    pub fn report_error(&self, file: &str, error: &RecordError, naming: Naming) -> BadRecord {
        BadRecord {
            is_refusal: error.is_refusal(),
            ..self.bad_record(file, error.describe(naming))
        }
    }

    /// Whether `error` in this record ends the run even under `--skip-bad`. In a multi-line JSON
    /// document, broken syntax leaves no way to find the next record.
    pub fn is_fatal(&self, error: &RecordError) -> bool {
        !error.can_be_skipped() || (self.framing == Framing::Document && error.breaks_syntax())
    }
}

/// A range of whole lines, which a worker frames for itself. From a plain file, it also reads them.
///
/// The reader only looks for where the range may end, so it does not learn how many lines the range
/// has. Locations in the range, and after it, are therefore counted as if all earlier ranges had no
/// lines. The collector, which sees the chunks in order, corrects the locations, with a
/// [`Shift`](crate::location::Shift).
pub struct LineRange {
    /// The bytes of the file, until they have been read. Dropping this lets the file close.
    unread: Option<FileRange>,
    len: usize,
    in_archive: bool,
    /// The range's first line, with the number of the record before its first.
    pub start: Location,
    /// The line on which the unframed text starts, with the number of the last record that has been
    /// framed.
    pub next: Location,
    /// The offset at which the unframed text starts.
    framed: usize,
    /// Where the latest line with several records ends. The fast path must not start before there.
    joined_end: usize,
}

impl LineRange {
    pub fn new(file_range: FileRange, start: Location) -> Self {
        let len = (file_range.range.end - file_range.range.start) as usize;
        Self { unread: Some(file_range), in_archive: false, ..Self::in_archive(len, start) }
    }

    /// Returns a range of an archive, whose `len` bytes of text are already in the chunk.
    pub fn in_archive(len: usize, start: Location) -> Self {
        Self { unread: None, len, in_archive: true, start, next: start, framed: 0, joined_end: 0 }
    }

    /// Reads the range into `text`, unless that has been done. Fails if the file has changed.
    fn load(&mut self, text: &mut Buffer) -> io::Result<()> {
        let Some(mut file_range) = self.unread.take() else { return Ok(()) };
        while text.len() < self.len {
            let wanted = self.len - text.len();
            match read_some(&mut file_range, &mut text.spare(wanted)[..wanted])? {
                0 => return Err(shrunk_error()),
                read => text.advance(read),
            }
        }
        Ok(())
    }

    /// Whether the range has been read into `text`, and all of it has been framed.
    fn is_framed(&self, text: &[u8]) -> bool {
        self.unread.is_none() && self.framed == text.len()
    }

    /// Frames the next record in `text`. Returns its location, its range, whether it is oversized,
    /// and how it was told apart from its neighbours.
    #[inline(always)]
    fn next_record(
        &mut self,
        text: &[u8],
        limit: usize,
    ) -> Option<(Location, Range<usize>, bool, Framing)> {
        let start = self.framed;
        let rest = &text[start..];
        // This is the fast path: nearly every line is one object with nothing around it.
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
        self.next_record_slow(text, limit)
    }

    /// Returns the offset at which the next line starts, and the location that a record on it would
    /// have.
    #[inline(always)]
    fn peek(&self) -> (usize, Location) {
        let Location { input, record, line } = self.next;
        (self.framed, Location { input, record: record + 1, line })
    }

    /// Advances past a record of `len` bytes if its line ends there, and returns whether it did.
    #[inline(always)]
    fn consume_line(&mut self, text: &[u8], len: usize) -> bool {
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

    /// Frames the next record with a full [`LineFramer`]. This is the slow path of
    /// [`Self::next_record`].
    #[inline(never)]
    fn next_record_slow(
        &mut self,
        text: &[u8],
        limit: usize,
    ) -> Option<(Location, Range<usize>, bool, Framing)> {
        let mut lines =
            LineFramer::resume(self.next.line, self.joined_end.saturating_sub(self.framed));
        loop {
            let start = self.framed;
            let step = lines.step(&text[start..], true, limit);
            self.next.line = lines.line;
            match step {
                Step::NeedMore => return None,
                Step::Skip(consumed) => self.framed += consumed,
                Step::Record { text, line, oversized, consumed, shares_line } => {
                    self.framed += consumed;
                    self.joined_end = self.framed + lines.rest_of_line();
                    self.next.record += 1;
                    return Some((
                        Location { line, ..self.next },
                        start + text.start..start + text.end,
                        oversized,
                        if shares_line { Framing::Concatenated } else { Framing::Lines },
                    ));
                }
            }
        }
    }
}
