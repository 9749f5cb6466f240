//! Applies a [`Task`] to every record of some inputs. `run`, `check` and `swaps` all work this way.
//!
//! A [`RecordSource`] cuts the inputs into chunks, one for each [`RecordBatch`]. A worker thread
//! parses each record of its batch, lets the task write a line for it, and compresses the lines. It
//! reports nothing itself: warnings and *bad* (unusable) records are stored in the batch, and the
//! [`Collector`] passes them on in input order.
//!
//! Every record can take this *general path*. For `run`, series of similar records take the fast
//! path in [`deferred`] instead. [`Records`] reads the same inputs without any threads. When
//! `run` writes Parquet, its batches are [`row_groups`].

mod batch;
mod deferred;
mod reader;
mod row_groups;

use std::sync::Arc;
use std::time::Instant;

use batch::RecordEvent;
pub use batch::{Collector, RecordBatch, RecordSource, Resumed, Totals};
use candymill_base::error::{Error, Result};
use candymill_base::json::label;
use candymill_board::{Outcome, Solver};
use deferred::DeferredLines;
pub use reader::Records;
use row_groups::RowGroupWork;

use super::options::Options;
use super::scheduler::{PAUSE_BYTES, Processor, Work, run_one, thread_count};
use super::sink::{Sink, Warning, refuse_all_bad};
use crate::buffer::Buffer;
use crate::io::{Compressor, Frame, Input, WindowBudget};
use crate::json::encode::push_string;
use crate::json::rewrite::{self, OpenLine, Rewriter};
use crate::json::{Layout, Record, RecordError, decode, record_pieces};
use crate::location::Location;
use crate::stats::{RunInfo, Stats, Tally};

/// What a command does with each record that holds a board.
pub trait Task: Send + Sync + 'static {
    /// The buffers that a thread reuses from record to record.
    type State: Default + Send + 'static;

    /// Whether the task obeys [`Options::settle_first`].
    const CAN_SETTLE_FIRST: bool = true;

    /// Whether [`DeferredLines`] writes the same lines as this task, and so may be its fast path.
    const CAN_DEFER: bool = false;

    /// Whether [`RowGroupWork`] gives the same results as this task, and so can write its Parquet.
    const CAN_WRITE_PARQUET: bool = false;

    /// Returns the rewriter that copies a record's own fields to its output line.
    fn rewriter(&self) -> &Rewriter;

    /// Returns the task's name and its own settings as text. `--resume` keeps an earlier run's
    /// output file only if this text has not changed.
    fn settings(&self) -> String;

    /// Works on the record's board, and appends the record's output line to `out`. An error marks
    /// the record as bad.
    ///
    /// The caller counts the board in `tally`; the task adds only the counts that are its own.
    fn apply(
        &self,
        state: &mut Self::State,
        parsed: ParsedRecord<'_>,
        out: &mut Buffer,
        tally: &mut Tally,
    ) -> Result<TaskOutput, RecordError>;

    /// Fills any gaps that [`Self::apply`] has left in `out`. This is called at the end of each
    /// pass over a batch, before the output is compressed.
    fn end_pass(_state: &mut Self::State, _out: &mut Buffer) {}
}

/// A valid record, whose board has been loaded into `solver`.
pub struct ParsedRecord<'a> {
    pub record: Record<'a>,
    /// Where the record's fields are.
    pub layout: &'a Layout,
    pub solver: &'a mut Solver,
}

impl ParsedRecord<'_> {
    /// Fails if the record has special candies or blockers, since no task knows their rules.
    #[inline(always)]
    pub fn refuse_pieces(&mut self) -> Result<(), RecordError> {
        match record_pieces(self.record.text, self.layout, self.solver) {
            Some(_) => Err(RecordError::HasPieces),
            None => Ok(()),
        }
    }
}

pub struct TaskOutput {
    pub outcome: Outcome,
    /// Where the line's added fields start, and whether the line omits one of the record's fields.
    pub line: OpenLine,
}

/// A [`Task`] with its type erased, so that the code that runs tasks is compiled only once. The
/// loop over records stays specific to each task.
pub struct DynTask {
    pub work: Arc<dyn Work<RecordBatch>>,
    /// The task's [`Task::settings`].
    pub settings: String,
    /// The task's [`Task::CAN_SETTLE_FIRST`].
    pub can_settle_first: bool,
    /// The task's [`Task::CAN_WRITE_PARQUET`].
    pub can_write_parquet: bool,
}

