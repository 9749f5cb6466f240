//! Takes finished batches in input order: their results, their notes and their counts.

use std::time::{Duration, Instant};

use super::diagnostics::Diagnostics;
use super::job::{Feed, Note, RecordBatch, RecordJob};
use super::options::Options;
use super::pipeline::Pipeline;
use super::sink::Sink;
use super::task::Task;
use crate::error::{BadRecord, Error, Result};
use crate::files::input::Progress;
use crate::location::{Location, Shift};
use crate::stats::{Stats, Tally};

/// What a run has counted. The caller owns it, so that it outlasts a run that is cut short.
#[derive(Default)]
pub struct Totals {
    pub tally: Tally,
    pub resumed: Resumed,
    /// Bad ones included.
    pub(super) records: u64,
    /// Of the latest input, up to its latest record.
    pub(super) lines: u64,
    /// That this run has read itself.
    pub(super) text_bytes: u64,
}

/// What earlier runs had done, and this one skipped.
#[derive(Clone, Copy, Default)]
pub struct Resumed {
    pub shards: u64,
    pub boards: u64,
}

pub struct Collector<'a> {
    sink: &'a mut dyn Sink,
    totals: &'a mut Totals,
    diagnostics: Diagnostics,
    progress: Progress,
    shift: Shift,
}

/// The bad record that ends a run.
pub struct Fatal {
    bad: BadRecord,
    /// The index of its input, if that is an archive.
    archive: Option<usize>,
}

impl<'a> Collector<'a> {
    pub fn new(
        feed: &Feed,
        options: &Options,
        sink: &'a mut dyn Sink,
        totals: &'a mut Totals,
    ) -> Self {
        let diagnostics = Diagnostics::new(feed.names.clone(), options.naming);
        Self {
            sink,
            totals,
            diagnostics,
            progress: feed.reader.progress.clone(),
            shift: Shift::default(),
        }
    }

    /// Takes every batch of a pipeline. `fatal` is what an earlier batch of its feed may have ended on.
    pub fn drain<T: Task>(
        &mut self,
        mut pipeline: Pipeline<RecordJob<T>>,
        mut fatal: Option<Fatal>,
    ) -> Result<()> {
        while fatal.is_none()
            && let Some(batch) = pipeline.next()?
        {
            fatal = self.take(batch)?;
        }
        let Some(Fatal { bad, archive }) = fatal else { return Ok(()) };
        if let Some(input) = archive {
            find_archive_error(&mut pipeline, input, &bad.file)?;
        }
        Err(Error::BadRecord(bad))
    }

    pub fn take(&mut self, batch: &mut RecordBatch) -> Result<Option<Fatal>> {
        let RecordBatch { chunk, notes, tally, records, out, .. } = batch;
        tally.shift(self.shift);
        self.totals.tally.absorb(tally);
        self.totals.records += *records;
        let mut fatal = None;
        for (mut frame, note) in notes.drain(..) {
            frame.location = self.shift.apply(frame.location);
            match note {
                Note::Warning(warning) => {
                    self.diagnostics.warn(frame.location, &warning, self.sink)
                }
                Note::Skipped(error) => {
                    self.diagnostics.skip(&frame, &error, chunk.text(&frame), self.sink)?
                }
                Note::Fatal(error) => {
                    let archive = frame.in_archive.then_some(frame.location.input);
                    fatal = Some(Fatal { bad: self.diagnostics.blame(&frame, &error), archive });
                }
            }
        }
        let mut next = Location { input: chunk.input(), record: 0, line: chunk.next_line };
        if let Some(stretch) = chunk.stretch.as_ref().filter(|_| !chunk.has_more()) {
            self.shift.add(stretch.start, stretch.next);
            next = stretch.start;
        }
        self.totals.lines = self.shift.apply(next).line.saturating_sub(1);
        self.sink.progress(chunk.stored_bytes, self.totals.records);
        self.sink.results(out)?;
        Ok(fatal)
    }

    /// Completes the totals too.
    pub fn into_stats(self) -> Stats {
        self.totals.text_bytes = self.progress.text_bytes();
        Stats {
            rejected: self.diagnostics.rejected,
            ..self.totals.tally.to_stats(&self.diagnostics.names)
        }
    }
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
            Ok(Some(batch)) if batch.chunk.input() == input => batch.abandon(),
            Err(error) if matches!(&error, Error::Read { name, .. } if name == file) => {
                return Err(error);
            }
            _ => return Ok(()),
        }
    }
}
