//! What a worker does with a batch of records.

use super::batch::{Note, RecordBatch};
use super::options::Options;
use super::scheduler::{PAUSE_BYTES, Work, Worker};
use super::sink::Warning;
use super::task::{Applied, Parsed, Task};
use crate::board::Solver;
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::files::Compressor;
use crate::files::input::Frame;
use crate::json::encode::push_string;
use crate::json::{Layout, RecordError, rewrite};

/// Notes beyond which a batch pauses: a chunk can hold a hundred thousand bad lines.
const PAUSE_NOTES: usize = 4096;

pub struct RecordWork<T> {
    task: T,
    options: Options,
    /// A comma and the key, if records get their input's name.
    source_key: Option<String>,
}

impl<T: Task> RecordWork<T> {
    pub fn new(task: T, options: &Options) -> Self {
        let source_key =
            options.source_field.as_deref().map(|field| format!(",{}", rewrite::key(field)));
        Self { task, options: options.clone(), source_key }
    }
}

impl<T: Task> Work<RecordBatch> for RecordWork<T> {
    fn worker(&self) -> Worker<'_, RecordBatch> {
        let mut worker = RecordWorker {
            work: self,
            state: T::State::default(),
            layout: self.options.layout(),
            solver: Solver::new(self.options.engine),
            noted_floating: false,
            noted_replaced: false,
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
    /// In this turn. Only a run's first warning of each kind is given.
    noted_floating: bool,
    noted_replaced: bool,
}

impl<T: Task> RecordWorker<'_, T> {
    /// Goes through the batch's records until they end, or until it is time to pause.
    fn take_turn(&mut self, batch: &mut RecordBatch) {
        self.noted_floating = false;
        self.noted_replaced = false;
        batch.out.clear();
        batch.records = 0;
        while batch.out.len() < PAUSE_BYTES
            && let Some(frame) = batch.chunk.next_frame()
        {
            let written = batch.out.len();
            batch.records += 1;
            let Err(error) = self.handle(&frame, batch) else { continue };
            batch.out.truncate(written);
            if !self.work.options.skip_bad || frame.is_ended_by(&error) {
                batch.notes.push((frame, Note::Fatal(error)));
                return batch.chunk.skip_rest();
            }
            batch.notes.push((frame, Note::Skipped(error)));
            if batch.notes.len() >= PAUSE_NOTES {
                return;
            }
        }
    }

    /// Writes and counts one record.
    #[inline(always)]
    fn handle(&mut self, frame: &Frame, batch: &mut RecordBatch) -> Result<(), RecordError> {
        let Self { work, state, layout, solver, .. } = self;
        let RecordBatch { chunk, names, out, notes, tally, .. } = batch;
        let record = chunk.record(frame)?;
        layout.parse(record, solver)?;
        let Applied { outcome, replaced } =
            work.task.apply(state, Parsed { record, layout, solver }, out, tally)?;
        if let Some(key) = &work.source_key {
            add_source(key, &names[frame.location.input], out);
        }
        tally.add(solver.size(), solver.holes(), &outcome, frame.location);
        if outcome.floating && !self.noted_floating {
            notes.push((frame.clone(), Note::Warning(Warning::Floating)));
            self.noted_floating = true;
        }
        if replaced && !self.noted_replaced {
            let fields = work.task.rewriter().repeated(record, layout);
            notes.push((frame.clone(), Note::Warning(Warning::Replaced(fields))));
            self.noted_replaced = true;
        }
        Ok(())
    }
}

/// Adds a last field to the line that has just been written.
#[inline(never)]
fn add_source(key: &str, name: &str, out: &mut Buffer) {
    out.truncate(out.len() - "}\n".len());
    out.push(key.as_bytes());
    push_string(name, out);
    out.push(b"}\n");
}
