//! The sources of input bytes: regular files, the parts into which `--parts` cuts a file, and
//! streams.
//!
//! An [`Input`] describes a source, and opening it gives a [`RawInput`]. A regular file is read by
//! offset, as a [`FileRange`], so that many threads can read it at once. Every read of a regular
//! file goes through a [`CheckedFile`], so a file that is rewritten during a run causes an error,
//! and never a mix of two versions.

use std::fmt::Debug;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, UNIX_EPOCH};

use candymill_base::error::{Error, Result};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use super::compress::Codec;
use super::decompress::READ_BYTES;
use super::paths::{display_name, has_parquet_name};
use super::platform::{self, Identity};
use crate::parquet::ParquetFile;

pub const STDIN_NAME: &str = "<stdin>";

/// One input of a run, which has not been opened for reading yet.
pub struct Input {
    pub name: String,
    /// The size in bytes, if the input is a regular file. A read of any other input may block.
    pub size: Option<u64>,
    /// The file's identity, which reveals duplicate inputs and outputs that clash with them.
    pub identity: Option<Identity>,
    /// Whether the input is a [`Part`] of a file. A part is known to be plain lines, so its first
    /// bytes are not examined for compression or for a multi-line JSON document.
    pub is_part: bool,
    source: Source,
}

enum Source {
    File(RegularFile),
    /// A FIFO or a device.
    Special(Box<Path>),
    /// Standard input, or a reader that the caller supplied.
    Stream(Box<dyn Read + Send>),
}

impl Input {
    pub fn from_stream(name: &str, stream: impl Read + Send + 'static) -> Self {
        let source = Source::Stream(Box::new(stream));
        Self { name: name.into(), size: None, identity: None, is_part: false, source }
    }

    /// Returns the input at `path`, or standard input for `-`. Fails if the file's metadata cannot
    /// be read.
    pub fn from_path(path: &Path) -> Result<Self> {
        if path == "-" || (cfg!(windows) && path == "/dev/stdin") {
            return Self::stdin().map_err(Error::reading(STDIN_NAME));
        }
        Self::in_folder(path, 1)
    }

    /// Returns the input for a file that lies `depth` levels into an input folder. Fails if the
    /// file's metadata cannot be read.
    pub(super) fn in_folder(path: &Path, depth: usize) -> Result<Self> {
        let name = display_name(path);
        if let Some(device) = platform::device_named(path) {
            let source = Source::Special(device.into());
            return Ok(Self { name, size: None, identity: None, is_part: false, source });
        }
        platform::check_name(path).map_err(Error::reading(&name))?;
        let metadata = fs::metadata(path).map_err(Error::reading(&name))?;
        let identity = platform::identity(path, &metadata);
        let source = if metadata.is_file() {
            Source::File(RegularFile {
                path: path.into(),
                depth,
                identity: identity.clone(),
                version: FileVersion::from_metadata(&metadata),
                part: None,
            })
        } else {
            Source::Special(path.into())
        };
        let size = metadata.is_file().then_some(metadata.len());
        Ok(Self { name, size, identity, is_part: false, source })
    }

    pub fn from_file(name: &str, file: RegularFile, size: u64) -> Self {
        let is_part = file.part.is_some();
        let source = Source::File(file);
        Self { name: name.into(), size: Some(size), identity: None, is_part, source }
    }

    fn stdin() -> io::Result<Self> {
        let stdin = platform::duplicate(platform::STDIN)?;
        let Some(metadata) = platform::regular_metadata(&stdin) else {
            return Ok(Self::from_stream(STDIN_NAME, platform::interruptible(stdin)));
        };
        let identity = platform::open_file_identity(&stdin);
        let file = CheckedFile::new(stdin, None, FileVersion::from_metadata(&metadata))?;
        Ok(Self { size: Some(metadata.len()), identity, ..Self::from_stream(STDIN_NAME, file) })
    }

    /// Whether the input is a regular file whose name or first bytes say that it is Parquet.
    pub fn is_parquet(&self) -> bool {
        let Source::File(RegularFile { path, .. }) = &self.source else { return false };
        let mut magic = [0; 4];
        has_parquet_name(path)
            || (File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
                && magic == *b"PAR1")
    }