impl DynTask {
    pub fn new<T: Task>(task: T, options: &Options) -> Self {
        let settings = task.settings();
        let source_field = options.source_field.as_deref().map(SourceField::new);
        let changes = task.rewriter().changes.clone();
        let mut work: Arc<dyn Work<RecordBatch>> =
            Arc::new(RecordWork { task, options: options.clone(), source_field });
        if T::CAN_WRITE_PARQUET {
            work = Arc::new(RowGroupWork::new(work, options, changes));
        }
        Self {
            work,
            settings,
            can_settle_first: T::CAN_SETTLE_FIRST,
            can_write_parquet: T::CAN_WRITE_PARQUET,
        }
    }
}

/// Runs a task over all records of `inputs` on a pool of threads, and writes to one sink.
///
/// The sink is returned, and `totals` is filled in, even if the run fails.
pub fn run<S: Sink + 'static>(
    task: DynTask,
    inputs: Vec<Input>,
    options: &Options,
    sink: S,
    totals: &mut Totals,
) -> (S, Result<Stats>) {
    let started = Instant::now();
    let threads = thread_count(options.threads);
    let source = RecordSource::new(inputs, options, sink.codec(), WindowBudget::new(threads));
    let collector = Collector::new(&source, options, sink);
    let (mut collector, result) = run_one(source, task.work, collector, threads);
    let result = collector.final_result(result);
    let (sink, counted, stats) = collector.finish();
    *totals = counted;
    (sink, result.and_then(|()| add_run_info(stats, totals, options, started)))
}

/// Adds the run's time, input size, thread count and kernel to its statistics. Fails if every
/// record was bad.
pub fn add_run_info(
    stats: Stats,
    totals: &Totals,
    options: &Options,
    started: Instant,
) -> Result<Stats> {
    refuse_all_bad(stats.boards, stats.rejected)?;
    let run = RunInfo {
        seconds: started.elapsed().as_secs_f64(),
        input_bytes: totals.text_bytes,
        threads: thread_count(options.threads),
        kernel: options.engine.name().into(),
    };
    Ok(Stats { run: Some(run), ..stats })
}

/// The number of events at which a batch pauses to have them reported. This bounds memory, since a
/// chunk can hold a hundred thousand bad lines.
const PAUSE_EVENTS: usize = 4096;

/// Adapts a [`Task`] to the scheduler: for each batch, it reads the records, applies the task to
/// each, and compresses the output.
struct RecordWork<T> {
    task: T,
    options: Options,
    source_field: Option<SourceField>,
}

impl<T: Task> Work<RecordBatch> for RecordWork<T> {
    fn processor(&self) -> Processor<'_, RecordBatch> {
        let mut processor = RecordProcessor {
            work: self,
            state: T::State::default(),
            layout: self.options.layout(),
            solver: Solver::new(self.options.engine),
            deferred: if T::CAN_DEFER { DeferredLines::new(&self.options) } else { None },
            deferrable_len: None,
            first_floating: None,
            scratch: Buffer::default(),
        };
        let mut compressor = Compressor::default();
        Box::new(move |batch| {
            batch.chunk.load().map_err(Error::reading(&batch.names[batch.chunk.input()]))?;
            processor.run_pass(batch);
            batch.uncompressed_len = batch.out.len();
            compressor.codec = batch.codec;
            compressor.compress_in_place(&mut batch.out)
        })
    }
}

/// One thread's state for a [`RecordWork`].
struct RecordProcessor<'a, T: Task> {
    work: &'a RecordWork<T>,
    state: T::State,
    layout: Layout,
    solver: Solver,
    /// The fast path, if the task and the options allow it.
    deferred: Option<DeferredLines>,
    /// The length of this pass's latest record, if the fast path could have handled that record.
    /// While it is set, the following records are offered to the fast path.
    deferrable_len: Option<usize>,
    /// The first board of this pass that has a candy above an empty cell. Later ones need no event,
    /// because a run gives only the first warning of each kind.
    first_floating: Option<Location>,
    scratch: Buffer,
}

