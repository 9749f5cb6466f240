//! A series of entries that threads add to and read back, on any file system.
//!
//! A mount of a bucket may write a file only once, from start to end, and shows it only once it is
//! closed. So a log is a chain of *segments*, each named by its offset in the whole. The last one
//! is open, and is read from a copy in memory. The others are closed for good.
//!
//! An entry is a checksum, a length, a kind and its bytes. A log is trusted up to its first flaw.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use twox_hash::XxHash3_128;

use crate::files::output::staging::{Temporary, temporary_name};
use crate::files::platform;

const SEGMENT_BYTES: usize = 256 << 10;

/// A machine that dies loses the open segment, if it is on a mount of a bucket.
const SEGMENT_AGE: Duration = Duration::from_secs(10);

const HEADER_BYTES: usize = 8 + 8 + 1;

/// Where an entry's bytes are in its log.
pub type Place = Range<u64>;

/// The closed segments of a run's log.
pub struct Chain {
    folder: PathBuf,
    pub run: String,
    /// Whether it outlasts the run.
    is_kept: bool,
    /// Ascending.
    starts: Vec<u64>,
    len: u64,
}

/// The segment that was read last. Entries are mostly read in their order.
#[derive(Default)]
pub struct Cache {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl Chain {
    pub fn new(folder: &Path, run: &str, is_kept: bool) -> Self {
        Self { folder: folder.into(), run: run.into(), is_kept, starts: Vec::new(), len: 0 }
    }

    /// Reads a log that was kept, and visits each entry's kind and bytes.
    pub fn scan(folder: &Path, run: &str, mut visit: impl FnMut(u8, &[u8])) -> Self {
        let mut chain = Self::new(folder, run, true);
        while let Ok(segment) = fs::read(chain.path(chain.len)) {
            let mut rest = &segment[..];
            while let Some((kind, bytes)) = first_entry(rest) {
                visit(kind, bytes);
                rest = &rest[HEADER_BYTES + bytes.len()..];
            }
            chain.push(segment.len());
            if segment.is_empty() || !rest.is_empty() {
                break;
            }
        }
        chain
    }

    /// The run whose kept segment has this name.
    pub fn run_of(name: &str) -> Option<&str> {
        Some(name.strip_suffix(".log")?.split_once('-')?.0)
    }

    fn path(&self, start: u64) -> PathBuf {
        if self.is_kept {
            self.folder.join(format!("{}-{start}.log", self.run))
        } else {
            self.folder.join(temporary_name(&self.run, &format!("log-{start}")))
        }
    }

    fn push(&mut self, segment_len: usize) {
        self.starts.push(self.len);
        self.len += segment_len as u64;
    }

    /// The segment that holds a place, and the place within it.
    fn locate(&self, place: &Place) -> (PathBuf, Range<usize>) {
        let later = self.starts.partition_point(|&start| start <= place.start);
        let start = self.starts[..later].last().map_or(0, |&start| start);
        (self.path(start), within(place, start))
    }

    pub fn read(&self, place: &Place, cache: &mut Cache) -> io::Result<Vec<u8>> {
        cache.read(self.locate(place))
    }
}

impl Cache {
    fn read(&mut self, (path, range): (PathBuf, Range<usize>)) -> io::Result<Vec<u8>> {
        if self.path != path {
            self.bytes = fs::read(&path)?;
            self.path = path;
        }
        copy_of(&self.bytes, range)
    }
}

fn within(place: &Place, segment_start: u64) -> Range<usize> {
    (place.start - segment_start) as usize..(place.end - segment_start) as usize
}

fn copy_of(segment: &[u8], range: Range<usize>) -> io::Result<Vec<u8>> {
    Ok(segment.get(range).ok_or_else(|| io::Error::other("a file of notes has changed"))?.into())
}

fn first_entry(segment: &[u8]) -> Option<(u8, &[u8])> {
    let (sum, rest) = segment.split_first_chunk()?;
    let (len, rest) = rest.split_first_chunk()?;
    let (&kind, rest) = rest.split_first()?;
    let bytes = rest.get(..usize::try_from(u64::from_le_bytes(*len)).ok()?)?;
    (checksum(kind, bytes) == *sum).then_some((kind, bytes))
}

fn checksum(kind: u8, bytes: &[u8]) -> [u8; 8] {
    (XxHash3_128::oneshot_with_seed(kind.into(), bytes) as u64).to_le_bytes()
}

/// The log of this run.
pub struct Log(Mutex<Writer>);

struct Writer {
    closed: Chain,
    /// With when it was made.
    open: Option<(File, Instant)>,
    /// What the open segment holds.
    copy: Vec<u8>,
    /// The first failure. Nothing after it could be trusted.
    failure: Option<String>,
    temporaries: Vec<Temporary>,
}

impl Log {
    /// Takes an empty chain.
    pub fn new(closed: Chain) -> Self {
        let writer =
            Writer { closed, open: None, copy: Vec::new(), failure: None, temporaries: Vec::new() };
        Self(Mutex::new(writer))
    }

