//! Times the code, for `candymill bench` and for the criterion benchmarks in `benches/`.
//!
//! A [`Workload`] is a sample of records, generated from a built-in recipe or read from the start
//! of a user's file. A *pass* goes over it once. There are three kinds of measurement:
//!
//! - The [`Stage`]s of `run` are timed in memory.
//! - All of `run` is timed from file to file, beside a plain copy of the same file.
//! - The search for swaps and the bots' games are timed as repeated [`Step`]s, without reading or
//!   writing any text.

use std::fs::File;
use std::hint::black_box;
use std::io::{self, Cursor, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use candymill_base::error::{Error, Result};
use candymill_base::text::printable;
use candymill_board::{Engine, Solver};
use candymill_game::{Bot, Level, Player, SwapFinder};
use clap::Parser;
use serde::{Deserialize, Serialize};

use super::flags::flag_name;
use super::generate::CorpusFlags;
use crate::buffer::{Buffer, SLACK};
use crate::io::output::staging::{Staging, TempFile};
use crate::io::{CHUNK_BYTES, Codec, Compressor, Input};
use crate::json::{Record, RecordError};
use crate::pipeline::stabilize::Stabilize;
use crate::pipeline::{self, Options, Records, Sink, Totals};

/// The size of a workload's text: enough boards that a branch predictor cannot learn them.
const SAMPLE_BYTES: usize = 4 << 20;

/// A sample of valid records in memory, one to a line.
pub struct Workload {
    /// The name of a built-in workload, or of the file that the sample comes from.
    pub name: String,
    /// A few words on what the boards are like.
    pub description: String,
    options: Options,
    /// The text of the lines, followed by [`SLACK`] bytes that the decoders may read past its end.
    padded: Arc<[u8]>,
    /// The range of each record in `padded`, without its line break.
    lines: Vec<Range<usize>>,
}

impl Workload {
    /// Reads the first few megabytes of an input's records. Fails if there is none, or if one is
    /// bad.
    pub(crate) fn sample(input: Input, options: &Options) -> Result<Self> {
        let name = input.name.clone();
        let mut records = Records::new(vec![input], options);
        let mut text = Vec::new();
        let mut lines = Vec::new();
        while text.len() < SAMPLE_BYTES
            && let Some(frame) = records.next_frame()?
        {
            records.parse(&frame).map_err(|error| records.error_at(&frame, &error))?;
            let start = text.len();
            text.extend(records.text(&frame).iter().filter(|byte| !matches!(byte, b'\r' | b'\n')));
            lines.push(start..text.len());
            text.push(b'\n');
        }
        if lines.is_empty() {
            return Err(Error::Request(format!("{} has no record to measure", printable(&name))));
        }
        text.resize(text.len() + SLACK, 0);
        let description = "a sample from its start".into();
        Ok(Self { name, description, options: options.clone(), padded: text.into(), lines })
    }

    /// Returns the length of the text.
    pub fn bytes(&self) -> usize {
        self.padded.len() - SLACK
    }

    /// Returns the number of boards.
    pub fn boards(&self) -> usize {
        self.lines.len()
    }

    fn record(&self, index: usize) -> Record<'_> {
        let line = &self.lines[index];
        Record::new(&self.padded[line.start..], line.len(), None)
    }
}

/// The recipe for a built-in workload, as `workloads.json` gives it.
#[derive(Deserialize)]
pub struct BuiltInWorkload {
    name: String,
    description: String,
    /// The flags with which `candymill generate` writes the workload's boards.
    generate: String,
}

impl BuiltInWorkload {
    /// Returns the recipes in `workloads.json`, which `scripts/measure.py` reads too.
    pub fn all() -> Vec<Self> {
        serde_json::from_str(include_str!("workloads.json")).expect("the list is valid")
    }

    /// Generates the workload's boards. Fails only if the recipe is invalid.
    pub fn workload(self) -> Result<Workload> {
        let flags =
            CorpusFlags::parse_from(["generate"].into_iter().chain(self.generate.split(' ')));
        let mut text = Vec::new();
        // 0 threads means all cores.
        flags.into_corpus(0).write(&mut text)?;
        let options = Options { naming: flag_name, ..Options::default() };
        let workload =
            Workload::sample(Input::from_stream(&self.name, Cursor::new(text)), &options)?;
        Ok(Workload { description: self.description, ..workload })
    }
}

/// A stage of `candymill run` that is timed on its own, or the whole pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Validating records and decoding their boards.
    Parse,
    /// Stabilizing one board at a time, and nothing else.
    Stabilize,
    /// Encoding stable boards as text.
    Write,
    /// Running the whole pipeline from text in memory to discarded results. This adds finding the
    /// records, stabilizing small boards many at a time, ordering and statistics.
    Pipeline,
}

