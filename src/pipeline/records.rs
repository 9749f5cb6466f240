//! Reads records one at a time on the calling thread, for callers that need no workers.

use super::options::Options;
use super::task::Parsed;
use crate::io::input::{Chunk, Frame, Input, Reader};
use crate::json::{Layout, Record, RecordError};
use candymill_base::error::{Error, Result};
use candymill_board::Solver;
use candymill_game::{ExtraKeys, Level, parse_level};

pub struct Records {
    names: Vec<String>,
    pub options: Options,
    reader: Reader,
    chunk: Chunk,
    /// Of the record that was parsed last.
    pub layout: Layout,
    /// Holds that record's board.
    pub solver: Solver,
}

impl Records {
    pub fn new(inputs: Vec<Input>, options: &Options) -> Self {
        Self {
            names: inputs.iter().map(|input| input.name.clone()).collect(),
            options: options.clone(),
            reader: Reader::new(inputs, options.max_record_bytes, options.chunk_bytes),
            chunk: Chunk::default(),
            layout: options.layout(),
            solver: Solver::new(options.engine),
        }
    }

    /// Reads the inputs as level files, in which any record may span lines.
    pub fn of_levels(inputs: Vec<Input>, options: &Options) -> Self {
        let mut records = Self::new(inputs, options);
        records.reader.reads_levels = true;
        records
    }

    /// The next record. A frame is good for the methods below until this is called again.
    pub fn next_frame(&mut self) -> Result<Option<Frame>> {
        if !self.chunk.has_more() {
            self.reader.fill(&mut self.chunk)?;
        }
        Ok(self.chunk.next_frame())
    }

    /// Whether the next record has been read, so that asking for it cannot wait or fail.
    pub fn has_read_ahead(&self) -> bool {
        self.chunk.has_more()
    }

    /// What a byte of text has taken of the inputs as they are stored, so far.
    pub fn stored_share(&self) -> f64 {
        let progress = &self.reader.progress;
        progress.stored_bytes() as f64 / progress.text_bytes().max(1) as f64
    }

    /// Validates the record as a level, and gives both.
    pub fn parse_level(
        &mut self,
        frame: &Frame,
    ) -> Result<(Level, Record<'_>, &Layout), RecordError> {
        let record = self.chunk.record(frame)?;
        let extra = ExtraKeys { keep: &self.options.keep, prefix: &self.options.prefix };
        self.layout.parse_object(record)?;
        Ok((parse_level(record.text, extra).map_err(RecordError::Level)?, record, &self.layout))
    }

    /// The record's text, or its start if it is past the limit.
    pub fn text(&self, frame: &Frame) -> &[u8] {
        self.chunk.text(frame)
    }

    /// Validates the record, and loads its board.
    pub fn parse(&mut self, frame: &Frame) -> Result<(), RecordError> {
        let record: Record<'_> = self.chunk.record(frame)?;
        self.layout.parse(record, &mut self.solver)
    }

    /// The record that was parsed last.
    pub fn parsed(&mut self, frame: &Frame) -> Result<Parsed<'_>, RecordError> {
        Ok(Parsed {
            record: self.chunk.record(frame)?,
            layout: &self.layout,
            solver: &mut self.solver,
        })
    }

    /// The error that ends a run at this record.
    pub fn blame(&self, frame: &Frame, error: &RecordError) -> Error {
        let name = &self.names[frame.location.input];
        Error::BadRecord(frame.blame(name, error, self.options.naming))
    }
}
