//! Drives records through a task: from inputs, over the pipeline, to a sink and statistics.

pub mod grade;
mod job;
mod options;
pub mod stabilize;
#[cfg(test)]
mod tests;

use std::io::{Read, Write};
use std::time::{Duration, Instant};

pub use job::Task;
use job::{Applied, Note, RecordBatch, RecordJob};
pub use options::Options;

use crate::error::{BadRecord, Error, Result};
use crate::input::{Frame, Input, Reader};
use crate::output::Codec;
use crate::pipeline::{Pipeline, thread_count};
use crate::stats::{RunInfo, Stats, Tally};
use crate::text::printable;

/// Where results and diagnostics go, in input order.
pub trait Sink {
    /// How workers should compress what [`Self::results`] gets.
    fn codec(&self) -> Codec {
        Codec::Plain
    }
    fn results(&mut self, bytes: &[u8]) -> Result<()>;
    /// A bad record that is being skipped.
    fn skipped(&mut self, _bad: &BadRecord, _text: &[u8]) {}
    fn warn(&mut self, _warning: &str) {}
    /// The totals so far.
    fn progress(&mut self, _stored_bytes: u64, _records: u64) {}
}

/// A sink that takes only the results.
pub struct Plain<W>(pub W);

impl<W: Write> Plain<W> {
    pub fn finish(mut self) -> Result<()> {
        self.0.flush().map_err(Error::writing("<output>"))
    }
}

impl<W: Write> Sink for Plain<W> {
    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.write_all(bytes).map_err(Error::writing("<output>"))
    }
}

/// Stabilizes every board in `input` and writes one line for each to `output`, in input order.
///
/// This is `candymill run`: it takes the same input forms, compressed ones included, and uses
/// bounded memory. After a bad record, `output` holds exactly the results before it. The input
/// is `'static` because it is read on a thread that an error does not wait for.
///
/// ```
/// let input = r#"{"id":7,"board":[[1,2,3],[4,4,4]]}"#;
/// let mut output = Vec::new();
/// let stats = candymill::process(input.as_bytes(), &mut output, &candymill::Options::default())?;
/// assert_eq!(output, b"{\"id\":7,\"board\":[[0,0,0],[1,2,3]],\"rounds\":1,\"crushed\":3}\n");
/// assert_eq!(stats.crushed, 3);
/// # Ok::<(), candymill::Error>(())
/// ```
pub fn process(
    input: impl Read + Send + 'static,
    output: impl Write,
    options: &Options,
) -> Result<Stats, Error> {
    let mut sink = Plain(output);
    let (stats, _) = run(
        stabilize::Stabilize::new(options)?,
        vec![Input::stream("<input>", input)],
        options,
        &mut sink,
    )?;
    sink.finish().map(|()| stats)
}

/// Gives the statistics, and what the task kept on each thread.
pub fn run<T: Task>(
    task: T,
    inputs: Vec<Input>,
    options: &Options,
    sink: &mut dyn Sink,
) -> Result<(Stats, Vec<T::State>)> {
    let (started, threads) = (Instant::now(), thread_count(options.threads));
    let mut ledger = Ledger {
        names: inputs.iter().map(|input| input.name.clone()).collect(),
        ..Ledger::default()
    };
    // Traces are hundreds of times their input, so it takes less of that to make a batch.
    let chunk_bytes =
        if options.trace { options.chunk_bytes.div_ceil(32) } else { options.chunk_bytes };
    let mut reader = Reader::new(inputs, options.max_record_bytes, chunk_bytes);
    let job = RecordJob { task, options: options.clone(), codec: sink.codec() };
    let mut pipeline = Pipeline::start(job, threads, move |batch| batch.refill(&mut reader))?;
    while let Some(batch) = pipeline.next()? {
        let fatal = ledger.enter(batch, options, sink);
        sink.results(&batch.out)?;
        if let Some((frame, bad)) = fatal {
            return Err(damage_behind(&frame, &bad, &mut pipeline).unwrap_or(Error::BadRecord(bad)));
        }
    }

    let (mut tally, mut states) = (Tally::default(), Vec::new());
    for worker in pipeline.into_workers() {
        tally.absorb(worker.tally);
        states.push(worker.state);
    }
    let mut stats = tally.into_stats(&ledger.names);
    if stats.boards == 0 && ledger.rejected > 0 {
        return Err(Error::AllRecordsBad(ledger.rejected));
    }
    stats.rejected = ledger.rejected;
    let (seconds, kernel) = (started.elapsed().as_secs_f64(), options.engine.name().into());
    stats.run = Some(RunInfo { seconds, input_bytes: ledger.text_bytes, threads, kernel });
    Ok((stats, states))
}

/// A corrupt archive gives nonsense before its checksum gives it away, so a bad record in one
/// is blamed only after reading on for a moment.
fn damage_behind<T: Task>(
    frame: &Frame,
    bad: &BadRecord,
    pipeline: &mut Pipeline<RecordJob<T>>,
) -> Option<Error> {
    if !frame.in_archive {
        return None;
    }
    let deadline = Instant::now() + Duration::from_secs(2);
    loop {
        match pipeline.next_before(Some(deadline)) {
            Ok(Some(batch)) if batch.chunk.frames[0].place.input == frame.place.input => {}
            Err(error) if matches!(&error, Error::Read { name, .. } if *name == bad.file) => {
                return Some(error);
            }
            _ => return None,
        }
    }
}

/// What must be tracked in input order.
#[derive(Default)]
struct Ledger {
    names: Vec<String>,
    records: u64,
    rejected: u64,
    text_bytes: u64,
    warned_of_floating: bool,
    warned_of_replacing: bool,
}

impl Ledger {
    /// Passes on a batch's diagnostics, and gives the bad record that ends the run, if there is one.
    fn enter(
        &mut self,
        batch: &mut RecordBatch,
        options: &Options,
        sink: &mut dyn Sink,
    ) -> Option<(Frame, BadRecord)> {
        for (index, note) in batch.notes.drain(..) {
            let frame = &batch.chunk.frames[index];
            let name = &self.names[frame.place.input];
            let mut warn_once = |warned: &mut bool, what: &str| {
                if !std::mem::replace(warned, true) {
                    sink.warn(&format!("{}:{}: {what}", printable(name), frame.place.line));
                }
            };
            match note {
                Note::Floating => {
                    let rule = if options.settle_first {
                        ""
                    } else {
                        ", and candies fall only after a crush (see --settle-first)"
                    };
                    warn_once(
                        &mut self.warned_of_floating,
                        &format!("a candy floats above an empty cell: 0 is never a colour{rule}"),
                    );
                }
                Note::Replaced(fields) => {
                    let what = format!(
                        "replacing the input's own {}, here and in later records",
                        printable(&fields.join(", "))
                    );
                    warn_once(&mut self.warned_of_replacing, &what);
                }
                Note::Skipped(fault) => {
                    self.rejected += 1;
                    sink.skipped(&frame.bad_record(name, fault), batch.chunk.text(frame));
                }
                Note::Fatal(fault) => return Some((frame.clone(), frame.bad_record(name, fault))),
            }
        }
        self.records += batch.turn.len() as u64;
        self.text_bytes = batch.chunk.text_bytes;
        sink.progress(batch.chunk.stored_bytes, self.records);
        None
    }
}
