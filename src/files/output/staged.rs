//! Files that are written under a hidden name, and then take their real one.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

use super::destination::folder_of;
use super::{permissions, signals};

const PREFIX: &str = ".candymill-";
const SUFFIX: &str = ".tmp";

/// A temporary file, which is removed when this is dropped or a signal ends the process.
pub struct Staged {
    pub temporary: PathBuf,
    path: PathBuf,
    pub replaces: bool,
}

impl Staged {
    /// Fails now, and not after all the work, if `path` cannot be replaced.
    pub fn create(path: PathBuf, replaced: Option<&Metadata>) -> io::Result<(File, Self)> {
        if replaced.is_some() {
            // A rename would get round the file's write protection.
            File::options().write(true).open(&path)?;
        }
        signals::watch()?;
        let (file, temporary) = {
            let mut temporaries = signals::hold();
            let is_private = replaced.is_some();
            let created = beside(&path, |name| permissions::create(name, is_private))?;
            let (file, temporary) = created.keep()?;
            temporaries.insert(temporary.clone());
            (file, temporary)
        };
        let staged = Self { temporary, path, replaces: replaced.is_some() };
        if let Some(replaced) = replaced {
            staged.refuse_irreplaceable(&file.metadata()?, replaced)?;
            permissions::inherit(&file, &staged.path, replaced);
        }
        Ok((file, staged))
    }

    fn refuse_irreplaceable(&self, ours: &Metadata, replaced: &Metadata) -> io::Result<()> {
        if permissions::sticky_folder_protects(
            &fs::metadata(folder_of(&self.path))?,
            replaced,
            ours,
        ) {
            return Err(io::Error::other(
                "it is another user's file in a sticky folder, so it cannot be replaced; choose another name",
            ));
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
        beside(&self.path, |name| fs::hard_link(&self.path, name))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if signals::hold().remove(&self.temporary) {
            fs::remove_file(&self.temporary).ok();
        }
    }
}

/// Whether a file has the kind of name that temporary ones get.
pub fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(PREFIX) && name.ends_with(SUFFIX)
}

fn beside<T>(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder_of(path), make)
}

/// Gives all files their names. If one fails, the others are undone, and its index is given.
pub fn rename_all(files: &[&Staged]) -> Result<(), (usize, io::Error)> {
    let mut temporaries = signals::hold();
    let mut renamed: Vec<(&Staged, Option<NamedTempFile<()>>)> = Vec::new();
    for (index, &file) in files.iter().enumerate() {
        let may_need_undoing = file.replaces && index + 1 < files.len();
        let old = if may_need_undoing { file.link_to_replaced().ok() } else { None };
        if let Err(error) = fs::rename(&file.temporary, &file.path) {
            for (file, old) in renamed {
                if let Some(old) = old {
                    old.persist(&file.path).ok();
                } else if !file.replaces {
                    fs::remove_file(&file.path).ok();
                }
            }
            return Err((index, error));
        }
        temporaries.remove(&file.temporary);
        renamed.push((file, old));
    }
    Ok(())
}
