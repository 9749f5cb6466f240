//! A regular file that may grow while it is read, but not shrink or be rewritten.
//!
//! Each read is followed by a look at the file's size and time. If it has grown, its first and
//! last bytes tell an append from a rewrite. So no text of another version is handed on.

use std::fs::File;
use std::io::{self, Read};
use std::thread;
use std::time::Duration;

use twox_hash::XxHash3_128;

use crate::io::platform::{self, Identity};
use crate::io::stamp::FileVersion;

/// Bytes that are compared at each end.
const END_BYTES: u64 = 1024;

/// What a file was like when it was first opened.
#[derive(Clone)]
pub struct Snapshot {
    pub identity: Option<Identity>,
    pub stamp: FileVersion,
    /// A hash of its ends. `None` if it can only be read in order.
    ends: Option<u128>,
}

pub struct WatchedFile {
    file: File,
    pub snapshot: Snapshot,
}

impl WatchedFile {
    pub fn new(file: File, identity: Option<Identity>, stamp: FileVersion) -> io::Result<Self> {
        let ends = match hash_ends(&file, stamp.size) {
            Err(error) if platform::is_unsupported(&error) => None,
            hashed => Some(hashed?),
        };
        Ok(Self { file, snapshot: Snapshot { identity, stamp, ends } })
    }

    /// Goes on with a file that was opened before, unless this is another.
    pub fn into_sequel_of(self, earlier: &Snapshot) -> io::Result<Self> {
        let now = &self.snapshot;
        // Some mounts number a file afresh once they have forgotten it.
        let is_renumbered = now.stamp == earlier.stamp && now.ends == earlier.ends;
        if now.identity != earlier.identity && !is_renumbered {
            return Err(io::Error::other("it was replaced after it had been cut into parts"));
        }
        Ok(Self { snapshot: earlier.clone(), ..self })
    }

    pub fn can_seek(&self) -> bool {
        self.snapshot.ends.is_some()
    }

    pub fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        let read = platform::read_at(&self.file, into, offset)?;
        if read == 0 && offset < self.snapshot.stamp.size {
            return Err(shrunk());
        }
        self.verify()?;
        Ok(read)
    }

    fn verify(&self) -> io::Result<()> {
        let Snapshot { stamp, ends, .. } = self.snapshot;
        let mut now = FileVersion::of(&self.file.metadata()?);
        if now == stamp {
            return Ok(());
        }
        if now.size == stamp.size {
            // An append sets the time first, and the size a moment later.
            thread::sleep(Duration::from_millis(100));
            now = FileVersion::of(&self.file.metadata()?);
        }
        if now.size < stamp.size {
            return Err(shrunk());
        }
        if now.size == stamp.size
            || (self.can_seek() && Some(hash_ends(&self.file, stamp.size)?) != ends)
        {
            return Err(io::Error::other("it was modified during the run"));
        }
        Ok(())
    }
}

/// Reads in order, from where the file's cursor is.
impl Read for WatchedFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(into)?;
        self.verify()?;
        Ok(read)
    }
}

pub fn shrunk() -> io::Error {
    io::Error::other("it shrank during the run")
}

/// Hashes both ends of the first `size` bytes.
pub fn hash_ends(file: &File, size: u64) -> io::Result<u128> {
    let mut ends = [0; 2 * END_BYTES as usize];
    if size <= 2 * END_BYTES {
        platform::peek_at(file, &mut ends[..size as usize], 0)?;
    } else {
        let (first, last) = ends.split_at_mut(END_BYTES as usize);
        platform::peek_at(file, last, size - END_BYTES)?;
        platform::peek_at(file, first, 0)?;
    }
    Ok(XxHash3_128::oneshot(&ends))
}
