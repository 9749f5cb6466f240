//! Keeps what a run learns of each *shard* (one output file in a folder), in bounded memory.
//!
//! A worker thread writes a [`Note`] with its shard's counts, warnings and skipped records. The
//! note waits in the [`Spool`] until the coordinator reports it, in input order. Under `--resume`,
//! each note is also stored in a hidden folder among the outputs, after a [`NoteHeader`] that says
//! when a later run may use the note instead of redoing the shard.
//!
//! A note can contain the text of skipped records. So each note has a file of its own, which only
//! its owner can read, and which is removed as soon as the shard is replaced.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Cursor, ErrorKind, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use candymill_base::error::{Error, Result};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use super::lock::FolderLock;
use super::plan::{Plan, Shard, refuse_other_forms, refuse_other_origin};
use crate::io::output::origin::HIDDEN_FOLDER;
use crate::io::output::staging::{Staging, TempFile};
use crate::io::{FileVersion, checksum, display_name, platform};
use crate::pipeline::Warning;
use crate::stats::{Stats, SummaryCounts};

/// The notes of this run and of earlier runs into a folder. It holds the folder's lock.
pub struct Journal {
    /// The output folder's name, for messages.
    pub name: String,
    /// For each shard, what an earlier run recorded of it, if this run can skip the shard.
    pub earlier: Vec<Option<Resumable>>,
    pub spool: Spool,
    folder: PathBuf,
    /// All that the outputs depend on besides their inputs, or `None` if this run does not resume.
    settings: Option<String>,
    /// Declared last, so that the lock is released only after the spool has removed its files.
    lock: FolderLock,
}

/// What a later run must know in order to skip a shard.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Resumable {
    /// The shard's [`Journal::work_hash`] from before its input was read.
    pub work: u128,
    /// Whether some record had every field that the task looks for.
    pub has_good_record: bool,
}

/// The first line of a shard's note file, which says what the note is valid for.
#[derive(Serialize, Deserialize)]
struct NoteHeader {
    output: String,
    /// The version of the output when it was committed.
    version: FileVersion,
    resumable: Resumable,
    /// The checksum of the note, which follows this line.
    checksum: u128,
}

impl Journal {
    /// Creates the folder and locks the plan's outputs. A run that `resumes` also finds the shards
    /// that were finished with the same `settings`.
    ///
    /// Fails if another run is writing those outputs, or if writing them would replace or double
    /// results that the folder holds. The results are examined only under the lock, when no other
    /// run can add to them.
    pub fn open(plan: &Plan, settings: String, resumes: bool) -> Result<Self> {
        let name = display_name(&plan.folder);
        fs::create_dir_all(&plan.folder).map_err(Error::storing(&name))?;
        let lock = FolderLock::acquire(plan, &settings, resumes)?;
        let mut journal = Self {
            name,
            earlier: vec![None; plan.shards.len()],
            spool: Spool::new(&plan.folder, &lock.staging),
            folder: plan.folder.clone(),
            settings: resumes.then_some(settings),
            lock,
        };
        refuse_other_forms(plan)?;
        let mut headers = journal.read_headers();
        for (index, shard) in plan.shards.iter().enumerate() {
            refuse_other_origin(plan, shard)?;
            let header = headers.remove(&journal.note_path(shard));
            journal.earlier[index] = header
                .filter(|header| journal.is_still_valid(shard, header))
                .map(|header| header.resumable);
        }
        Ok(journal)
    }

    pub fn staging(&self) -> &Arc<Staging> {
        &self.lock.staging
    }

    /// Returns the headers of the notes whose shards still exist, by the paths of the note files.
    /// Removes the notes on shards that have gone or changed.
    fn read_headers(&self) -> HashMap<PathBuf, NoteHeader> {
        let mut headers = HashMap::new();
        for entry in fs::read_dir(self.folder.join(HIDDEN_FOLDER)).into_iter().flatten().flatten() {
            let path = entry.path();
            let Ok((header, _)) = open_note(&path) else {
                // Remove the logs in which version 0.2.0 kept its notes, since anyone can read
                // them.
                if path.extension().is_some_and(|ending| ending == "log") {
                    fs::remove_file(path).ok();
                }
                continue;
            };
            if FileVersion::for_path(&self.folder.join(&header.output)) == Some(header.version) {
                headers.insert(path, header);
            } else {
                fs::remove_file(&path).ok();
            }
        }
        headers
    }

