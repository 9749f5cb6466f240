//! Takes played batches in input order: sums each level's games, and writes its lines.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::job::{Entry, PlayBatch, Share};
use super::lines::LevelLines;
use super::played::{Curve, Listed, Played};
use super::settings::Play;
use crate::buffer::Buffer;
use crate::io::Compressor;
use crate::pipeline::diagnostics::Diagnostics;
use crate::pipeline::scheduler::Collect;
use crate::pipeline::sink::{Sink, Warning};
use candymill_base::error::{Error, Result};
use candymill_base::json::key::unquote;
use candymill_game::{Level, LevelWarning, Score, review_games};

/// Progress counts in such parts of a stored byte, since a level of 50 bytes may take all day.
pub const PROGRESS_SCALE: u64 = 1000;

pub struct Collector<S> {
    pub sink: S,
    pub played: Played,
    play: Play,
    lines: Arc<LevelLines>,
    skip_bad: bool,
    diagnostics: Diagnostics,
    compressor: Compressor,
    /// Of the level in hand, for each player that has begun.
    sums: Vec<Sum>,
    stored_bytes: f64,
}

struct Sum {
    score: Score,
    /// There if every share has had one.
    longer_score: Option<Score>,
    /// A game failed. Only a player who gets no results can go on after that.
    has_failed: bool,
}

impl Sum {
    fn add(&mut self, share: &Share) {
        self.has_failed |= share.error.is_some();
        self.score.merge(&share.score);
        match (&mut self.longer_score, &share.longer_score) {
            (Some(sum), Some(score)) => sum.merge(score),
            _ => self.longer_score = None,
        }
    }
}

impl<S: Sink> Collector<S> {
    pub fn new(
        play: Play,
        lines: Arc<LevelLines>,
        skip_bad: bool,
        diagnostics: Diagnostics,
        sink: S,
    ) -> Self {
        Self {
            compressor: Compressor::new(sink.codec()),
            sink,
            played: Played::default(),
            play,
            lines,
            skip_bad,
            diagnostics,
            sums: Vec::new(),
            stored_bytes: 0.0,
        }
    }

    fn take_share(&mut self, share: &Share, out: &mut Buffer) -> Result<()> {
        let entry @ Entry { frame, .. } = &*share.entry;
        let games = self.play.games_of(share.player);
        let part = (share.games.end - share.games.start) as f64 / games as f64;
        self.stored_bytes += entry.stored_bytes * part / entry.players as f64;
        if entry.has_failed.load(Ordering::Relaxed) {
            return Ok(());
        }
        if let Some(error) = share.error.as_ref().filter(|_| self.play.is_reported(share.player)) {
            if !self.skip_bad || frame.is_ended_by(error) {
                return Err(Error::BadRecord(self.diagnostics.blame(frame, error)));
            }
            entry.has_failed.store(true, Ordering::Relaxed);
            self.sums.clear();
            self.played.rejected += 1;
            return self.diagnostics.skip(frame, error, &entry.text, &mut self.sink);
        }
        if share.games.start == 0 {
            if share.player == 0 {
                self.tell(entry, &entry.doubts);
            }
            self.sums.push(Sum {
                score: Score::default(),
                longer_score: Some(Score::default()),
                has_failed: false,
            });
        }
        let sum = &mut self.sums[share.player];
        sum.add(share);
        if share.games.end == games && share.player + 1 == entry.players {
            let level = entry.level.as_ref().expect("a bad level's shares have its error");
            self.finish(entry, level, out)?;
        } else if !self.play.log {
            // A log is compressed batch by batch, so its batches must not depend on timing.
            let usual_moves = sum.score.moves_made.div_ceil(sum.score.games.max(1));
            entry.usual_moves.store(usual_moves, Ordering::Relaxed);
        }
        Ok(())
    }

    fn tell(&mut self, entry: &Entry, doubts: &[LevelWarning]) {
        for doubt in doubts {
            let warning = Warning::Level(doubt.to_string());
            self.diagnostics.warn(entry.frame.location, &warning, &mut self.sink);
        }
    }

    /// No line is written until all players are through, since any may find the level bad.
    fn finish(&mut self, entry: &Entry, level: &Level, out: &mut Buffer) -> Result<()> {
        let sums = self.sums.drain(..).take_while(|sum| !sum.has_failed);
        let (scores, longer_scores): (Vec<_>, Vec<_>) =
            sums.map(|sum| (sum.score, sum.longer_score)).unzip();
        let later_doubts = review_games(&scores[..self.play.reported]);
        self.tell(entry, &later_doubts);
        if !self.play.log {
            let pushed = self.lines.push(&self.play, entry, level, &scores, out);
            pushed
                .map_err(|error| Error::BadRecord(self.diagnostics.blame(&entry.frame, &error)))?;
        }
        self.played.count(&scores);
        if !self.played.wants_level(self.play.has_page) {
            return Ok(());
        }
        let curve = |(score, longer): (_, &Option<_>)| Curve::of(longer.as_ref().unwrap_or(score));
        let curves = scores.iter().zip(&longer_scores).map(curve).collect();
        let name = match &entry.label[..] {
            string @ [b'"', _, _, ..] => unquote(string),
            other => String::from_utf8_lossy(other).into(),
        };
        let warnings =
            entry.doubts.iter().chain(&later_doubts).map(LevelWarning::to_string).collect();
        let listed = Listed { name, level: level.clone(), scores, curves, warnings };
        self.played.keep(listed, self.play.has_page);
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
        let in_hand: u64 = self.sums.iter().map(|sum| sum.score.games).sum();
        self.sink.progress(position as u64, self.played.games + in_hand);
        taken
    }
}
