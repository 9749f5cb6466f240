//! Times the stages of `run`.

use std::hint::black_box;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::threads::on_threads;
use super::workload::Workload;
use crate::buffer::Buffer;
use crate::io::input::Input;
use crate::json::RecordError;
use crate::pipeline::stabilize::Stabilize;
use crate::pipeline::{Options, Sink, Totals, run};
use candymill_base::error::{Error, Result};
use candymill_board::{Engine, Solver};

/// A part of the work of `run`, or all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Validating records and decoding their boards.
    Parse,
    /// The kernel for one board at a time, alone.
    Stabilize,
    /// Stable boards to text.
    Write,
    /// From text in memory to discarded results, with framing, bundles, ordering and statistics.
    Pipeline,
}

/// Boards held at once, few enough to stay in the cache as a worker's one board does.
const BLOCK_BYTES: usize = 16 << 10;

impl Stage {
    /// Every stage, in the order of the work.
    pub const ALL: [Self; 4] = [Self::Parse, Self::Stabilize, Self::Write, Self::Pipeline];

    /// Its name in tables.
    pub fn name(self) -> &'static str {
        ["parse", "stabilize", "write", "pipeline"][self as usize]
    }
}

/// Takes a workload through the three stages `passes` times on this thread, and gives the time spent in each.
pub fn time_stages(workload: &Workload, engine: Engine, passes: u64) -> Result<[Duration; 3]> {
    let unexpected = |error: RecordError| Error::Internal(error.describe(workload.options.naming));
    let block = (BLOCK_BYTES * workload.boards()).div_ceil(workload.bytes());
    let mut solvers = vec![Solver::new(engine); block];
    let mut layout = workload.options.layout();
    let mut out = Buffer::default();
    let mut spent = [Duration::ZERO; 3];
    for first in (0..passes).flat_map(|_| (0..workload.boards()).step_by(block)) {
        let solvers = &mut solvers[..block.min(workload.boards() - first)];
        let mut clock = Instant::now();
        let mut lap = |stage: Stage| {
            spent[stage as usize] += std::mem::replace(&mut clock, Instant::now()).elapsed()
        };
        for (index, solver) in (first..).zip(&mut *solvers) {
            layout.parse(workload.record(index), solver).map_err(unexpected)?;
        }
        lap(Stage::Parse);
        for solver in &mut *solvers {
            black_box(solver.stabilize(false));
        }
        lap(Stage::Stabilize);
        out.clear();
        solvers.iter_mut().for_each(|solver| layout.encode(solver, &mut out));
        black_box(&out);
        lap(Stage::Write);
    }
    Ok(spent)
}

/// Runs the whole pipeline once over `passes` copies of a workload.
pub fn time_pipeline(
    workload: &Workload,
    engine: Engine,
    threads: usize,
    passes: u64,
) -> Result<Duration> {
    let options = Options { engine, threads, ..workload.options.clone() };
    let input = Endless { text: Arc::clone(&workload.padded), len: workload.bytes(), at: 0 }
        .take(passes * workload.bytes() as u64);
    time_run(Input::stream(&workload.name, input), Discard, &options)
}

/// Takes an input the way that `candymill run` does.
pub fn time_run(input: Input, sink: impl Sink + 'static, options: &Options) -> Result<Duration> {
    let started = Instant::now();
    run(Stabilize::new(options)?, vec![input], options, sink, &mut Totals::default()).1?;
    Ok(started.elapsed())
}

struct Discard;

impl Sink for Discard {
    fn results(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// Passes over the workload a second, for each of [`Stage::ALL`], measured for about twice `time`.
pub fn rates(
    workload: &Workload,
    engine: Engine,
    threads: usize,
    time: Duration,
) -> Result<[f64; 4]> {
    let one_pass: Duration = time_stages(workload, engine, 1)?.iter().sum();
    let passes = time.div_duration_f64(one_pass).clamp(1.0, 1e6) as u64;
    let mut rates = [0.0; 4];
    for spent in on_threads(threads, || time_stages(workload, engine, passes))? {
        for (rate, spent) in rates.iter_mut().zip(spent) {
            *rate += passes as f64 / spent.as_secs_f64().max(1e-9);
        }
    }
    // Reading is serial, so more threads than this would only make the measurement longer.
    let passes = passes * threads.min(8) as u64;
    rates[Stage::Pipeline as usize] =
        passes as f64 / time_pipeline(workload, engine, threads, passes)?.as_secs_f64();
    Ok(rates)
}

/// Reads the first `len` bytes of `text` over and over.
struct Endless {
    text: Arc<[u8]>,
    len: usize,
    at: usize,
}

impl Read for Endless {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let read = (&self.text[self.at..self.len]).read(into)?;
        self.at = (self.at + read) % self.len;
        Ok(read)
    }
}
