//! One run of a task over some inputs.

use std::time::{Duration, Instant};

use super::diagnostics::Diagnostics;
use super::job::{Note, RecordBatch, RecordJob};
use super::options::Options;
use super::pipeline::{Pipeline, thread_count};
use super::sink::Sink;
use super::task::Task;
use crate::error::{Error, Result};
use crate::files::input::{Input, Reader};
use crate::stats::{RunInfo, Stats, Tally};

/// What a run has counted. The caller owns it, so that it outlasts a run that is cut short.
#[derive(Default)]
pub struct Totals {
    pub tally: Tally,
    records: u64,
    text_bytes: u64,
}

pub fn run<T: Task>(
    task: T,
    inputs: Vec<Input>,
    options: &Options,
    sink: &mut dyn Sink,
    totals: &mut Totals,
) -> Result<Stats> {
    let (started, threads) = (Instant::now(), thread_count(options.threads));
    let mut diagnostics = Diagnostics::new(&inputs, options.naming);
    // Traces are hundreds of times their input, so it takes less of that to make a batch.
    let chunk_bytes =
        if options.trace { options.chunk_bytes.div_ceil(32) } else { options.chunk_bytes };
    let mut reader = Reader::new(inputs, options.max_record_bytes, chunk_bytes);
    let job = RecordJob { task, options: options.clone(), codec: sink.codec() };
    let mut pipeline = Pipeline::start(job, threads, move |batch| batch.refill(&mut reader))?;
    while let Some(batch) = pipeline.next()? {
        let RecordBatch { chunk, notes, turn, tally, out, .. } = batch;
        totals.tally.absorb(tally);
        totals.records += turn.len() as u64;
        totals.text_bytes = chunk.text_bytes;
        let mut fatal = None;
        for (frame, note) in notes.drain(..) {
            match note {
                Note::Warning(warning) => diagnostics.warn(frame.location, &warning, sink),
                Note::Skipped(error) => {
                    diagnostics.skip(&frame, &error, chunk.text(&frame), sink)?
                }
                Note::Fatal(error) => fatal = Some((diagnostics.blame(&frame, &error), frame)),
            }
        }
        sink.progress(chunk.stored_bytes, totals.records);
        sink.results(out)?;
        if let Some((bad, frame)) = fatal {
            if frame.in_archive {
                find_archive_error(&mut pipeline, frame.location.input, &bad.file)?;
            }
            return Err(Error::BadRecord(bad));
        }
    }

    diagnostics.refuse_all_bad(totals.records)?;
    let mut stats = totals.tally.to_stats(&diagnostics.names);
    stats.rejected = diagnostics.rejected;
    let (seconds, kernel) = (started.elapsed().as_secs_f64(), options.engine.name().into());
    stats.run = Some(RunInfo { seconds, input_bytes: totals.text_bytes, threads, kernel });
    Ok(stats)
}

/// A corrupt archive gives nonsense before its checksum gives it away, so a bad record in one
/// is blamed only after reading on for a moment.
fn find_archive_error<T: Task>(
    pipeline: &mut Pipeline<RecordJob<T>>,
    input: usize,
    file: &str,
) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(2);
    loop {
        match pipeline.next_before(Some(deadline)) {
            Ok(Some(batch)) if batch.chunk.frames[0].location.input == input => {}
            Err(error) if matches!(&error, Error::Read { name, .. } if name == file) => {
                return Err(error);
            }
            _ => return Ok(()),
        }
    }
}