/// [`time_stages`] works on the boards of this much text at a time. So few boards stay in the
/// cache, as a worker's one board does in a real run.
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
    let block_boards = (BLOCK_BYTES * workload.boards()).div_ceil(workload.bytes());
    let mut solvers = vec![Solver::new(engine); block_boards];
    let mut layout = workload.options.layout();
    let mut out = Buffer::default();
    let mut spent = [Duration::ZERO; 3];
    for first in (0..passes).flat_map(|_| (0..workload.boards()).step_by(block_boards)) {
        let solvers = &mut solvers[..block_boards.min(workload.boards() - first)];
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
    let task = pipeline::DynTask::new(Stabilize::new(options)?, options);
    pipeline::run(task, vec![input], options, sink, &mut Totals::default()).1?;
    Ok(started.elapsed())
}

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
    // Only one thread reads at a time, so more work for over 8 threads would only take longer.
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
    /// The compression of both the input and the output, or `None` for plain text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compression: Option<&'static str>,
    pub threads: usize,
    pub boards_per_second: f64,
    pub megabytes_per_second: f64,
    pub copy_megabytes_per_second: f64,
}

/// How many times the run and the copy are each timed, in turns. The quickest time of each counts,
/// since noise only adds time.
const TURNS: usize = 3;

const MAX_FILE_BYTES: usize = 64 << 20;
/// The most boards in the temporary input file. Each adds some 30 bytes to the output.
const MAX_FILE_BOARDS: usize = 1 << 20;

/// Times `run` from file to file, and a plain copy of the same file for comparison. Neither waits
/// for the disk.
///
/// The input is about `passes` copies of the workload. `codec` compresses the run's input and
/// output, but the copy is always of the plain text. Fails if temporary files cannot be written in
/// `folder`.
pub fn files_rate(
    workload: &Workload,
    codec: Codec,
    threads: usize,
    passes: f64,
    folder: &Path,
) -> Result<FilesRate> {
    let name = folder.display().to_string();
    let max_passes = (MAX_FILE_BYTES / workload.bytes()).min(MAX_FILE_BOARDS / workload.boards());
    let passes = (passes as usize).min(max_passes).max(1);
    let write =
        |codec| write_copies(workload, passes, codec, folder).map_err(Error::writing(&name));
    let plain = write(Codec::Plain)?;
    let compressed = (codec != Codec::Plain).then(|| write(codec)).transpose()?;
    let input = compressed.as_ref().unwrap_or(&plain);

    let options = Options { threads, ..workload.options.clone() };
    let new_output = || tempfile::tempfile_in(folder).map_err(Error::writing(&name));
    let mut run_time = Duration::MAX;
    let mut copy_time = Duration::MAX;
    for _ in 0..TURNS {
        let sink = FileSink { file: new_output()?, name: name.clone(), codec };
        run_time = run_time.min(time_run(Input::from_path(&input.0)?, sink, &options)?);
        copy_time =
            copy_time.min(time_copy(&plain.0, new_output()?).map_err(Error::writing(&name))?);
    }
    let megabytes = (passes * workload.bytes()) as f64 / 1e6;
    Ok(FilesRate {
        workload: workload.name.clone(),
        compression: match codec {
            Codec::Plain | Codec::Parquet => None,
            Codec::Gzip => Some("gzip"),
            Codec::Zstd => Some("zstd"),
        },
        threads,
        boards_per_second: (passes * workload.boards()) as f64 / run_time.as_secs_f64(),
        megabytes_per_second: megabytes / run_time.as_secs_f64(),
        copy_megabytes_per_second: megabytes / copy_time.as_secs_f64(),
    })
}

/// Writes copies of the workload to a temporary file, compressed a chunk at a time as `run` does.
fn write_copies(
    workload: &Workload,
    copies: usize,
    codec: Codec,
    folder: &Path,
) -> io::Result<TempFile> {
    let mut compressor = Compressor::new(codec);
    let mut one_copy = Vec::new();
    for chunk in workload.padded[..workload.bytes()].chunks(CHUNK_BYTES) {
        one_copy.extend(compressor.compress(chunk)?);
    }
    let is_private = true;
    let (file, path) = Staging::new().create(folder, is_private)?;
    let mut file = io::BufWriter::new(file);
    for _ in 0..copies {
        file.write_all(&one_copy)?;
    }
    file.flush().map(|()| path)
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

struct FileSink {
    file: File,
    name: String,
    codec: Codec,
}

impl Sink for FileSink {
    fn codec(&self) -> Codec {
        self.codec
    }

    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(Error::writing(&self.name))
    }
}

/// The most boards that are parsed before the search for swaps is timed.
const SAMPLE_BOARDS: usize = 1000;

/// The longest side of a board whose swaps are timed. Match-3 games have small boards, and the
/// scalar engine can take seconds over one large board.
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
        let mut handles = Vec::new();
        for _ in 0..threads {
            let handle = thread::Builder::new().spawn_scoped(scope, &work);
            handles.push(handle.map_err(Error::cannot_start_thread)?);
        }
        let join = |handle: thread::ScopedJoinHandle<'_, _>| {
            handle.join().map_err(|_| Error::thread_panicked())?
        };
        handles.into_iter().map(join).collect()
    })
}
