//! Opens each shard as a job for the scheduler, and notes how it ended.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::SyncSender;

use super::ended::{Ended, Failure};
use super::folder::Folder;
use super::note::Note;
use super::sink::{Progress, ShardSink};
use super::weights::Weights;
use crate::io::output::Output;
use crate::pipeline::batch::{Feed, RecordBatch};
use crate::pipeline::collector::{Collector, Totals};
use crate::pipeline::options::Options;
use crate::pipeline::scheduler::{Jobs, catching_panics};
use crate::pipeline::sink::Sink;
use candymill_base::error::{Error, Result};

pub struct ShardJobs<'a> {
    pub folder: &'a Folder,
    pub options: &'a Options,
    pub wanted_skips: Option<u64>,
    pub progress: &'a Progress,
    pub weights: Weights,
    /// Gets each shard that was worked on, with its index.
    pub reports: SyncSender<(usize, Ended)>,
}

impl<'a> Jobs for ShardJobs<'a> {
    type Batch = RecordBatch;
    type Collector = Collector<ShardSink<'a>>;

    fn count(&self) -> usize {
        self.folder.plan.shards.len()
    }

    fn open(&self, index: usize) -> Option<(Feed, Self::Collector)> {
        if index >= self.progress.end.load(Relaxed) || self.folder.journal.earlier[index].is_some()
        {
            return None;
        }
        match catching_panics(|| self.start(index)) {
            Ok(job) => Some(job),
            Err(error) => {
                self.report(index, Ended::default(), Some(error));
                None
            }
        }
    }

    fn close(&self, index: usize, collector: Self::Collector, ending: Result<()>) {
        let mut ended = Ended::default();
        let error = catching_panics(|| self.finish(index, collector, ending, &mut ended)).err();
        self.report(index, ended, error);
    }
}

impl<'a> ShardJobs<'a> {
    fn start(&self, index: usize) -> Result<(Feed, Collector<ShardSink<'a>>)> {
        let Folder { plan, journal, .. } = self.folder;
        let shard = &plan.shards[index];
        let output = Output::shard(&plan.path_of(shard), &shard.origin, journal.staging())?;
        let feed = Feed::new(vec![shard.input()], self.options, output.codec);
        let weight = self.weights.of(shard);
        let mut sink =
            ShardSink::new(index, output, &journal.spool, self.wanted_skips, self.progress, weight);
        sink.work = journal.work_of(shard);
        let collector = Collector::new(&feed, self.options, sink);
        Ok((feed, collector))
    }

    /// Writes the shard's note, and closes its output.
    fn finish(
        &self,
        index: usize,
        mut collector: Collector<ShardSink<'a>>,
        ending: Result<()>,
        ended: &mut Ended,
    ) -> Result<()> {
        let Folder { plan, journal, .. } = self.folder;
        let ending = collector.blame(ending);
        let (mut sink, totals, stats) = collector.finish();
        // A shard that failed leaves no work for later.
        sink.progress(plan.shards[index].size(), totals.records);
        ended.work = sink.work;
        ended.has_good_record = stats.has_good_record();

        let (output, events) = sink.finish().map_err(Error::storing(&journal.name))?;
        let Totals { tally, lines, text_bytes, .. } = totals;
        let note = Note { stats, extras: tally.extras, lines, text_bytes };
        let line = serde_json::to_string(&note).map_err(io::Error::from);
        let place = line.and_then(|line| journal.spool.append((line + "\n").as_bytes()));
        ended.note = Some([vec![place.map_err(Error::storing(&journal.name))?], events].concat());
        ending?;
        ended.output = output.close()?.map(Box::new);
        Ok(())
    }

    fn report(&self, index: usize, mut ended: Ended, error: Option<Error>) {
        if let Some(error) = error {
            let shard = &self.folder.plan.shards[index];
            let mut failure = Failure { error, lines: 0, records: 0 };
            if !self.folder.keeps_going {
                self.progress.end.fetch_min(index + 1, Relaxed);
            } else if shard.part.is_some() {
                failure.count_places(shard, self.options);
            }
            ended.failure = Some(failure.into());
        }
        self.reports.send((index, ended)).ok();
    }
}
