//! What a worker reports of a shard.

use crate::io::input::{Chunk, Reader};
use crate::io::output::Staged;
use crate::pipeline::options::Options;
use crate::shards::{Place, Shard};
use candymill_base::error::Error;

/// What has come of a shard. It is small, since many may wait for their turn.
#[derive(Default)]
pub struct Ended {
    /// Where its note is in the spool. A shard that fails has one too, for the warnings before its error.
    pub note: Option<Vec<Place>>,
    /// Whether a record had all that the task looks for.
    pub has_good_record: bool,
    /// The hash of its work from before it was read, if a later run may skip it.
    pub work: Option<u128>,
    /// Its output, closed, unless that was written directly or the shard failed.
    pub output: Option<Box<Staged>>,
    pub failure: Option<Box<Failure>>,
}

pub struct Failure {
    pub error: Error,
    /// All that the shard has, if later parts of its input go on and need their places.
    pub lines: u64,
    pub records: u64,
}

impl Failure {
    /// If the part cannot be read to its end, neither can those after it.
    pub fn count_places(&mut self, part: &Shard, options: &Options) {
        let mut reader =
            Reader::new(vec![part.input()], options.max_record_bytes, options.chunk_bytes);
        let mut chunk = Chunk::default();
        while let Ok(true) = reader.fill(&mut chunk) {
            self.lines = chunk.next_line() - 1;
            while chunk.next_frame().is_some() {
                self.records += 1;
            }
        }
    }
}
