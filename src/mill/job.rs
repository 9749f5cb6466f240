//! What a worker does with a chunk of records.

use std::ops::Range;

use super::Options;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::input::{Chunk, Reader};
use crate::kernel::Outcome;
use crate::output::{Codec, Compressor};
use crate::pipeline::{Batch, Job, usual_window};
use crate::record::write::Rewriter;
use crate::record::{Fault, Layout, Record, Slot};
use crate::stats::Tally;

/// Results beyond which a batch pauses to have them written.
const PAUSE_BYTES: usize = 1 << 20;

/// What a command does with each record.
pub trait Task: Send + Sync + 'static {
    /// What a thread keeps from record to record.
    type State: Default + Send + 'static;

    fn rewriter(&self) -> &Rewriter;

    /// Stabilizes the board in `slot` and writes the record's line.
    fn apply(
        &self,
        state: &mut Self::State,
        record: Record<'_>,
        layout: &Layout,
        slot: &mut Slot,
        out: &mut Buffer,
    ) -> Result<Applied, Fault>;
}

pub struct Applied {
    pub outcome: Outcome,
    /// The record already had a field that was added.
    pub replaced: bool,
}

/// Something to say about a record.
pub enum Note {
    Floating,
    Replaced(Vec<String>),
    Skipped(Fault),
    Fatal(Fault),
}

#[derive(Default)]
pub struct RecordBatch {
    pub chunk: Chunk,
    /// The frames that the latest turn covered.
    pub turn: Range<usize>,
    pub out: Buffer,
    /// Each with the index of its frame.
    pub notes: Vec<(usize, Note)>,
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
    pub tally: Tally,
    pub state: State,
    layout: Layout,
    slot: Slot,
    compressor: Compressor,
}

impl<T: Task> Job for RecordJob<T> {
    type Batch = RecordBatch;
    type Worker = Worker<T::State>;

    fn worker(&self) -> Self::Worker {
        let (slot, compressor) = (Slot::new(self.options.engine), Compressor::new(self.codec));
        Worker {
            tally: Tally::default(),
            state: T::State::default(),
            layout: Layout::default(),
            slot,
            compressor,
        }
    }

    fn work(&self, worker: &mut Self::Worker, batch: &mut RecordBatch) -> Result<()> {
        let Worker { tally, state, layout, slot, compressor } = worker;
        let RecordBatch { chunk, turn, out, notes, uncompressed_len } = batch;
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
                    layout.parse(record, &self.options.field, slot)?;
                    let Applied { outcome, replaced } =
                        self.task.apply(state, record, layout, slot, out)?;
                    tally.add(slot.size(), &outcome, frame.place);
                    if !noted_floating && outcome.floating {
                        notes.push((index, Note::Floating));
                        noted_floating = true;
                    }
                    if !noted_replaced && replaced {
                        let fields = self.task.rewriter().repeated(record, layout);
                        notes.push((index, Note::Replaced(fields)));
                        noted_replaced = true;
                    }
                    Ok(())
                },
            );
            if let Err(fault) = handled {
                out.truncate(written);
                if !self.options.skip_bad || frame.is_ended_by(&fault) {
                    notes.push((index, Note::Fatal(fault)));
                    break;
                }
                notes.push((index, Note::Skipped(fault)));
            }
        }
        *uncompressed_len = out.len();
        compressor.seal(out)
    }

    fn window(&self, threads: usize) -> usize {
        // Any batch may hold a trace as long as the record limit.
        if self.options.trace { threads + 1 } else { usual_window(threads) }
    }
}
