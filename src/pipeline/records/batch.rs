//! A batch of records, the source that fills it, and the collector that empties it.
//!
//! In a plain file, the source only picks a range of lines, and a worker thread reads it. The
//! worker cannot know how many lines the earlier ranges have, so its locations are too low. The
//! collector sees the batches in order, and corrects each location before it reports a warning or a
//! *bad* (unusable) record.

use std::mem::take;
use std::sync::Arc;
use std::time::{Duration, Instant};

use candymill_base::error::{BadRecord, Error, Result};
use candymill_base::text::printable;

use super::row_groups::{InputGroup, RowGroupSource};
use crate::buffer::Buffer;
use crate::io::{Chunk, Codec, Content, Frame, Input, Progress, ReadAhead, Reader, WindowBudget};
use crate::json::RecordError;
use crate::location::{Location, Shift};
use crate::parquet::{RowGroup, Writer, guarded};
use crate::pipeline::options::Options;
use crate::pipeline::scheduler::{Batch, Collect, Helper, PARKED_BYTES_PER_THREAD, PAUSE_BYTES};
use crate::pipeline::sink::{Diagnostics, Sink, Warning};
use crate::stats::{Stats, Tally};

/// A chunk of input records, with the results of the latest pass over it. A batch takes several
/// passes if its output or its events grow large.
///
/// A worker only adds to `events` and `tally`, so the collector must empty them.
#[derive(Default)]
pub struct RecordBatch {
    pub chunk: Chunk,
    /// The names of the job's inputs, which a [`Location`] refers to by index.
    pub names: Arc<[String]>,
    /// How the worker must compress `out`.
    pub codec: Codec,
    /// The output lines of the latest pass.
    pub out: Buffer,
    pub uncompressed_len: usize,
    /// The warnings and bad records of the latest pass, in input order.
    pub events: Vec<RecordEvent>,
    pub tally: Tally,
    /// The number of records in the latest pass, bad ones included.
    pub records: u64,
    /// If the output is Parquet, the batch is this row group, and `chunk` gets only its bad rows.
    pub input_group: Option<InputGroup>,
    /// The results of `input_group`, which take the place of `out`.
    pub output_group: Option<RowGroup>,
}

impl RecordBatch {
    fn abandon(&mut self) {
        self.tally = Tally::default();
        self.events.clear();
        self.output_group = None;
        self.chunk.skip_rest();
    }
}

impl Batch for RecordBatch {
    type Source = RecordSource;

    fn fill(&mut self, source: &mut RecordSource) -> Result<bool> {
        self.names = Arc::clone(&source.names);
        self.codec = source.codec;
        let Some(row_groups) = &mut source.row_groups else {
            return source.reader.fill(&mut self.chunk);
        };
        let Reader { progress, limit, .. } = &source.reader;
        self.input_group = row_groups.next(progress)?;
        let Some(group) = &self.input_group else { return Ok(false) };
        self.chunk.reset(group.before.input, *limit);
        self.chunk.stored_bytes = progress.stored_bytes();
        Ok(true)
    }

    fn helper(source: &RecordSource) -> Option<Arc<dyn Helper>> {
        Some(source.reader.read_ahead.clone()?)
    }

    fn footprint(&self) -> usize {
        // A row group counts as a thread's whole allowance, so that each thread may park just one.
        let row_group = if self.output_group.is_some() { PARKED_BYTES_PER_THREAD } else { 0 };
        self.chunk.bytes.footprint() + self.out.footprint() + row_group
    }

    fn is_paused(&self) -> bool {
        self.chunk.has_more()
    }

    fn is_oversized(&self) -> bool {
        self.footprint() > 2 * (self.chunk.len() + self.uncompressed_len + PAUSE_BYTES)
    }
}

impl Helper for ReadAhead {
    fn help(&self, max_groups: usize) -> bool {
        self.help(max_groups)
    }

    fn would_wait(&self) -> bool {
        self.would_wait()
    }
}

