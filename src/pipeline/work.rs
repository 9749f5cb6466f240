//! What a worker does with a batch of records.

use super::batch::{Note, RecordBatch};
use super::drafts::Drafts;
use super::options::Options;
use super::scheduler::{PAUSE_BYTES, Work, Worker};
use super::sink::Warning;
use super::source_field::SourceField;
use super::task::{Applied, Parsed, Task};
use crate::buffer::Buffer;
use crate::io::Compressor;
use crate::io::input::Frame;
use crate::json::{Layout, RecordError, bundled};
use crate::location::Location;
use candymill_base::error::{Error, Result};
use candymill_base::json::label;
use candymill_board::Solver;

/// Notes beyond which a batch pauses: a chunk can hold a hundred thousand bad lines.
const PAUSE_NOTES: usize = 4096;

pub struct RecordWork<T> {
    task: T,
    options: Options,
    source: Option<SourceField>,
}

impl<T: Task> RecordWork<T> {
    pub fn new(task: T, options: &Options) -> Self {
        let source = options.source_field.as_deref().map(SourceField::new);
        Self { task, options: options.clone(), source }
    }
}

impl<T: Task> Work<RecordBatch> for RecordWork<T> {
    fn worker(&self) -> Worker<'_, RecordBatch> {
        let mut worker = RecordWorker {
            work: self,
            state: T::State::default(),
            layout: self.options.layout(),
            solver: Solver::new(self.options.engine),
            drafts: if T::CAN_DRAFT { Drafts::new(&self.options) } else { None },
            draftable_len: None,
            first_floating: None,
            scratch: Buffer::default(),
        };
        let mut compressor = Compressor::default();
        Box::new(move |batch| {
            batch.chunk.load().map_err(Error::reading(&batch.names[batch.chunk.input()]))?;
            worker.take_turn(batch);
            batch.uncompressed_len = batch.out.len();
            compressor.codec = batch.codec;
            compressor.compress_in_place(&mut batch.out)
        })
    }
}

struct RecordWorker<'a, T: Task> {
    work: &'a RecordWork<T>,
    state: T::State,
    layout: Layout,
    solver: Solver,
    drafts: Option<Drafts>,
    /// The length of this turn's latest record, if it could have been drafted.
    draftable_len: Option<usize>,
    /// In this turn. Only a run's first warning of each kind is given.
    first_floating: Option<Location>,
    scratch: Buffer,
}

impl<T: Task> RecordWorker<'_, T> {
    /// Goes through the batch's records until they end, or until it is time to pause.
    fn take_turn(&mut self, batch: &mut RecordBatch) {
        // A shape from another chunk may be a document's, with line breaks that would join lines.
        self.draftable_len = None;
        self.first_floating = None;
        batch.out.clear();
        batch.records = 0;
        self.handle_records(batch);
        self.finish_drafts(batch);
        T::end_turn(&mut self.state, &mut batch.out);
    }

    fn handle_records(&mut self, batch: &mut RecordBatch) {
        while let Some(frame) = self.next_undrafted(batch) {
            let written = batch.out.len();
            batch.records += 1;
            let Err(error) = self.handle(&frame, batch) else { continue };
            batch.out.truncate(written);
            if !self.work.options.skip_bad || frame.is_ended_by(&error) {
                batch.notes.push(Note::Fatal(frame, error));
                return batch.chunk.skip_rest();
            }
            batch.notes.push(Note::Skipped(frame, error));
            if batch.notes.len() >= PAUSE_NOTES {
                return;
            }
        }
    }

    /// Drafts as many records as it can, and gives the next, unless the turn ends.
    #[inline(always)]
    fn next_undrafted(&mut self, batch: &mut RecordBatch) -> Option<Frame> {
        while let Some(record_len) = self.draftable_len
            && let Some(drafts) = &mut self.drafts
            && drafts.is_worthwhile(batch.chunk.bytes_left() / record_len)
            && batch.out.len() < PAUSE_BYTES
        {
            drafts.add(batch, &self.layout);
            if !drafts.is_full() {
                break;
            }
            self.finish_drafts(batch);
        }
        if batch.out.len() < PAUSE_BYTES { batch.chunk.next_frame() } else { None }
    }

    /// Writes and counts one record.
    #[inline(always)]
    fn handle(&mut self, frame: &Frame, batch: &mut RecordBatch) -> Result<(), RecordError> {
        let Self { work, state, layout, solver, scratch, .. } = self;
        let RecordBatch { chunk, names, out, notes, tally, .. } = batch;
        let location = frame.location;
        self.draftable_len = None;
        let record = chunk.record(frame)?;
        if work.options.is_split && label::reaches_past_its_line(record.text) {
            return Err(RecordError::LabelInSplit);
        }
        layout.parse(record, solver)?;
        let mut parsed = Parsed { record, layout, solver };
        parsed.refuse_pieces()?;
        let Applied { outcome, line } = work.task.apply(state, parsed, out, tally)?;
        if let Some(source) = &work.source {
            source.add(&names[location.input], out);
        }
        let rewriter = work.task.rewriter();
        if rewriter.needs_review(line) {
            rewriter.add_prefix(line.added_at, out, scratch);
        }
        if line.has_left_out {
            rewriter.refuse_losses(&out[line.added_at..], record.text, &layout.board, |visit| {
                layout.for_each_field(record.text, visit)
            })?;
        }
        tally.add(solver.size(), solver.holes(), &outcome, &location);
        if T::CAN_DRAFT
            && !line.has_left_out
            && !layout.has_pieces_key
            && bundled::would_take(&record.padded[layout.board.start..], solver)
        {
            self.draftable_len = Some(record.text.len());
        }
        if outcome.floating {
            self.note_floating(location, notes);
        }
        Ok(())
    }

    fn finish_drafts(&mut self, batch: &mut RecordBatch) {
        if let Some(drafts) = &mut self.drafts
            && let Some(location) = drafts.finish(&mut batch.out, &mut batch.tally)
        {
            self.note_floating(location, &mut batch.notes);
        }
    }

    /// A drafted board is found to float only after later records have had their notes.
    fn note_floating(&mut self, location: Location, notes: &mut Vec<Note>) {
        if self.first_floating.is_none_or(|first| location < first) {
            let place = notes.partition_point(|note| note.location() < location);
            notes.insert(place, Note::Warning(location, Warning::Floating));
            self.first_floating = Some(location);
        }
    }
}