    /// Whether a stored note is intact, and describes exactly the work that this run would do.
    fn is_still_valid(&self, shard: &Shard, header: &NoteHeader) -> bool {
        self.work_hash(shard) == Some(header.resumable.work)
            && self.stored_note(shard).and_then(checksum).is_ok_and(|sum| sum == header.checksum)
    }

    /// Returns a hash of all that a shard's output depends on, including its input's present state.
    /// Returns `None` if this run does not resume, or if the input has changed since the run found
    /// it.
    pub fn work_hash(&self, shard: &Shard) -> Option<u128> {
        let release = env!("CARGO_PKG_VERSION");
        let Shard { name, origin, part, file, whole_output: _ } = shard;
        let range = file.part.as_ref().map(|part| &part.range);
        let work =
            (release, self.settings.as_ref()?, name, origin, part, range, file.change_key()?);
        Some(XxHash3_128::oneshot(format!("{work:?}").as_bytes()))
    }

    /// Returns a reader of the note that an earlier run has stored for a shard.
    pub fn stored_note(&self, shard: &Shard) -> io::Result<impl BufRead + use<>> {
        Ok(open_note(&self.note_path(shard))?.1)
    }

    /// Records that a shard's output has been committed, and removes any note on the output that it
    /// replaced. Fails if the new note file cannot be written.
    ///
    /// `note` is given, by its ranges in the spool, if later runs may skip the shard.
    pub fn record_commit(
        &self,
        shard: &Shard,
        note: Option<(Resumable, &[SpoolRange])>,
    ) -> Result<()> {
        let path = self.note_path(shard);
        fs::remove_file(&path).ok();
        let Some((resumable, ranges)) = note else { return Ok(()) };
        match self.write_note(&path, shard, resumable, ranges) {
            // Another run with the same inputs and settings has just written this note.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            written => written.map_err(Error::storing(display_name(path))),
        }
    }

    /// Writes a shard's note file: the header, and then the note at `ranges` in the spool.
    fn write_note(
        &self,
        path: &Path,
        shard: &Shard,
        resumable: Resumable,
        ranges: &[SpoolRange],
    ) -> io::Result<()> {
        let output = shard.output();
        let Some(version) = FileVersion::for_path(&self.folder.join(&output)) else {
            return Ok(());
        };
        let header = NoteHeader {
            output: display_name(&output),
            version,
            resumable,
            checksum: checksum(self.spool.reader(ranges))?,
        };
        fs::create_dir_all(self.folder.join(HIDDEN_FOLDER))?;
        // `true` makes the file private.
        let mut file = BufWriter::new(platform::create_new(path, true)?);
        serde_json::to_writer(&mut file, &header)?;
        file.write_all(b"\n")?;
        io::copy(&mut self.spool.reader(ranges), &mut file)?;
        platform::close(file.into_inner()?)
    }

    fn note_path(&self, shard: &Shard) -> PathBuf {
        let hash = XxHash3_128::oneshot(shard.output().as_os_str().as_encoded_bytes());
        self.folder.join(HIDDEN_FOLDER).join(format!("{hash:032x}.note"))
    }
}

/// Opens a note file, and returns its header with a reader of the note that follows.
fn open_note(path: &Path) -> io::Result<(NoteHeader, BufReader<File>)> {
    let mut file = BufReader::new(File::open(path)?);
    let mut line = Vec::new();
    file.read_until(b'\n', &mut line)?;
    Ok((serde_json::from_slice(&line)?, file))
}

/// The counts of a shard, up to its end or its error. Locations count from the shard's own start.
///
/// It is stored as a line of JSON, which is followed by the shard's [events](Event).
#[derive(Serialize, Deserialize)]
pub struct Note {
    pub stats: Stats,
    pub extras: SummaryCounts,
    pub lines: u64,
    /// The uncompressed size of the shard's input.
    pub text_bytes: u64,
}

/// A warning or a skipped record, which is stored as a line of JSON. The line of a skipped record
/// is followed by `text_len` bytes of that record's text.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Warning { line: u64, warning: Warning },
    Skipped { line: u64, record: u64, cause: String, in_document: bool, text_len: u64 },
}

/// How many bytes a spool gathers in memory before it moves them to a segment.
const SEGMENT_BYTES: usize = 256 << 10;

