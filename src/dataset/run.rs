//! One run of a task, from some inputs to one output.

use std::time::Instant;

use super::collector::{Collector, Totals};
use super::diagnostics::refuse_all_bad;
use super::job::{Feed, RecordJob};
use super::options::Options;
use super::pipeline::{Pipeline, thread_count};
use super::sink::Sink;
use super::task::Task;
use crate::error::Result;
use crate::files::input::Input;
use crate::stats::{RunInfo, Stats};

pub fn run<T: Task>(
    task: T,
    inputs: Vec<Input>,
    options: &Options,
    sink: &mut dyn Sink,
    totals: &mut Totals,
) -> Result<Stats> {
    let started = Instant::now();
    let mut feed = Feed::new(inputs, options, sink.codec());
    let mut collector = Collector::new(&feed, options, sink, totals);
    let job = RecordJob::new(task, options);
    collector.drain(
        Pipeline::start(job, thread_count(options.threads), move |batch| feed.fill(batch))?,
        None,
    )?;
    conclude(collector.into_stats(), totals, options, started)
}

/// Adds how the run went, unless it had only bad records.
pub(super) fn conclude(
    stats: Stats,
    totals: &Totals,
    options: &Options,
    started: Instant,
) -> Result<Stats> {
    refuse_all_bad(stats.boards, stats.rejected)?;
    let (seconds, threads) = (started.elapsed().as_secs_f64(), thread_count(options.threads));
    let run = RunInfo {
        seconds,
        input_bytes: totals.text_bytes,
        threads,
        kernel: options.engine.name().into(),
    };
    Ok(Stats { run: Some(run), ..stats })
}
