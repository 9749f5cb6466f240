//! The calling thread's side of a run into a folder, which has one output file for each *shard*.
//!
//! Shards end in any order. The [`Coordinator`] passes each finished file at once to the
//! [`Committer`], which renames it into place. The shard's [`Note`] of counts, warnings and skipped
//! records has to wait for all earlier shards. [`Replay`] then reads it, so that the run's sink
//! sees everything in input order.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};
use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use candymill_base::error::{BadRecord, Error, Result};

use super::Folder;
use super::job::{Progress, ShardFailure, ShardReport};
use super::journal::{Event, Journal, Note, Resumable, SpoolRange};
use super::plan::{Plan, Shard};
use crate::io::output::{self, StagedFile};
use crate::pipeline::sink::SeenWarnings;
use crate::pipeline::{Sink, Totals};
use crate::stats::{Stats, Sum};

/// How often the progress is updated while no shard ends.
const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

/// The number of waiting small shards at which they are synced together.
const MAX_UNSYNCED: usize = 1024;
const MAX_SYNC_DELAY: Duration = Duration::from_secs(1);

/// The number of threads that rename synced shards. Freeing a replaced file mostly waits for the
/// disk, so the number of cores does not matter.
const RENAMERS: usize = 16;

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
        // Cancel any shard that is still under way, so that the loop below ends.
        self.progress.cancelled_from.store(0, Relaxed);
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
        let mut early_reports = BTreeMap::new();
        let mut index = 0;
        while index < self.progress.cancelled_from.load(Relaxed) {
            let shard = &self.folder.plan.shards[index];
            // Block on the channel only if the next shard in order has not reported yet.
            let mut timeout = Duration::ZERO;
            if self.folder.journal.earlier[index].is_some() {
                self.replay.add_resumed(shard)?;
                index += 1;
            } else if let Some(report) = early_reports.remove(&index) {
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
                    early_reports.insert(index, report);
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
            self.progress.cancelled_from.fetch_min(index + 1, Relaxed);
        }
        self.failures.all.push(index);
        if self.failures.first.as_ref().is_none_or(|(first, _)| index < *first) {
            self.failures.first = Some((index, error));
        }
    }
}

#[derive(Default)]
pub struct Failures {
    pub all: Vec<usize>,
    /// The first error in input order, with its shard's index.
    pub first: Option<(usize, Error)>,
}

/// Commits finished outputs, each as soon as that is safe, and records them in the journal.
///
/// A commit may replace an earlier result, so two kinds of shard have to wait. A shard without a
/// usable record waits until the run has met one, since the cause may be a mistyped field name. A
/// small shard waits to be synced to the disk together with others, so that a power cut leaves
/// either the new file or the old one.
pub struct Committer<'a> {
    plan: &'a Plan,
    journal: &'a Journal,
    has_met_good_record: bool,
    /// The outputs that wait for the run to meet a good record.
    withheld: Vec<StagedShard>,
    /// The small outputs that wait to be synced together.
    unsynced: Vec<StagedShard>,
    /// When the first of `unsynced` began to wait.
    unsynced_since: Instant,
    /// The errors of failed commits, each with its shard's index.
    failures: Vec<(usize, Error)>,
}

/// A shard's output that is complete but not yet committed.
struct StagedShard {
    index: usize,
    output: Box<StagedFile>,
    /// The note to store with the output, or `None` if a later run must not skip the shard.
    note: Option<(Resumable, Vec<SpoolRange>)>,
}

impl<'a> Committer<'a> {
    fn new(plan: &'a Plan, journal: &'a Journal) -> Self {
        Self {
            plan,
            journal,
            has_met_good_record: journal
                .earlier
                .iter()
                .flatten()
                .any(|shard| shard.has_good_record),
            withheld: Vec::new(),
            unsynced: Vec::new(),
            unsynced_since: Instant::now(),
            failures: Vec::new(),
        }
    }

