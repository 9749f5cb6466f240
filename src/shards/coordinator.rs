//! The calling thread's side of a run into a folder.
//!
//! Shards end in any order. The [`Coordinator`] passes each output to the committer at once, but
//! holds the shard's report until all earlier shards have been replayed. [`Replay`] then reads the
//! shard's note, so that the run's sink sees every warning and bad record in input order.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};
use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use candymill_base::error::{BadRecord, Error, Result};

use super::Folder;
use super::committer::Committer;
use super::job::{Progress, ShardFailure, ShardReport};
use super::journal::{Event, Journal, Note};
use super::plan::Shard;
use crate::pipeline::sink::SeenWarnings;
use crate::pipeline::{Sink, Totals};
use crate::stats::{Stats, Sum};

/// How often the progress is updated while no shard ends.
const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

/// Receives the workers' reports, has each output committed, and replays the notes in input order.
pub struct Coordinator<'a> {
    folder: &'a Folder,
    progress: &'a Progress,
    pub committer: Committer<'a>,
    pub replay: Replay<'a>,
    pub failures: Failures,
}

impl<'a> Coordinator<'a> {
    pub fn new(
        folder: &'a Folder,
        progress: &'a Progress,
        sink: &'a mut dyn Sink,
        totals: &'a mut Totals,
    ) -> Self {
        Self {
            folder,
            progress,
            committer: Committer::new(&folder.plan, &folder.journal),
            replay: Replay::new(&folder.journal, sink, totals),
            failures: Failures::default(),
        }
    }

    /// Handles reports until every sender has been dropped. An error is one of the whole run; those
    /// of single shards go to `failures`.
    pub fn run(&mut self, reports: Receiver<(usize, ShardReport)>) -> Result<()> {
        let replayed = self.replay_in_order(&reports);
        self.progress.end.store(0, Relaxed);
        // Whatever has failed, the shards that are finished are still committed.
        let mut committed = Ok(());
        for (index, mut report) in reports {
            committed = committed.and(self.committer.add(index, &mut report));
        }
        committed = committed.and(self.committer.flush());
        self.take_commit_failures();
        replayed.and(committed)
    }

    /// Replays each shard that is not cancelled, waiting for its report if necessary. Outputs go to
    /// the committer as their reports arrive, in any order.
    fn replay_in_order(&mut self, reports: &Receiver<(usize, ShardReport)>) -> Result<()> {
        let mut waiting = BTreeMap::new();
        let mut index = 0;
        while index < self.progress.end.load(Relaxed) {
            let shard = &self.folder.plan.shards[index];
            let mut timeout = Duration::ZERO;
            if self.folder.journal.earlier[index].is_some() {
                self.replay.add_resumed(shard)?;
                index += 1;
            } else if let Some(report) = waiting.remove(&index) {
                if let Some(error) = self.replay.add_processed(shard, report)? {
                    self.fail(index, error);
                }
                index += 1;
            } else {
                timeout = PROGRESS_PERIOD;
            }
            match reports.recv_timeout(timeout) {
                Ok((index, mut report)) => {
                    self.committer.add(index, &mut report)?;
                    waiting.insert(index, report);
                }
                Err(RecvTimeoutError::Disconnected) if !timeout.is_zero() => {
                    return Err(Error::thread_panicked());
                }
                Err(_) => {}
            }
            self.poll()?;
        }
        Ok(())
    }

    /// Commits the outputs that are due, and updates the progress bar.
    fn poll(&mut self) -> Result<()> {
        self.committer.poll()?;
        self.take_commit_failures();
        let Progress { weighted_bytes, records, .. } = self.progress;
        self.replay.sink.progress(weighted_bytes.load(Relaxed), records.load(Relaxed));
        Ok(())
    }

    fn take_commit_failures(&mut self) {
        for (index, error) in take(&mut self.committer.failures) {
            self.fail(index, error);
        }
    }

    /// Records a shard's failure. It is reported at once if the run keeps going, and otherwise
    /// cancels the later shards.
    fn fail(&mut self, index: usize, error: Error) {
        if self.folder.keeps_going {
            self.replay.sink.failed(&error);
        } else {
            self.progress.end.fetch_min(index + 1, Relaxed);
        }
        self.failures.all.push(index);
        if self.failures.first.as_ref().is_none_or(|(first, _)| index < *first) {
            self.failures.first = Some((index, error));
        }
    }
}

/// The shards that have failed so far.
#[derive(Default)]
pub struct Failures {
    /// The indices of the failed shards.
    pub all: Vec<usize>,
    /// The first error in input order, with its shard's index.
    pub first: Option<(usize, Error)>,
}

