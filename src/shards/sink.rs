//! Where a shard's results and events go while it is worked on.

use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::note::Event;
use crate::io::output::Output;
use crate::pipeline::sink::{Sink, Warning};
use crate::shards::{Place, Spool};
use candymill_base::error::{BadRecord, Error, Result};

/// Of all the shards that this run works on.
pub struct Progress {
    /// Stored bytes, each with its [weight](super::weights).
    pub weighted_bytes: AtomicU64,
    pub records: AtomicU64,
    /// Shards from this one on are of no use, because an earlier one has failed.
    pub end: AtomicUsize,
}

/// The most that goes to the spool at a time.
const PIECE_BYTES: usize = 64 << 10;

/// Writes to the spool, which other threads write to as well, and remembers where.
struct Pieces<'a> {
    spool: &'a Spool,
    places: Vec<Place>,
}

impl Write for Pieces<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        self.places.push(self.spool.append(piece)?);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes a shard's results, and keeps its events until it is their turn.
pub struct ShardSink<'a> {
    index: usize,
    output: Output,
    /// For the shard's [report](super::ended::Ended::work).
    pub work: Option<u128>,
    events: BufWriter<Pieces<'a>>,
    wanted_skips: Option<u64>,
    progress: &'a Progress,
    weight: f64,
    /// What `progress` has been told of.
    counted_bytes: u64,
    counted_records: u64,
    /// Of keeping an event.
    failure: Option<io::Error>,
}

impl<'a> ShardSink<'a> {
    pub fn new(
        index: usize,
        output: Output,
        spool: &'a Spool,
        wanted_skips: Option<u64>,
        progress: &'a Progress,
        weight: f64,
    ) -> Self {
        let events = BufWriter::with_capacity(PIECE_BYTES, Pieces { spool, places: Vec::new() });
        Self {
            index,
            output,
            work: None,
            events,
            wanted_skips,
            progress,
            weight,
            counted_bytes: 0,
            counted_records: 0,
            failure: None,
        }
    }

    /// Gives the output, and where the events are.
    pub fn finish(self) -> io::Result<(Output, Vec<Place>)> {
        match self.failure {
            Some(error) => Err(error),
            None => Ok((self.output, self.events.into_inner()?.places)),
        }
    }

    fn keep(&mut self, event: &Event, text: &[u8]) {
        let kept = serde_json::to_writer(&mut self.events, event).map_err(io::Error::from);
        let kept = kept
            .and_then(|()| self.events.write_all(b"\n"))
            .and_then(|()| self.events.write_all(text));
        self.failure = self.failure.take().or(kept.err());
    }
}

impl Sink for ShardSink<'_> {
    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        if self.failure.is_some() || self.index >= self.progress.end.load(Relaxed) {
            return Err(Error::Internal("the shard was given up".into()));
        }
        self.output.write_compressed(bytes)
    }

    fn skipped(&mut self, bad: &BadRecord, text: &[u8]) -> Result<()> {
        let text = match &mut self.wanted_skips {
            None => text,
            Some(0) => return Ok(()),
            Some(left) => {
                *left -= 1;
                &[]
            }
        };
        let BadRecord { line, record, cause, in_document, .. } = bad.clone();
        self.keep(
            &Event::Skipped { line, record, cause, in_document, text_len: text.len() as u64 },
            text,
        );
        Ok(())
    }

    fn warn(&mut self, _: &str, line: u64, warning: &Warning) {
        self.keep(&Event::Warning { line, warning: warning.clone() }, &[]);
    }

    fn progress(&mut self, stored_bytes: u64, records: u64) {
        let bytes = self.counted_bytes.max((stored_bytes as f64 * self.weight) as u64);
        self.progress.weighted_bytes.fetch_add(bytes - self.counted_bytes, Relaxed);
        self.progress.records.fetch_add(records - self.counted_records, Relaxed);
        self.counted_bytes = bytes;
        self.counted_records = records;
    }
}
