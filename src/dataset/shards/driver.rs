//! Takes shards from open to rename, one after another, on one thread.
//!
//! While every thread has a shard of its own, it does all of that shard's work, which keeps the
//! text in its cache. Once some have none, it moves what is left to a pipeline on the shared pool.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::note::{Finished, Note, work_of};
use super::sink::{Progress, ShardSink};
use crate::dataset::collector::{Collector, Totals};
use crate::dataset::job::{Feed, RecordBatch, RecordJob};
use crate::dataset::pipeline::{Batch, Job, Pipeline, WorkerPool, catching_panics};
use crate::dataset::task::Task;
use crate::error::{Error, Result};
use crate::files::Stamp;
use crate::files::output::{self, Output};
use crate::files::shards::{Journal, Plan};

/// Batches that a shard takes alone in any case: a small one is done before a thread could start.
const FIRST_BATCHES: usize = 2;

/// What the drivers and their caller share.
pub struct Shared<'a, T: Task> {
    pub plan: &'a Plan,
    pub journal: &'a Journal,
    pub pool: Arc<WorkerPool<RecordJob<T>>>,
    pub settings: String,
    pub wanted_skips: Option<u64>,
    pub threads: usize,
    /// Drivers that have not run out of shards.
    pub busy: AtomicUsize,
    pub progress: Progress,
}

/// Where a shard's note is, and what it failed of.
pub struct Ended {
    pub note: Option<Range<u64>>,
    /// Boxed, since many shards may wait for their turn.
    pub error: Option<Box<Error>>,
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
        let mut note = None;
        let error = catching_panics(|| self.try_drive(index, &mut note)).err().map(Box::new);
        if error.is_some() {
            self.shared.progress.end.fetch_min(index + 1, Relaxed);
        }
        if error.is_some() || self.batch.is_bloated() {
            self.batch = RecordBatch::default();
        }
        Ended { note, error }
    }

    /// A shard that fails gets a note too, for the warnings before its error.
    fn try_drive(&mut self, index: usize, place: &mut Option<Range<u64>>) -> Result<()> {
        let Shared { plan, journal, settings, wanted_skips, progress, pool, .. } = self.shared;
        let (shard, path) = (&plan.shards[index], plan.folder.join(plan.shards[index].output()));
        let output = Output::shard(&path, &plan.staging)?;
        let feed = Feed::new(vec![shard.input()], &pool.job.options, output.codec);
        let mut sink = ShardSink::new(index, output, &journal.events, *wanted_skips, progress);
        let mut totals = Totals::default();
        let mut collector = Collector::new(&feed, &pool.job.options, &mut sink, &mut totals);
        let worked = self.work(feed, &mut collector);
        let stats = collector.into_stats();

        let (output, events) = sink.finish().map_err(Error::writing(&journal.name))?;
        let committed = worked.and_then(|()| output::commit([Some(output)]));
        let finished = match (&committed, work_of(shard, settings), Stamp::at(&path)) {
            (Ok(()), Some(work), Some(output)) => Some(Finished { work, output }),
            _ => None,
        };
        let Totals { tally, lines, text_bytes, .. } = totals;
        let note = Note { finished, stats, extras: tally.extras, lines, text_bytes, events };
        *place = Some(note.write(&journal.notes).map_err(Error::writing(&journal.name))?);
        committed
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