/// Adds up the shards' notes and reports their events, as if one job had read all the inputs. It
/// must be given the shards in input order.
pub struct Replay<'a> {
    journal: &'a Journal,
    sink: &'a mut dyn Sink,
    totals: &'a mut Totals,
    sum: Sum,
    seen_warnings: SeenWarnings,
    /// The number of lines in the earlier parts of the current input.
    lines_before: u64,
    /// The number of records in the earlier parts of the current input.
    records_before: u64,
}

impl<'a> Replay<'a> {
    fn new(journal: &'a Journal, sink: &'a mut dyn Sink, totals: &'a mut Totals) -> Self {
        Self {
            journal,
            sink,
            totals,
            sum: Sum::default(),
            seen_warnings: SeenWarnings::default(),
            lines_before: 0,
            records_before: 0,
        }
    }

    /// Replays the stored note of a shard that an earlier run has finished.
    fn add_resumed(&mut self, shard: &Shard) -> Result<()> {
        self.begin(shard);
        let note = self.journal.stored_note(shard).map_err(Error::reading(&self.journal.name))?;
        let note = self.replay_note(shard, note)?;
        self.totals.resumed.shards += 1;
        self.totals.resumed.boards += note.stats.boards;
        self.add(note)
    }

    /// Replays the note of a shard that this run has worked on, and returns the shard's error if it
    /// failed.
    fn add_processed(&mut self, shard: &Shard, report: ShardReport) -> Result<Option<Error>> {
        self.begin(shard);
        let spool = &self.journal.spool;
        let note =
            report.note.map(|note| self.replay_note(shard, spool.reader(&note))).transpose()?;
        if let Some(failure) = report.failure {
            let ShardFailure { mut error, lines, records } = *failure;
            if let Error::BadRecord(bad) = error {
                error = Error::BadRecord(self.in_whole_input(bad));
            }
            self.lines_before += lines;
            self.records_before += records;
            return Ok(Some(error));
        }
        let note = note.ok_or_else(|| Error::Internal("a shard ended without a note".into()))?;
        self.totals.text_bytes += note.text_bytes;
        self.add(note)?;
        Ok(None)
    }

    /// Restarts the counts of lines and records if the shard starts a new input.
    fn begin(&mut self, shard: &Shard) {
        if shard.is_first() {
            self.lines_before = 0;
            self.records_before = 0;
        }
    }

    /// Adds a shard's counts to those of the run. Fails if they cannot be merged, or make too many
    /// groups.
    fn add(&mut self, Note { mut stats, extras, lines, .. }: Note) -> Result<()> {
        if let Some(deepest) = &mut stats.deepest {
            deepest.line += self.lines_before;
            deepest.record += self.records_before;
        }
        self.totals.tally.extras.add(extras);
        self.lines_before += lines;
        self.records_before += stats.boards + stats.rejected;
        self.sum.add(&stats)?;
        self.sum.groups().refuse_too_many()
    }

    /// Reads a note, passes its events to the sink, and returns its counts.
    fn replay_note(&mut self, shard: &Shard, mut stored: impl BufRead) -> Result<Note> {
        let name = &self.journal.name;
        let mut text = Vec::new();
        let note =
            stored.read_until(b'\n', &mut text).and_then(|_| Ok(serde_json::from_slice(&text)?));
        let note = note.map_err(Error::reading(name))?;
        while let Some(event) = next_event(&mut stored, &mut text).map_err(Error::reading(name))? {
            match event {
                Event::Warning { line, warning } => {
                    if self.seen_warnings.is_new(&warning) {
                        self.sink.warn(&shard.name, self.lines_before + line, &warning);
                    }
                }
                Event::Skipped { line, record, cause, in_document, .. } => {
                    let bad = BadRecord {
                        file: shard.name.clone(),
                        line,
                        record,
                        cause,
                        in_document,
                        is_refusal: false,
                    };
                    self.sink.skipped(&self.in_whole_input(bad), &text)?;
                }
            }
        }
        Ok(note)
    }

    /// Converts a bad record's location in the current part to its location in the whole input.
    fn in_whole_input(&self, bad: BadRecord) -> BadRecord {
        BadRecord {
            line: bad.line + self.lines_before,
            record: bad.record + self.records_before,
            ..bad
        }
    }

    pub fn into_stats(self) -> Stats {
        self.sum.into_stats()
    }
}

/// Reads the next event of a note, or returns `None` at its end. A skipped record's text is left in
/// `text`.
fn next_event(events: &mut impl BufRead, text: &mut Vec<u8>) -> io::Result<Option<Event>> {
    text.clear();
    if events.read_until(b'\n', text)? == 0 {
        return Ok(None);
    }
    let event = serde_json::from_slice(text)?;
    text.clear();
    if let Event::Skipped { text_len, .. } = event {
        events.take(text_len).read_to_end(text)?;
    }
    Ok(Some(event))
}
