//! What the outputs of one run share: the names of their temporary files, and which are in place.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::{Builder, NamedTempFile};

use super::{permissions, signals};
use crate::io::case::hash_ignoring_case;
use crate::io::platform;
use crate::io::stamp::FileVersion;

const PREFIX: &str = ".candymill-";
const SUFFIX: &str = ".tmp";

pub struct Staging {
    /// Tells this run's temporary files from those of any other.
    run: String,
    placed: Mutex<Placed>,
}

/// The outputs that have their names.
#[derive(Default)]
struct Placed {
    files: HashSet<u64>,
    /// Hashes that ignore letter case.
    names: HashSet<u64>,
}

/// A file that is removed when this is dropped or a signal ends the process.
pub struct Temporary(pub PathBuf);

impl Staging {
    pub fn new() -> Arc<Self> {
        Self::for_run(random_name())
    }

    pub fn for_run(run: String) -> Arc<Self> {
        Arc::new(Self { run, placed: Mutex::default() })
    }

    /// A new temporary file in `folder`, with the usual permissions or for its owner alone.
    pub fn create(&self, folder: &Path, is_private: bool) -> io::Result<(File, Temporary)> {
        Temporary::made_by(|| {
            Ok(self.make_in(folder, |path| permissions::create(path, is_private))?.keep()?)
        })
    }

    /// Calls `make` with a free name.
    pub(super) fn make_in<T>(
        &self,
        folder: &Path,
        make: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<NamedTempFile<T>> {
        Builder::new().prefix(&prefix_of(&self.run)).suffix(SUFFIX).make_in(folder, make)
    }

    /// Whether the file at `path` is one that this run has put in place, under whatever name.
    pub fn has_placed(&self, path: &Path) -> bool {
        hash_of_file(path).is_some_and(|file| self.placed().files.contains(&file))
    }

    /// Whether an output that is in place has this name, letter case aside.
    pub(super) fn has_placed_namesake(&self, name: &str) -> bool {
        self.placed().names.contains(&hash_of_name(name))
    }

    pub(super) fn note_placed(&self, name: &str, path: &Path) {
        let mut placed = self.placed();
        placed.files.extend(hash_of_file(path));
        placed.names.insert(hash_of_name(name));
    }

    fn placed(&self) -> MutexGuard<'_, Placed> {
        self.placed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The identity alone would not do: once a file has gone, another may get its number.
fn hash_of_file(path: &Path) -> Option<u64> {
    let metadata = path.metadata().ok()?;
    let file = (platform::identity(Some(path), &metadata)?, FileVersion::of(&metadata));
    Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(file))
}

fn hash_of_name(name: &str) -> u64 {
    hash_ignoring_case(Path::new(name.trim_start_matches("./")))
}

pub fn random_name() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}

fn prefix_of(run: &str) -> String {
    format!("{PREFIX}{run}-")
}

/// The name of a run's temporary file that is to be found again by its `label`.
pub fn temporary_name(run: &str, label: &str) -> String {
    format!("{}{label}{SUFFIX}", prefix_of(run))
}

/// The run and the label in the name of a temporary file.
pub fn run_and_label(name: &OsStr) -> Option<(&str, &str)> {
    name.to_str()?.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?.split_once('-')
}

impl Temporary {
    pub fn create(path: PathBuf) -> io::Result<(File, Self)> {
        Self::made_by(|| Ok((permissions::create(&path, false)?, path)))
    }

    fn made_by(make: impl FnOnce() -> io::Result<(File, PathBuf)>) -> io::Result<(File, Self)> {
        signals::watch()?;
        let mut temporaries = signals::hold();
        let (file, path) = make()?;
        temporaries.insert(path.clone());
        Ok((file, Self(path)))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if signals::hold().remove(&self.0) {
            std::fs::remove_file(&self.0).ok();
        }
    }
}
