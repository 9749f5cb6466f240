//! Times the stages of a run, for `candymill bench` and the criterion benchmarks.

mod workload;

use std::hint::black_box;
use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use workload::Workload;

use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::mill::{Options, process};
use crate::record::{Engine, Layout, Record, Slot};

/// A part of the work of `run`, or all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Validating records and decoding their boards.
    Parse,
    /// The kernel alone.
    Stabilize,
    /// Stable boards to text.
    Write,
    /// From text in memory to discarded results, with framing, ordering and statistics.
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
    let records = workload
        .chunks
        .iter()
        .flat_map(|chunk| chunk.frames.iter().map(|frame| chunk.record(frame)));
    let unexpected = |fault: crate::record::Fault| Error::Internal(fault.cause);
    let records: Vec<Record<'_>> = records.collect::<Result<_, _>>().map_err(unexpected)?;
    let mut slots =
        vec![Slot::new(engine); (BLOCK_BYTES * records.len()).div_ceil(workload.bytes())];
    let (mut layout, mut out, mut spent) =
        (Layout::default(), Buffer::default(), [Duration::ZERO; 3]);
    let blocks = records.chunks(slots.len());
    for block in (0..passes).flat_map(|_| blocks.clone()) {
        let slots = &mut slots[..block.len()];
        let mut clock = Instant::now();
        let mut lap = |stage: Stage| {
            spent[stage as usize] += std::mem::replace(&mut clock, Instant::now()).elapsed()
        };
        for (&record, slot) in block.iter().zip(&mut *slots) {
            layout.parse(record, &workload.field, slot).map_err(unexpected)?;
        }
        lap(Stage::Parse);
        for slot in &mut *slots {
            black_box(slot.stabilize(false));
        }
        lap(Stage::Stabilize);
        out.clear();
        slots.iter_mut().for_each(|slot| slot.encode(&mut out));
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
    let options = Options { field: workload.field.clone(), engine, threads, ..Options::default() };
    let input =
        Endless(Cursor::new(Arc::clone(&workload.text))).take(passes * workload.bytes() as u64);
    let started = Instant::now();
    process(input, io::sink(), &options)?;
    Ok(started.elapsed())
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
    std::thread::scope(|scope| {
        let runs: Vec<_> =
            (0..threads).map(|_| scope.spawn(|| time_stages(workload, engine, passes))).collect();
        runs.into_iter().try_for_each(|run| {
            let spent = run.join().map_err(|_| Error::Internal("a thread met a bug".into()))??;
            rates
                .iter_mut()
                .zip(spent)
                .for_each(|(rate, spent)| *rate += passes as f64 / spent.as_secs_f64().max(1e-9));
            Ok::<(), Error>(())
        })
    })?;
    // Reading is serial, so more threads than this would only make the measurement longer.
    let passes = passes * threads.min(8) as u64;
    rates[Stage::Pipeline as usize] =
        passes as f64 / time_pipeline(workload, engine, threads, passes)?.as_secs_f64();
    Ok(rates)
}

struct Endless(Cursor<Arc<[u8]>>);

impl Read for Endless {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.0.position() == self.0.get_ref().len() as u64 {
            self.0.set_position(0);
        }
        self.0.read(into)
    }
}
