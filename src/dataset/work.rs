//! What a worker does with a batch of records.

use super::batch::{Note, RecordBatch};
use super::drafts::Drafts;
use super::options::Options;
use super::scheduler::{PAUSE_BYTES, Work, Worker};
use super::sink::Warning;
use super::source_field::SourceField;
use super::task::{Applied, Parsed, Task};
use crate::board::Solver;
use crate::error::{Error, Result};
use crate::files::Compressor;
use crate::files::input::Frame;
use crate::json::{Layout, RecordError, bundled};
use crate::location::Location;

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
            noted_replaced: false,
            noted_task_warning: false,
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
    noted_replaced: bool,
    noted_task_warning: bool,
}

impl<T: Task> RecordWorker<'_, T> {
    /// Goes through the batch's records until they end, or until it is time to pause.
    fn take_turn(&mut self, batch: &mut RecordBatch) {
        // A shape from another chunk may be a document's, with line breaks that would join lines.
        self.draftable_len = None;
        self.first_floating = None;
        self.noted_replaced = false;
        self.noted_task_warning = false;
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
        let Self { work, state, layout, solver, .. } = self;
        let RecordBatch { chunk, names, out, notes, tally, .. } = batch;
        let location = frame.location;
        self.draftable_len = None;
        let record = chunk.record(frame)?;
        layout.parse(record, solver)?;
        let Applied { outcome, replaced } =
            work.task.apply(state, Parsed { record, layout, solver }, out, tally)?;
        if let Some(source) = &work.source {
            source.add(&names[location.input], out);
        }
        tally.add(solver.size(), solver.holes(), &outcome, &location);
        if T::CAN_DRAFT
            && !replaced
            && bundled::would_take(&record.padded[layout.board.start..], solver)
        {
            self.draftable_len = Some(record.text.len());
        }
        if outcome.floating {
            self.note_floating(location, notes);
        }
        if replaced && !self.noted_replaced {
            let fields = self.work.task.rewriter().repeated(record, &self.layout);
            notes.push(Note::Warning(location, Warning::Replaced(fields)));
            self.noted_replaced = true;
        }
        if !self.noted_task_warning
            && let Some(warning) = self.work.task.warning(record, &self.layout)
        {
            notes.push(Note::Warning(location, warning));
            self.noted_task_warning = true;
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
