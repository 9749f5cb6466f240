//! Takes shards as they end: has their outputs placed, and replays their notes in input order.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use super::ended::Ended;
use super::folder::Folder;
use super::placer::Placer;
use super::replay::Replay;
use super::sink::Progress;
use candymill_base::error::{Error, Result};

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

pub struct Overseer<'a> {
    pub folder: &'a Folder,
    pub progress: &'a Progress,
    pub placer: Placer<'a>,
    pub replay: Replay<'a>,
    pub failures: Failures,
}

#[derive(Default)]
pub struct Failures {
    /// The shards' indices.
    pub all: Vec<usize>,
    /// The first in input order, with its shard's index.
    pub first: Option<(usize, Error)>,
}

impl Overseer<'_> {
    /// Returns once every sender has gone. An error is the whole run's, not a shard's.
    pub fn oversee(&mut self, reports: Receiver<(usize, Ended)>) -> Result<()> {
        let replayed = self.replay_in_order(&reports);
        self.progress.end.store(0, Relaxed);
        // Whatever has failed, the shards that are finished stay.
        let mut placed = Ok(());
        for (index, mut ended) in reports {
            placed = placed.and(self.placer.take(index, &mut ended));
        }
        placed = placed.and(self.placer.flush());
        self.take_placing_failures();
        replayed.and(placed)
    }

    fn replay_in_order(&mut self, reports: &Receiver<(usize, Ended)>) -> Result<()> {
        let mut waiting = BTreeMap::new();
        let mut index = 0;
        while index < self.progress.end.load(Relaxed) {
            let shard = &self.folder.plan.shards[index];
            let mut patience = Duration::ZERO;
            if self.folder.journal.earlier[index].is_some() {
                self.replay.skipped(shard)?;
                index += 1;
            } else if let Some(ended) = waiting.remove(&index) {
                if let Some(error) = self.replay.worked(shard, ended)? {
                    self.fail(index, error);
                }
                index += 1;
            } else {
                patience = PROGRESS_PERIOD;
            }
            match reports.recv_timeout(patience) {
                Ok((index, mut ended)) => {
                    self.placer.take(index, &mut ended)?;
                    waiting.insert(index, ended);
                }
                Err(RecvTimeoutError::Disconnected) if !patience.is_zero() => {
                    return Err(Error::met_a_bug());
                }
                Err(_) => {}
            }
            self.tend()?;
        }
        Ok(())
    }

    fn tend(&mut self) -> Result<()> {
        self.placer.tend()?;
        self.take_placing_failures();
        let Progress { weighted_bytes, records, .. } = self.progress;
        self.replay.sink.progress(weighted_bytes.load(Relaxed), records.load(Relaxed));
        Ok(())
    }

    fn take_placing_failures(&mut self) {
        for (index, error) in take(&mut self.placer.failures) {
            self.fail(index, error);
        }
    }

    fn fail(&mut self, index: usize, error: Error) {
        if self.folder.keeps_going {
            self.replay.sink.failed(&error);
        } else {
            self.progress.end.fetch_min(index + 1, Relaxed);
        }
        self.failures.all.push(index);
        if self.failures.first.as_ref().is_none_or(|(first, _)| index < *first) {
            self.failures.first = Some((index, error));
        }
    }
}
