//! Files that are written under a hidden temporary name, and then committed by an atomic rename.
//!
//! A [`StagedFile`] lies in the folder of its destination, so the rename never crosses file
//! systems. Until the rename the destination is untouched, and an error or a signal removes the
//! [`TempFile`]. The outputs of one run share a [`Staging`], which keeps one of them from replacing
//! another. A *shard* is one input's own output file in an output folder.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use candymill_base::error::{Error, Result};
use tempfile::{Builder, NamedTempFile};

use super::origin::{read_origin, remove_sidecar, write_attribute, write_sidecar};
use super::signals;
use crate::io::paths::{folder_ignores_case, folder_of, hash_ignoring_case};
use crate::io::platform;
use crate::io::source::FileVersion;

/// An output under its temporary name. Dropping it removes the temporary file, and leaves the
/// destination as it was.
pub struct StagedFile {
    pub name: String,
    temporary: TempFile,
    /// The path that the file gets when it is committed.
    path: PathBuf,
    /// Whether the file has been synced to the disk on its own.
    pub is_synced: bool,
    /// The file's [origin](super::origin), if it is a shard.
    origin: Option<Box<[u8]>>,
    /// Whether the origin could not be recorded in the file itself.
    needs_sidecar: bool,
    /// Whether a file was already at the destination when this one was created.
    pub replaces: bool,
    staging: Arc<Staging>,
}

impl StagedFile {
    /// Creates the temporary file for `path`, with the permissions of the file that it will
    /// replace. Fails now, and not after all the work, if `path` cannot be replaced.
    pub(super) fn create(
        name: &str,
        path: PathBuf,
        replaces: bool,
        staging: &Arc<Staging>,
    ) -> io::Result<(File, Self)> {
        if replaces {
            // A rename would get round the file's write protection.
            platform::check_writable(&path)?;
        }
        let (file, temporary) = staging.create(folder_of(&path), replaces)?;
        let staged = Self {
            name: name.into(),
            temporary,
            path,
            is_synced: false,
            origin: None,
            needs_sidecar: false,
            replaces,
            staging: Arc::clone(staging),
        };
        if replaces {
            platform::inherit_permissions(&file, &staged.temporary.0, &staged.path)?;
        }
        Ok((file, staged))
    }

    /// Makes this the shard of an origin. `file` is the open temporary file.
    pub(super) fn set_origin(&mut self, file: &File, origin: &[u8]) {
        self.origin = Some(origin.into());
        self.needs_sidecar = !write_attribute(file, origin);
    }

    pub fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    /// Whether committing this closed file, which has no records, would replace other content. Even
    /// an empty gzip or zstd file has some bytes, so a short destination is compared with it.
    pub fn would_replace_content(&self) -> bool {
        const MAX_COMPARED_BYTES: u64 = 64 << 10;
        let Ok(old) = self.path.metadata() else { return false };
        let is_same = || match [&self.path, &self.temporary.0].map(fs::read) {
            [Ok(old), Ok(new)] => old == new,
            _ => false,
        };
        let could_be_same = old.len() <= MAX_COMPARED_BYTES
            && self.temporary.0.metadata().is_ok_and(|new| new.len() == old.len());
        old.len() > 0 && !(could_be_same && is_same())
    }

    /// Fails if the file to be replaced is a mount point, which a rename cannot replace.
    pub(super) fn refuse_mount_point(&self) -> io::Result<()> {
        if !self.replaces {
            return Ok(());
        }
        let _no_signal_while_linked = signals::hold();
        // A hard link cannot cross mounts, so trying one reveals a mount point.
        if self.link_to_replaced().is_err_and(|error| error.kind() == ErrorKind::CrossesDevices) {
            return Err(io::Error::other(
                "it is a mount point, so it cannot be replaced whole; mount its folder, or redirect standard output to it",
            ));
        }
        Ok(())
    }

