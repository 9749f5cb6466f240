//! Keeps apart the runs that share a folder.
//!
//! Each run leaves a file there that says which outputs it writes, and holds a lock on it while it
//! lives. Runs with no output in common ignore each other. They must: on a mount that several
//! machines share, a lock may not be seen, and a live run then looks like one that was killed.
//!
//! No run ever waits for another. Each locks its own claim first, then looks at the other claims,
//! and only then at the results in the folder. So of two runs that conflict, the one that locks later
//! meets either the other's claim or its finished results. Two that start together may both refuse.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use super::plan::Plan;
use super::shard::Shard;
use crate::io::codec::unpacked_name;
use crate::io::error::PathError;
use crate::io::output::staging::{Staging, Temporary, random_name, run_and_label, temporary_name};
use crate::io::platform;
use candymill_base::error::{Error, Result};

const LABEL: &str = "claim";

pub struct Claim {
    pub staging: Arc<Staging>,
    _lock: File,
    _file: Temporary,
}

#[derive(Serialize, Deserialize)]
struct Terms {
    /// From a hash of each output's path within the folder, as if no input were cut or compressed,
    /// to a hash of what goes in it.
    outputs: BTreeMap<u64, u64>,
    resumes: bool,
    /// Where its temporary files go.
    folders: BTreeSet<OsString>,
}

impl Claim {
    /// Fails if a live run writes something else to one of the outputs, or resumes it too.
    /// A run that `resumes` removes what killed runs with those outputs have left.
    pub fn take(plan: &Plan, settings: &str, resumes: bool) -> Result<Self> {
        let terms = Terms::of(plan, settings, resumes);
        // A run's name starts with a hash of its outputs, in case it is killed before it lists them.
        let name_start =
            format!("{:08x}", terms.outputs.keys().fold(0, |all, one| all ^ *one as u32));
        let run = format!("{name_start}{}", random_name());
        let busy = || PathError::Busy { folder: plan.folder.display().to_string() }.into();
        let claim = match Self::write(&plan.folder, &run, &terms) {
            // Another run on these inputs took it for a killed one's, before it was locked.
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(busy()),
            written => written.map_err(Error::storing(plan.folder.display()))?,
        };
        for other in claimants(&plan.folder).filter(|other| *other != run) {
            let path = path_of(&plan.folder, &other);
            let theirs = Terms::read(&path);
            let overlaps = match &theirs {
                Some(theirs) => {
                    theirs.outputs.keys().any(|output| terms.outputs.contains_key(output))
                }
                None => other.starts_with(&name_start),
            };
            if !overlaps {
                continue;
            }
            if !is_locked(&path) {
                if resumes {
                    let their_folders = theirs.iter().flat_map(|theirs| &theirs.folders);
                    remove_temporaries(&other, their_folders.chain(&terms.folders).collect());
                    fs::remove_file(path).ok();
                }
            } else if theirs.is_none_or(|theirs| terms.conflict_with(&theirs)) {
                return Err(busy());
            }
        }
        Ok(claim)
    }

    fn write(folder: &Path, run: &str, terms: &Terms) -> io::Result<Self> {
        let (mut file, temporary) = Temporary::create(path_of(folder, run))?;
        file.write_all(&serde_json::to_vec(terms)?)?;
        // On a mount of a bucket, nobody can read it until it is closed.
        platform::close(file)?;
        let lock = File::open(&temporary.0)?;
        // Where there are no locks, the check after the work still finds another cut.
        lock.lock_shared().ok();
        Ok(Self { staging: Staging::for_run(run.into()), _lock: lock, _file: temporary })
    }
}

impl Terms {
    fn of(plan: &Plan, settings: &str, resumes: bool) -> Self {
        let hash = |bytes: &[u8]| XxHash3_128::oneshot(bytes) as u64;
        let entry = |shard: &Shard| {
            let content = format!("{:?}", (settings, &shard.name, &shard.origin, plan.parts));
            let output = unpacked_name(shard.whole_output());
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

    /// For two runs that have an output in common.
    fn conflict_with(&self, other: &Self) -> bool {
        let differs =
            |(output, ours)| other.outputs.get(output).is_some_and(|theirs| theirs != ours);
        (self.resumes && other.resumes) || self.outputs.iter().any(differs)
    }
}

fn path_of(folder: &Path, run: &str) -> PathBuf {
    folder.join(temporary_name(run, LABEL))
}

/// The runs that have a claim in `folder`.
fn claimants(folder: &Path) -> impl Iterator<Item = String> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        match run_and_label(&entry.file_name()) {
            Some((run, LABEL)) => Some(run.into()),
            _ => None,
        }
    })
}

fn is_locked(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let tried = match file.try_lock() {
        // NFS gives such a lock only to a writer.
        Err(TryLockError::Error(_)) => match File::options().read(true).write(true).open(path) {
            Ok(file) => file.try_lock(),
            Err(_) => return false,
        },
        tried => tried,
    };
    matches!(tried, Err(TryLockError::WouldBlock))
}

/// Leaves the claim, so that a run that is killed meanwhile can be followed by another.
fn remove_temporaries(run: &str, folders: BTreeSet<&OsString>) {
    for entry in folders.into_iter().flat_map(fs::read_dir).flatten().flatten() {
        if let Some((owner, label)) = run_and_label(&entry.file_name())
            && owner == run
            && label != LABEL
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}
