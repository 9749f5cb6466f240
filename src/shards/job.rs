//! The worker threads' side of a run into a folder. Each *shard* (one output file) is a job of the
//! scheduler.
//!
//! The thread that opens a job gives it a [`ShardSink`]. The thread that ends it writes the shard's
//! [`Note`] (its counts, warnings and skipped records) to the [`Spool`], closes the temporary
//! output, and sends a [`ShardReport`] to the coordinator. Workers never give an output its real
//! name, and never call the run's own sink.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::mpsc::SyncSender;

use candymill_base::error::{BadRecord, Error, Result};

use super::Folder;
use super::journal::{Event, MAX_APPEND_BYTES, Note, Spool, SpoolRange, SpoolWriter};
use super::plan::Shard;
use crate::io::output::{Output, StagedFile};
use crate::io::{Chunk, Codec, Reader, WindowBudget};
use crate::pipeline::records::{Collector, RecordBatch, RecordSource};
use crate::pipeline::scheduler::{Jobs, catch_panic};
use crate::pipeline::{Options, Sink, Totals, Warning};

pub struct ShardJobs<'a> {
    pub folder: &'a Folder,
    pub options: &'a Options,
    /// The [`Sink::wanted_skips`] of the run's own sink.
    pub wanted_skips: Option<u64>,
    pub progress: &'a Progress,
    pub weights: Weights,
    pub windows: Arc<WindowBudget>,
    /// Takes each shard's index and report to the coordinator.
    pub reports: SyncSender<(usize, ShardReport)>,
}

impl<'a> Jobs for ShardJobs<'a> {
    type Batch = RecordBatch;
    type Collector = Collector<ShardSink<'a>>;

    fn count(&self) -> usize {
        self.folder.plan.shards.len()
    }

    fn open(&self, index: usize) -> Option<(RecordSource, Self::Collector)> {
        if index >= self.progress.cancelled_from.load(Relaxed)
            || self.folder.journal.earlier[index].is_some()
        {
            return None;
        }
        match catch_panic(|| self.start(index)) {
            Ok(job) => Some(job),
            Err(error) => {
                self.report(index, ShardReport::default(), Some(error));
                None
            }
        }
    }

    fn close(&self, index: usize, collector: Self::Collector, result: Result<()>) {
        let mut report = ShardReport::default();
        let error = catch_panic(|| self.finish(index, collector, result, &mut report)).err();
        self.report(index, report, error);
    }
}

impl<'a> ShardJobs<'a> {
    /// Opens a shard's temporary output, and returns the source and the collector of its job.
    fn start(&self, index: usize) -> Result<(RecordSource, Collector<ShardSink<'a>>)> {
        let Folder { plan, journal, .. } = self.folder;
        let shard = &plan.shards[index];
        let output = Output::for_shard(&plan.path_of(shard), &shard.origin, journal.staging())?;
        let windows = Arc::clone(&self.windows);
        let source = RecordSource::new(vec![shard.input()], self.options, output.codec, windows);
        let weight = self.weights.get(shard.codec());
        let mut sink =
            ShardSink::new(index, output, &journal.spool, self.wanted_skips, self.progress, weight);
        sink.work_hash = journal.work_hash(shard);
        let collector = Collector::new(&source, self.options, sink);
        Ok((source, collector))
    }

    /// Writes the shard's note to the spool, closes its output, and fills in `report`. Fails if the
    /// job did, or if the note or the output cannot be stored.
    fn finish(
        &self,
        index: usize,
        mut collector: Collector<ShardSink<'a>>,
        result: Result<()>,
        report: &mut ShardReport,
    ) -> Result<()> {
        let Folder { plan, journal, .. } = self.folder;
        let result = collector.final_result(result);
        let (mut sink, totals, stats) = collector.finish();
        // The progress bar counts the whole shard as done, even if it failed part of the way
        // through.
        sink.progress(plan.shards[index].size(), totals.records);
        report.work_hash = sink.work_hash;
        report.has_good_record = stats.has_good_record();

        let (output, events) = sink.finish().map_err(Error::storing(&journal.name))?;
        let Totals { tally, lines, text_bytes, .. } = totals;
        let note = Note { stats, extras: tally.extras, lines, text_bytes };
        let line = serde_json::to_string(&note).map_err(io::Error::from);
        let range = line.and_then(|line| journal.spool.append((line + "\n").as_bytes()));
        report.note = Some([vec![range.map_err(Error::storing(&journal.name))?], events].concat());
        result?;
        report.output = output.close()?.map(Box::new);
        Ok(())
    }

