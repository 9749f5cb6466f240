//! What a worker does with a chunk of records.

use std::sync::Arc;

use super::options::Options;
use super::pipeline::{Batch, Job, PAUSE_BYTES, usual_window};
use super::sink::Warning;
use super::task::{Applied, Parsed, Task};
use crate::board::Solver;
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::files::input::{Chunk, Frame, Input, Reader};
use crate::files::{Codec, Compressor};
use crate::json::encode::push_string;
use crate::json::{Layout, RecordError, rewrite};
use crate::stats::Tally;

/// Something to say about a record.
pub enum Note {
    Warning(Warning),
    Skipped(RecordError),
    Fatal(RecordError),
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

    /// Says whether there was anything left.
    pub fn fill(&mut self, batch: &mut RecordBatch) -> Result<bool> {
        (batch.names, batch.codec) = (Arc::clone(&self.names), self.codec);
        self.reader.fill(&mut batch.chunk)
    }
}

/// The results are those of the latest turn. Whoever takes the batch must empty `notes` and `tally`.
#[derive(Default)]
pub struct RecordBatch {
    pub chunk: Chunk,
    names: Arc<[String]>,
    codec: Codec,
    pub out: Buffer,
    pub notes: Vec<(Frame, Note)>,
    pub tally: Tally,
    /// Bad ones included.
    pub records: u64,
    uncompressed_len: usize,
}

impl RecordBatch {
    /// Drops what has come of it, and the records that are left.
    pub fn abandon(&mut self) {
        (self.tally, self.notes) = Default::default();
        self.chunk.skip_rest();
    }
}

impl Batch for RecordBatch {
    fn weight(&self) -> usize {
        self.chunk.len()
    }

    fn is_paused(&self) -> bool {
        self.chunk.has_more()
    }

    fn is_bloated(&self) -> bool {
        self.chunk.bytes.footprint() + self.out.footprint()
            > 2 * (self.weight() + self.uncompressed_len + PAUSE_BYTES)
    }
}

/// Notes beyond which a batch pauses: a chunk can hold a hundred thousand bad lines.
const PAUSE_NOTES: usize = 4096;

pub struct RecordJob<T> {
    task: T,
    pub options: Options,
    /// A comma and the key, if records get their input's name.
    source_key: Option<String>,
}

pub struct Worker<State> {
    state: State,
    layout: Layout,
    solver: Solver,
    compressor: Compressor,
}

impl<T: Task> RecordJob<T> {
    pub fn new(task: T, options: &Options) -> Self {
        let source_key =
            options.source_field.as_deref().map(|field| format!(",{}", rewrite::key(field)));
        Self { task, options: options.clone(), source_key }
    }
}

impl<T: Task> Job for RecordJob<T> {
    type Batch = RecordBatch;
    type Worker = Worker<T::State>;

    fn worker(&self) -> Self::Worker {
        let (layout, solver) = (self.options.layout(), Solver::new(self.options.engine));
        Worker { state: T::State::default(), layout, solver, compressor: Compressor::default() }
    }

    fn work(&self, worker: &mut Self::Worker, batch: &mut RecordBatch) -> Result<()> {
        let Worker { state, layout, solver, compressor } = worker;
        let RecordBatch { chunk, names, codec, out, notes, tally, records, uncompressed_len } =
            batch;
        chunk.load().map_err(Error::reading(&names[chunk.input()]))?;
        let (mut noted_floating, mut noted_replaced) = (false, false);
        out.clear();
        *records = 0;
        while out.len() < PAUSE_BYTES
            && let Some(frame) = chunk.next_frame()
        {
            let written = out.len();
            *records += 1;
            let handled = chunk.record(&frame).and_then(
                #[inline(always)]
                |record| {
                    layout.parse(record, solver)?;
                    let Applied { outcome, replaced } =
                        self.task.apply(state, Parsed { record, layout, solver }, out, tally)?;
                    if let Some(key) = &self.source_key {
                        add_source(key, &names[frame.location.input], out);
                    }
                    tally.add(solver.size(), solver.holes(), &outcome, frame.location);
                    if outcome.floating && !noted_floating {
                        notes.push((frame.clone(), Note::Warning(Warning::Floating)));
                        noted_floating = true;
                    }
                    if replaced && !noted_replaced {
                        let fields = self.task.rewriter().repeated(record, layout);
                        notes.push((frame.clone(), Note::Warning(Warning::Replaced(fields))));
                        noted_replaced = true;
                    }
                    Ok(())
                },
            );
            if let Err(error) = handled {
                out.truncate(written);
                let is_fatal = !self.options.skip_bad || frame.is_ended_by(&error);
                notes.push((
                    frame,
                    if is_fatal { Note::Fatal(error) } else { Note::Skipped(error) },
                ));
                if is_fatal {
                    chunk.skip_rest();
                } else if notes.len() >= PAUSE_NOTES {
                    break;
                }
            }
        }
        (*uncompressed_len, compressor.codec) = (out.len(), *codec);
        compressor.compress_in_place(out)
    }

    fn window(&self, threads: usize) -> usize {
        // Any batch may hold a trace as long as the record limit.
        if self.options.trace { threads + 1 } else { usual_window(threads) }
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