/// The offsets of some bytes among all that have been appended to a [`Spool`].
pub type SpoolRange = Range<u64>;

/// An append-only store that threads share, and that is read back later in the run. It takes
/// bounded memory.
///
/// A mounted cloud bucket may write a file only once, from start to end, and shows it only once it
/// is closed. So the latest bytes are kept in memory, and whenever there are enough of them they go
/// to a private temporary file of their own, a *segment*.
pub struct Spool {
    folder: PathBuf,
    staging: Arc<Staging>,
    state: Mutex<SpoolState>,
}

#[derive(Default)]
struct SpoolState {
    /// The segments in ascending order, each with the offset of its first byte.
    segments: Vec<(u64, TempFile)>,
    /// The bytes that are not in a segment yet.
    latest: Vec<u8>,
    /// The offset of the first byte of `latest`.
    latest_start: u64,
    /// The index and the bytes of the segment that was read last. Reads mostly come in order.
    cached: Option<(usize, Vec<u8>)>,
}

impl Spool {
    /// Returns an empty spool, whose segments will go in `folder`.
    fn new(folder: &Path, staging: &Arc<Staging>) -> Self {
        Self { folder: folder.into(), staging: Arc::clone(staging), state: Mutex::default() }
    }

    /// Stores some bytes, and returns where they are. Fails if a segment cannot be written.
    pub fn append(&self, bytes: &[u8]) -> io::Result<SpoolRange> {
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

    /// Returns a reader of the bytes in these ranges, one range after another.
    pub fn reader<'a>(&'a self, ranges: &'a [SpoolRange]) -> impl BufRead + 'a {
        BufReader::new(SpoolReader {
            spool: self,
            ranges: ranges.iter(),
            current: Cursor::default(),
        })
    }

    /// Returns the bytes of one call of [`Self::append`], which never span two segments.
    fn read(&self, range: &SpoolRange) -> io::Result<Vec<u8>> {
        let SpoolState { segments, latest, latest_start, cached } = &mut *self.state();
        let (start, bytes) = if range.start >= *latest_start {
            (*latest_start, &*latest)
        } else {
            let index = segments.partition_point(|(start, _)| *start <= range.start) - 1;
            let (start, TempFile(path)) = &segments[index];
            let segment = match cached.take() {
                Some((cached_index, bytes)) if cached_index == index => bytes,
                _ => fs::read(path)?,
            };
            (*start, &cached.insert((index, segment)).1)
        };
        let within = bytes.get((range.start - start) as usize..(range.end - start) as usize);
        Ok(within.ok_or_else(|| io::Error::other("a temporary file has changed"))?.into())
    }

    fn state(&self) -> MutexGuard<'_, SpoolState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reads a sequence of ranges from a [`Spool`] as one stream.
struct SpoolReader<'a> {
    spool: &'a Spool,
    ranges: std::slice::Iter<'a, SpoolRange>,
    current: Cursor<Vec<u8>>,
}

impl Read for SpoolReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.current.fill_buf()?.is_empty()
            && let Some(range) = self.ranges.next()
        {
            self.current = Cursor::new(self.spool.read(range)?);
        }
        self.current.read(into)
    }
}

/// The most bytes that are appended to the spool at a time.
pub const MAX_APPEND_BYTES: usize = 64 << 10;

/// Appends to the spool, which other threads append to as well, and remembers where its bytes went.
pub struct SpoolWriter<'a> {
    pub spool: &'a Spool,
    pub ranges: Vec<SpoolRange>,
}

impl Write for SpoolWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let block = &bytes[..bytes.len().min(MAX_APPEND_BYTES)];
        self.ranges.push(self.spool.append(block)?);
        Ok(block.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_in_any_order_and_leave_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let spool = Spool::new(folder.path(), &Staging::new());
        let mut blocks = Vec::from_iter((0..50).map(|byte| vec![byte; usize::from(byte) * 1000]));
        let mut ranges = Vec::from_iter(blocks.iter().map(|block| spool.append(block).unwrap()));
        assert!(fs::read_dir(&folder).unwrap().count() > 3);
        for _ in 0..2 {
            let mut bytes = Vec::new();
            spool.reader(&ranges).read_to_end(&mut bytes).unwrap();
            assert!(bytes == blocks.concat());
            blocks.reverse();
            ranges.reverse();
        }
        drop(spool);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
}
