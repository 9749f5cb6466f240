//! Where a run keeps what it learns of each shard, so that memory does not grow with their number.
//!
//! Without resuming, its files have no names and go with the process. With it, they stay in a
//! hidden folder among the outputs.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, Result};
use crate::files::error::PathError;
use crate::files::output::Output;
use crate::files::output::staging::{PREFIX, SUFFIX};
use crate::files::platform;

const HIDDEN_FOLDER: &str = ".candymill";

/// A file that threads add to, and read from.
pub struct Log {
    file: Arc<File>,
    len: Mutex<u64>,
}

impl Log {
    fn new(file: File) -> io::Result<Self> {
        Ok(Self { len: Mutex::new(file.metadata()?.len()), file: Arc::new(file) })
    }

    /// Gives where the bytes went.
    pub fn append(&self, bytes: &[u8]) -> io::Result<Range<u64>> {
        let mut len = self.len.lock().unwrap_or_else(PoisonError::into_inner);
        let start = *len;
        if let Err(error) = (&*self.file).write_all(bytes) {
            // Some of them may have been written, and others must not be given their place.
            *len = self.file.metadata()?.len();
            return Err(error);
        }
        *len += bytes.len() as u64;
        Ok(start..*len)
    }

    pub fn read(&self, range: Range<u64>) -> impl Read + use<> {
        Piece(Arc::clone(&self.file), range)
    }

    pub fn len(&self) -> u64 {
        *self.len.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn clear(&self) -> io::Result<()> {
        *self.len.lock().unwrap_or_else(PoisonError::into_inner) = 0;
        self.file.set_len(0)
    }
}

struct Piece(Arc<File>, Range<u64>);

impl Read for Piece {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = (self.1.end - self.1.start).min(into.len() as u64) as usize;
        let read = platform::read_at(&self.0, &mut into[..len], self.1.start)?;
        self.1.start += read as u64;
        Ok(read)
    }
}

pub struct Journal {
    /// For messages.
    pub name: String,
    /// A line for each shard that has ended.
    pub notes: Log,
    /// Warnings and skipped records, which notes refer to.
    pub events: Log,
    /// When resuming: lists the run's temporary files outside the folder. Its lock keeps other runs out.
    strays: Option<File>,
}

impl Journal {
    pub fn for_one_run(folder: &Path) -> Result<Self> {
        let name = folder.display().to_string();
        let log = || Log::new(tempfile::tempfile_in(folder)?);
        let [notes, events] = [log(), log()].map(|log| log.map_err(Error::writing(&name)));
        Ok(Self { notes: notes?, events: events?, name, strays: None })
    }

    /// Opens that of earlier runs, and removes the temporary files that a killed one left.
    pub fn resume(folder: &Path) -> Result<Self> {
        let hidden = folder.join(HIDDEN_FOLDER);
        let name = hidden.display().to_string();
        let open =
            |file| File::options().read(true).append(true).create(true).open(hidden.join(file));
        let strays = fs::create_dir_all(&hidden)
            .and_then(|()| open("strays"))
            .map_err(Error::writing(&name))?;
        // Where the file system has no locks, keeping runs apart is left to the user.
        if let Err(TryLockError::WouldBlock) = strays.try_lock() {
            return Err(PathError::Busy { folder: folder.display().to_string() }.into());
        }
        remove_temporaries(folder, &strays).map_err(Error::writing(&name))?;
        let [notes, events] = ["notes", "events"]
            .map(|file| open(file).and_then(Log::new).map_err(Error::writing(&name)));
        Ok(Self { notes: notes?, events: events?, name, strays: Some(strays) })
    }

    /// Notes the temporary files of outputs that are no shards, in case this run is killed.
    pub fn watch<'a>(&self, outputs: impl Iterator<Item = &'a Output>) -> Result<()> {
        let Some(strays) = &self.strays else { return Ok(()) };
        let absolute = |output: &Output| std::path::absolute(output.temporary()?).ok();
        let paths: Vec<_> =
            outputs.filter_map(absolute).filter(|path| path.to_str().is_some()).collect();
        serde_json::to_writer(strays, &paths)
            .map_err(|error| Error::writing(&self.name)(error.into()))
    }
}

fn remove_temporaries(folder: &Path, strays: &File) -> io::Result<()> {
    let listed: Vec<PathBuf> =
        serde_json::from_reader(io::BufReader::new(strays)).unwrap_or_default();
    let inside =
        walkdir::WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    for path in listed.into_iter().chain(inside).filter(|path| is_temporary(path)) {
        fs::remove_file(path).ok();
    }
    strays.set_len(0)
}

fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(PREFIX) && name.ends_with(SUFFIX)
}
