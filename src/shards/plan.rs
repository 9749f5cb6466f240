//! Gives each input its output in a folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::shard::Shard;
use crate::io::input::Input;
use crate::io::output::sync_together;
use crate::io::resolve::{Resolver, folder_of, resolved};
use candymill_base::error::{Error, Result};

pub struct Plan {
    pub folder: PathBuf,
    /// In input order.
    pub shards: Vec<Shard>,
    pub parts: Option<u32>,
    /// The run's other outputs.
    pub side_files: Vec<PathBuf>,
}

impl Plan {
    /// Writes nothing. `limit` is the longest record.
    pub fn new(
        inputs: Vec<Input>,
        folder: &Path,
        side_files: Vec<PathBuf>,
        parts: Option<u32>,
        limit: usize,
    ) -> Result<Self> {
        let mut shards = Vec::with_capacity(inputs.len());
        let mut resolver = Resolver::default();
        for input in inputs {
            let shard = Shard::whole(input, folder, &mut resolver)?;
            match parts {
                Some(parts) => shard.cut(parts, limit, &mut shards)?,
                None => shards.push(shard),
            }
        }
        Ok(Self { folder: folder.into(), shards, parts, side_files })
    }

    pub fn path_of(&self, shard: &Shard) -> PathBuf {
        self.folder.join(shard.output())
    }

    /// The folders that outputs go in, within the top one.
    pub(super) fn subfolders(&self) -> BTreeSet<&Path> {
        self.shards.iter().filter_map(|shard| shard.whole_output().parent()).collect()
    }

    pub fn make_folders(&self) -> Result<()> {
        for subfolder in self.subfolders() {
            let path = self.folder.join(subfolder);
            fs::create_dir_all(&path).map_err(Error::storing(path.display()))?;
        }
        Ok(())
    }

    /// Makes sure that the small shards have reached the disk.
    pub fn sync(&self) -> Result<()> {
        let folders = Vec::from_iter(self.subfolders().iter().map(|inner| self.folder.join(inner)));
        sync_together(folders.iter().map(PathBuf::as_path))
    }

    /// Where the temporary files go: beside each output, once its links are followed.
    pub(super) fn temporary_folders(&self) -> BTreeSet<PathBuf> {
        let outputs = self.shards.iter().map(|shard| self.path_of(shard));
        let elsewhere = outputs.filter(|path| path.is_symlink()).chain(self.side_files.clone());
        let mut folders: BTreeSet<_> =
            elsewhere.map(|path| folder_of(&resolved(&path)).into()).collect();
        folders.insert(resolved(&self.folder));
        folders.extend(self.subfolders().iter().map(|inner| resolved(&self.folder.join(inner))));
        folders
    }
}