    /// Makes a temporary hard link to the file that is now at the destination. Dropping the result
    /// removes the link.
    fn link_to_replaced(&self) -> io::Result<NamedTempFile<()>> {
        self.staging.make_in(self.folder(), |name| fs::hard_link(&self.path, name))
    }

    /// Gives the file its real name. Unlike [`commit_all`], this blocks no other thread. Fails if
    /// the rename does, or if it would replace another output of this run or the results of another
    /// input.
    pub fn commit_alone(&self) -> Result<()> {
        // A signal that has already arrived ends the process here. After a later one, the
        // destination holds either the old file or the whole new one.
        drop(signals::hold());
        self.rename().map_err(Error::storing(&self.name))?;
        signals::hold().remove(&self.temporary.0);
        Ok(())
    }

    fn rename(&self) -> io::Result<()> {
        // Only the file system knows which names it treats as equal, and only once a file exists.
        let ignores_case = || folder_ignores_case(&self.temporary.0);
        if self.staging.has_committed(&self.path)
            || (self.staging.has_committed_name(&self.name) && ignores_case())
        {
            return Err(io::Error::other(
                "it is the same file as another output of this run, as happens where letter case is folded; rename one",
            ));
        }
        // Locks may not work across machines, so another run may have written here meanwhile.
        if let Some(ours) = &self.origin
            && read_origin(&self.path).is_some_and(|theirs| *theirs != **ours)
        {
            return Err(io::Error::other(
                "another run has put the results of another input there; write somewhere else",
            ));
        }
        if let Some(origin) = self.origin.as_ref().filter(|_| self.needs_sidecar) {
            write_sidecar(&self.path, origin)?;
        }
        fs::rename(&self.temporary.0, &self.path)?;
        if self.origin.is_none() {
            remove_sidecar(&self.path);
        }
        self.staging.note_committed(&self.name, &self.path);
        Ok(())
    }
}

/// Gives all the files their real names, while signals wait. If one rename fails, the earlier ones
/// are undone.
pub fn commit_all(files: &[StagedFile]) -> Result<()> {
    let mut temporaries = signals::hold();
    let mut renamed: Vec<(&StagedFile, Option<NamedTempFile<()>>)> = Vec::new();
    for (index, file) in files.iter().enumerate() {
        // A hard link keeps the old file for the undo. Nothing can fail after the last rename.
        let may_need_undoing = file.replaces && index + 1 < files.len();
        let old = if may_need_undoing { file.link_to_replaced().ok() } else { None };
        if let Err(error) = file.rename() {
            for (file, old) in renamed {
                if let Some(old) = old {
                    old.persist(&file.path).ok();
                } else if !file.replaces {
                    fs::remove_file(&file.path).ok();
                }
            }
            return Err(Error::storing(&file.name)(error));
        }
        temporaries.remove(&file.temporary.0);
        renamed.push((file, old));
    }
    Ok(())
}

const PREFIX: &str = ".candymill-";
const SUFFIX: &str = ".tmp";

/// What the outputs of one run share: the prefix of their temporary names, and the record of which
/// have been committed.
pub struct Staging {
    /// The run's name, which tells its temporary files from those of any other run.
    run_name: String,
    committed: Mutex<Committed>,
}

#[derive(Default)]
struct Committed {
    /// A hash of each file's identity and version.
    files: HashSet<u64>,
    /// A hash of each output's name that ignores letter case.
    names: HashSet<u64>,
}

impl Staging {
    pub fn new() -> Arc<Self> {
        Self::for_run(random_name())
    }

    pub fn for_run(run_name: String) -> Arc<Self> {
        Arc::new(Self { run_name, committed: Mutex::default() })
    }

    /// Creates a temporary file in `folder`, which only its owner may use if `is_private` is set.
    /// Fails if the folder cannot be written.
    pub fn create(&self, folder: &Path, is_private: bool) -> io::Result<(File, TempFile)> {
        TempFile::register(|| {
            Ok(self.make_in(folder, |path| platform::create_new(path, is_private))?.keep()?)
        })
    }