/// Something to report about one record. A worker stores it in the batch, and the collector reports
/// it once the record's final line number is known.
pub enum RecordEvent {
    Warning(Location, Warning),
    /// The record is bad, and the run goes on without it.
    Skipped(Frame, RecordError),
    /// The record is bad, and ends the run.
    Fatal(Frame, RecordError),
}

impl RecordEvent {
    pub fn location(&self) -> Location {
        match self {
            Self::Warning(location, _) => *location,
            Self::Skipped(frame, _) | Self::Fatal(frame, _) => frame.location,
        }
    }
}

/// The source of a job over records: a reader of its inputs, and the compression of its output.
pub struct RecordSource {
    reader: Reader,
    /// If the output is Parquet, this has the inputs, and `reader` has none.
    row_groups: Option<RowGroupSource>,
    names: Arc<[String]>,
    codec: Codec,
}

impl RecordSource {
    /// All the sources of a run must share `windows`.
    pub fn new(
        mut inputs: Vec<Input>,
        options: &Options,
        codec: Codec,
        windows: Arc<WindowBudget>,
    ) -> Self {
        let names = inputs.iter().map(|input| input.name.clone()).collect();
        // A trace is hundreds of times as long as its input, so take less input at a time.
        let chunk_bytes =
            if options.trace { options.chunk_bytes.div_ceil(32) } else { options.chunk_bytes };
        let row_groups = (codec == Codec::Parquet).then(|| RowGroupSource::new(take(&mut inputs)));
        let mut reader = Reader::new(inputs, options.max_record_bytes, chunk_bytes);
        reader.makes_line_ranges = true;
        reader.read_ahead = Some(Arc::new(ReadAhead::new(windows)));
        Self { reader, row_groups, names, codec }
    }
}

/// How long to read on after a bad record in a compressed input. A corrupt archive decodes to
/// nonsense before its checksum gives it away, and the corruption is then the error to report.
const ARCHIVE_GRACE_PERIOD: Duration = Duration::from_secs(2);

/// Receives a job's finished batches in input order, adds up their counts, and passes their output,
/// warnings and bad records to a sink.
pub struct Collector<S> {
    sink: S,
    totals: Totals,
    diagnostics: Diagnostics,
    progress: Progress,
    /// Adds the lines and records of the earlier line ranges to a location.
    shift: Shift,
    fatal: Option<FatalRecord>,
    /// The writer of a Parquet output, from its first row group on.
    parquet: Option<Writer>,
}

/// The bad record that will end the run, unless its input proves corrupt before the deadline.
struct FatalRecord {
    bad: BadRecord,
    input: usize,
    deadline: Instant,
}

impl<S: Sink> Collector<S> {
    pub fn new(source: &RecordSource, options: &Options, sink: S) -> Self {
        Self {
            sink,
            totals: Totals::default(),
            diagnostics: Diagnostics::new(source.names.clone(), options.naming),
            progress: source.reader.progress.clone(),
            shift: Shift::default(),
            fatal: None,
            parquet: None,
        }
    }

    /// Reports the batch's events, and keeps a fatal one for [`Self::final_result`].
    fn report_events(&mut self, batch: &mut RecordBatch) -> Result<()> {
        for event in batch.events.drain(..) {
            let location = self.shift.apply(event.location());
            match event {
                RecordEvent::Warning(_, warning) => {
                    self.diagnostics.warn(location, &warning, &mut self.sink);
                }
                RecordEvent::Skipped(mut frame, error) => {
                    frame.location = location;
                    let text = batch.chunk.text(&frame);
                    self.diagnostics.skip(&frame, &error, text, &mut self.sink)?;
                }
                RecordEvent::Fatal(mut frame, error) => {
                    frame.location = location;
                    let grace =
                        if frame.in_archive { ARCHIVE_GRACE_PERIOD } else { Duration::ZERO };
                    self.fatal = Some(FatalRecord {
                        bad: self.diagnostics.bad_record(&frame, &error),
                        input: frame.location.input,
                        deadline: Instant::now() + grace,
                    });
                }
            }
        }
        Ok(())
    }