    /// Sends a shard's report to the coordinator. An error also cancels the later shards, unless
    /// the run keeps going.
    fn report(&self, index: usize, mut report: ShardReport, error: Option<Error>) {
        if let Some(error) = error {
            let shard = &self.folder.plan.shards[index];
            let mut failure = ShardFailure { error, lines: 0, records: 0 };
            if !self.folder.keeps_going {
                self.progress.cancelled_from.fetch_min(index + 1, Relaxed);
            } else if shard.part.is_some() {
                failure.count_lines_and_records(shard, self.options);
            }
            report.failure = Some(failure.into());
        }
        self.reports.send((index, report)).ok();
    }
}

/// What a worker tells the coordinator about a shard that has ended. It is kept small, since many
/// reports may wait for their turn.
#[derive(Default)]
pub struct ShardReport {
    /// Where the shard's note is in the spool. A shard that fails has one too, for the warnings
    /// before its error.
    pub note: Option<Vec<SpoolRange>>,
    /// Whether some record had every field that the task looks for.
    pub has_good_record: bool,
    /// The shard's `Journal::work_hash` from before its input was read, if a later run may skip the
    /// shard.
    pub work_hash: Option<u128>,
    /// The closed, uncommitted output. It is `None` if the shard failed, or if its output was
    /// written directly.
    pub output: Option<Box<StagedFile>>,
    pub failure: Option<Box<ShardFailure>>,
}

pub struct ShardFailure {
    pub error: Error,
    /// The number of lines in the whole shard. It is counted only if the run goes on with later
    /// parts of the same input, whose line numbers depend on it.
    pub lines: u64,
    /// The number of records in the whole shard, which is counted whenever `lines` is.
    pub records: u64,
}

impl ShardFailure {
    /// Reads a failed part again, to count its lines and records. A read error is ignored: if this
    /// part cannot be read to its end, neither can the parts after it.
    fn count_lines_and_records(&mut self, part: &Shard, options: &Options) {
        let mut reader =
            Reader::new(vec![part.input()], options.max_record_bytes, options.chunk_bytes);
        let mut chunk = Chunk::default();
        while let Ok(true) = reader.fill(&mut chunk) {
            self.lines = chunk.next_line() - 1;
            while chunk.next_frame().is_some() {
                self.records += 1;
            }
        }
    }
}

/// The sink of one shard. It writes the output lines to the shard's file, and spools the warnings
/// and bad records for the coordinator to replay.
pub struct ShardSink<'a> {
    index: usize,
    output: Output,
    work_hash: Option<u128>,
    events: BufWriter<SpoolWriter<'a>>,
    /// How many more skipped records to spool, or `None` for all of them with their text.
    wanted_skips: Option<u64>,
    progress: &'a Progress,
    weight: f64,
    /// The weighted bytes that this shard has added to `progress`.
    counted_bytes: u64,
    /// The records that this shard has added to `progress`.
    counted_records: u64,
    /// The first error in spooling an event.
    failure: Option<io::Error>,
}

impl<'a> ShardSink<'a> {
    fn new(
        index: usize,
        output: Output,
        spool: &'a Spool,
        wanted_skips: Option<u64>,
        progress: &'a Progress,
        weight: f64,
    ) -> Self {
        let events =
            BufWriter::with_capacity(MAX_APPEND_BYTES, SpoolWriter { spool, ranges: Vec::new() });
        Self {
            index,
            output,
            work_hash: None,
            events,
            wanted_skips,
            progress,
            weight,
            counted_bytes: 0,
            counted_records: 0,
            failure: None,
        }
    }

    /// Returns the output, and where the events are in the spool. Fails if an event could not be
    /// spooled.
    fn finish(self) -> io::Result<(Output, Vec<SpoolRange>)> {
        match self.failure {
            Some(error) => Err(error),
            None => Ok((self.output, self.events.into_inner()?.ranges)),
        }
    }