    /// Calls `make` with an unused temporary name of this run in `folder`.
    fn make_in<T>(
        &self,
        folder: &Path,
        make: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<NamedTempFile<T>> {
        Builder::new().prefix(&run_prefix(&self.run_name)).suffix(SUFFIX).make_in(folder, make)
    }

    /// Whether the file at `path` is one that this run has committed, under whatever name.
    pub fn has_committed(&self, path: &Path) -> bool {
        hash_file(path).is_some_and(|file| self.committed().files.contains(&file))
    }

    /// Whether this run has committed an output whose name equals `name` apart from letter case.
    fn has_committed_name(&self, name: &str) -> bool {
        self.committed().names.contains(&hash_name(name))
    }

    fn note_committed(&self, name: &str, path: &Path) {
        let mut committed = self.committed();
        committed.files.extend(hash_file(path));
        committed.names.insert(hash_name(name));
    }

    fn committed(&self) -> MutexGuard<'_, Committed> {
        self.committed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Hashes the identity and the version of the file at `path`. The identity alone would not do,
/// because a new file may get the inode number of a deleted one.
fn hash_file(path: &Path) -> Option<u64> {
    let metadata = path.metadata().ok()?;
    let file = (platform::identity(path, &metadata)?, FileVersion::from_metadata(&metadata));
    Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(file))
}

fn hash_name(name: &str) -> u64 {
    hash_ignoring_case(Path::new(name.trim_start_matches("./")))
}

/// Returns a random name for a run, of 16 hexadecimal digits.
pub fn random_name() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}

fn run_prefix(run_name: &str) -> String {
    format!("{PREFIX}{run_name}-")
}

/// Returns a fixed name for a temporary file, so that other runs can find it by its `label`.
pub fn temporary_name(run_name: &str, label: &str) -> String {
    format!("{}{label}{SUFFIX}", run_prefix(run_name))
}

/// Splits the name of a temporary file into its run and its label. Returns `None` for any other
/// name.
pub fn parse_temporary_name(name: &OsStr) -> Option<(&str, &str)> {
    name.to_str()?.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?.split_once('-')
}

/// The path of a temporary file or folder, which is removed when this is dropped or a signal ends
/// the process.
pub struct TempFile(pub PathBuf);

impl TempFile {
    /// Creates a temporary file at exactly `path`. Fails if a file is already there.
    pub fn create(path: PathBuf) -> io::Result<(File, Self)> {
        Self::register(|| Ok((platform::create_new(&path, false)?, path)))
    }

    /// Creates a temporary folder in `parent`. Fails if that cannot be written.
    pub(super) fn create_folder(parent: &Path) -> io::Result<Self> {
        let path = parent.join(temporary_name(&random_name(), "folder"));
        Ok(Self::register(|| Ok((fs::create_dir(&path)?, path)))?.1)
    }

    /// Calls `make` to create a file, and registers it for removal. Signals wait meanwhile, so none
    /// can leave the file behind.
    fn register<T>(make: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Self)> {
        signals::watch()?;
        let mut temporaries = signals::hold();
        let (file, path) = make()?;
        temporaries.insert(path.clone());
        Ok((file, Self(path)))
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        if signals::hold().remove(&self.0) {
            signals::remove(&self.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_outputs_that_turn_out_to_be_one_file_are_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        let stage = |name: &str, staging: &Arc<Staging>| {
            let (_, staged) = StagedFile::create(name, path.clone(), false, staging).unwrap();
            fs::write(&staged.temporary.0, name).unwrap();
            staged
        };
        let run = Staging::new();
        let error = commit_all(&[stage("A", &run), stage("a", &run)]).unwrap_err().to_string();
        assert!(error.starts_with("cannot write a: it is the same file"), "{error}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);

        let run = Staging::new();
        commit_all(&[stage("A", &run)]).unwrap();
        assert!(commit_all(&[stage("a", &run)]).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "A");
    }
}
