//! The work of `play`: levels in, and a line for each level or each move out.
//!
//! The pipeline's unit is a range of one level's games, so one level uses every core. Scores are
//! sums of integers, so the split changes nothing.

mod job;
mod lines;
mod plan;

use std::str::FromStr;
use std::sync::atomic::Ordering;

pub use job::Play;
use job::{Entry, PlayJob};
use plan::Planner;

use super::diagnostics::{Diagnostics, refuse_all_bad};
use super::options::Options;
use super::pipeline::{Pipeline, thread_count};
use super::records::Records;
use super::sink::{Sink, Warning};
use crate::error::{Error, Result, field_name};
use crate::files::Compressor;
use crate::files::input::Input;
use crate::game::{Level, Score};
use crate::json::{Record, parse_level};

/// Moves in a batch: some milliseconds of play, or a few hundred kilobytes of log.
const BATCH_MOVES: u64 = 30_000;
const LOGGED_BATCH_MOVES: u64 = 900;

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

pub fn play(
    play: Play,
    inputs: Vec<Input>,
    options: &Options,
    sink: &mut dyn Sink,
) -> Result<Played> {
    let mut diagnostics =
        Diagnostics::new(inputs.iter().map(|input| input.name.clone()).collect(), options.naming);
    let batch_moves = if play.log { LOGGED_BATCH_MOVES } else { BATCH_MOVES };
    let mut planner = Planner::new(Records::new(inputs, options), play.games, batch_moves);
    let job = PlayJob { play, engine: options.engine, codec: sink.codec() };
    let mut pipeline =
        Pipeline::start(job, thread_count(options.threads), move |batch| planner.fill(batch))?;

    let (mut played, mut score, mut stored_bytes) = (Played::default(), Score::default(), 0.0);
    let mut compressor = Compressor::new(sink.codec());
    while let Some(batch) = pipeline.next()? {
        if batch.shares.len() == 1 && batch.shares[0].entry.has_failed.load(Ordering::Relaxed) {
            continue;
        }
        let mut fatal = None;
        for share in &batch.shares[batch.turn.clone()] {
            let entry @ Entry { frame, .. } = &*share.entry;
            score.merge(&share.score);
            stored_bytes += entry.stored_bytes * (share.games.end - share.games.start) as f64
                / play.games as f64;
            if let Some(error) = &share.error {
                if !options.skip_bad || frame.is_ended_by(error) {
                    fatal = Some(diagnostics.blame(frame, error));
                    break;
                }
                entry.has_failed.store(true, Ordering::Relaxed);
                diagnostics.skip(frame, error, &entry.text, sink)?;
                score = Score::default();
            } else if share.games.end == play.games {
                if !play.log {
                    lines::push_level(&entry.opening, &score, &mut batch.out);
                }
                if !play.log && !entry.replaced.is_empty() {
                    diagnostics.warn(
                        frame.location,
                        &Warning::Replaced(entry.replaced.clone()),
                        sink,
                    );
                }
                played.add(entry, std::mem::take(&mut score));
            }
        }
        if !play.log {
            compressor.compress_in_place(&mut batch.out)?;
        }
        sink.results(&batch.out)?;
        sink.progress((stored_bytes * PROGRESS_SCALE as f64) as u64, played.games + score.games);
        if let Some(bad) = fatal {
            return Err(Error::BadRecord(bad));
        }
    }
    refuse_all_bad(played.levels, diagnostics.rejected)?;
    Ok(Played { rejected: diagnostics.rejected, ..played })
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

/// Reads a level as `candymill play` does, from one JSON object.
impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Record::with_copy_of(text, |record| parse_level(record, &mut Options::default().layout()))
            .map_err(|error| Error::Request(error.describe(field_name)))
    }
}