    /// Writes a batch's results to the sink. Fails if that does, or if the results are a row group
    /// that cannot be copied into the output.
    fn write_results(&mut self, batch: &mut RecordBatch) -> Result<()> {
        let Some(group) = batch.output_group.take() else { return self.sink.results(&batch.out) };
        let name = &batch.names[batch.chunk.input()];
        if let Some(conflict) = self.parquet.as_ref().and_then(|it| it.conflict_with(&group)) {
            return Err(Error::Request(printable(&format!(
                "one Parquet file cannot hold both {} and {name}, because {conflict}; write each \
                 to a file of its own, with -o FOLDER/",
                batch.names[0]
            ))));
        }
        let bytes = guarded(|| match &mut self.parquet {
            Some(writer) => writer.append(group),
            None => self.parquet.insert(Writer::new(Arc::clone(&group.schema))?).append(group),
        });
        self.sink.results(&bytes.map_err(Error::reading(name))?)
    }

    /// Ends the output, and returns the result of the run, given that of its job. A fatal bad
    /// record takes precedence over every error but a failure to read that record's own input.
    pub fn final_result(&mut self, result: Result<()>) -> Result<()> {
        let Some(FatalRecord { bad, .. }) = self.fatal.take() else {
            result?;
            return self
                .parquet
                .take()
                .map_or(Ok(()), |writer| self.sink.results(&writer.finish()?));
        };
        match &result {
            Err(Error::Read { name, .. }) if *name == bad.file => result,
            _ => Err(Error::BadRecord(bad)),
        }
    }

    /// Returns the sink, with the counts and the statistics of all collected batches.
    pub fn finish(mut self) -> (S, Totals, Stats) {
        self.totals.text_bytes = self.progress.text_bytes();
        let stats = self.totals.tally.to_stats(&self.diagnostics.names);
        (self.sink, self.totals, Stats { rejected: self.diagnostics.rejected, ..stats })
    }
}

impl<S: Sink> Collect<RecordBatch> for Collector<S> {
    fn collect(&mut self, batch: &mut RecordBatch) -> Result<()> {
        // After a fatal record, batches are read only to find out whether its input is corrupt.
        // Reaching the next input shows that it is not.
        if let Some(fatal) = &mut self.fatal {
            if batch.chunk.input() != fatal.input {
                fatal.deadline = Instant::now();
            }
            batch.abandon();
            return Ok(());
        }
        batch.tally.shift(self.shift);
        self.totals.tally.merge_from(&mut batch.tally);
        self.totals.records += batch.records;
        self.report_events(batch)?;

        let chunk = &batch.chunk;
        if let Content::LineRange(range) = &chunk.content
            && !chunk.has_more()
        {
            self.shift.add(range.start, range.next);
        }
        let next = Location { input: chunk.input(), record: 0, line: chunk.next_line() };
        self.totals.lines = self.shift.apply(next).line.saturating_sub(1);
        self.sink.progress(chunk.stored_bytes, self.totals.records);
        let collected =
            self.write_results(batch).and(self.totals.tally.graded.groups.refuse_too_many());
        // These lines precede any fatal record, so an error in collecting them is reported instead.
        if collected.is_err() {
            self.fatal = None;
        }
        collected
    }

    fn wants_to_stop(&self) -> bool {
        self.fatal.as_ref().is_some_and(|fatal| fatal.deadline <= Instant::now())
    }
}

/// The counts of a run, which are available even if the run failed.
#[derive(Default)]
pub struct Totals {
    pub tally: Tally,
    pub resumed: Resumed,
    /// The number of records, bad ones included.
    pub records: u64,
    /// The number of lines in the latest input, up to its latest record.
    pub lines: u64,
    /// The uncompressed bytes that this run has read, not counting inputs that `--resume` skipped.
    pub text_bytes: u64,
}

/// The output files (*shards*) and boards that `--resume` skipped, because an earlier run had done
/// them.
#[derive(Clone, Copy, Default)]
pub struct Resumed {
    pub shards: u64,
    pub boards: u64,
}
