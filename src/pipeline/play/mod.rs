//! The work of `play`: levels in, and a line for each level or each move out.
//!
//! A batch is a range of one level's games, so one level uses every core. Scores are
//! sums of integers, so the split changes nothing.

mod collector;
mod job;
mod lines;
mod log;
mod plan;
mod played;
mod settings;

use std::sync::Arc;

use collector::Collector;
pub use collector::PROGRESS_SCALE;
use job::PlayWork;
use lines::LevelLines;
use plan::Planner;
pub use played::{Brief, Curve, Listed, Played, Rate, SUMMARY_LEVELS};
pub use settings::Play;

use super::diagnostics::{Diagnostics, refuse_all_bad};
use super::options::Options;
use super::records::Records;
use super::scheduler::{run_one, thread_count};
use super::sink::Sink;
use crate::io::input::Input;
use candymill_base::error::Result;

/// Gives back the sink, however the run ends.
pub fn play<S: Sink + 'static>(
    play: Play,
    inputs: Vec<Input>,
    options: &Options,
    sink: S,
) -> (S, Result<Played>) {
    let lines = match LevelLines::new(&play, options) {
        Ok(lines) => Arc::new(lines),
        Err(error) => return (sink, Err(error)),
    };
    let names = inputs.iter().map(|input| input.name.clone()).collect();
    let planner =
        Planner::new(Records::of_levels(inputs, options), play.clone(), Arc::clone(&lines));
    let work =
        Arc::new(PlayWork { play: play.clone(), engine: options.engine, codec: sink.codec() });
    let diagnostics = Diagnostics::new(names, options.naming);
    let collector = Collector::new(play, lines, options.skip_bad, diagnostics, sink);
    let (collector, ending) = run_one(planner, work, collector, thread_count(options.threads));
    let Collector { sink, played, .. } = collector;
    let ending = ending.and_then(|()| refuse_all_bad(played.levels, played.rejected));
    (sink, ending.map(|()| played))
}
