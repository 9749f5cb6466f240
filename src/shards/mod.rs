//! One run of a task, from some inputs to an output for each.
//!
//! Each shard is a job, and the thread that ends it writes a note on it to a journal. The calling
//! thread renames the outputs, and replays the notes in input order, so that statistics, warnings,
//! rejects and the first error are those of a run into one file. To resume is to replay an earlier
//! run's note in place of the work.

mod claim;
mod clashes;
mod ended;
mod folder;
mod jobs;
mod journal;
mod leftovers;
mod names;
mod note;
mod overseer;
mod placer;
mod plan;
mod replay;
mod shard;
mod sink;
mod spool;
mod weights;

use std::sync::mpsc::sync_channel;
use std::time::Instant;

pub use clashes::{refuse_clashes, refuse_other_forms};
pub use folder::Folder;
use jobs::ShardJobs;
pub use journal::{Journal, Resumable};
pub use leftovers::leftovers;
use overseer::{Failures, Overseer};
use placer::Placer;
pub use plan::Plan;
use replay::Replay;
pub use shard::Shard;
use sink::Progress;
pub use spool::{Place, Spool};
use weights::Weights;

use crate::pipeline::collector::Totals;
use crate::pipeline::options::Options;
use crate::pipeline::run::conclude;
use crate::pipeline::scheduler::{run_many, thread_count};
use crate::pipeline::sink::Sink;
use crate::pipeline::task::Task;
use crate::pipeline::work::RecordWork;
use crate::stats::Stats;
use candymill_base::error::{Error, Result};

/// Shards that may have ended before the calling thread gets to them.
const MOST_REPORTS: usize = 1024;

pub enum Ending {
    /// No shard failed. If the run met no good record, `withheld` is the first file that it kept.
    Whole { stats: Box<Stats>, withheld: Option<String> },
    /// The run kept going past these shards. The sink has been told of each, the `first` included.
    Partial { failed: Vec<usize>, first: Error },
}

/// `sink` gets everything but the results.
pub fn run_shards(
    task: impl Task,
    folder: &Folder,
    options: &Options,
    sink: &mut dyn Sink,
    totals: &mut Totals,
) -> Result<Ending> {
    let Folder { plan, journal, keeps_going } = folder;
    let started = Instant::now();
    let work = RecordWork::new(task, options);
    let weights = if sink.shows_progress() {
        Weights::measure(&work, folder, options)
    } else {
        Weights::default()
    };
    let progress =
        &Progress { weighted_bytes: 0.into(), records: 0.into(), end: plan.shards.len().into() };
    let (reports, reported) = sync_channel(MOST_REPORTS);
    let wanted_skips = sink.wanted_skips();
    let jobs = ShardJobs { folder, options, wanted_skips, progress, weights, reports };
    let mut overseer = Overseer {
        folder,
        progress,
        placer: Placer::new(plan, journal),
        replay: Replay::new(journal, sink, totals),
        failures: Failures::default(),
    };
    let overseen =
        run_many(jobs, &work, thread_count(options.threads), || overseer.oversee(reported))?;
    let stored = plan.sync();

    let Overseer { placer, replay, failures, .. } = overseer;
    let withheld = placer.into_first_withheld();
    overseen?;
    match failures.first {
        Some((_, first)) if !keeps_going => Err(first),
        Some((_, first)) => stored.map(|()| Ending::Partial { failed: failures.all, first }),
        None => {
            stored?;
            // Another run may have written an input in another form meanwhile, unseen by the claim.
            refuse_other_forms(plan)?;
            let stats = conclude(replay.into_stats(), totals, options, started)?;
            Ok(Ending::Whole { stats: stats.into(), withheld })
        }
    }
}
