//! A piece of input that holds whole records.

use std::ops::Range;

use super::step::Framing;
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

#[derive(Default)]
pub struct Chunk {
    pub frames: Vec<Frame>,
    /// Bytes taken from all inputs so far, as they are stored.
    pub stored_bytes: u64,
    /// The same after decoding.
    pub text_bytes: u64,
    pub bytes: Buffer,
    pub(super) limit: usize,
}

impl Chunk {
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
