//! What a stored byte of each kind of shard counts for in the progress bar.
//!
//! A byte of gzip takes dozens of times as long as one of plain text, so a bar of plain bytes would
//! give a useless estimate for a mix. How much longer depends on the data, the task and the
//! machine, so the start of one shard of each kind is timed.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::folder::Folder;
use crate::io::Codec;
use crate::io::output::Output;
use crate::pipeline::batch::{Feed, RecordBatch};
use crate::pipeline::options::Options;
use crate::pipeline::scheduler::{Batch, Work};
use crate::shards::Shard;
use candymill_base::error::Result;

/// Long enough to outweigh what a decoder reads ahead, and too short to be waited for.
const TRIAL: Duration = Duration::from_millis(150);

/// The weights of all shards add up to their stored bytes. By default, each byte counts as one.
#[derive(Default)]
pub struct Weights(BTreeMap<Codec, f64>);

/// All the shards of a kind.
struct Kind {
    stored_bytes: u64,
    seconds_a_byte: f64,
}

impl Weights {
    /// Gives the default for shards of one kind, and if a trial fails: the run will tell why.
    pub fn measure(work: &dyn Work<RecordBatch>, folder: &Folder, options: &Options) -> Self {
        let mut by_codec: BTreeMap<Codec, (u64, &Shard)> = BTreeMap::new();
        for shard in folder.to_do().filter(|shard| shard.size() > 0) {
            let (stored_bytes, largest) = by_codec.entry(shard.codec()).or_insert((0, shard));
            *stored_bytes += shard.size();
            if shard.size() > largest.size() {
                *largest = shard;
            }
        }
        if by_codec.len() < 2 {
            return Self::default();
        }
        let mut kinds = BTreeMap::new();
        for (codec, (stored_bytes, largest)) in by_codec {
            let Ok(seconds_a_byte) = time_a_byte(work, largest, folder, options) else {
                return Self::default();
            };
            kinds.insert(codec, Kind { stored_bytes, seconds_a_byte });
        }
        Self::of_kinds(&kinds)
    }

    fn of_kinds(kinds: &BTreeMap<Codec, Kind>) -> Self {
        let bytes: f64 = kinds.values().map(|kind| kind.stored_bytes as f64).sum();
        let seconds: f64 =
            kinds.values().map(|kind| kind.stored_bytes as f64 * kind.seconds_a_byte).sum();
        let weight = |kind: &Kind| kind.seconds_a_byte * bytes / seconds;
        Self(kinds.iter().map(|(&codec, kind)| (codec, weight(kind))).collect())
    }

    pub fn of(&self, shard: &Shard) -> f64 {
        self.0.get(&shard.codec()).copied().unwrap_or(1.0)
    }
}

/// Takes the start of a shard through every step but the rename.
fn time_a_byte(
    work: &dyn Work<RecordBatch>,
    shard: &Shard,
    folder: &Folder,
    options: &Options,
) -> Result<f64> {
    let mut output =
        Output::shard(&folder.plan.folder.join(".trial"), &shard.origin, folder.journal.staging())?;
    let mut feed = Feed::new(vec![shard.input()], options, shard.codec());
    let mut worker = work.worker();
    let mut batch = RecordBatch::default();
    let started = Instant::now();
    while started.elapsed() < TRIAL && batch.fill(&mut feed)? {
        while batch.is_paused() {
            worker(&mut batch)?;
            batch.notes.clear();
            output.write_compressed(&batch.out)?;
        }
    }
    output.close()?;
    Ok(started.elapsed().as_secs_f64() / feed.reader.progress.stored_bytes().max(1) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_gets_its_share_of_the_time_and_the_total_stays() {
        let kinds = BTreeMap::from([
            (Codec::Plain, Kind { stored_bytes: 900, seconds_a_byte: 1.0 }),
            (Codec::Gzip, Kind { stored_bytes: 100, seconds_a_byte: 31.0 }),
        ]);
        let weights = Weights::of_kinds(&kinds).0;
        assert_eq!([900.0 * weights[&Codec::Plain], 100.0 * weights[&Codec::Gzip]], [225.0, 775.0]);
    }
}
