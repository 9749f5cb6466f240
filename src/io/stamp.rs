//! Tells whether a file has changed, without reading it.

use std::fs::Metadata;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileVersion {
    pub size: u64,
    /// Nanoseconds from 1970.
    modified: i128,
}

impl FileVersion {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = match metadata.modified().unwrap_or(UNIX_EPOCH).duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        Self { size: metadata.len(), modified }
    }

    /// That of the regular file at `path`, if there is one.
    pub fn at(path: &Path) -> Option<Self> {
        Some(Self::of(&path.metadata().ok().filter(Metadata::is_file)?))
    }
}
