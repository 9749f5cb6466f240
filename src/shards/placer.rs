//! Gives finished shards their names, each as soon as it cannot cost the file that it replaces.
//!
//! A shard without a good record waits until the run has met one, since the cause may be a mistyped
//! field. A small shard waits for the disk, with others, so that a power cut leaves it or the old file.

use std::mem::take;
use std::thread;
use std::time::{Duration, Instant};

use super::ended::Ended;
use crate::io::output::{self, Staged};
use crate::shards::{Journal, Place, Plan, Resumable};
use candymill_base::error::{Error, Result};

/// How many small shards are synced together, and how long the first of them waits for the others.
const MOST_UNSYNCED: usize = 1024;
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Threads that rename them. Freeing a replaced file mostly waits for the disk, so cores do not matter.
const RENAMERS: usize = 16;

pub struct Placer<'a> {
    plan: &'a Plan,
    journal: &'a Journal,
    has_met_good_record: bool,
    /// These wait for a good record.
    withheld: Vec<Finished>,
    unsynced: Vec<Finished>,
    unsynced_since: Instant,
    /// Each with its shard's index. The caller takes them.
    pub failures: Vec<(usize, Error)>,
}

struct Finished {
    index: usize,
    output: Box<Staged>,
    /// `None` if a later run must not rely on it.
    note: Option<(Resumable, Vec<Place>)>,
}

impl<'a> Placer<'a> {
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

    /// Takes a shard's output, if it has one.
    pub fn take(&mut self, index: usize, ended: &mut Ended) -> Result<()> {
        if ended.has_good_record {
            self.has_met_good_record = true;
            for finished in take(&mut self.withheld) {
                self.admit(finished)?;
            }
        }
        let Some(output) = ended.output.take() else { return Ok(()) };
        let may_replace = self.has_met_good_record || !output.would_replace_content();
        let has_good_record = ended.has_good_record;
        let resumable = ended.work.map(|work| Resumable { work, has_good_record });
        let note = resumable.and_then(|resumable| Some((resumable, ended.note.clone()?)));
        let finished = Finished { index, output, note };
        if may_replace {
            return self.admit(finished);
        }
        self.withheld.push(finished);
        Ok(())
    }

    fn admit(&mut self, finished: Finished) -> Result<()> {
        if finished.output.is_synced || !finished.output.replaces {
            let placed = finished.output.place_alone();
            return self.record(finished, placed);
        }
        if self.unsynced.is_empty() {
            self.unsynced_since = Instant::now();
        }
        self.unsynced.push(finished);
        Ok(())
    }

    /// To be called often.
    pub fn tend(&mut self) -> Result<()> {
        if self.unsynced.len() >= MOST_UNSYNCED || self.unsynced_since.elapsed() > LONGEST_WAIT {
            self.flush()?;
        }
        Ok(())
    }

    /// Places all that wait only for the disk.
    pub fn flush(&mut self) -> Result<()> {
        let waiting = take(&mut self.unsynced);
        output::sync_together(waiting.iter().map(|finished| finished.output.folder()))?;
        let placed = place_side_by_side(&waiting)?;
        for (finished, placed) in waiting.into_iter().zip(placed) {
            self.record(finished, placed)?;
        }
        Ok(())
    }

    fn record(&mut self, finished: Finished, placed: Result<()>) -> Result<()> {
        let Finished { index, output, note } = finished;
        if let Err(error) = placed {
            self.failures.push((index, error));
            return Ok(());
        }
        let note = note.as_ref().map(|(resumable, places)| (*resumable, &places[..]));
        self.journal.sign_off(&self.plan.shards[index], note, output.origin.is_some())
    }

    /// The first file that was not replaced, for want of a good record.
    pub fn into_first_withheld(self) -> Option<String> {
        let first = self.withheld.iter().min_by_key(|finished| finished.index)?;
        Some(first.output.name.clone())
    }
}

/// Gives how each fared.
fn place_side_by_side(shards: &[Finished]) -> Result<Vec<Result<()>>> {
    let place =
        |share: &[Finished]| Vec::from_iter(share.iter().map(|one| one.output.place_alone()));
    thread::scope(|scope| {
        let mut renamers = Vec::new();
        for share in shards.chunks(shards.len().div_ceil(RENAMERS).max(1)) {
            let renamer = thread::Builder::new().spawn_scoped(scope, move || place(share));
            renamers.push(renamer.map_err(Error::cannot_start)?);
        }
        let mut placed = Vec::new();
        for renamer in renamers {
            placed.extend(renamer.join().map_err(|_| Error::met_a_bug())?);
        }
        Ok(placed)
    })
}
