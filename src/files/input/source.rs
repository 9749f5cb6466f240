//! One input, not yet opened.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files::codec::Codec;
use crate::files::platform::{self, Identity};

const STDIN_NAME: &str = "<stdin>";

pub struct Input {
    pub name: String,
    /// Known for regular files, which also never keep a reader waiting.
    pub size: Option<u64>,
    pub identity: Option<Identity>,
    origin: Origin,
}

enum Origin {
    Path(PathBuf),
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
        let metadata = fs::metadata(path).map_err(Error::reading(path.display()))?;
        Ok(Self::described(path.display().to_string(), Origin::Path(path.into()), &metadata))
    }

    fn stdin() -> io::Result<Self> {
        let stdin = platform::duplicate(platform::STDIN)?;
        // A Windows console has no metadata.
        Ok(match stdin.metadata() {
            Ok(metadata) => {
                Self::described(STDIN_NAME.into(), Origin::Stream(Box::new(stdin)), &metadata)
            }
            Err(_) => Self::stream(STDIN_NAME, stdin),
        })
    }

    fn described(name: String, origin: Origin, metadata: &Metadata) -> Self {
        let path = if let Origin::Path(path) = &origin { Some(path.as_path()) } else { None };
        Self {
            name,
            size: metadata.is_file().then_some(metadata.len()),
            identity: platform::identity(path, metadata),
            origin,
        }
    }

    /// The raw bytes.
    pub fn open(self) -> io::Result<Box<dyn Read + Send>> {
        match self.origin {
            Origin::Stream(stream) => Ok(stream),
            Origin::Path(path) => {
                let file = File::open(&path)?;
                if Codec::named_by(&path) != Codec::Plain
                    && file.metadata().is_ok_and(|now| now.is_file() && now.len() == 0)
                {
                    return Err(io::Error::other(
                        "the archive is cut short: it has no bytes at all",
                    ));
                }
                Ok(Box::new(file))
            }
        }
    }
}