    /// Returns the input's name, and its file if it is a regular file with a path.
    pub fn into_file(self) -> (String, Option<RegularFile>) {
        match self.source {
            Source::File(file) => (self.name, Some(file)),
            _ => (self.name, None),
        }
    }

    /// Opens the input. Fails if it cannot be opened, if it has shrunk since it was discovered, if
    /// it is a part of a file that has been replaced, or if it is named like a compressed file but
    /// is empty.
    pub fn open(self) -> io::Result<RawInput> {
        match self.source {
            Source::Stream(stream) => Ok(RawInput::Stream(stream)),
            Source::Special(path) => Ok(RawInput::Stream(Box::new(File::open(path)?))),
            Source::File(file) => file.open(),
        }
    }
}

/// A regular file that is an input, as it was when it was discovered.
#[derive(Clone)]
pub struct RegularFile {
    pub path: Box<Path>,
    /// The number of trailing components of `path` that lie within the input folder in which the
    /// file was found. It is 1 for a file that the user named.
    pub depth: usize,
    pub identity: Option<Identity>,
    pub version: FileVersion,
    /// The part of the file to read, or `None` to read all of it.
    pub part: Option<Part>,
}

/// A range of whole lines in a file of plain text, which is read as an input of its own.
#[derive(Clone)]
pub struct Part {
    pub range: Range<u64>,
    /// The state of the file when it was cut into parts. The range is valid only for that content.
    pub cut_from: Arc<Snapshot>,
}

impl RegularFile {
    /// Returns a value for `--resume` to compare, which differs once the file has been changed,
    /// even by a program that keeps its size and modification time. Returns `None` if the file is
    /// no longer as it was discovered.
    ///
    /// The value includes the file's change time, which no program can set back. For file systems
    /// that do not keep that time, it also includes a hash of the file's first and last bytes. If
    /// the platform gives no change time at all, every byte of the file or part is hashed instead.
    pub fn change_key(&self) -> Option<impl Debug + use<>> {
        let file = File::open(&self.path).ok()?;
        let metadata =
            file.metadata().ok().filter(|now| FileVersion::from_metadata(now) == self.version)?;
        let change_time = platform::change_time(&metadata);
        let hash = match change_time {
            Some(_) => hash_ends(&file, self.version.size).ok(),
            None => Some(self.hash_content().ok()?),
        };
        Some((self.version, change_time, hash))
    }

    fn hash_content(&self) -> io::Result<u128> {
        checksum(BufReader::with_capacity(READ_BYTES, self.clone().open()?.into_stream()))
    }

    fn open(self) -> io::Result<RawInput> {
        let file = File::open(&self.path)?;
        let metadata = file.metadata()?;
        let identity = platform::identity(&self.path, &metadata);
        // Only the same file can shrink. One that has replaced it is simply read instead.
        if identity == self.identity && metadata.len() < self.version.size {
            return Err(shrunk_error());
        }
        let file = CheckedFile::new(file, identity, FileVersion::from_metadata(&metadata))?;
        if let Some(Part { range, cut_from }) = self.part {
            let file = Arc::new(file.with_snapshot(&cut_from)?);
            return Ok(RawInput::File(FileRange { file, range }));
        }
        let codec = Codec::from_extension(&self.path);
        if matches!(codec, Codec::Gzip | Codec::Zstd) && metadata.len() == 0 {
            return Err(io::Error::other("the archive is cut short: it has no bytes at all"));
        }
        if !file.can_seek() {
            return Ok(RawInput::Stream(Box::new(file)));
        }
        Ok(RawInput::File(FileRange { file: Arc::new(file), range: 0..u64::MAX }))
    }
}

/// An open input's bytes as they are stored, before any decompression.
pub enum RawInput {
    /// A file that can be read at any offset.
    File(FileRange),
    /// An input that can only be read in order.
    Stream(Box<dyn Read + Send>),
}

