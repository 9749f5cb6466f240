//! Turns the command line's paths into a list of inputs, before any work starts.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::output::Codec;
use crate::platform::{self, Identity};
use crate::text::printable;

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

/// Expands folders, and checks that everything is there. No paths means standard input.
pub fn discover(paths: &[PathBuf]) -> Result<Vec<Input>> {
    if paths.is_empty() {
        return Ok(vec![Input::at(Path::new("-"))?]);
    }
    let mut inputs = Vec::new();
    for path in paths {
        if path != "-" && path.is_dir() {
            inputs.append(&mut search(path)?);
        } else {
            inputs.push(Input::at(path)?);
        }
    }
    Ok(inputs)
}

fn search(folder: &Path) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    // Links are followed because dataset hubs lay out their downloads as links.
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() && is_dataset(entry.path()) => {
                inputs.push(Input::at(entry.path())?)
            }
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                let is_stray_link =
                    path.is_symlink() && !path.exists() && (is_hidden(&path) || !is_dataset(&path));
                if !is_stray_link {
                    let cause = error
                        .into_io_error()
                        .unwrap_or_else(|| io::Error::other("it links to a folder above it"));
                    return Err(Error::reading(path.display())(cause));
                }
            }
        }
    }
    if inputs.is_empty() {
        let folder = printable(&folder.to_string_lossy());
        return Err(Error::Request(format!(
            "{folder} holds no .ndjson, .jsonl or .json file, plain or with .gz or .zst"
        )));
    }
    Ok(inputs)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_dataset(path: &Path) -> bool {
    let unpacked = if Codec::named_by(path) == Codec::Plain {
        path.to_owned()
    } else {
        path.with_extension("")
    };
    unpacked.extension().is_some_and(|ending| {
        ["ndjson", "jsonl", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known))
    })
}
