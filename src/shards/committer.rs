//! Commits finished shards, by renaming each temporary file to its output's name.
//!
//! A commit may replace an earlier result, so two kinds of shard have to wait. A shard without a
//! good record waits until the run has met one, since the cause may be a mistyped field. A small
//! shard waits to be synced to the disk together with others, so that a power cut leaves either it
//! or the old file.

use std::mem::take;
use std::thread;
use std::time::{Duration, Instant};

use candymill_base::error::{Error, Result};

use super::job::ShardReport;
use super::journal::{Journal, Resumable, SpoolRange};
use super::plan::Plan;
use crate::io::output::{self, StagedFile};

/// The number of waiting small shards at which they are synced together.
const MAX_UNSYNCED: usize = 1024;
/// The longest that a small shard waits for others to be synced with.
const MAX_WAIT: Duration = Duration::from_secs(1);

/// The number of threads that rename synced shards. Freeing a replaced file mostly waits for the
/// disk, so the number of cores does not matter.
const RENAMERS: usize = 16;

/// Commits finished outputs, each as soon as that is safe, and records them in the journal.
pub struct Committer<'a> {
    plan: &'a Plan,
    journal: &'a Journal,
    has_met_good_record: bool,
    /// The outputs that wait for the run to meet a good record.
    withheld: Vec<StagedShard>,
    /// The small outputs that wait to be synced together.
    unsynced: Vec<StagedShard>,
    /// When the first of `unsynced` began to wait.
    unsynced_since: Instant,
    /// The errors of failed commits, each with its shard's index. The caller drains this list.
    pub failures: Vec<(usize, Error)>,
}

/// A shard's output that is complete but not yet committed.
struct StagedShard {
    index: usize,
    output: Box<StagedFile>,
    /// The note to store with the output, or `None` if a later run must not skip the shard.
    note: Option<(Resumable, Vec<SpoolRange>)>,
}

impl<'a> Committer<'a> {
    pub fn new(plan: &'a Plan, journal: &'a Journal) -> Self {
        Self {
            plan,
            journal,
            has_met_good_record: journal
                .earlier
                .iter()
                .flatten()
                .any(|shard| shard.has_good_record),
            withheld: Vec::new(),
            unsynced: Vec::new(),
            unsynced_since: Instant::now(),
            failures: Vec::new(),
        }
    }

    /// Takes the output from a shard's report, if it has one, and commits or queues it. Fails if
    /// the journal cannot be written.
    pub fn add(&mut self, index: usize, report: &mut ShardReport) -> Result<()> {
        if report.has_good_record {
            self.has_met_good_record = true;
            for shard in take(&mut self.withheld) {
                self.commit_or_queue(shard)?;
            }
        }
        let Some(output) = report.output.take() else { return Ok(()) };
        let may_replace = self.has_met_good_record || !output.would_replace_content();
        let has_good_record = report.has_good_record;
        let resumable = report.work.map(|work| Resumable { work, has_good_record });
        let note = resumable.and_then(|resumable| Some((resumable, report.note.clone()?)));
        let shard = StagedShard { index, output, note };
        if may_replace {
            return self.commit_or_queue(shard);
        }
        self.withheld.push(shard);
        Ok(())
    }

    /// Commits an output now, or queues it if it must be synced before it replaces a file.
    fn commit_or_queue(&mut self, shard: StagedShard) -> Result<()> {
        if shard.output.is_synced || !shard.output.replaces {
            let committed = shard.output.commit_alone();
            return self.record(shard, committed);
        }
        if self.unsynced.is_empty() {
            self.unsynced_since = Instant::now();
        }
        self.unsynced.push(shard);
        Ok(())
    }

    /// Commits the unsynced outputs if there are enough of them, or if they have waited long
    /// enough. The caller must call this often.
    pub fn poll(&mut self) -> Result<()> {
        if self.unsynced.len() >= MAX_UNSYNCED || self.unsynced_since.elapsed() > MAX_WAIT {
            self.flush()?;
        }
        Ok(())
    }

    /// Syncs and commits all outputs that wait only for the disk.
    pub fn flush(&mut self) -> Result<()> {
        let waiting = take(&mut self.unsynced);
        output::sync_together(waiting.iter().map(|shard| shard.output.folder()))?;
        let committed = commit_in_parallel(&waiting)?;
        for (shard, committed) in waiting.into_iter().zip(committed) {
            self.record(shard, committed)?;
        }
        Ok(())
    }

    /// Records the result of a commit: a success in the journal, and an error in `failures`.
    fn record(&mut self, shard: StagedShard, committed: Result<()>) -> Result<()> {
        let StagedShard { index, output, note } = shard;
        if let Err(error) = committed {
            self.failures.push((index, error));
            return Ok(());
        }
        let note = note.as_ref().map(|(resumable, ranges)| (*resumable, &ranges[..]));
        self.journal.record_commit(&self.plan.shards[index], note, output.origin.is_some())
    }

    /// Returns the name of the first file that was not replaced because the run met no good record.
    pub fn into_first_withheld(self) -> Option<String> {
        let first = self.withheld.iter().min_by_key(|shard| shard.index)?;
        Some(first.output.name.clone())
    }
}

/// Commits the outputs on several threads, and returns the result of each, in order.
fn commit_in_parallel(shards: &[StagedShard]) -> Result<Vec<Result<()>>> {
    let commit =
        |group: &[StagedShard]| Vec::from_iter(group.iter().map(|one| one.output.commit_alone()));
    thread::scope(|scope| {
        let mut renamers = Vec::new();
        for group in shards.chunks(shards.len().div_ceil(RENAMERS).max(1)) {
            let renamer = thread::Builder::new().spawn_scoped(scope, move || commit(group));
            renamers.push(renamer.map_err(Error::cannot_start_thread)?);
        }
        let mut committed = Vec::new();
        for renamer in renamers {
            committed.extend(renamer.join().map_err(|_| Error::thread_panicked())?);
        }
        Ok(committed)
    })
}