impl RawInput {
    /// Opens the input as a Parquet file. Fails if it is not a sound one, or cannot seek.
    pub fn into_parquet(self) -> io::Result<ParquetFile> {
        match self {
            Self::File(file_range) => ParquetFile::open(file_range),
            Self::Stream(_) => Err(io::Error::other(
                "this is a Parquet file, which is read from its end and so not through a pipe or \
                 standard input; name the file",
            )),
        }
    }

    pub fn into_stream(self) -> Box<dyn Read + Send> {
        match self {
            Self::File(file_range) => Box::new(file_range),
            Self::Stream(stream) => stream,
        }
    }
}

/// A byte range of a regular file, which any thread can read without disturbing the others.
///
/// Reading advances `range.start`. The range may reach past the end of the file.
#[derive(Clone)]
pub struct FileRange {
    pub file: Arc<CheckedFile>,
    pub range: Range<u64>,
}

impl FileRange {
    /// Returns another range of the same file. The offsets count from the start of the file.
    pub fn with_range(&self, range: Range<u64>) -> Self {
        Self { file: Arc::clone(&self.file), range }
    }

    /// Finds a line boundary after `from` that cannot lie inside a record, and returns its offset.
    /// Returns `None` if none shows within `max_distance` bytes, and fails if the file cannot be
    /// read.
    ///
    /// The line before such a boundary ends in `}` or `]`, and the next line that is not blank
    /// starts with neither of those, nor with a comma. So the boundary cannot lie between a label
    /// such as `board =` and its matrix, or inside a matrix that spans lines.
    pub fn next_boundary(&self, from: u64, max_distance: u64) -> io::Result<Option<u64>> {
        const FIRST_READ_BYTES: u64 = 1 << 10;
        const MAX_READ_BYTES: u64 = 64 << 10;
        let mut rest = self.with_range(from..from.saturating_add(max_distance).min(self.range.end));
        let mut text = Vec::new();
        let mut read_bytes = FIRST_READ_BYTES;
        let mut ends_in_bracket = false;
        // The offset just after a line that ends in a bracket, until the next line confirms it.
        let mut candidate = None;
        loop {
            let mut offset = rest.range.start;
            text.clear();
            text.reserve(read_bytes as usize);
            if rest.by_ref().take(read_bytes).read_to_end(&mut text)? == 0 {
                return Ok(None);
            }
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', &text).chain([text.len()]) {
                let line = text[start..end].trim_ascii();
                if let Some(first) = line.first() {
                    if candidate.is_some() && !b",]}".contains(first) {
                        return Ok(candidate);
                    }
                    candidate = None;
                    ends_in_bracket = matches!(line.last(), Some(b'}' | b']'));
                }
                offset += (end + 1 - start) as u64;
                if ends_in_bracket && end < text.len() {
                    candidate.get_or_insert(offset);
                }
                start = end + 1;
            }
            read_bytes = MAX_READ_BYTES.min(4 * read_bytes);
        }
    }
}

impl Read for FileRange {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = self.range.end.saturating_sub(self.range.start).min(into.len() as u64) as usize;
        if len == 0 {
            return Ok(0);
        }
        let read = self.file.read_at(&mut into[..len], self.range.start)?;
        self.range.start += read as u64;
        Ok(read)
    }
}

/// A regular file that may grow while it is read, but whose reads fail once it has shrunk or been
/// rewritten.
///
/// After each read, the file's size and modification time are compared with the [`Snapshot`]. If
/// the file has grown, the first and last bytes of its old content tell an append from a rewrite. A
/// read therefore never returns text from a rewritten file.
pub struct CheckedFile {
    file: File,
    pub snapshot: Snapshot,
}

impl CheckedFile {
    fn new(file: File, identity: Option<Identity>, version: FileVersion) -> io::Result<Self> {
        let ends_hash = match hash_ends(&file, version.size) {
            Err(error) if platform::is_unsupported(&error) => None,
            hashed => Some(hashed?),
        };
        Ok(Self { file, snapshot: Snapshot { identity, version, ends_hash } })
    }

