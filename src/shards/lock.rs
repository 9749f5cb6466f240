//! Keeps apart the runs that share an output folder.
//!
//! Each run puts a *lock file* in the folder, lists its outputs in the file, and keeps it locked
//! until the run ends. Runs with no output in common must ignore each other: on a mount that
//! several machines share, a lock may be invisible, so a live run can look like a killed one whose
//! temporary files should be removed.
//!
//! No run ever waits for another. Each locks its own file first, then looks at the other lock
//! files, and only then at the results in the folder. So of two runs that conflict, the one that
//! locks later meets either the other's lock or its finished results. Two that start together may
//! both refuse.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use candymill_base::error::{Error, Result};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use super::plan::{Plan, Shard};
use crate::io::output::staging::{
    Staging, TempFile, parse_temporary_name, random_name, temporary_name,
};
use crate::io::{PathError, display_name, fold_case_on_windows, platform, uncompressed_name};

/// The label that marks a temporary file's name as that of a lock file.
const LOCK_LABEL: &str = "claim";

/// A run's lock on its outputs in a folder. Dropping it releases the lock and removes the lock
/// file.
pub struct FolderLock {
    /// Creates the run's temporary files, under names that tie them to this lock.
    pub staging: Arc<Staging>,
    _lock: File,
    _file: TempFile,
}

/// The content of a lock file, from which other runs tell whether they conflict with this one.
#[derive(Serialize, Deserialize)]
struct Manifest {
    /// A map from a hash of each output's relative path to a hash of all that determines its
    /// content. The path has no part number and no compression extension.
    outputs: BTreeMap<u64, u64>,
    resumes: bool,
    /// The folders that the run's temporary files go in.
    folders: BTreeSet<OsString>,
}

impl FolderLock {
    /// Locks the plan's outputs. A run that `resumes` also removes the temporary files of killed
    /// runs that had any of those outputs.
    ///
    /// Fails if a live run writes different content to one of the outputs, or if both runs share an
    /// output and have `--resume`.
    pub fn acquire(plan: &Plan, settings: &str, resumes: bool) -> Result<Self> {
        let manifest = Manifest::new(plan, settings, resumes);
        // A run's name starts with a hash of its outputs, so that it can be recognized even if it
        // is killed before it has listed them in its lock file.
        let outputs_hash =
            format!("{:08x}", manifest.outputs.keys().fold(0, |all, one| all ^ *one as u32));
        let run = format!("{outputs_hash}{}", random_name());
        let busy = || PathError::Busy { folder: display_name(&plan.folder) }.into();
        let lock = match Self::write(&plan.folder, &run, &manifest) {
            // Another run on these inputs removed the file before it was locked, taking it for a
            // killed run's.
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(busy()),
            written => written.map_err(Error::storing(display_name(&plan.folder)))?,
        };
        for other in runs_with_locks(&plan.folder).filter(|other| *other != run) {
            let path = lock_path(&plan.folder, &other);
            let theirs = Manifest::read(&path);
            let overlaps = match &theirs {
                Some(theirs) => {
                    theirs.outputs.keys().any(|output| manifest.outputs.contains_key(output))
                }
                None => other.starts_with(&outputs_hash),
            };
            if !overlaps {
                continue;
            }
            if !is_locked(&path) {
                if resumes {
                    let their_folders = theirs.iter().flat_map(|theirs| &theirs.folders);
                    remove_temporaries(&other, their_folders.chain(&manifest.folders).collect());
                    fs::remove_file(path).ok();
                }
            } else if theirs.is_none_or(|theirs| manifest.conflicts_with(&theirs)) {
                return Err(busy());
            }
        }
        Ok(lock)
    }

    /// Creates the lock file of the run with this name, and locks it.
    fn write(folder: &Path, run: &str, manifest: &Manifest) -> io::Result<Self> {
        let (mut file, temporary) = TempFile::create(lock_path(folder, run))?;
        file.write_all(&serde_json::to_vec(manifest)?)?;
        // On a mounted cloud bucket, nobody can read the file until it is closed.
        platform::close(file)?;
        let lock = File::open(&temporary.0)?;
        // The file system may have no locks. `run_shards` checks the folder again after the work.
        lock.lock_shared().ok();
        Ok(Self { staging: Staging::for_run(run.into()), _lock: lock, _file: temporary })
    }
}

impl Manifest {
    fn new(plan: &Plan, settings: &str, resumes: bool) -> Self {
        let hash = |bytes: &[u8]| XxHash3_128::oneshot(bytes) as u64;
        let entry = |shard: &Shard| {
            let content = format!("{:?}", (settings, &shard.name, &shard.origin, plan.parts));
            let output = fold_case_on_windows(&uncompressed_name(&shard.whole_output));
            (hash(output.as_os_str().as_encoded_bytes()), hash(content.as_bytes()))
        };
        Self {
            outputs: plan.shards.iter().filter(|shard| shard.is_first()).map(entry).collect(),
            resumes,
            folders: plan.temporary_folders().into_iter().map(OsString::from).collect(),
        }
    }

    fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }

    /// Whether two runs that have an output in common must not run at the same time.
    fn conflicts_with(&self, other: &Self) -> bool {
        let differs =
            |(output, ours)| other.outputs.get(output).is_some_and(|theirs| theirs != ours);
        (self.resumes && other.resumes) || self.outputs.iter().any(differs)
    }
}

fn lock_path(folder: &Path, run: &str) -> PathBuf {
    folder.join(temporary_name(run, LOCK_LABEL))
}

fn runs_with_locks(folder: &Path) -> impl Iterator<Item = String> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        match parse_temporary_name(&entry.file_name()) {
            Some((run, LOCK_LABEL)) => Some(run.into()),
            _ => None,
        }
    })
}

/// Whether a live run holds the lock on this file. If in doubt, returns `false`.
fn is_locked(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let tried = match file.try_lock() {
        // NFS grants an exclusive lock only on a file that is open for writing.
        Err(TryLockError::Error(_)) => match File::options().read(true).write(true).open(path) {
            Ok(file) => file.try_lock(),
            Err(_) => return false,
        },
        tried => tried,
    };
    matches!(tried, Err(TryLockError::WouldBlock))
}

/// Removes a killed run's temporary files. Its lock file is spared, so that if this run is killed
/// midway too, the next one can still find the remaining files.
fn remove_temporaries(run: &str, folders: BTreeSet<&OsString>) {
    for entry in folders.into_iter().flat_map(fs::read_dir).flatten().flatten() {
        if let Some((owner, label)) = parse_temporary_name(&entry.file_name())
            && owner == run
            && label != LOCK_LABEL
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}
