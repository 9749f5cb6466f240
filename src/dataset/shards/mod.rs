//! One run of a task, from some inputs to an output for each.
//!
//! Each thread takes whole shards, and writes a note on each to a journal. The calling thread
//! replays the notes in input order, so that statistics, warnings, rejects and the first error are
//! those of a run into one file. To resume is to replay an earlier run's note in place of the work.

mod driver;
mod note;
mod replay;
mod sink;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use driver::{Driver, Ended, Shared};
use replay::Replay;
use sink::Progress;

use super::collector::Totals;
use super::job::RecordJob;
use super::options::Options;
use super::pipeline::{WorkerPool, thread_count};
use super::run::conclude;
use super::sink::Sink;
use super::task::Task;
use crate::error::{Error, Result};
use crate::files::output::sync_shards;
use crate::files::shards::{Journal, Plan};
use crate::stats::Stats;

/// Each has an input and an output open, and a process may often have only 1,024 files open.
const MOST_DRIVERS: usize = 256;

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

/// `sink` gets everything but the results.
pub fn run_shards<T: Task>(
    task: T,
    (plan, journal): (&Plan, &Journal),
    options: &Options,
    sink: &mut dyn Sink,
    totals: &mut Totals,
) -> Result<Stats> {
    let (started, threads) = (Instant::now(), thread_count(options.threads));
    let settings = format!("{} {} {:?}", task.settings(), options.settings(), sink.wanted_skips());
    let earlier =
        note::still_valid(journal, plan, &settings).map_err(Error::reading(&journal.name))?;
    let to_do = earlier.iter().filter(|note| note.is_none()).count();
    if to_do == earlier.len() {
        journal
            .notes
            .clear()
            .and_then(|()| journal.events.clear())
            .map_err(Error::writing(&journal.name))?;
    }
    let drivers = threads.min(to_do).min(MOST_DRIVERS);
    let shared = Shared {
        plan,
        journal,
        pool: WorkerPool::new(RecordJob::new(task, options), threads)?,
        settings,
        wanted_skips: sink.wanted_skips(),
        threads,
        busy: AtomicUsize::new(drivers),
        progress: Progress {
            stored_bytes: 0.into(),
            records: 0.into(),
            end: plan.shards.len().into(),
        },
    };
    let (next, (report, reports)) = (AtomicUsize::new(0), channel());
    let mut replay = Replay::new(journal, sink, totals);
    thread::scope(|scope| {
        let (shared, earlier, next) = (&shared, &earlier[..], &next);
        let started = std::iter::repeat_n(report, drivers).try_for_each(|report| {
            let work = move || drive(shared, earlier, next, &report);
            thread::Builder::new().spawn_scoped(scope, work).map(drop).map_err(Error::cannot_start)
        });
        let replayed =
            started.and_then(|()| replay_in_order(shared, earlier, &reports, &mut replay));
        shared.progress.end.store(0, Relaxed);
        replayed
    })?;
    sync_shards(&plan.folder)?;
    conclude(replay.into_stats(), totals, options, started)
}

/// Takes the next shard that needs work, until there is none.
fn drive<T: Task>(
    shared: &Shared<'_, T>,
    earlier: &[Option<Range<u64>>],
    next: &AtomicUsize,
    report: &Sender<(usize, Ended)>,
) {
    let mut driver = Driver::new(shared);
    loop {
        let index = next.fetch_add(1, Relaxed);
        if index >= shared.progress.end.load(Relaxed) {
            shared.busy.fetch_sub(1, Relaxed);
            return;
        }
        if earlier[index].is_none() {
            report.send((index, driver.drive(index))).ok();
        }
    }
}

fn replay_in_order<T: Task>(
    shared: &Shared<'_, T>,
    earlier: &[Option<Range<u64>>],
    reports: &Receiver<(usize, Ended)>,
    replay: &mut Replay<'_>,
) -> Result<()> {
    let (Progress { stored_bytes, records, .. }, mut waiting) = (&shared.progress, BTreeMap::new());
    for (index, shard) in shared.plan.shards.iter().enumerate() {
        if let Some(note) = earlier[index].clone() {
            records
                .fetch_add(replay.take(shard, Ended { note: Some(note), error: None })?, Relaxed);
            stored_bytes.fetch_add(shard.size(), Relaxed);
            continue;
        }
        let ended = loop {
            replay.sink.progress(stored_bytes.load(Relaxed), records.load(Relaxed));
            if let Some(ended) = waiting.remove(&index) {
                break ended;
            }
            match reports.recv_timeout(PROGRESS_PERIOD) {
                Ok((index, ended)) => drop(waiting.insert(index, ended)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::Internal("a worker vanished".into()));
                }
            }
        };
        replay.take(shard, ended)?;
    }
    Ok(())
}