    /// Makes later reads check against an `earlier` snapshot of the same file. Fails if another
    /// file has taken its place since then.
    fn with_snapshot(self, earlier: &Snapshot) -> io::Result<Self> {
        let now = &self.snapshot;
        // Some mounts give a file a new inode number once it has left their cache.
        let is_renumbered = now.version == earlier.version && now.ends_hash == earlier.ends_hash;
        if now.identity != earlier.identity && !is_renumbered {
            return Err(io::Error::other("it was replaced after it had been cut into parts"));
        }
        Ok(Self { snapshot: earlier.clone(), ..self })
    }

    fn can_seek(&self) -> bool {
        self.snapshot.ends_hash.is_some()
    }

    /// Reads at an offset. Fails if the file has shrunk or been rewritten.
    fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        let read = platform::read_at(&self.file, into, offset)?;
        if read == 0 && offset < self.snapshot.version.size {
            return Err(shrunk_error());
        }
        self.verify()?;
        Ok(read)
    }

    /// Fails if the file has changed since the snapshot in any way other than an append.
    fn verify(&self) -> io::Result<()> {
        let Snapshot { version, ends_hash, .. } = self.snapshot;
        let mut now = FileVersion::from_metadata(&self.file.metadata()?);
        if now == version {
            return Ok(());
        }
        if now.size == version.size {
            // An append sets the time first and the size a moment later, so wait and look again.
            thread::sleep(Duration::from_millis(100));
            now = FileVersion::from_metadata(&self.file.metadata()?);
        }
        if now.size < version.size {
            return Err(shrunk_error());
        }
        if now.size == version.size
            || (self.can_seek() && Some(hash_ends(&self.file, version.size)?) != ends_hash)
        {
            return Err(io::Error::other("it was modified during the run"));
        }
        Ok(())
    }
}

/// Reads in order from the file's cursor, for standard input and for files that cannot seek.
impl Read for CheckedFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(into)?;
        self.verify()?;
        Ok(read)
    }
}

/// The state of a file when it was first opened.
#[derive(Clone)]
pub struct Snapshot {
    identity: Option<Identity>,
    pub version: FileVersion,
    /// A hash of the file's first and last bytes, or `None` if the file cannot seek.
    ends_hash: Option<u128>,
}

const HASHED_END_BYTES: u64 = 1024;

pub fn shrunk_error() -> io::Error {
    io::Error::other("it shrank during the run")
}

/// Hashes both ends of the first `size` bytes of `file`. Fails if the file cannot seek.
fn hash_ends(file: &File, size: u64) -> io::Result<u128> {
    let mut ends = [0; 2 * HASHED_END_BYTES as usize];
    if size <= 2 * HASHED_END_BYTES {
        platform::peek_at(file, &mut ends[..size as usize], 0)?;
    } else {
        let (first, last) = ends.split_at_mut(HASHED_END_BYTES as usize);
        platform::peek_at(file, last, size - HASHED_END_BYTES)?;
        platform::peek_at(file, first, 0)?;
    }
    Ok(XxHash3_128::oneshot(&ends))
}

/// Returns a hash of all the bytes that are left in `reader`.
pub fn checksum(mut reader: impl BufRead) -> io::Result<u128> {
    let mut hasher = XxHash3_128::new();
    while let bytes @ [_, ..] = reader.fill_buf()? {
        hasher.write(bytes);
        let len = bytes.len();
        reader.consume(len);
    }
    Ok(hasher.finish_128())
}

/// A file's size and modification time, which tell whether it has changed without reading it.
///
/// The files that `--resume` keeps store this type, and a hash of its `Debug` form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileVersion {
    pub size: u64,
    /// The modification time, in nanoseconds since 1970.
    modified: i128,
}

impl FileVersion {
    pub fn from_metadata(metadata: &Metadata) -> Self {
        let modified = match metadata.modified().unwrap_or(UNIX_EPOCH).duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        Self { size: metadata.len(), modified }
    }

    /// Returns the version of the regular file at `path`, or `None` if there is no such file.
    pub fn for_path(path: &Path) -> Option<Self> {
        Some(Self::from_metadata(&path.metadata().ok().filter(Metadata::is_file)?))
    }
}
