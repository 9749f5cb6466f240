//! The work of `play`: levels in, and a line for each level or each move out.
//!
//! A batch is a range of one level's games, so one level uses every core. Scores are
//! sums of integers, so the split changes nothing.

mod collector;
mod job;
mod lines;
mod plan;

use std::str::FromStr;
use std::sync::Arc;

use collector::Collector;
pub use collector::{Listed, PROGRESS_SCALE, Played};
pub use job::Play;
use job::PlayWork;
use plan::Planner;

use super::diagnostics::{Diagnostics, refuse_all_bad};
use super::options::Options;
use super::records::Records;
use super::scheduler::{run_one, thread_count};
use super::sink::Sink;
use crate::error::{Error, Result, field_name};
use crate::files::input::Input;
use crate::game::Level;
use crate::json::{Record, parse_level};

/// Moves in a batch: some milliseconds of play, or a few hundred kilobytes of log.
const BATCH_MOVES: u64 = 30_000;
const LOGGED_BATCH_MOVES: u64 = 900;

/// Gives back the sink, however the run ends.
pub fn play<S: Sink + 'static>(
    play: Play,
    inputs: Vec<Input>,
    options: &Options,
    sink: S,
) -> (S, Result<Played>) {
    let names = inputs.iter().map(|input| input.name.clone()).collect();
    let batch_moves = if play.log { LOGGED_BATCH_MOVES } else { BATCH_MOVES };
    let planner = Planner::new(Records::new(inputs, options), play.games, batch_moves);
    let work = Arc::new(PlayWork { play, engine: options.engine, codec: sink.codec() });
    let diagnostics = Diagnostics::new(names, options.naming);
    let collector = Collector::new(play, options.skip_bad, diagnostics, sink);
    let (collector, ending) = run_one(planner, work, collector, thread_count(options.threads));
    let Collector { sink, played, .. } = collector;
    let ending = ending.and_then(|()| refuse_all_bad(played.levels, played.rejected));
    (sink, ending.map(|()| played))
}

/// Reads a level as `candymill play` does, from one JSON object.
impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Record::with_copy_of(text, |record| parse_level(record, &mut Options::default().layout()))
            .map_err(|error| error.worded(field_name))
    }
}
