//! Reads records one at a time on the calling thread. This serves the commands that need only a few
//! records, such as `show`, and `play`, whose work is in the games and not in the parsing.

use candymill_base::error::{Error, Result};
use candymill_board::Solver;
use candymill_game::{ExtraKeys, Level, parse_level};

use super::ParsedRecord;
use crate::io::{Chunk, Frame, Input, Reader};
use crate::json::{Layout, Record, RecordError};
use crate::pipeline::options::Options;

pub struct Records {
    names: Vec<String>,
    pub options: Options,
    reader: Reader,
    chunk: Chunk,
    /// Where the fields are in the record that was parsed last.
    pub layout: Layout,
    /// The board of the record that was parsed last.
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

    /// Returns a reader of level files, in which any record may span lines.
    pub fn for_levels(inputs: Vec<Input>, options: &Options) -> Self {
        let mut records = Self::new(inputs, options);
        records.reader.reads_levels = true;
        records
    }

    /// Returns the position of the next record, or `None` after the last. Fails if an input cannot
    /// be read.
    ///
    /// The frame can be passed to the other methods only until this one is called again.
    pub fn next_frame(&mut self) -> Result<Option<Frame>> {
        if !self.chunk.has_more() {
            self.reader.fill(&mut self.chunk)?;
        }
        Ok(self.chunk.next_frame())
    }

    /// Whether the next record is already in memory, so that [`Self::next_frame`] can neither block
    /// nor fail.
    pub fn has_read_ahead(&self) -> bool {
        self.chunk.has_more()
    }

    /// Returns the ratio of bytes before decompression to bytes after, in what has been read.
    pub fn stored_ratio(&self) -> f64 {
        let progress = &self.reader.progress;
        progress.stored_bytes() as f64 / progress.text_bytes().max(1) as f64
    }

    /// Parses a record as a level, and returns the level with the record and its layout. Fails if
    /// it is not a valid level.
    pub fn parse_level(
        &mut self,
        frame: &Frame,
    ) -> Result<(Level, Record<'_>, &Layout), RecordError> {
        let record = self.chunk.record(frame)?;
        let extra = ExtraKeys { keep: &self.options.keep, prefix: &self.options.prefix };
        self.layout.parse_object(record)?;
        Ok((parse_level(record.text, extra).map_err(RecordError::Level)?, record, &self.layout))
    }

    /// Returns the record's text, or only its start if the record is over the size limit.
    pub fn text(&self, frame: &Frame) -> &[u8] {
        self.chunk.text(frame)
    }

    /// Validates a record and loads its board into `solver`. Fails if the record is unusable.
    pub fn parse(&mut self, frame: &Frame) -> Result<(), RecordError> {
        let record: Record<'_> = self.chunk.record(frame)?;
        self.layout.parse(record, &mut self.solver)
    }

    /// Returns the record that [`Self::parse`] parsed last. `frame` must be that record's frame.
    pub fn parsed(&mut self, frame: &Frame) -> Result<ParsedRecord<'_>, RecordError> {
        Ok(ParsedRecord {
            record: self.chunk.record(frame)?,
            layout: &self.layout,
            solver: &mut self.solver,
        })
    }

    /// Returns the error that ends a run at this record, with its file name and location.
    pub fn error_at(&self, frame: &Frame, error: &RecordError) -> Error {
        let name = &self.names[frame.location.input];
        Error::BadRecord(frame.report_error(name, error, self.options.naming))
    }
}
