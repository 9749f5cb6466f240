//! A piece of input that holds whole records.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use super::step::Framing;
use super::stretch::Stretch;
use crate::buffer::{Buffer, SLACK};
use crate::json::{Record, RecordError};
use crate::location::Location;
use candymill_base::error::{BadRecord, Naming};

/// A record in a chunk.
#[derive(Clone, Debug)]
pub struct Frame {
    pub location: Location,
    pub in_archive: bool,
    pub(super) framing: Framing,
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

    /// Words an error of this record, which is in the input named `file`.
    pub fn blame(&self, file: &str, error: &RecordError, naming: Naming) -> BadRecord {
        BadRecord {
            is_refusal: error.is_refusal(),
            ..self.bad_record(file, error.describe(naming))
        }
    }

    /// Whether there is no going on after this error, even when bad records are skipped. In a
    /// document, broken syntax leaves no next record to go on from.
    pub fn is_ended_by(&self, error: &RecordError) -> bool {
        !error.can_be_skipped() || (self.framing == Framing::Document && error.breaks_syntax())
    }
}

/// Whole records, and their text.
#[derive(Default)]
pub struct Chunk {
    pub content: Content,
    /// Bytes taken from all inputs so far, as they are stored.
    pub stored_bytes: u64,
    pub bytes: Buffer,
    pub(super) limit: usize,
}

pub enum Content {
    /// The reader has read and framed the records.
    Framed(Frames),
    /// It has left both to a worker.
    Stretch(Stretch),
}

impl Default for Content {
    fn default() -> Self {
        Self::Framed(Frames::default())
    }
}

#[derive(Default)]
pub struct Frames {
    /// Those that are yet to be handed out.
    pub(super) waiting: VecDeque<Frame>,
    /// The index of the first one's input.
    pub(super) input: usize,
    /// The line after the last.
    pub(super) next_line: u64,
}

impl Chunk {
    /// The index of the input that it starts in.
    pub fn input(&self) -> usize {
        match &self.content {
            Content::Framed(frames) => frames.input,
            Content::Stretch(stretch) => stretch.start.input,
        }
    }

    /// The line that follows it, as the reader counts: a stretch has no lines.
    pub fn next_line(&self) -> u64 {
        match &self.content {
            Content::Framed(frames) => frames.next_line,
            Content::Stretch(stretch) => stretch.start.line,
        }
    }

    /// Bytes of text, whether or not they have been read.
    pub fn len(&self) -> usize {
        match &self.content {
            Content::Framed(_) => self.bytes.len(),
            Content::Stretch(stretch) => stretch.len,
        }
    }

    /// Reads the text, if the reader left that to a worker.
    pub fn load(&mut self) -> io::Result<()> {
        match &mut self.content {
            Content::Framed(_) => Ok(()),
            Content::Stretch(stretch) => stretch.load(&mut self.bytes),
        }
    }

    pub fn has_more(&self) -> bool {
        match &self.content {
            Content::Framed(frames) => !frames.waiting.is_empty(),
            Content::Stretch(stretch) => !stretch.is_framed(&self.bytes),
        }
    }

    #[inline(always)]
    pub fn next_frame(&mut self) -> Option<Frame> {
        match &mut self.content {
            Content::Framed(frames) => frames.waiting.pop_front(),
            Content::Stretch(stretch) => {
                let (location, text, oversized, framing) =
                    stretch.next_record(&self.bytes, self.limit)?;
                Some(Frame { location, in_archive: false, framing, oversized, text })
            }
        }
    }

    /// The text from where the next record should start, with all that follows it, and that record's
    /// location. For a caller that finds the record's end for itself.
    #[inline(always)]
    pub fn look_ahead(&self) -> Option<(&[u8], Location)> {
        let (start, location) = match &self.content {
            Content::Framed(frames) => {
                let frame = frames.waiting.front()?;
                (frame.text.start, frame.location)
            }
            Content::Stretch(stretch) => stretch.look_ahead(),
        };
        Some((self.bytes.padded().get(start..self.bytes.len() + SLACK)?, location))
    }

    /// From the start of the next record on.
    pub fn bytes_left(&self) -> usize {
        self.look_ahead().map_or(0, |(text, _)| text.len() - SLACK)
    }

    /// Goes past the next record, if it is the first `len` bytes ahead and within the limit. They
    /// must hold no line end, unless they are in a document.
    #[inline(always)]
    pub fn pass_record(&mut self, len: usize) -> bool {
        match &mut self.content {
            Content::Framed(frames) => {
                let is_whole = |frame: &mut Frame| frame.text.len() == len && !frame.oversized;
                frames.waiting.pop_front_if(is_whole).is_some()
            }
            Content::Stretch(stretch) => len <= self.limit && stretch.pass_line(&self.bytes, len),
        }
    }

    #[cold]
    pub fn skip_rest(&mut self) {
        while self.next_frame().is_some() {}
    }

    /// The record, or its start if it is past the limit.
    pub fn text(&self, frame: &Frame) -> &[u8] {
        &self.bytes[frame.text.clone()]
    }

    #[inline(always)]
    pub fn record(&self, frame: &Frame) -> Result<Record<'_>, RecordError> {
        if frame.oversized {
            return Err(RecordError::TooLong { what: "record", limit: self.limit });
        }
        let document_line = (frame.framing != Framing::Lines).then_some(frame.location.line);
        Ok(Record::new(&self.bytes.padded()[frame.text.start..], frame.text.len(), document_line))
    }
}
