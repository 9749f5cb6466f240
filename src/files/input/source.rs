//! One input, not yet opened.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use crate::error::{Error, Result};
use crate::files::codec::Codec;
use crate::files::platform::{self, Identity};
use crate::files::section::Section;

const STDIN_NAME: &str = "<stdin>";

pub struct Input {
    pub name: String,
    /// Known for regular files, which also never keep a reader waiting.
    pub size: Option<u64>,
    pub identity: Option<Identity>,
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
    pub modified: Option<SystemTime>,
    /// Only these bytes are read. They are whole lines of plain text.
    pub part: Option<Range<u64>>,
}

/// An input's bytes as they are stored.
pub enum Opened {
    File(Section),
    Part(Section),
    Stream(Box<dyn Read + Send>),
}

impl Input {
    pub fn stream(name: &str, stream: impl Read + Send + 'static) -> Self {
        Self {
            name: name.into(),
            size: None,
            identity: None,
            origin: Origin::Stream(Box::new(stream)),
        }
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
                modified: metadata.modified().ok(),
                part: None,
            })
        } else {
            Origin::Special(path.into())
        };
        Ok(Self::described(path.display().to_string(), Some(path), origin, &metadata))
    }

    /// A regular file, or a part of one, of `size` bytes.
    pub fn regular(name: &str, file: RegularFile, size: u64) -> Self {
        Self { name: name.into(), size: Some(size), identity: None, origin: Origin::File(file) }
    }

    fn stdin() -> io::Result<Self> {
        let stdin = platform::duplicate(platform::STDIN)?;
        // A Windows console has no metadata.
        Ok(match stdin.metadata() {
            Ok(metadata) => {
                Self::described(STDIN_NAME.into(), None, Origin::Stream(Box::new(stdin)), &metadata)
            }
            Err(_) => Self::stream(STDIN_NAME, stdin),
        })
    }

    fn described(name: String, path: Option<&Path>, origin: Origin, metadata: &Metadata) -> Self {
        let size = metadata.is_file().then_some(metadata.len());
        Self { name, size, identity: platform::identity(path, metadata), origin }
    }

    /// Its name and its file, or only its name if it is no regular file with a path.
    pub fn into_regular(self) -> (String, Option<RegularFile>) {
        match self.origin {
            Origin::File(file) => (self.name, Some(file)),
            _ => (self.name, None),
        }
    }

    pub fn open(self) -> io::Result<Opened> {
        let RegularFile { path, part, .. } = match self.origin {
            Origin::Stream(stream) => return Ok(Opened::Stream(stream)),
            Origin::Special(path) => return Ok(Opened::Stream(Box::new(File::open(path)?))),
            Origin::File(file) => file,
        };
        let file = Arc::new(File::open(&path)?);
        if let Some(range) = part {
            return Ok(Opened::Part(Section { file, range }));
        }
        if Codec::named_by(&path) != Codec::Plain && file.metadata()?.len() == 0 {
            return Err(io::Error::other("the archive is cut short: it has no bytes at all"));
        }
        Ok(Opened::File(Section { file, range: 0..u64::MAX }))
    }
}

impl Opened {
    pub fn into_stream(self) -> Box<dyn Read + Send> {
        match self {
            Self::File(section) | Self::Part(section) => Box::new(section),
            Self::Stream(stream) => stream,
        }
    }
}
