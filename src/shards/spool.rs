//! Holds what threads write until it is read back later in the run, in bounded memory.
//!
//! A mount of a bucket may write a file only once, from start to end, and shows it only once it is
//! closed. So the latest bytes are kept in memory, and each time that there are enough of them they
//! go to a private temporary file of their own, a *segment*.

use std::fs;
use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::io::output::staging::{Staging, Temporary};
use crate::io::platform;

const SEGMENT_BYTES: usize = 256 << 10;

/// Where some bytes are among all that a spool has been given.
pub type Place = Range<u64>;

pub struct Spool {
    folder: PathBuf,
    staging: Arc<Staging>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each with the offset of its first byte, in ascending order.
    segments: Vec<(u64, Temporary)>,
    /// The bytes that are in no segment yet, and the offset of the first.
    latest: Vec<u8>,
    latest_start: u64,
    /// The index and the bytes of the segment that was read last. Reads mostly come in order.
    cached: Option<(usize, Vec<u8>)>,
}

impl Spool {
    /// Returns an empty spool, whose segments will go in `folder`.
    pub fn new(folder: &Path, staging: &Arc<Staging>) -> Self {
        Self { folder: folder.into(), staging: Arc::clone(staging), state: Mutex::default() }
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<Place> {
        let state = &mut *self.state();
        if state.latest.len() >= SEGMENT_BYTES {
            let (mut file, segment) = self.staging.create(&self.folder, true)?;
            file.write_all(&state.latest)?;
            platform::close(file)?;
            state.segments.push((state.latest_start, segment));
            state.latest_start += state.latest.len() as u64;
            state.latest.clear();
        }
        let start = state.latest_start + state.latest.len() as u64;
        state.latest.extend(bytes);
        Ok(start..start + bytes.len() as u64)
    }

    /// Reads the bytes at these places, one after another.
    pub fn reader<'a>(&'a self, places: &'a [Place]) -> impl BufRead + 'a {
        BufReader::new(Joined { spool: self, places: places.iter(), current: Cursor::default() })
    }

    fn read(&self, place: &Place) -> io::Result<Vec<u8>> {
        let State { segments, latest, latest_start, cached } = &mut *self.state();
        let (start, bytes) = if place.start >= *latest_start {
            (*latest_start, &*latest)
        } else {
            let index = segments.partition_point(|(start, _)| *start <= place.start) - 1;
            let (start, Temporary(path)) = &segments[index];
            let segment = match cached.take() {
                Some((cached_index, bytes)) if cached_index == index => bytes,
                _ => fs::read(path)?,
            };
            (*start, &cached.insert((index, segment)).1)
        };
        let within = bytes.get((place.start - start) as usize..(place.end - start) as usize);
        Ok(within.ok_or_else(|| io::Error::other("a temporary file has changed"))?.into())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Joined<'a> {
    spool: &'a Spool,
    places: std::slice::Iter<'a, Place>,
    current: Cursor<Vec<u8>>,
}

impl Read for Joined<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.current.fill_buf()?.is_empty()
            && let Some(place) = self.places.next()
        {
            self.current = Cursor::new(self.spool.read(place)?);
        }
        self.current.read(into)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_in_any_order_and_leave_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let spool = Spool::new(folder.path(), &Staging::new());
        let mut pieces = Vec::from_iter((0..50).map(|byte| vec![byte; usize::from(byte) * 1000]));
        let mut places = Vec::from_iter(pieces.iter().map(|piece| spool.append(piece).unwrap()));
        assert!(fs::read_dir(&folder).unwrap().count() > 3);
        for _ in 0..2 {
            let mut bytes = Vec::new();
            spool.reader(&places).read_to_end(&mut bytes).unwrap();
            assert!(bytes == pieces.concat());
            pieces.reverse();
            places.reverse();
        }
        drop(spool);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
}
