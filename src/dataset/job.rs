//! What a worker does with a chunk of records.

use std::ops::Range;

use super::options::Options;
use super::pipeline::{Batch, Job, PAUSE_BYTES, usual_window};
use super::sink::Warning;
use super::task::{Applied, Parsed, Task};
use crate::board::Solver;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::files::input::{Chunk, Frame, Reader};
use crate::files::{Codec, Compressor};
use crate::json::{Layout, RecordError};
use crate::stats::Tally;

/// Something to say about a record.
pub enum Note {
    Warning(Warning),
    Skipped(RecordError),
    Fatal(RecordError),
}

#[derive(Default)]
pub struct RecordBatch {
    pub chunk: Chunk,
    /// The frames that the latest turn covered.
    pub turn: Range<usize>,
    pub out: Buffer,
    pub notes: Vec<(Frame, Note)>,
    /// Of the latest turn. Whoever takes the batch must empty it, and `notes`.
    pub tally: Tally,
    uncompressed_len: usize,
}

impl RecordBatch {
    pub fn refill(&mut self, reader: &mut Reader) -> Result<bool> {
        self.turn = 0..0;
        reader.fill(&mut self.chunk)
    }
}

impl Batch for RecordBatch {
    fn weight(&self) -> usize {
        self.chunk.bytes.len()
    }

    fn is_paused(&self) -> bool {
        self.turn.end < self.chunk.frames.len()
    }

    fn is_bloated(&self) -> bool {
        self.chunk.bytes.footprint() + self.out.footprint()
            > 2 * (self.weight() + self.uncompressed_len + PAUSE_BYTES)
    }
}

pub struct RecordJob<T> {
    pub task: T,
    pub options: Options,
    pub codec: Codec,
}

pub struct Worker<State> {
    state: State,
    layout: Layout,
    solver: Solver,
    compressor: Compressor,
}

impl<T: Task> Job for RecordJob<T> {
    type Batch = RecordBatch;
    type Worker = Worker<T::State>;

    fn worker(&self) -> Self::Worker {
        let (solver, compressor) = (Solver::new(self.options.engine), Compressor::new(self.codec));
        Worker { state: T::State::default(), layout: self.options.layout(), solver, compressor }
    }

    fn work(&self, worker: &mut Self::Worker, batch: &mut RecordBatch) -> Result<()> {
        let Worker { state, layout, solver, compressor } = worker;
        let RecordBatch { chunk, turn, out, notes, tally, uncompressed_len } = batch;
        let (mut noted_floating, mut noted_replaced) = (false, false);
        out.clear();
        *turn = turn.end..chunk.frames.len();
        for index in turn.clone() {
            let (frame, written) = (&chunk.frames[index], out.len());
            if written >= PAUSE_BYTES {
                turn.end = index;
                break;
            }
            let handled = chunk.record(frame).and_then(
                #[inline(always)]
                |record| {
                    layout.parse(record, solver)?;
                    let Applied { outcome, replaced } =
                        self.task.apply(state, Parsed { record, layout, solver }, out, tally)?;
                    tally.add(solver.size(), solver.holes(), &outcome, frame.location);
                    if !noted_floating && outcome.floating {
                        notes.push((frame.clone(), Note::Warning(Warning::Floating)));
                        noted_floating = true;
                    }
                    if !noted_replaced && replaced {
                        let fields = self.task.rewriter().repeated(record, layout);
                        notes.push((frame.clone(), Note::Warning(Warning::Replaced(fields))));
                        noted_replaced = true;
                    }
                    Ok(())
                },
            );
            if let Err(error) = handled {
                out.truncate(written);
                if !self.options.skip_bad || frame.is_ended_by(&error) {
                    notes.push((frame.clone(), Note::Fatal(error)));
                    break;
                }
                notes.push((frame.clone(), Note::Skipped(error)));
            }
        }
        *uncompressed_len = out.len();
        compressor.compress_in_place(out)
    }

    fn window(&self, threads: usize) -> usize {
        // Any batch may hold a trace as long as the record limit.
        if self.options.trace { threads + 1 } else { usual_window(threads) }
    }
}
