//! Reads records one at a time on the calling thread, for callers that need no pipeline.

use super::options::Options;
use crate::board::Solver;
use crate::error::{Error, Result};
use crate::files::input::{Chunk, Frame, Input, Reader};
use crate::json::{Layout, Record, RecordError};

pub struct Records {
    names: Vec<String>,
    options: Options,
    reader: Reader,
    chunk: Chunk,
    next: usize,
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
            next: 0,
            layout: options.layout(),
            solver: Solver::new(options.engine),
        }
    }

    /// The next record. A frame is good for the methods below until this is called again.
    pub fn next_frame(&mut self) -> Result<Option<Frame>> {
        if self.next >= self.chunk.frames.len() {
            self.next = 0;
            if !self.reader.fill(&mut self.chunk)? {
                return Ok(None);
            }
        }
        self.next += 1;
        Ok(Some(self.chunk.frames[self.next - 1].clone()))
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

    /// The error that ends a run at this record.
    pub fn blame(&self, frame: &Frame, error: &RecordError) -> Error {
        let name = &self.names[frame.location.input];
        Error::BadRecord(frame.bad_record(name, error.describe(self.options.naming)))
    }
}
