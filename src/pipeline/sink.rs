//! Where a run's results and events go.

use serde::{Deserialize, Serialize};

use crate::io::Codec;
use candymill_base::error::{BadRecord, Error, Result};

/// Something about a good record that the user should know. A run tells of each kind once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Warning {
    /// A candy came in above an empty cell.
    Floating,
    /// A doubt about a level, in words. These are told for every level.
    Level(String),
}

/// Where results and diagnostics go, in input order.
pub trait Sink: Send {
    /// How workers should compress what [`Self::results`] gets.
    fn codec(&self) -> Codec {
        Codec::Plain
    }
    fn results(&mut self, bytes: &[u8]) -> Result<()>;
    /// How many skipped records it has a use for, or `None` for all of them and their text.
    fn wanted_skips(&self) -> Option<u64> {
        None
    }
    /// A bad record that is being skipped.
    fn skipped(&mut self, _bad: &BadRecord, _text: &[u8]) -> Result<()> {
        Ok(())
    }
    fn warn(&mut self, _file: &str, _line: u64, _warning: &Warning) {}
    /// A shard has failed, and the others go on.
    fn failed(&mut self, _error: &Error) {}
    /// Whether anybody sees the progress.
    fn shows_progress(&self) -> bool {
        false
    }
    /// The totals so far.
    fn progress(&mut self, _stored_bytes: u64, _records: u64) {}
}
