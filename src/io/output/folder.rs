//! A folder of outputs that appears whole or not at all.
//!
//! The files are written into a hidden temporary folder, which an error or a signal removes. If the
//! destination is new, one rename puts that folder in its place. An empty folder that already
//! exists may be a mount point or a working directory, so it is kept, and the files move into it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use candymill_base::error::{Error, Result};

use super::staging::{TempFile, parse_temporary_name};
use super::{Destination, Output, Staging, commit, signals};
use crate::io::paths::{PathError, display_name, folder_of, resolved};

/// A new or empty folder whose files are not yet visible. Dropping it removes them.
pub struct StagedFolder {
    /// The folder's path as the user wrote it.
    name: PathBuf,
    real_path: PathBuf,
    temporary: TempFile,
    /// The names of the files, in the order in which they were written.
    files: Vec<PathBuf>,
}

impl StagedFolder {
    /// Prepares to write the folder `path`. Fails if it holds anything, or cannot be written.
    pub fn create(path: &Path) -> Result<Self> {
        let real_path = resolved(path);
        // Missing parents are made only at the commit, so that a failed run leaves nothing.
        let parent = real_path.ancestors().find(|folder| folder.exists()).unwrap_or(&real_path);
        let temporary =
            TempFile::create_folder(parent).map_err(Error::storing(display_name(path)))?;
        let folder = Self { name: path.into(), real_path, temporary, files: Vec::new() };
        // This comes second, so that of two runs into one empty folder, one sees the other.
        folder.refuse_content()?;
        Ok(folder)
    }

    /// Fails if the destination holds anything but the temporary folder.
    fn refuse_content(&self) -> Result<()> {
        let entries = match fs::read_dir(&self.real_path) {
            Err(missing) if missing.kind() == ErrorKind::NotFound => return Ok(()),
            entries => entries.map_err(Error::storing(display_name(&self.name)))?,
        };
        let others = entries.flatten().filter(|entry| entry.path() != self.temporary.0);
        let Some(entry) = others.map(|entry| entry.file_name()).min() else { return Ok(()) };
        if parse_temporary_name(&entry).is_some() {
            let temporary = display_name(self.name.join(entry));
            return Err(PathError::Unfinished { temporary }.into());
        }
        let (folder, entry) = (display_name(&self.name), display_name(entry));
        Err(PathError::NotEmpty { folder, entry }.into())
    }

    /// Adds the file `name`, with the bytes that `write` gives to it. Fails if `write` does, or if
    /// the bytes cannot be stored.
    pub fn add(
        &mut self,
        name: &Path,
        write: impl FnOnce(&mut Output) -> Result<()>,
    ) -> Result<()> {
        let destination = Destination {
            name: display_name(self.name.join(name)),
            ..Destination::resolve(&self.temporary.0.join(name))?
        };
        let mut output = Output::create(destination, &Staging::new())?;
        write(&mut output)?;
        self.files.push(name.into());
        commit([Some(output)])
    }

    /// Makes the folder and its files visible, while signals wait. Fails, and leaves none of them,
    /// if something else has been put there meanwhile.
    pub fn commit(self) -> Result<()> {
        let _no_signal_while_moving = signals::hold();
        self.refuse_content()?;
        let moved = if folder_of(&self.temporary.0) == self.real_path {
            self.move_files()
        } else {
            fs::create_dir_all(folder_of(&self.real_path))
                .and_then(|()| fs::rename(&self.temporary.0, &self.real_path))
        };
        moved.map_err(Error::storing(display_name(&self.name)))
    }

    /// Moves the files up into the destination. If one cannot be moved, the earlier ones are
    /// removed.
    fn move_files(&self) -> io::Result<()> {
        self.files.iter().enumerate().try_for_each(|(moved, name)| {
            fs::rename(self.temporary.0.join(name), self.real_path.join(name)).inspect_err(|_| {
                for name in &self.files[..moved] {
                    fs::remove_file(self.real_path.join(name)).ok();
                }
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn staged(path: &Path) -> StagedFolder {
        let mut folder = StagedFolder::create(path).unwrap();
        for name in ["a", "b"] {
            folder.add(Path::new(name), |file| file.write_compressed(b"ours")).unwrap();
        }
        folder
    }

    fn count_entries(folder: &Path) -> usize {
        fs::read_dir(folder).unwrap().count()
    }

    #[test]
    fn a_file_that_has_appeared_meanwhile_is_kept() {
        for name in ["", "new"] {
            let top = tempfile::tempdir().unwrap();
            let path = top.path().join(name);
            let folder = staged(&path);
            fs::create_dir_all(&path).unwrap();
            fs::write(path.join("b"), "theirs").unwrap();
            let error = folder.commit().unwrap_err().to_string();
            assert!(error.contains("is not empty: it has b;"), "{error}");
            assert_eq!(fs::read_to_string(path.join("b")).unwrap(), "theirs");
            assert_eq!((count_entries(top.path()), count_entries(&path)), (1, 1));
        }
    }

    #[test]
    fn a_second_run_into_an_empty_folder_is_refused() {
        let top = tempfile::tempdir().unwrap();
        let first = staged(top.path());
        let error = StagedFolder::create(top.path()).err().unwrap().to_string();
        assert!(error.contains("a run that is still writing"), "{error}");
        first.commit().unwrap();
        assert_eq!(count_entries(top.path()), 2);
    }

    #[test]
    fn a_failed_move_takes_back_the_earlier_ones() {
        let top = tempfile::tempdir().unwrap();
        let folder = staged(top.path());
        fs::remove_file(folder.temporary.0.join("b")).unwrap();
        assert!(folder.commit().is_err());
        assert_eq!(count_entries(top.path()), 0);
    }
}
