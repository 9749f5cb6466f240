//! One run of a task, from some inputs to an output for each.
//!
//! Each thread takes whole shards, and writes a note on each to a journal. The calling thread
//! renames their outputs, and replays the notes in input order, so that statistics, warnings,
//! rejects and the first error are those of a run into one file. To resume is to replay an earlier
//! run's note in place of the work.

mod driver;
mod folder;
mod note;
mod overseer;
mod placer;
mod replay;
mod sink;
mod weights;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;
use std::time::Instant;

use driver::{Driver, Ended, Shared};
pub use folder::Folder;
use overseer::{Failures, Overseer};
use placer::Placer;
use replay::Replay;
use sink::Progress;
use weights::Weights;

use super::collector::Totals;
use super::job::RecordJob;
use super::options::Options;
use super::pipeline::{WorkerPool, thread_count};
use super::run::conclude;
use super::sink::Sink;
use super::task::Task;
use crate::error::{Error, Result};
use crate::files::shards::refuse_other_cuts;
use crate::stats::Stats;

/// Each has an input and an output open, and a process may often have only 1,024 files open.
const MOST_DRIVERS: usize = 256;

/// Shards that may have ended before the calling thread gets to them.
const MOST_REPORTS: usize = 1024;

pub enum Ending {
    /// No shard failed. If the run met no good record, `withheld` is the first file that it kept.
    Whole { stats: Box<Stats>, withheld: Option<String> },
    /// The run kept going past these shards. The sink has been told of each, the `first` included.
    Partial { failed: Vec<usize>, first: Error },
}

/// `sink` gets everything but the results.
pub fn run_shards<T: Task>(
    task: T,
    folder: &Folder,
    options: &Options,
    sink: &mut dyn Sink,
    totals: &mut Totals,
) -> Result<Ending> {
    let Folder { plan, journal, keeps_going } = folder;
    let started = Instant::now();
    let threads = thread_count(options.threads);
    let drivers = threads.min(folder.to_do().count()).min(MOST_DRIVERS);
    let job = RecordJob::new(task, options);
    let weights =
        if sink.shows_progress() { Weights::measure(&job, folder) } else { Weights::default() };
    let shared = Shared {
        plan,
        journal,
        pool: WorkerPool::new(job, threads)?,
        weights,
        keeps_going: *keeps_going,
        wanted_skips: sink.wanted_skips(),
        threads,
        busy: AtomicUsize::new(drivers),
        progress: Progress {
            weighted_bytes: 0.into(),
            records: 0.into(),
            end: plan.shards.len().into(),
        },
    };
    let mut overseer = Overseer {
        plan,
        journal,
        progress: &shared.progress,
        keeps_going: *keeps_going,
        placer: Placer::new(plan, journal),
        replay: Replay::new(journal, sink, totals),
        failures: Failures::default(),
    };
    let next = AtomicUsize::new(0);
    let (report, reports) = sync_channel(MOST_REPORTS);
    let overseen = thread::scope(|scope| {
        for report in std::iter::repeat_n(report, drivers) {
            let (shared, next) = (&shared, &next);
            let work = move || drive(shared, next, &report);
            thread::Builder::new().spawn_scoped(scope, work).map_err(Error::cannot_start)?;
        }
        overseer.oversee(reports)
    });
    let stored = journal.close().and(plan.sync());

    let Overseer { placer, replay, failures, .. } = overseer;
    let withheld = placer.into_first_withheld();
    overseen?;
    match failures.first {
        Some((_, first)) if !keeps_going => Err(first),
        Some((_, first)) => stored.map(|()| Ending::Partial { failed: failures.all, first }),
        None => {
            stored?;
            // Another run may have cut an input its own way meanwhile, unseen by the claim.
            refuse_other_cuts(plan)?;
            let stats = conclude(replay.into_stats(), totals, options, started)?;
            Ok(Ending::Whole { stats: stats.into(), withheld })
        }
    }
}

/// Takes the next shard that needs work, until there is none.
fn drive<T: Task>(shared: &Shared<'_, T>, next: &AtomicUsize, report: &SyncSender<(usize, Ended)>) {
    let mut driver = Driver::new(shared);
    loop {
        let index = next.fetch_add(1, Relaxed);
        if index >= shared.progress.end.load(Relaxed) {
            break;
        }
        if shared.journal.earlier[index].is_none()
            && report.send((index, driver.drive(index))).is_err()
        {
            break;
        }
    }
    shared.busy.fetch_sub(1, Relaxed);
}
