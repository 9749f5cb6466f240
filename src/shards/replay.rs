//! Goes through the shards' notes in input order, as if one run had made them all.

use std::io::{self, BufRead, Read};

use super::ended::{Ended, Failure};
use super::note::{Event, Note};
use crate::pipeline::collector::Totals;
use crate::pipeline::diagnostics::Warned;
use crate::pipeline::sink::Sink;
use crate::shards::{Journal, Shard};
use crate::stats::{Stats, Sum};
use candymill_base::error::{BadRecord, Error, Result};

pub struct Replay<'a> {
    journal: &'a Journal,
    pub sink: &'a mut dyn Sink,
    totals: &'a mut Totals,
    sum: Sum,
    warned: Warned,
    /// In the earlier parts of the input in hand.
    lines_before: u64,
    records_before: u64,
}

impl<'a> Replay<'a> {
    pub fn new(journal: &'a Journal, sink: &'a mut dyn Sink, totals: &'a mut Totals) -> Self {
        Self {
            journal,
            sink,
            totals,
            sum: Sum::default(),
            warned: Warned::default(),
            lines_before: 0,
            records_before: 0,
        }
    }

    /// Takes a shard that an earlier run has finished.
    pub fn skipped(&mut self, shard: &Shard) -> Result<()> {
        self.begin(shard);
        let note = self.journal.kept_note(shard).map_err(Error::reading(&self.journal.name))?;
        let note = self.tell(shard, note)?;
        self.totals.resumed.shards += 1;
        self.totals.resumed.boards += note.stats.boards;
        self.add(note)
    }

    /// Takes a shard of this run, and gives what it failed of.
    pub fn worked(&mut self, shard: &Shard, ended: Ended) -> Result<Option<Error>> {
        self.begin(shard);
        let spool = &self.journal.spool;
        let note = ended.note.map(|note| self.tell(shard, spool.reader(&note))).transpose()?;
        if let Some(failure) = ended.failure {
            let Failure { mut error, lines, records } = *failure;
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

    fn begin(&mut self, shard: &Shard) {
        if shard.is_first() {
            self.lines_before = 0;
            self.records_before = 0;
        }
    }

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

    /// Reads a note, and passes its events on.
    fn tell(&mut self, shard: &Shard, mut stored: impl BufRead) -> Result<Note> {
        let name = &self.journal.name;
        let mut text = Vec::new();
        let note =
            stored.read_until(b'\n', &mut text).and_then(|_| Ok(serde_json::from_slice(&text)?));
        let note = note.map_err(Error::reading(name))?;
        while let Some(event) = next_event(&mut stored, &mut text).map_err(Error::reading(name))? {
            match event {
                Event::Warning { line, warning } => {
                    if self.warned.is_new(&warning) {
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

/// Leaves a skipped record's text in `text`.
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
