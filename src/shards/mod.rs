//! Runs a task into a folder, with one output file, or *shard*, for each input, or for each *part*
//! if `--parts` cuts the inputs up.
//!
//! A run goes through these steps:
//!
//! - The [`Plan`] gives each input its output, and [`refuse_clashes`] rejects a plan that would
//!   lose data.
//! - Opening the [`Journal`] takes the folder's [`lock`], and finds the shards that `--resume` can
//!   skip.
//! - Each remaining shard is a [`job`] of the scheduler. Worker threads write its lines to a
//!   temporary file, and its counts, warnings and *bad* (unusable) records to a *note* in the
//!   journal.
//! - On the calling thread, the [`coordinator`] *commits* each finished file by renaming it, and
//!   *replays* the notes: it reports what they hold, in input order.
//!
//! Because of that replay, the statistics, warnings, rejects and first error are those of a run
//! into one file. `--resume` replays an earlier run's note instead of redoing the shard.
//!
//! `generate` has no inputs, and writes its folder through [`corpus`] alone.

mod coordinator;
mod corpus;
mod job;
mod journal;
mod lock;
mod plan;

use std::sync::mpsc::sync_channel;
use std::time::Instant;

use candymill_base::error::{Error, Result};
use coordinator::Coordinator;
pub use corpus::CorpusParts;
use job::{Progress, ShardJobs, Weights};
pub use journal::Journal;
use plan::refuse_other_forms;
pub use plan::{Plan, Shard, leftovers, part_path, refuse_clashes};

use crate::io::WindowBudget;
use crate::pipeline::records::add_run_info;
use crate::pipeline::scheduler::{run_many, thread_count};
use crate::pipeline::{DynTask, Options, Sink, Totals};
use crate::stats::Stats;

/// An output folder that is ready for a run: its shards are planned, and its journal is open.
pub struct Folder {
    pub plan: Plan,
    pub journal: Journal,
    /// Whether the other shards go on after one has failed.
    pub keeps_going: bool,
}

impl Folder {
    pub fn unfinished_shards(&self) -> impl Iterator<Item = &Shard> {
        let shards = self.plan.shards.iter().zip(&self.journal.earlier);
        shards.filter(|(_, earlier)| earlier.is_none()).map(|(shard, _)| shard)
    }
}

/// How many shard reports may be queued for the coordinator before workers have to wait.
const MAX_REPORTS: usize = 1024;

/// The result of a run that got through all its shards.
pub enum Ending {
    /// No shard failed. A run that finds no usable record replaces no existing output, and
    /// `withheld` then names the first output that was kept.
    Whole { stats: Box<Stats>, withheld: Option<String> },
    /// The shards with these indices failed, and the run kept going. The sink has been told of each
    /// error, including `first`, the earliest in input order.
    Partial { failed: Vec<usize>, first: Error },
}

/// Runs a task on every shard that is not finished yet. The output lines go to the shards' files,
/// and `sink` receives everything else.
///
/// Fails with the first failed shard's error, unless the folder `keeps_going`.
pub fn run_shards(
    task: DynTask,
    folder: &Folder,
    options: &Options,
    sink: &mut dyn Sink,
    totals: &mut Totals,
) -> Result<Ending> {
    let Folder { plan, keeps_going, .. } = folder;
    let started = Instant::now();
    let weights =
        Weights::new(folder.unfinished_shards().map(|shard| (shard.codec(), shard.size())));
    let progress = &Progress {
        weighted_bytes: 0.into(),
        records: 0.into(),
        cancelled_from: plan.shards.len().into(),
    };
    let (reports, reported) = sync_channel(MAX_REPORTS);
    let wanted_skips = sink.wanted_skips();
    let threads = thread_count(options.threads);
    let windows = WindowBudget::new(threads);
    let jobs = ShardJobs { folder, options, wanted_skips, progress, weights, windows, reports };
    let mut coordinator = Coordinator::new(folder, progress, sink, totals);
    let coordinated = run_many(jobs, &*task.work, threads, || coordinator.run(reported))?;
    let synced = plan.sync();

    let Coordinator { committer, replay, failures, .. } = coordinator;
    let withheld = committer.into_first_withheld();
    coordinated?;
    match failures.first {
        Some((_, first)) if !keeps_going => Err(first),
        Some((_, first)) => synced.map(|()| Ending::Partial { failed: failures.all, first }),
        None => {
            synced?;
            // Locks may not work across machines, so check again that no other run has written the
            // same results with another compression or number of parts.
            refuse_other_forms(plan)?;
            let stats = add_run_info(replay.into_stats(), totals, options, started)?;
            Ok(Ending::Whole { stats: stats.into(), withheld })
        }
    }
}