    pub fn append(&self, kind: u8, bytes: &[u8]) -> io::Result<Place> {
        self.writer().attempt(|writer| writer.append(kind, bytes))
    }

    pub fn read(&self, place: &Place, cache: &mut Cache) -> io::Result<Vec<u8>> {
        let writer = self.writer();
        if place.start >= writer.closed.len {
            return copy_of(&writer.copy, within(place, writer.closed.len));
        }
        let location = writer.closed.locate(place);
        drop(writer);
        cache.read(location)
    }

    /// Stores what has waited too long. Fails if any write has.
    pub fn tend(&self) -> io::Result<()> {
        self.writer().attempt(|writer| match writer.open {
            Some((_, made)) if writer.closed.is_kept && made.elapsed() > SEGMENT_AGE => {
                writer.close_segment()
            }
            _ => Ok(()),
        })
    }

    /// Stores all entries so far.
    pub fn flush(&self) -> io::Result<()> {
        self.writer().attempt(Writer::close_segment)
    }

    fn writer(&self) -> MutexGuard<'_, Writer> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Writer {
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> io::Result<T>) -> io::Result<T> {
        if let Some(failure) = &self.failure {
            return Err(io::Error::other(failure.clone()));
        }
        step(self).inspect_err(|error| self.failure = Some(error.to_string()))
    }

    fn append(&mut self, kind: u8, bytes: &[u8]) -> io::Result<Place> {
        if self.copy.len() >= SEGMENT_BYTES {
            self.close_segment()?;
        }
        let (mut file, made) = match self.open.take() {
            Some(open) => open,
            None => (self.create_segment()?, Instant::now()),
        };
        let start = self.copy.len();
        self.copy.extend(checksum(kind, bytes));
        self.copy.extend((bytes.len() as u64).to_le_bytes());
        self.copy.push(kind);
        self.copy.extend(bytes);
        file.write_all(&self.copy[start..])?;
        self.open = Some((file, made));
        let end = self.closed.len + self.copy.len() as u64;
        Ok((end - bytes.len() as u64)..end)
    }

    fn create_segment(&mut self) -> io::Result<File> {
        let path = self.closed.path(self.closed.len);
        if self.closed.is_kept {
            return File::options().write(true).create_new(true).open(path);
        }
        let (file, temporary) = Temporary::create(path)?;
        self.temporaries.push(temporary);
        Ok(file)
    }

    fn close_segment(&mut self) -> io::Result<()> {
        if let Some((file, _)) = self.open.take() {
            platform::close(file)?;
            self.closed.push(self.copy.len());
            self.copy.clear();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A kept log of several segments, and its entries.
    fn written() -> (tempfile::TempDir, Log, Vec<(Place, Vec<u8>)>) {
        let folder = tempfile::tempdir().unwrap();
        let log = Log::new(Chain::new(folder.path(), "run", true));
        let entry = |number: u8| {
            let bytes = vec![number; usize::from(number) * 1000];
            (log.append(number, &bytes).unwrap(), bytes)
        };
        let entries = (0..50).map(entry).collect();
        (folder, log, entries)
    }

    fn kinds_in(folder: &Path) -> Vec<u8> {
        let mut kinds = Vec::new();
        Chain::scan(folder, "run", |kind, _| kinds.push(kind));
        kinds
    }

    #[test]
    fn entries_come_back_during_the_run_and_after_it() {
        let (folder, log, entries) = written();
        let cache = &mut Cache::default();
        for (place, bytes) in entries.iter().rev() {
            assert!(log.read(place, cache).unwrap() == *bytes);
        }
        log.flush().unwrap();
        let chain = Chain::scan(folder.path(), "run", |_, _| {});
        assert!(chain.starts.len() > 3);
        for (place, bytes) in &entries {
            assert!(chain.read(place, cache).unwrap() == *bytes);
        }
    }

    #[test]
    fn nothing_after_a_flaw_is_trusted() {
        let (folder, log, entries) = written();
        log.flush().unwrap();
        assert_eq!(kinds_in(folder.path()), Vec::from_iter(0..50));
        let path = folder.path().join("run-0.log");
        let whole = fs::read(&path).unwrap();
        let end_of_third = entries[2].0.end as usize;
        let mut flipped = whole.clone();
        flipped[end_of_third + 100] ^= 1;
        for damaged in [&whole[..end_of_third], &whole[..end_of_third + 5], &flipped] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(kinds_in(folder.path()), [0, 1, 2]);
        }
    }
}