    /// Takes the output from a shard's report, if it has one, and commits or queues it. Fails if
    /// the journal cannot be written.
    fn add(&mut self, index: usize, report: &mut ShardReport) -> Result<()> {
        if report.has_good_record {
            self.has_met_good_record = true;
            for shard in take(&mut self.withheld) {
                self.commit_or_queue(shard)?;
            }
        }
        let Some(output) = report.output.take() else { return Ok(()) };
        let may_replace = self.has_met_good_record || !output.would_replace_content();
        let has_good_record = report.has_good_record;
        let resumable = report.work_hash.map(|work| Resumable { work, has_good_record });
        let note = resumable.and_then(|resumable| Some((resumable, report.note.clone()?)));
        let shard = StagedShard { index, output, note };
        if may_replace {
            return self.commit_or_queue(shard);
        }
        self.withheld.push(shard);
        Ok(())
    }

    /// Commits an output now, or queues it if it must be synced before it replaces a file.
    fn commit_or_queue(&mut self, shard: StagedShard) -> Result<()> {
        if shard.output.is_synced || !shard.output.replaces {
            let committed = shard.output.commit_alone();
            return self.record(shard, committed);
        }
        if self.unsynced.is_empty() {
            self.unsynced_since = Instant::now();
        }
        self.unsynced.push(shard);
        Ok(())
    }

    /// Commits the unsynced outputs if there are enough of them, or if they have waited long
    /// enough. The caller must call this often.
    fn poll(&mut self) -> Result<()> {
        if self.unsynced.len() >= MAX_UNSYNCED || self.unsynced_since.elapsed() > MAX_SYNC_DELAY {
            self.flush()?;
        }
        Ok(())
    }

    /// Syncs and commits all outputs that wait only for the disk.
    fn flush(&mut self) -> Result<()> {
        let waiting = take(&mut self.unsynced);
        output::sync_together(waiting.iter().map(|shard| shard.output.folder()))?;
        let committed = commit_in_parallel(&waiting)?;
        for (shard, committed) in waiting.into_iter().zip(committed) {
            self.record(shard, committed)?;
        }
        Ok(())
    }

    /// Records the result of a commit: a success in the journal, and an error in `failures`.
    fn record(&mut self, shard: StagedShard, committed: Result<()>) -> Result<()> {
        let StagedShard { index, note, .. } = shard;
        if let Err(error) = committed {
            self.failures.push((index, error));
            return Ok(());
        }
        let note = note.as_ref().map(|(resumable, ranges)| (*resumable, &ranges[..]));
        self.journal.record_commit(&self.plan.shards[index], note)
    }

    /// Returns the name of the first file that was not replaced because the run met no good record.
    pub fn into_first_withheld(self) -> Option<String> {
        let first = self.withheld.iter().min_by_key(|shard| shard.index)?;
        Some(first.output.name.clone())
    }
}

/// Commits the outputs on several threads, and returns the result of each, in order.
fn commit_in_parallel(shards: &[StagedShard]) -> Result<Vec<Result<()>>> {
    let commit =
        |group: &[StagedShard]| Vec::from_iter(group.iter().map(|one| one.output.commit_alone()));
    thread::scope(|scope| {
        let mut renamers = Vec::new();
        for group in shards.chunks(shards.len().div_ceil(RENAMERS).max(1)) {
            let renamer = thread::Builder::new().spawn_scoped(scope, move || commit(group));
            renamers.push(renamer.map_err(Error::cannot_start_thread)?);
        }
        let mut committed = Vec::new();
        for renamer in renamers {
            committed.extend(renamer.join().map_err(|_| Error::thread_panicked())?);
        }
        Ok(committed)
    })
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
        self.reset_if_new_input(shard);
        let note = self.journal.stored_note(shard).map_err(Error::reading(&self.journal.name))?;
        let note = self.replay_note(shard, note)?;
        self.totals.resumed.shards += 1;
        self.totals.resumed.boards += note.stats.boards;
        self.add(note)
    }

    /// Replays the note of a shard that this run has worked on, and returns the shard's error if it
    /// failed.
    fn add_processed(&mut self, shard: &Shard, report: ShardReport) -> Result<Option<Error>> {
        self.reset_if_new_input(shard);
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

    fn reset_if_new_input(&mut self, shard: &Shard) {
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
