//! Takes finished batches in input order: their results, their notes and their counts.

use std::time::{Duration, Instant};

use super::batch::{Feed, Note, RecordBatch};
use super::diagnostics::Diagnostics;
use super::options::Options;
use super::scheduler::Collect;
use super::sink::Sink;
use crate::io::input::{Content, Progress};
use crate::location::{Location, Shift};
use crate::stats::{Stats, Tally};
use candymill_base::error::{BadRecord, Error, Result};

/// A corrupt archive gives nonsense before its checksum gives it away, so a bad record in one is
/// blamed only after reading on for this long.
const ARCHIVE_PATIENCE: Duration = Duration::from_secs(2);

/// What a run has counted, even if it was cut short.
#[derive(Default)]
pub struct Totals {
    pub tally: Tally,
    pub resumed: Resumed,
    /// Bad ones included.
    pub records: u64,
    /// Of the latest input, up to its latest record.
    pub lines: u64,
    /// That this run has read itself.
    pub text_bytes: u64,
}

/// What earlier runs had done, and this one skipped.
#[derive(Clone, Copy, Default)]
pub struct Resumed {
    pub shards: u64,
    pub boards: u64,
}

pub struct Collector<S> {
    sink: S,
    totals: Totals,
    diagnostics: Diagnostics,
    progress: Progress,
    shift: Shift,
    fatal: Option<Fatal>,
}

/// The bad record that ends the run, unless its input turns out to be corrupt by the deadline.
struct Fatal {
    bad: BadRecord,
    input: usize,
    deadline: Instant,
}

impl<S: Sink> Collector<S> {
    pub fn new(feed: &Feed, options: &Options, sink: S) -> Self {
        Self {
            sink,
            totals: Totals::default(),
            diagnostics: Diagnostics::new(feed.names.clone(), options.naming),
            progress: feed.reader.progress.clone(),
            shift: Shift::default(),
            fatal: None,
        }
    }

    fn take_notes(&mut self, batch: &mut RecordBatch) -> Result<()> {
        for note in batch.notes.drain(..) {
            let location = self.shift.apply(note.location());
            match note {
                Note::Warning(_, warning) => {
                    self.diagnostics.warn(location, &warning, &mut self.sink);
                }
                Note::Skipped(mut frame, error) => {
                    frame.location = location;
                    let text = batch.chunk.text(&frame);
                    self.diagnostics.skip(&frame, &error, text, &mut self.sink)?;
                }
                Note::Fatal(mut frame, error) => {
                    frame.location = location;
                    let patience = if frame.in_archive { ARCHIVE_PATIENCE } else { Duration::ZERO };
                    self.fatal = Some(Fatal {
                        bad: self.diagnostics.blame(&frame, &error),
                        input: frame.location.input,
                        deadline: Instant::now() + patience,
                    });
                }
            }
        }
        Ok(())
    }

    /// What the run ends with, given how its job ended.
    pub fn blame(&mut self, ending: Result<()>) -> Result<()> {
        let Some(Fatal { bad, .. }) = self.fatal.take() else { return ending };
        match &ending {
            Err(Error::Read { name, .. }) if *name == bad.file => ending,
            _ => Err(Error::BadRecord(bad)),
        }
    }

    pub fn finish(mut self) -> (S, Totals, Stats) {
        self.totals.text_bytes = self.progress.text_bytes();
        let stats = self.totals.tally.to_stats(&self.diagnostics.names);
        (self.sink, self.totals, Stats { rejected: self.diagnostics.rejected, ..stats })
    }
}

impl<S: Sink> Collect<RecordBatch> for Collector<S> {
    fn take(&mut self, batch: &mut RecordBatch) -> Result<()> {
        if let Some(fatal) = &mut self.fatal {
            if batch.chunk.input() != fatal.input {
                fatal.deadline = Instant::now();
            }
            batch.abandon();
            return Ok(());
        }
        batch.tally.shift(self.shift);
        self.totals.tally.absorb(&mut batch.tally);
        self.totals.records += batch.records;
        self.take_notes(batch)?;

        let chunk = &batch.chunk;
        if let Content::Stretch(stretch) = &chunk.content
            && !chunk.has_more()
        {
            self.shift.add(stretch.start, stretch.next);
        }
        let next = Location { input: chunk.input(), record: 0, line: chunk.next_line() };
        self.totals.lines = self.shift.apply(next).line.saturating_sub(1);
        self.sink.progress(chunk.stored_bytes, self.totals.records);
        let taken =
            self.sink.results(&batch.out).and(self.totals.tally.graded.groups.refuse_too_many());
        // The results came before the bad record, so a failure over them does too.
        if taken.is_err() {
            self.fatal = None;
        }
        taken
    }

    fn has_enough(&self) -> bool {
        self.fatal.as_ref().is_some_and(|fatal| fatal.deadline <= Instant::now())
    }
}
