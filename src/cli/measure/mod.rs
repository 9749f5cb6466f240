//! Times the code, for `candymill bench` and for the criterion benchmarks in `benches/`.
//!
//! There are three kinds of measurement:
//!
//! - The [`Stage`]s of `run` are timed in memory, on a [`Workload`] of sample records.
//! - All of `run` is timed from file to file, beside a plain copy of the same file.
//! - The search for swaps and the bots' games are timed as repeated [`Step`]s, without reading or
//!   writing any text.

mod workload;

use std::fs::File;
use std::hint::black_box;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use candymill_base::error::{Error, Result};
use candymill_board::{Engine, Solver};
use candymill_game::{Bot, Level, Player, SwapFinder};
use serde::Serialize;
pub use workload::{BuiltInWorkload, Workload};

use crate::buffer::Buffer;
use crate::io::output::Staging;
use crate::io::{CHUNK_BYTES, Input};
use crate::json::RecordError;
use crate::pipeline::stabilize::Stabilize;
use crate::pipeline::{Options, Sink, Totals, run};

/// A stage of `candymill run` that is timed on its own, or the whole pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Validating records and decoding their boards.
    Parse,
    /// Running the kernel for one board at a time, and nothing else.
    Stabilize,
    /// Encoding stable boards as text.
    Write,
    /// Running the whole pipeline from text in memory to discarded results, with framing,
    /// bit-sliced batches, ordering and statistics.
    Pipeline,
}

/// The amount of text whose boards [`time_stages`] holds at once. They are few enough to stay in
/// the cache, as a worker's one board does.
const BLOCK_BYTES: usize = 16 << 10;

impl Stage {
    /// Every stage, in the order of the work.
    pub const ALL: [Self; 4] = [Self::Parse, Self::Stabilize, Self::Write, Self::Pipeline];

    /// Returns the stage's name in tables and in JSON.
    pub fn name(self) -> &'static str {
        ["parse", "stabilize", "write", "pipeline"][self as usize]
    }
}

/// Parses, stabilizes and writes a workload `passes` times on this thread, and returns the time
/// spent in each of those stages. Fails only if a record no longer parses, which would be a bug.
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

/// Times one run of the whole pipeline over `passes` copies of a workload. Fails if the run does.
pub fn time_pipeline(
    workload: &Workload,
    engine: Engine,
    threads: usize,
    passes: u64,
) -> Result<Duration> {
    let options = Options { engine, threads, ..workload.options.clone() };
    let input = RepeatReader { text: Arc::clone(&workload.padded), len: workload.bytes(), at: 0 }
        .take(passes * workload.bytes() as u64);
    time_run(Input::from_stream(&workload.name, input), NullSink, &options)
}

/// Times the stabilization of an input, done in the way that `candymill run` does it.
fn time_run(input: Input, sink: impl Sink + 'static, options: &Options) -> Result<Duration> {
    let started = Instant::now();
    run(Stabilize::new(options)?, vec![input], options, sink, &mut Totals::default()).1?;
    Ok(started.elapsed())
}

/// A sink that discards the results.
struct NullSink;

