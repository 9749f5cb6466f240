//! A chunk of records, and what has come of them.

use std::sync::Arc;

use super::options::Options;
use super::scheduler::{Batch, PAUSE_BYTES};
use super::sink::Warning;
use crate::buffer::Buffer;
use crate::io::Codec;
use crate::io::input::{Chunk, Frame, Input, Reader};
use crate::json::RecordError;
use crate::location::Location;
use crate::stats::Tally;
use candymill_base::error::Result;

/// Something to say about a record.
pub enum Note {
    Warning(Location, Warning),
    Skipped(Frame, RecordError),
    Fatal(Frame, RecordError),
}

impl Note {
    pub fn location(&self) -> Location {
        match self {
            Self::Warning(location, _) => *location,
            Self::Skipped(frame, _) | Self::Fatal(frame, _) => frame.location,
        }
    }
}

/// Fills batches from some inputs, for one output.
pub struct Feed {
    pub reader: Reader,
    pub names: Arc<[String]>,
    codec: Codec,
}

impl Feed {
    pub fn new(inputs: Vec<Input>, options: &Options, codec: Codec) -> Self {
        let names = inputs.iter().map(|input| input.name.clone()).collect();
        // Traces are hundreds of times their input, so it takes less of that to make a batch.
        let chunk_bytes =
            if options.trace { options.chunk_bytes.div_ceil(32) } else { options.chunk_bytes };
        let mut reader = Reader::new(inputs, options.max_record_bytes, chunk_bytes);
        reader.makes_stretches = true;
        Self { reader, names, codec }
    }
}

/// The results are those of the latest turn. Whoever takes the batch must empty `notes` and `tally`.
#[derive(Default)]
pub struct RecordBatch {
    pub chunk: Chunk,
    /// Of the feed's inputs.
    pub names: Arc<[String]>,
    pub codec: Codec,
    pub out: Buffer,
    pub uncompressed_len: usize,
    /// In input order.
    pub notes: Vec<Note>,
    pub tally: Tally,
    /// Bad ones included.
    pub records: u64,
}

impl RecordBatch {
    /// Drops what has come of it, and the records that are left.
    pub fn abandon(&mut self) {
        self.tally = Tally::default();
        self.notes.clear();
        self.chunk.skip_rest();
    }
}

impl Batch for RecordBatch {
    type Source = Feed;

    fn fill(&mut self, feed: &mut Feed) -> Result<bool> {
        self.names = Arc::clone(&feed.names);
        self.codec = feed.codec;
        feed.reader.fill(&mut self.chunk)
    }

    fn footprint(&self) -> usize {
        self.chunk.bytes.footprint() + self.out.footprint()
    }

    fn is_paused(&self) -> bool {
        self.chunk.has_more()
    }

    fn is_bloated(&self) -> bool {
        self.footprint() > 2 * (self.chunk.len() + self.uncompressed_len + PAUSE_BYTES)
    }
}
