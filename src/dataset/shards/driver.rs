//! Takes shards from open to close, one after another, on one thread.
//!
//! While every thread has a shard of its own, it does all of that shard's work, which keeps the
//! text in its cache. Once some have none, it moves what is left to a pipeline on the shared pool.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::note::Note;
use super::sink::{Progress, ShardSink};
use super::weights::Weights;
use crate::dataset::collector::{Collector, Totals};
use crate::dataset::job::{Feed, RecordBatch, RecordJob};
use crate::dataset::options::Options;
use crate::dataset::pipeline::{Batch, Job, Pipeline, WorkerPool, catching_panics};
use crate::dataset::sink::Sink;
use crate::dataset::task::Task;
use crate::error::{Error, Result};
use crate::files::input::{Chunk, Reader};
use crate::files::output::{Output, Staged};
use crate::files::shards::{Journal, Place, Plan, Shard};

/// Batches that a shard takes alone in any case: a small one is done before a thread could start.
const FIRST_BATCHES: usize = 2;

/// What the drivers and their caller share.
pub struct Shared<'a, T: Task> {
    pub plan: &'a Plan,
    pub journal: &'a Journal,
    pub pool: Arc<WorkerPool<RecordJob<T>>>,
    pub keeps_going: bool,
    pub wanted_skips: Option<u64>,
    pub threads: usize,
    /// Drivers that have not run out of shards.
    pub busy: AtomicUsize,
    pub progress: Progress,
    pub weights: Weights,
}

/// What has come of a shard. It is small, since many may wait for their turn.
#[derive(Default)]
pub struct Ended {
    /// A shard that fails has one too, for the warnings before its error.
    pub note: Option<Place>,
    /// Whether a record had all that the task looks for.
    pub has_good_record: bool,
    pub has_results: bool,
    /// Whether the input was still the file that the run found, which is the one that resuming knows.
    pub is_as_found: bool,
    /// Its output, closed, unless that was written directly or the shard failed.
    pub output: Option<Box<Staged>>,
    pub failure: Option<Box<Failure>>,
}

pub struct Failure {
    pub error: Error,
    /// All that the shard has, if later parts of its input go on and need their places.
    pub lines: u64,
    pub records: u64,
}

pub struct Driver<'a, T: Task> {
    shared: &'a Shared<'a, T>,
    worker: <RecordJob<T> as Job>::Worker,
    batch: RecordBatch,
}

impl<'a, T: Task> Driver<'a, T> {
    pub fn new(shared: &'a Shared<'a, T>) -> Self {
        Self { shared, worker: shared.pool.job.worker(), batch: RecordBatch::default() }
    }

    pub fn drive(&mut self, index: usize) -> Ended {
        let Shared { plan, pool, keeps_going, progress, .. } = self.shared;
        let mut ended = Ended::default();
        if let Err(error) = catching_panics(|| self.try_drive(index, &mut ended)) {
            let mut failure = Failure { error, lines: 0, records: 0 };
            if !keeps_going {
                progress.end.fetch_min(index + 1, Relaxed);
            } else if plan.shards[index].part.is_some() {
                failure.count_places(&plan.shards[index], &pool.job.options);
            }
            ended.failure = Some(failure.into());
        }
        if ended.failure.is_some() || self.batch.is_bloated() {
            self.batch = RecordBatch::default();
        }
        ended
    }

    fn try_drive(&mut self, index: usize, ended: &mut Ended) -> Result<()> {
        let Shared { plan, journal, wanted_skips, progress, weights, pool, .. } = self.shared;
        let shard = &plan.shards[index];
        let output = Output::shard(&plan.path_of(shard), journal.staging())?;
        ended.is_as_found = shard.is_as_found();
        let feed = Feed::new(vec![shard.input()], &pool.job.options, output.codec);
        let mut sink =
            ShardSink::new(index, output, journal, *wanted_skips, progress, weights.of(shard));
        let mut totals = Totals::default();
        let mut collector = Collector::new(&feed, &pool.job.options, &mut sink, &mut totals);
        let worked = self.work(feed, &mut collector);
        let stats = collector.into_stats();
        // A shard that failed leaves no work for later.
        sink.progress(shard.size(), totals.records);
        ended.has_good_record = stats.has_good_record();
        ended.has_results = stats.boards > 0;

        let (output, events) = sink.finish().map_err(Error::storing(&journal.name))?;
        let Totals { tally, lines, text_bytes, .. } = totals;
        let note = Note { stats, extras: tally.extras, lines, text_bytes, events };
        let bytes = serde_json::to_vec(&note).map_err(io::Error::from);
        let place = bytes.and_then(|bytes| journal.write(&bytes));
        ended.note = Some(place.map_err(Error::storing(&journal.name))?);
        worked?;
        ended.output = output.close()?.map(Box::new);
        Ok(())
    }

    fn work(&mut self, mut feed: Feed, collector: &mut Collector<'_>) -> Result<()> {
        let Shared { pool, busy, threads, .. } = self.shared;
        let (mut batches, mut fatal) = (0, None);
        while fatal.is_none() && (batches < FIRST_BATCHES || busy.load(Relaxed) >= *threads) {
            if !feed.fill(&mut self.batch)? {
                return Ok(());
            }
            batches += 1;
            while self.batch.is_paused() {
                pool.job.work(&mut self.worker, &mut self.batch)?;
                fatal = collector.take(&mut self.batch)?;
            }
        }
        collector.drain(Pipeline::on(Arc::clone(pool), move |batch| feed.fill(batch))?, fatal)
    }
}

impl Failure {
    /// If the part cannot be read to its end, neither can those after it.
    fn count_places(&mut self, part: &Shard, options: &Options) {
        let mut reader =
            Reader::new(vec![part.input()], options.max_record_bytes, options.chunk_bytes);
        let mut chunk = Chunk::default();
        while let Ok(true) = reader.fill(&mut chunk) {
            self.lines = chunk.next_line - 1;
            while chunk.next_frame().is_some() {
                self.records += 1;
            }
        }
    }
}
