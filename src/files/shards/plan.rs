//! Gives each input its output in a folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::clashes::{self, Taken};
use super::shard::Shard;
use crate::error::{Error, Result};
use crate::files::input::Found;
use crate::files::output::sync_together;

pub struct Plan {
    pub folder: PathBuf,
    /// In input order.
    pub shards: Vec<Shard>,
    pub parts: Option<u32>,
    /// Where the outputs and the side files go, with their links followed.
    pub written_folders: BTreeSet<PathBuf>,
}

impl Plan {
    /// Refuses what would lose or double records, and writes nothing.
    /// `side_files` are the run's other outputs, and `limit` is the longest record.
    pub fn new(
        found: Found,
        folder: &Path,
        side_files: &[&Path],
        parts: Option<u32>,
        limit: usize,
    ) -> Result<Self> {
        clashes::refuse_inside(folder, &found.folders)?;
        let mut taken = Taken::by_inputs(&found.inputs);
        let mut shards = Vec::with_capacity(found.inputs.len());
        for input in found.inputs {
            let shard = Shard::whole(input)?;
            match parts {
                Some(parts) => shard.cut(parts, limit, &mut shards)?,
                None => shards.push(shard),
            }
        }
        let written_folders = taken.add_outputs(side_files, folder, &shards)?;
        let plan = Self { folder: folder.into(), shards, parts, written_folders };
        for subfolder in plan.subfolders() {
            clashes::refuse_inside(&folder.join(subfolder), &found.folders)?;
        }
        plan.refuse_other_cuts()?;
        Ok(plan)
    }

    pub fn path_of(&self, shard: &Shard) -> PathBuf {
        self.folder.join(shard.output())
    }

    /// The folders that outputs go in, within the top one.
    fn subfolders(&self) -> BTreeSet<&Path> {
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

    /// Refuses a folder that holds some input's results under another number of parts.
    pub fn refuse_other_cuts(&self) -> Result<()> {
        clashes::refuse_other_cuts(&self.folder, self.subfolders(), &self.shards, self.parts)
    }
}
