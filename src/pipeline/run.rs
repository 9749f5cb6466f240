//! One run of a task, from some inputs to one output.

use std::sync::Arc;
use std::time::Instant;

use super::batch::Feed;
use super::collector::{Collector, Totals};
use super::diagnostics::refuse_all_bad;
use super::options::Options;
use super::scheduler::{run_one, thread_count};
use super::sink::Sink;
use super::task::Task;
use super::work::RecordWork;
use crate::io::input::Input;
use crate::stats::{RunInfo, Stats};
use candymill_base::error::Result;

/// Gives back the sink, and fills in `totals`, however the run ends.
pub fn run<S: Sink + 'static>(
    task: impl Task,
    inputs: Vec<Input>,
    options: &Options,
    sink: S,
    totals: &mut Totals,
) -> (S, Result<Stats>) {
    let started = Instant::now();
    let feed = Feed::new(inputs, options, sink.codec());
    let collector = Collector::new(&feed, options, sink);
    let work = Arc::new(RecordWork::new(task, options));
    let (mut collector, ending) = run_one(feed, work, collector, thread_count(options.threads));
    let ending = collector.blame(ending);
    let (sink, counted, stats) = collector.finish();
    *totals = counted;
    (sink, ending.and_then(|()| conclude(stats, totals, options, started)))
}

/// Adds how the run went, unless it had only bad records.
pub fn conclude(
    stats: Stats,
    totals: &Totals,
    options: &Options,
    started: Instant,
) -> Result<Stats> {
    refuse_all_bad(stats.boards, stats.rejected)?;
    let run = RunInfo {
        seconds: started.elapsed().as_secs_f64(),
        input_bytes: totals.text_bytes,
        threads: thread_count(options.threads),
        kernel: options.engine.name().into(),
    };
    Ok(Stats { run: Some(run), ..stats })
}
