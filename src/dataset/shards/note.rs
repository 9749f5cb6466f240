//! What the journal holds of a shard.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use crate::dataset::sink::Warning;
use crate::files::Stamp;
use crate::files::shards::{Journal, Log, Plan, Shard};
use crate::stats::{Extras, Stats};

/// How a shard ended. Its locations count from the shard's own start.
#[derive(Serialize, Deserialize)]
pub struct Note {
    /// `None` if it failed.
    pub finished: Option<Finished>,
    pub stats: Stats,
    pub extras: Extras,
    pub lines: u64,
    pub text_bytes: u64,
    /// Where the pieces of its events are.
    pub events: Vec<Range<u64>>,
}

/// What must still hold for a note to stand in for the work.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Finished {
    pub work: u128,
    pub output: Stamp,
}

/// A line of JSON. A skipped record's text follows its line.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Warning { line: u64, warning: Warning },
    Skipped { line: u64, record: u64, cause: String, in_document: bool, text_len: u64 },
}

/// A hash of all that a shard's output depends on. `None` if its input's changes cannot be seen.
pub fn work_of(shard: &Shard, settings: &str) -> Option<u128> {
    let work = (env!("CARGO_PKG_VERSION"), settings, &shard.name, shard.part, shard.stamp());
    Some(XxHash3_128::oneshot(
        &[&serde_json::to_vec(&work).ok()?, shard.output().as_os_str().as_encoded_bytes()].concat(),
    ))
}

impl Note {
    pub fn write(&self, notes: &Log) -> io::Result<Range<u64>> {
        // The line end goes first, so that a line that a killed run left unfinished spoils no other.
        let mut line = vec![b'\n'];
        serde_json::to_writer(&mut line, self)?;
        notes.append(&line)
    }

    pub fn read(notes: &Log, place: Range<u64>) -> io::Result<Self> {
        let mut line = Vec::with_capacity((place.end - place.start) as usize);
        notes.read(place).read_to_end(&mut line)?;
        Ok(serde_json::from_slice(&line)?)
    }
}

/// For each shard, where an earlier run's note of it is, if that still holds.
pub fn still_valid(
    journal: &Journal,
    plan: &Plan,
    settings: &str,
) -> io::Result<Vec<Option<Range<u64>>>> {
    let (mut by_work, mut start) = (HashMap::new(), 0);
    for line in BufReader::new(journal.notes.read(0..u64::MAX)).split(b'\n') {
        let line = line?;
        let place = start..start + line.len() as u64;
        start = place.end + 1;
        if let Ok(Note { finished: Some(finished), events, .. }) = serde_json::from_slice(&line)
            && events.iter().all(|piece| piece.end <= journal.events.len())
        {
            by_work.insert(finished.work, (finished.output, place));
        }
    }
    let place_of = |shard: &Shard| {
        let (output, place) = by_work.get(&work_of(shard, settings)?)?;
        (Stamp::at(&plan.folder.join(shard.output())) == Some(*output)).then(|| place.clone())
    };
    Ok(plan.shards.iter().map(place_of).collect())
}