impl Sink for NullSink {
    fn results(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// Returns the passes over the workload per second, for each of [`Stage::ALL`]. The measurement
/// takes about twice `time`.
pub fn stage_rates(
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

/// A reader that repeats the first `len` bytes of `text` for ever.
struct RepeatReader {
    text: Arc<[u8]>,
    len: usize,
    at: usize,
}

impl Read for RepeatReader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let read = (&self.text[self.at..self.len]).read(into)?;
        self.at = (self.at + read) % self.len;
        Ok(read)
    }
}

/// The speed of `run` from file to file on one workload, beside that of a plain copy.
#[derive(Serialize)]
pub struct FilesRate {
    pub workload: String,
    pub threads: usize,
    pub boards_per_second: f64,
    pub megabytes_per_second: f64,
    pub copy_megabytes_per_second: f64,
}

/// How many times the run and the copy are each timed, in turns. The quickest time of each counts,
/// since noise only adds time.
const TURNS: usize = 3;

/// The largest size of the temporary input file.
const MAX_FILE_BYTES: usize = 64 << 20;
/// The most boards in the temporary input file. Each adds some 30 bytes to the output.
const MAX_FILE_BOARDS: usize = 1 << 20;

/// Times `run` from file to file, and a plain copy of the same file for comparison. Neither waits
/// for the disk.
///
/// The input is about `passes` copies of the workload. Fails if temporary files cannot be written
/// in `folder`.
pub fn files_rate(
    workload: &Workload,
    threads: usize,
    passes: f64,
    folder: &Path,
) -> Result<FilesRate> {
    let name = folder.display().to_string();
    let max_passes = (MAX_FILE_BYTES / workload.bytes()).min(MAX_FILE_BOARDS / workload.boards());
    let passes = (passes as usize).min(max_passes).max(1);
    let (file, input) = Staging::new().create(folder, true).map_err(Error::writing(&name))?;
    write_copies(workload, passes, file).map_err(Error::writing(&name))?;

    let options = Options { threads, ..workload.options.clone() };
    let new_output = || tempfile::tempfile_in(folder).map_err(Error::writing(&name));
    let mut run = Duration::MAX;
    let mut copy = Duration::MAX;
    for _ in 0..TURNS {
        let sink = FileSink { file: new_output()?, name: name.clone() };
        run = run.min(time_run(Input::from_path(&input.0)?, sink, &options)?);
        copy = copy.min(time_copy(&input.0, new_output()?).map_err(Error::writing(&name))?);
    }
    let megabytes = (passes * workload.bytes()) as f64 / 1e6;
    Ok(FilesRate {
        workload: workload.name.clone(),
        threads,
        boards_per_second: (passes * workload.boards()) as f64 / run.as_secs_f64(),
        megabytes_per_second: megabytes / run.as_secs_f64(),
        copy_megabytes_per_second: megabytes / copy.as_secs_f64(),
    })
}

fn write_copies(workload: &Workload, copies: usize, file: File) -> io::Result<()> {
    let mut file = io::BufWriter::new(file);
    for _ in 0..copies {
        file.write_all(&workload.padded[..workload.bytes()])?;
    }
    file.flush()
}

/// Times a copy that reads and writes blocks, as `dd` does. `io::copy` might only ask the file
/// system to share the blocks.
fn time_copy(input: &Path, mut output: File) -> io::Result<Duration> {
    let started = Instant::now();
    let mut input = File::open(input)?;
    let mut block = vec![0; CHUNK_BYTES];
    loop {
        match input.read(&mut block)? {
            0 => return Ok(started.elapsed()),
            read => output.write_all(&block[..read])?,
        }
    }
}

/// A sink that writes results straight to a file.
struct FileSink {
    file: File,
    name: String,
}

impl Sink for FileSink {
    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(Error::writing(&self.name))
    }
}

/// The most boards that are parsed before the search for swaps is timed.
const SAMPLE_BOARDS: usize = 1000;

/// The longest side of a board whose swaps are timed. Match-3 games have small boards, and one
/// large board can take the scalar reference seconds.
const MAX_SWAPS_SIDE: usize = 16;

/// A repeatable unit of work, which returns the number of boards or moves that it processed.
pub type Step = Box<dyn FnMut() -> u64>;

/// The bots whose games are timed.
pub const BOTS: [Bot; 2] = [Bot::Random, Bot::Greedy];

/// Returns a step that finds the swaps of the workload's next small board, or `None` if the
/// workload has no small board.
pub fn swaps_step(workload: &Workload, engine: Engine) -> Option<Step> {
    let mut layout = workload.options.layout();
    let mut boards = Vec::new();
    let mut solver = Solver::new(engine);
    for index in 0..workload.boards().min(SAMPLE_BOARDS) {
        layout.parse(workload.record(index), &mut solver).ok()?;
        let (rows, cols) = solver.size();
        if rows.max(cols) <= MAX_SWAPS_SIDE {
            boards.push(solver.clone());
        }
    }
    if boards.is_empty() {
        return None;
    }
    let mut finder = SwapFinder::default();
    let mut next = 0;
    Some(Box::new(move || {
        next = (next + 1) % boards.len();
        black_box(finder.find(&mut boards[next]));
        1
    }))
}

/// Returns a step that plays the next ten games of a 9x9 level with 6 colours and 30 moves. Fails
/// only if that level is invalid, which would be a bug.
pub fn games_step(bot: Bot, engine: Engine) -> Result<Step> {
    let level =
        Level::builder(9, 9, 6, 30).build().map_err(|error| Error::Internal(error.to_string()))?;
    let mut first = 0;
    Ok(Box::new(move || {
        first += 10;
        level
            .play_on(engine, Player::new(bot), 0, first..first + 10)
            .map_or(0, |score| score.moves_made)
    }))
}

/// Repeats `step` for about `time`, and returns the boards or moves that it processes in a second.
pub fn step_rate(mut step: Step, time: Duration) -> f64 {
    let started = Instant::now();
    let mut done = 0;
    while done == 0 || started.elapsed() < time {
        // Reading the clock is not free, so several steps share each reading.
        done += (0..8).map(|_| step()).sum::<u64>();
    }
    done as f64 / started.elapsed().as_secs_f64()
}

/// Runs `work` on several threads at once, and returns each thread's result. Fails if a thread
/// cannot start, panics or fails.
pub fn on_threads<T: Send>(threads: usize, work: impl Fn() -> Result<T> + Sync) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let mut runs = Vec::new();
        for _ in 0..threads {
            let run = thread::Builder::new().spawn_scoped(scope, &work);
            runs.push(run.map_err(Error::cannot_start_thread)?);
        }
        let join = |run: thread::ScopedJoinHandle<'_, _>| {
            run.join().map_err(|_| Error::thread_panicked())?
        };
        runs.into_iter().map(join).collect()
    })
}
