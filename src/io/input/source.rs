//! One input, not yet opened.

use std::fmt::Debug;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::section::Section;
use super::watched::{Snapshot, WatchedFile, hash_ends, shrunk};
use crate::io::codec::Codec;
use crate::io::platform::{self, Identity};
use crate::io::stamp::FileVersion;
use candymill_base::error::{Error, Result};

pub const STDIN_NAME: &str = "<stdin>";

pub struct Input {
    pub name: String,
    /// Known for regular files, which also never keep a reader waiting.
    pub size: Option<u64>,
    pub identity: Option<Identity>,
    /// It was cut from a file of plain lines, so its start decides no format and no framing.
    pub is_part: bool,
    origin: Origin,
}

enum Origin {
    File(RegularFile),
    /// A FIFO or a device.
    Special(Box<Path>),
    Stream(Box<dyn Read + Send>),
}

#[derive(Clone)]
pub struct RegularFile {
    pub path: Box<Path>,
    /// How many of the path's last components lie within the folder that it was found in.
    pub depth: usize,
    /// As it was found.
    pub identity: Option<Identity>,
    pub stamp: FileVersion,
    pub part: Option<Part>,
}

/// Whole lines of plain text, which are all that is read of a file.
#[derive(Clone)]
pub struct Part {
    pub range: Range<u64>,
    pub cut_from: Arc<Snapshot>,
}

/// An input's bytes as they are stored.
pub enum Opened {
    File(Section),
    Stream(Box<dyn Read + Send>),
}

impl Input {
    pub fn stream(name: &str, stream: impl Read + Send + 'static) -> Self {
        let origin = Origin::Stream(Box::new(stream));
        Self { name: name.into(), size: None, identity: None, is_part: false, origin }
    }

    /// A file, or standard input for `-`.
    pub fn at(path: &Path) -> Result<Self> {
        if path == "-" {
            return Self::stdin().map_err(Error::reading(STDIN_NAME));
        }
        Self::found(path, 1)
    }

    /// A file that lies `depth` levels into a folder.
    pub fn found(path: &Path, depth: usize) -> Result<Self> {
        let metadata = fs::metadata(path).map_err(Error::reading(path.display()))?;
        let origin = if metadata.is_file() {
            Origin::File(RegularFile {
                path: path.into(),
                depth,
                identity: platform::identity(Some(path), &metadata),
                stamp: FileVersion::of(&metadata),
                part: None,
            })
        } else {
            Origin::Special(path.into())
        };
        Ok(Self::described(path.display().to_string(), Some(path), origin, &metadata))
    }

    /// A regular file, or a part of one, of `size` bytes.
    pub fn regular(name: &str, file: RegularFile, size: u64) -> Self {
        let is_part = file.part.is_some();
        let origin = Origin::File(file);
        Self { name: name.into(), size: Some(size), identity: None, is_part, origin }
    }

    fn stdin() -> io::Result<Self> {
        let stdin = platform::duplicate(platform::STDIN)?;
        // A Windows console has no metadata.
        let Some(metadata) = stdin.metadata().ok().filter(Metadata::is_file) else {
            return Ok(Self::stream(STDIN_NAME, stdin));
        };
        let origin =
            Origin::Stream(Box::new(WatchedFile::new(stdin, None, FileVersion::of(&metadata))?));
        Ok(Self::described(STDIN_NAME.into(), None, origin, &metadata))
    }

    fn described(name: String, path: Option<&Path>, origin: Origin, metadata: &Metadata) -> Self {
        let size = metadata.is_file().then_some(metadata.len());
        let identity = platform::identity(path, metadata);
        Self { name, size, identity, is_part: false, origin }
    }

    /// Its name and its file, or only its name if it is no regular file with a path.
    pub fn into_regular(self) -> (String, Option<RegularFile>) {
        match self.origin {
            Origin::File(file) => (self.name, Some(file)),
            _ => (self.name, None),
        }
    }

    pub fn open(self) -> io::Result<Opened> {
        match self.origin {
            Origin::Stream(stream) => Ok(Opened::Stream(stream)),
            Origin::Special(path) => Ok(Opened::Stream(Box::new(File::open(path)?))),
            Origin::File(file) => file.open(),
        }
    }
}

impl RegularFile {
    /// Returns a value that differs once the file has been changed, even by a program that keeps its
    /// size and modification time. `None` if it is no longer as it was found.
    ///
    /// No program can set the time of a file's last change back. For the file systems that do not
    /// keep that time, the file's first and last bytes count too.
    pub fn version(&self) -> Option<impl Debug + use<>> {
        let file = File::open(&self.path).ok()?;
        let metadata = file.metadata().ok().filter(|now| FileVersion::of(now) == self.stamp)?;
        Some((self.stamp, platform::change_time(&metadata), hash_ends(&file, self.stamp.size).ok()))
    }

    fn open(self) -> io::Result<Opened> {
        let file = File::open(&self.path)?;
        let metadata = file.metadata()?;
        let identity = platform::identity(Some(&self.path), &metadata);
        // Another file under this name is as good, as long as all of it is read.
        if identity == self.identity && metadata.len() < self.stamp.size {
            return Err(shrunk());
        }
        let file = WatchedFile::new(file, identity, FileVersion::of(&metadata))?;
        if let Some(Part { range, cut_from }) = self.part {
            let file = Arc::new(file.into_sequel_of(&cut_from)?);
            return Ok(Opened::File(Section { file, range }));
        }
        if Codec::named_by(&self.path) != Codec::Plain && metadata.len() == 0 {
            return Err(io::Error::other("the archive is cut short: it has no bytes at all"));
        }
        if !file.can_seek() {
            return Ok(Opened::Stream(Box::new(file)));
        }
        Ok(Opened::File(Section { file: Arc::new(file), range: 0..u64::MAX }))
    }
}

impl Opened {
    pub fn into_stream(self) -> Box<dyn Read + Send> {
        match self {
            Self::File(section) => Box::new(section),
            Self::Stream(stream) => stream,
        }
    }
}