    /// Appends an event and its text to the spool. An error is saved for [`Self::finish`].
    fn spool_event(&mut self, event: &Event, text: &[u8]) {
        let written = serde_json::to_writer(&mut self.events, event).map_err(io::Error::from);
        let written = written
            .and_then(|()| self.events.write_all(b"\n"))
            .and_then(|()| self.events.write_all(text));
        self.failure = self.failure.take().or(written.err());
    }
}

impl Sink for ShardSink<'_> {
    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        if self.failure.is_some() || self.index >= self.progress.cancelled_from.load(Relaxed) {
            // This only stops the job. The error that the user sees is the earlier one.
            return Err(Error::Internal("the shard was given up".into()));
        }
        self.output.write_compressed(bytes)
    }

    fn skipped(&mut self, bad: &BadRecord, text: &[u8]) -> Result<()> {
        let text = match &mut self.wanted_skips {
            None => text,
            Some(0) => return Ok(()),
            Some(left) => {
                *left -= 1;
                &[]
            }
        };
        let BadRecord { line, record, cause, in_document, .. } = bad.clone();
        self.spool_event(
            &Event::Skipped { line, record, cause, in_document, text_len: text.len() as u64 },
            text,
        );
        Ok(())
    }

    fn warn(&mut self, _: &str, line: u64, warning: &Warning) {
        self.spool_event(&Event::Warning { line, warning: warning.clone() }, &[]);
    }

    fn progress(&mut self, stored_bytes: u64, records: u64) {
        let bytes = self.counted_bytes.max((stored_bytes as f64 * self.weight) as u64);
        self.progress.weighted_bytes.fetch_add(bytes - self.counted_bytes, Relaxed);
        self.progress.records.fetch_add(records - self.counted_records, Relaxed);
        self.counted_bytes = bytes;
        self.counted_records = records;
    }
}

/// The progress of all shards that this run works on, which the workers and the coordinator share.
pub struct Progress {
    /// The input bytes that have been processed, each multiplied by its shard's [weight](Weights).
    pub weighted_bytes: AtomicU64,
    pub records: AtomicU64,
    /// The index from which shards are cancelled. It is the number of shards until one fails.
    pub cancelled_from: AtomicUsize,
}

/// What a *stored* byte, which is one before decompression, counts for in the progress bar.
///
/// A stored byte of gzip takes ten times as long as one of plain text, so a bar that counted
/// them alike would give a useless estimate for a mix. The weights are scaled so that the weighted
/// sizes of all shards add up to their stored size.
pub struct Weights {
    /// The average [`Self::cost`] of the run's stored bytes.
    mean_cost: f64,
}

impl Weights {
    /// `shards` yields the codec and the stored size of each shard.
    pub fn new(shards: impl Iterator<Item = (Codec, u64)>) -> Self {
        let (mut bytes, mut cost) = (0.0, 0.0);
        for (codec, size) in shards {
            bytes += size as f64;
            cost += size as f64 * Self::cost(codec);
        }
        Self { mean_cost: if bytes > 0.0 { cost / bytes } else { 1.0 } }
    }

    fn get(&self, codec: Codec) -> f64 {
        Self::cost(codec) / self.mean_cost
    }

    /// Returns the rough CPU time of a stored byte, relative to plain text. It was measured with
    /// `run` on generated boards, and includes compressing the output with the same codec.
    fn cost(codec: Codec) -> f64 {
        match codec {
            Codec::Plain => 1.0,
            Codec::Gzip | Codec::Zstd => 10.0,
            Codec::Parquet => 13.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_codec_gets_its_share_of_the_time_and_the_total_stays() {
        let shards = [(Codec::Plain, 1500), (Codec::Gzip, 100)];
        let weights = Weights::new(shards.into_iter());
        let weighted = shards.map(|(codec, size)| (size as f64 * weights.get(codec)).round());
        assert_eq!(weighted, [960.0, 640.0]);
    }

    #[test]
    fn the_bytes_of_a_single_codec_count_as_they_are() {
        assert_eq!(Weights::new([(Codec::Zstd, 7)].into_iter()).get(Codec::Zstd), 1.0);
    }
}
