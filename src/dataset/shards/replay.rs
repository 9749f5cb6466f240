//! Goes through the shards' notes in input order, as if one run had made them all.

use std::io::{self, BufRead, BufReader, Read};

use super::driver::Ended;
use super::note::{Event, Note};
use crate::dataset::collector::Totals;
use crate::dataset::diagnostics::Warned;
use crate::dataset::sink::Sink;
use crate::error::{BadRecord, Error, Result};
use crate::files::shards::{Journal, Shard};
use crate::stats::{Stats, Sum};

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

    /// Gives the shard's records, or the error that it ended on.
    pub fn take(&mut self, shard: &Shard, Ended { note, error }: Ended) -> Result<u64> {
        if shard.is_first() {
            (self.lines_before, self.records_before) = (0, 0);
        }
        let note = note.map(|place| Note::read(&self.journal.notes, place)).transpose();
        let note = note.map_err(Error::reading(&self.journal.name))?;
        if let Some(note) = &note {
            self.tell_events(shard, note)?;
        }
        match (error.map(|error| *error), note) {
            (Some(Error::BadRecord(bad)), _) => Err(Error::BadRecord(self.in_whole_input(bad))),
            (Some(error), _) => Err(error),
            (None, Some(note)) => self.add(note),
            (None, None) => Err(Error::Internal("a shard ended without a note".into())),
        }
    }

    fn add(&mut self, Note { mut stats, extras, lines, text_bytes, .. }: Note) -> Result<u64> {
        if let Some(deepest) = &mut stats.deepest {
            deepest.line += self.lines_before;
            deepest.record += self.records_before;
        }
        self.sum.add(&stats)?;
        self.totals.tally.extras.add(extras);
        self.totals.text_bytes += text_bytes;
        self.lines_before += lines;
        self.records_before += stats.boards + stats.rejected;
        Ok(stats.boards + stats.rejected)
    }

    fn tell_events(&mut self, shard: &Shard, note: &Note) -> Result<()> {
        if note.events.is_empty() {
            return Ok(());
        }
        let journal = self.journal;
        let pieces = note.events.iter().map(|place| journal.events.read(place.clone()));
        let (mut events, mut text) = (BufReader::new(Joined { pieces, current: None }), Vec::new());
        while let Some(event) =
            next_event(&mut events, &mut text).map_err(Error::reading(&journal.name))?
        {
            match event {
                Event::Warning { line, warning } => {
                    if self.warned.is_new(&warning) {
                        self.sink.warn(&shard.name, self.lines_before + line, &warning);
                    }
                }
                Event::Skipped { line, record, cause, in_document, .. } => {
                    let bad =
                        BadRecord { file: shard.name.clone(), line, record, cause, in_document };
                    self.sink.skipped(&self.in_whole_input(bad), &text)?;
                }
            }
        }
        Ok(())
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

/// Reads some readers one after another.
struct Joined<I: Iterator> {
    pieces: I,
    current: Option<I::Item>,
}

impl<I: Iterator<Item: Read>> Read for Joined<I> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(piece) = &mut self.current {
                let read = piece.read(into)?;
                if read > 0 || into.is_empty() {
                    return Ok(read);
                }
            }
            self.current = self.pieces.next();
            if self.current.is_none() {
                return Ok(0);
            }
        }
    }
}
