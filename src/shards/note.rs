//! What the journal holds of a shard.

use serde::{Deserialize, Serialize};

use crate::pipeline::sink::Warning;
use crate::stats::{Extras, Stats};

/// What a shard held, up to its end or its error. Its locations count from the shard's own start.
///
/// It is stored as a line of JSON, which its [events](Event) follow.
#[derive(Serialize, Deserialize)]
pub struct Note {
    pub stats: Stats,
    pub extras: Extras,
    pub lines: u64,
    pub text_bytes: u64,
}

/// A line of JSON. A skipped record's text follows its line.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Warning { line: u64, warning: Warning },
    Skipped { line: u64, record: u64, cause: String, in_document: bool, text_len: u64 },
}