impl<T: Task> RecordProcessor<'_, T> {
    /// Processes the batch's records until they end, or until the batch has to pause.
    fn run_pass(&mut self, batch: &mut RecordBatch) {
        // The fast path expects the text between values to match the last parsed record. A record
        // of another chunk may have spanned lines, and matching it could join two lines here.
        self.deferrable_len = None;
        self.first_floating = None;
        batch.out.clear();
        batch.records = 0;
        self.handle_records(batch);
        self.finish_deferred(batch);
        T::end_pass(&mut self.state, &mut batch.out);
    }

    /// Runs the loop of one pass. A bad record's partial line is removed, and an event is added.
    fn handle_records(&mut self, batch: &mut RecordBatch) {
        while let Some(frame) = self.next_undeferred(batch) {
            let written = batch.out.len();
            batch.records += 1;
            let Err(error) = self.handle(&frame, batch) else { continue };
            batch.out.truncate(written);
            if !self.work.options.skip_bad || frame.is_fatal(&error) {
                batch.events.push(RecordEvent::Fatal(frame, error));
                return batch.chunk.skip_rest();
            }
            batch.events.push(RecordEvent::Skipped(frame, error));
            if batch.events.len() >= PAUSE_EVENTS {
                return;
            }
        }
    }

    /// Sends as many records as possible down the fast path, and returns the first that is left for
    /// the general path. Returns `None` at the end of the pass.
    #[inline(always)]
    fn next_undeferred(&mut self, batch: &mut RecordBatch) -> Option<Frame> {
        while let Some(record_len) = self.deferrable_len
            && let Some(deferred) = &mut self.deferred
            && deferred.is_worthwhile(batch.chunk.bytes_left() / record_len)
            && batch.out.len() < PAUSE_BYTES
        {
            deferred.add(batch, &self.layout);
            if !deferred.is_full() {
                break;
            }
            self.finish_deferred(batch);
        }
        if batch.out.len() < PAUSE_BYTES { batch.chunk.next_frame() } else { None }
    }

    /// Parses one record, applies the task to it, and counts it. This is the general path.
    #[inline(always)]
    fn handle(&mut self, frame: &Frame, batch: &mut RecordBatch) -> Result<(), RecordError> {
        let Self { work, state, layout, solver, scratch, .. } = self;
        let RecordBatch { chunk, names, out, events, tally, .. } = batch;
        let location = frame.location;
        self.deferrable_len = None;
        let record = chunk.record(frame)?;
        // Spark may have cut the file between a label, such as `board =`, and its matrix.
        if work.options.is_split && label::reaches_past_its_line(record.text) {
            return Err(RecordError::LabelInSplit);
        }
        layout.parse(record, solver)?;
        let mut parsed = ParsedRecord { record, layout, solver };
        parsed.refuse_pieces()?;
        let TaskOutput { outcome, line } = work.task.apply(state, parsed, out, tally)?;
        if let Some(source_field) = &work.source_field {
            source_field.add(&names[location.input], out);
        }
        let rewriter = work.task.rewriter();
        if rewriter.needs_second_pass(line) {
            rewriter.add_prefix(line.added_at, out, scratch);
        }
        // An added field has displaced one of the record's own, so their values must agree.
        if line.has_left_out {
            rewriter.check_no_value_lost(
                &out[line.added_at..],
                record.text,
                &layout.board,
                |visit| layout.for_each_field(record.text, visit),
            )?;
        }
        tally.add(solver.size(), solver.holes(), &outcome, &location);
        if T::CAN_DEFER
            && !line.has_left_out
            && !layout.has_pieces_key
            && decode::suits_bitsliced(&record.padded[layout.board.start..], solver)
        {
            self.deferrable_len = Some(record.text.len());
        }
        if outcome.floating {
            self.warn_of_floating(location, events);
        }
        Ok(())
    }

    fn finish_deferred(&mut self, batch: &mut RecordBatch) {
        if let Some(deferred) = &mut self.deferred
            && let Some(location) = deferred.finish(&mut batch.out, &mut batch.tally)
        {
            self.warn_of_floating(location, &mut batch.events);
        }
    }

    /// Adds a warning about floating candies, unless an earlier board of this pass has one.
    ///
    /// The warning is inserted in input order, because a deferred board is examined only after
    /// later records have added their events.
    fn warn_of_floating(&mut self, location: Location, events: &mut Vec<RecordEvent>) {
        if self.first_floating.is_none_or(|first| location < first) {
            let index = events.partition_point(|event| event.location() < location);
            events.insert(index, RecordEvent::Warning(location, Warning::Floating));
            self.first_floating = Some(location);
        }
    }
}

/// The field that `--source-field` adds to each line, whose value is the name of the input.
struct SourceField {
    /// The field's key as JSON, between a comma and a colon.
    key: String,
}

impl SourceField {
    fn new(field: &str) -> Self {
        Self { key: format!(",{}", rewrite::key(field)) }
    }

    #[inline(never)]
    fn add(&self, name: &str, out: &mut Buffer) {
        out.truncate(out.len() - "}\n".len());
        out.push(self.key.as_bytes());
        push_string(name, out);
        out.push(b"}\n");
    }
}
