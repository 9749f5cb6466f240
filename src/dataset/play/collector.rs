//! Takes played batches in input order: sums each level's games, and writes its line.

use std::mem::take;
use std::sync::atomic::Ordering;

use super::job::{Entry, Play, PlayBatch, Share};
use super::lines;
use crate::buffer::Buffer;
use crate::dataset::diagnostics::Diagnostics;
use crate::dataset::scheduler::Collect;
use crate::dataset::sink::{Sink, Warning};
use crate::error::{Error, Result};
use crate::files::Compressor;
use crate::game::{Level, Score};

/// Levels whose scores are kept for the summary.
const LISTED_LEVELS: usize = 20;

/// Progress counts in such parts of a stored byte, since a level of 50 bytes may take all day.
pub const PROGRESS_SCALE: u64 = 1000;

/// What a run has played.
#[derive(Default)]
pub struct Played {
    pub levels: u64,
    pub rejected: u64,
    pub games: u64,
    pub moves: u64,
    pub listed: Vec<Listed>,
}

pub struct Listed {
    /// The level's id or number, as JSON.
    pub label: String,
    pub has_goal: bool,
    pub score: Score,
}

impl Played {
    fn add(&mut self, entry: &Entry, score: Score) {
        self.levels += 1;
        self.games += score.games;
        self.moves += score.moves_made;
        if self.listed.len() < LISTED_LEVELS {
            let label = String::from_utf8_lossy(&entry.label).into();
            self.listed.push(Listed {
                label,
                has_goal: entry.level.as_ref().is_ok_and(Level::has_goal),
                score,
            });
        }
    }
}

pub struct Collector<S> {
    pub sink: S,
    pub played: Played,
    play: Play,
    skip_bad: bool,
    diagnostics: Diagnostics,
    compressor: Compressor,
    /// Of the level in hand.
    score: Score,
    stored_bytes: f64,
}

impl<S: Sink> Collector<S> {
    pub fn new(play: Play, skip_bad: bool, diagnostics: Diagnostics, sink: S) -> Self {
        Self {
            compressor: Compressor::new(sink.codec()),
            sink,
            played: Played::default(),
            play,
            skip_bad,
            diagnostics,
            score: Score::default(),
            stored_bytes: 0.0,
        }
    }

    fn take_share(&mut self, share: &Share, out: &mut Buffer) -> Result<()> {
        let entry @ Entry { frame, .. } = &*share.entry;
        let games = share.games.end - share.games.start;
        self.stored_bytes += entry.stored_bytes * games as f64 / self.play.games as f64;
        if let Some(error) = &share.error {
            if !self.skip_bad || frame.is_ended_by(error) {
                return Err(Error::BadRecord(self.diagnostics.blame(frame, error)));
            }
            entry.has_failed.store(true, Ordering::Relaxed);
            self.score = Score::default();
            self.played.rejected += 1;
            return self.diagnostics.skip(frame, error, &entry.text, &mut self.sink);
        }
        if entry.has_unused_mechanics {
            self.diagnostics.warn(frame.location, &Warning::UnusedMechanics, &mut self.sink);
        }
        self.score.merge(&share.score);
        if share.games.end < self.play.games {
            // A log is compressed batch by batch, so its batches must not depend on timing.
            if !self.play.log {
                let usual_moves = self.score.moves_made.div_ceil(self.score.games.max(1));
                entry.usual_moves.store(usual_moves, Ordering::Relaxed);
            }
            return Ok(());
        }
        if !self.play.log {
            lines::push_level(&entry.opening, &self.score, out);
            if !entry.replaced.is_empty() {
                let warning = Warning::Replaced(entry.replaced.clone());
                self.diagnostics.warn(frame.location, &warning, &mut self.sink);
            }
        }
        self.played.add(entry, take(&mut self.score));
        Ok(())
    }
}

impl<S: Sink> Collect<PlayBatch> for Collector<S> {
    fn take(&mut self, PlayBatch { shares, turn, out }: &mut PlayBatch) -> Result<()> {
        if let [only] = &shares[..]
            && only.entry.has_failed.load(Ordering::Relaxed)
        {
            return Ok(());
        }
        let taken = shares[turn.clone()].iter().try_for_each(|share| self.take_share(share, out));
        // The levels before a bad one are written all the same. A worker has compressed a log.
        if !self.play.log {
            self.compressor.compress_in_place(out)?;
        }
        self.sink.results(out)?;
        let position = self.stored_bytes * PROGRESS_SCALE as f64;
        self.sink.progress(position as u64, self.played.games + self.score.games);
        taken
    }
}
