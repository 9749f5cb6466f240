//! A piece of input that holds whole records.

use std::io;
use std::ops::Range;

use super::step::Framing;
use super::stretch::Stretch;
use crate::buffer::Buffer;
use crate::error::BadRecord;
use crate::json::{Record, RecordError};
use crate::location::Location;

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
    pub fn bad_record(&self, file: &str, cause: String) -> BadRecord {
        let Location { line, record, .. } = self.location;
        BadRecord {
            file: file.into(),
            line,
            record,
            cause,
            in_document: self.framing != Framing::Lines,
        }
    }

    /// Whether there is no next record to go on from after this error.
    pub fn is_ended_by(&self, error: &RecordError) -> bool {
        self.framing == Framing::Document && error.breaks_syntax()
    }
}

/// Either the reader has framed its records, or it is a stretch of lines for a worker to read and frame.
#[derive(Default)]
pub struct Chunk {
    pub(super) frames: Vec<Frame>,
    /// Frames that have been handed out.
    pub(super) taken: usize,
    pub stretch: Option<Stretch>,
    /// The line after the last that the reader has framed.
    pub next_line: u64,
    /// Bytes taken from all inputs so far, as they are stored.
    pub stored_bytes: u64,
    pub bytes: Buffer,
    pub(super) limit: usize,
}

impl Chunk {
    /// The index of the input that it starts in.
    pub fn input(&self) -> usize {
        match &self.stretch {
            Some(stretch) => stretch.start.input,
            None => self.frames.first().map_or(0, |frame| frame.location.input),
        }
    }

    /// Bytes of text, whether or not they have been read.
    pub fn len(&self) -> usize {
        self.stretch.as_ref().map_or(self.bytes.len(), |stretch| stretch.len)
    }

    /// Reads the text, if the reader left that to a worker.
    pub fn load(&mut self) -> io::Result<()> {
        match &mut self.stretch {
            Some(stretch) => stretch.load(&mut self.bytes),
            None => Ok(()),
        }
    }

    pub fn has_more(&self) -> bool {
        match &self.stretch {
            Some(stretch) => !stretch.is_framed(&self.bytes),
            None => self.taken < self.frames.len(),
        }
    }

    #[inline(always)]
    pub fn next_frame(&mut self) -> Option<Frame> {
        if let Some(stretch) = &mut self.stretch {
            let (location, text, oversized) = stretch.next_record(&self.bytes, self.limit)?;
            return Some(Frame {
                location,
                in_archive: false,
                framing: Framing::Lines,
                oversized,
                text,
            });
        }
        let frame = self.frames.get(self.taken)?;
        self.taken += 1;
        Some(frame.clone())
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
