//! Files that are written under a hidden name, and then take their real one.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::NamedTempFile;

use super::staging::{Staging, Temporary};
use super::{origin, permissions, signals};
use crate::io::case::is_folded_around;
use crate::io::platform;
use crate::io::resolve::folder_of;
use candymill_base::error::{Error, Result};

/// An output under its temporary name. Dropping it leaves the destination as it was.
pub struct Staged {
    /// For messages.
    pub name: String,
    temporary: Temporary,
    path: PathBuf,
    pub is_synced: bool,
    /// The [origin] that it has recorded, if it is a shard and could.
    pub origin: Option<Box<[u8]>>,
    /// Whether a file was there when this was made.
    pub replaces: bool,
    staging: Arc<Staging>,
}

impl Staged {
    /// Fails now, and not after all the work, if `path` cannot be replaced.
    pub(super) fn create(
        name: &str,
        path: PathBuf,
        replaced: Option<&Metadata>,
        staging: &Arc<Staging>,
    ) -> io::Result<(File, Self)> {
        if replaced.is_some() {
            // A rename would get round the file's write protection.
            platform::check_writable(&path)?;
        }
        let (file, temporary) = staging.create(folder_of(&path), replaced.is_some())?;
        let staged = Self {
            name: name.into(),
            temporary,
            path,
            is_synced: false,
            origin: None,
            replaces: replaced.is_some(),
            staging: Arc::clone(staging),
        };
        if let Some(replaced) = replaced {
            let ours = file.metadata()?;
            staged.refuse_protected(&ours, replaced)?;
            permissions::inherit(&file, &ours, &staged.path, replaced);
        }
        Ok((file, staged))
    }

    pub fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    /// Whether giving this closed file its name would replace other content. An empty archive has
    /// some bytes, so a short file is compared with this one.
    pub fn would_replace_content(&self) -> bool {
        const LONGEST_COMPARED: u64 = 64 << 10;
        let Ok(old) = self.path.metadata() else { return false };
        let is_same = || match [&self.path, &self.temporary.0].map(fs::read) {
            [Ok(old), Ok(new)] => old == new,
            _ => false,
        };
        let could_be_same = old.len() <= LONGEST_COMPARED
            && self.temporary.0.metadata().is_ok_and(|new| new.len() == old.len());
        old.len() > 0 && !(could_be_same && is_same())
    }

    fn refuse_protected(&self, ours: &Metadata, replaced: &Metadata) -> io::Result<()> {
        if permissions::sticky_folder_protects(&fs::metadata(self.folder())?, replaced, ours) {
            return Err(io::Error::other(
                "it is another user's file in a sticky folder, so it cannot be replaced; choose another name",
            ));
        }
        Ok(())
    }

    pub(super) fn refuse_mount_point(&self) -> io::Result<()> {
        if !self.replaces {
            return Ok(());
        }
        let _no_signal_while_linked = signals::hold();
        if self.link_to_replaced().is_err_and(|error| error.kind() == ErrorKind::CrossesDevices) {
            return Err(io::Error::other(
                "it is a mount point, so it cannot be replaced whole; mount its folder, or redirect standard output to it",
            ));
        }
        Ok(())
    }

    /// A second name for the file that is there now, which goes when it is dropped.
    fn link_to_replaced(&self) -> io::Result<NamedTempFile<()>> {
        self.staging.make_in(self.folder(), |name| fs::hard_link(&self.path, name))
    }

    /// Gives it its name. Unlike [`place`], this holds up no other thread.
    pub fn place_alone(&self) -> Result<()> {
        // A signal that has come ends the process here. A later one finds either name whole.
        drop(signals::hold());
        self.rename().map_err(Error::storing(&self.name))?;
        signals::hold().remove(&self.temporary.0);
        Ok(())
    }

    fn rename(&self) -> io::Result<()> {
        // Only the file system knows which names it takes for one, and only once there is a file.
        let is_folded = || is_folded_around(&self.temporary.0);
        if self.staging.has_placed(&self.path)
            || (self.staging.has_placed_namesake(&self.name) && is_folded())
        {
            return Err(io::Error::other(
                "it is the same file as another output of this run, as happens where letter case is folded; rename one",
            ));
        }
        // A run that no claim shows may have been here since this one looked.
        if let Some(ours) = &self.origin
            && origin::read(&self.path).is_some_and(|theirs| *theirs != **ours)
        {
            return Err(io::Error::other(
                "another run has put the results of another input there; write somewhere else",
            ));
        }
        fs::rename(&self.temporary.0, &self.path)?;
        self.staging.note_placed(&self.name, &self.path);
        Ok(())
    }
}

/// Gives all files their names. If one fails, the others are undone.
pub fn place(files: &[Staged]) -> Result<()> {
    let mut temporaries = signals::hold();
    let mut renamed: Vec<(&Staged, Option<NamedTempFile<()>>)> = Vec::new();
    for (index, file) in files.iter().enumerate() {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_outputs_that_turn_out_to_be_one_file_are_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        let staging = Staging::new();
        let stage = |name: &str| {
            let (_, staged) = Staged::create(name, path.clone(), None, &staging).unwrap();
            fs::write(&staged.temporary.0, name).unwrap();
            staged
        };
        let error = place(&[stage("A"), stage("a")]).unwrap_err().to_string();
        assert!(error.starts_with("cannot write a: it is the same file"), "{error}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);

        place(&[stage("A")]).unwrap();
        assert!(place(&[stage("a")]).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "A");
    }
}
