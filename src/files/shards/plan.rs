//! Gives each input its output in a folder, and refuses what would lose or double records.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::names;
use crate::error::{Error, Result};
use crate::files::error::PathError;
use crate::files::input::{Input, RegularFile, plain_lines};
use crate::files::platform;

pub struct Plan {
    pub folder: PathBuf,
    /// In input order.
    pub shards: Vec<Shard>,
}

/// An input, or a part of one.
pub struct Shard {
    /// Of the whole input.
    pub name: String,
    file: RegularFile,
    file_size: u64,
    /// Its index, and the number of parts.
    pub part: Option<(u32, u32)>,
}

/// Tells whether a file has changed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    /// Nanoseconds from 1970.
    modified: i128,
}

impl Stamp {
    fn new(size: u64, modified: SystemTime) -> Self {
        let modified = match modified.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        Self { size, modified }
    }

    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Self::new(metadata.len(), metadata.modified().ok()?))
    }
}

impl Shard {
    pub fn input(&self) -> Input {
        Input::regular(&self.name, self.file.clone(), self.size())
    }

    pub fn size(&self) -> u64 {
        let Range { start, end } = self.file.part.clone().unwrap_or(0..self.file_size);
        end.min(self.file_size).saturating_sub(start)
    }

    /// Of the whole input, before any of it was read.
    pub fn stamp(&self) -> Option<Stamp> {
        Some(Stamp::new(self.file_size, self.file.modified?))
    }

    /// Its output's path within the folder.
    pub fn output(&self) -> PathBuf {
        match self.part {
            Some((index, parts)) => names::of_part(self.whole_output(), index, parts),
            None => self.whole_output().into(),
        }
    }

    fn whole_output(&self) -> &Path {
        let mut components = self.file.path.components();
        for _ in self.file.depth..self.file.path.iter().count() {
            components.next();
        }
        components.as_path()
    }

    fn cut(self, parts: u32, limit: usize, into: &mut Vec<Self>) -> Result<()> {
        let Some(whole) = plain_lines(self.input(), limit)? else {
            return Err(PathError::Uncuttable { input: self.name }.into());
        };
        let mut start = 0;
        for index in 0..parts {
            let even_end =
                (u128::from(self.file_size) * u128::from(index + 1) / u128::from(parts)) as u64;
            let end = if index + 1 == parts {
                u64::MAX
            } else if even_end <= start {
                start
            } else {
                // From just before, so that a line that ends right there counts.
                let from = even_end.saturating_sub(2).max(start);
                whole
                    .next_cut(from, u64::MAX)
                    .map_err(Error::reading(&self.name))?
                    .unwrap_or(u64::MAX)
            };
            let file = RegularFile { part: Some(start..end), ..self.file.clone() };
            into.push(Self {
                name: self.name.clone(),
                file,
                file_size: self.file_size,
                part: Some((index, parts)),
            });
            start = end;
        }
        Ok(())
    }
}

impl Plan {
    /// Writes nothing. `named` are the paths that the inputs were found by, and `others` the run's
    /// other outputs.
    pub fn new(
        inputs: Vec<Input>,
        named: &[PathBuf],
        folder: &Path,
        others: &[&Path],
        (parts, limit): (Option<u32>, usize),
    ) -> Result<Self> {
        refuse_folder_in_input(folder, named)?;
        let identities: HashSet<_> =
            inputs.iter().filter_map(|input| input.identity.clone()).collect();
        let mut shards = Vec::with_capacity(inputs.len());
        for input in inputs {
            let file_size = input.size.unwrap_or(0);
            let (name, file) = input.into_regular();
            let Some(file) = file else { return Err(PathError::Unnamed { input: name }.into()) };
            let shard = Shard { name, file, file_size, part: None };
            match parts {
                Some(parts) => shard.cut(parts, limit, &mut shards)?,
                None => shards.push(shard),
            }
        }
        let plan = Self { folder: folder.into(), shards };
        plan.refuse_clashes(identities, others)?;
        plan.refuse_other_cuts(parts)?;
        Ok(plan)
    }

    /// The folders that outputs go in, within the top one.
    fn subfolders(&self) -> BTreeSet<&Path> {
        self.shards.iter().filter_map(|shard| shard.whole_output().parent()).collect()
    }

    pub fn make_folders(&self) -> Result<()> {
        for subfolder in self.subfolders() {
            let path = self.folder.join(subfolder);
            fs::create_dir_all(&path).map_err(Error::writing(path.display()))?;
        }
        Ok(())
    }

    fn refuse_clashes(
        &self,
        mut taken: HashSet<platform::Identity>,
        others: &[&Path],
    ) -> Result<()> {
        let (folder, others): (_, Vec<_>) =
            (resolved(&self.folder), others.iter().map(|path| (resolved(path), path)).collect());
        for (_, other) in &others {
            if let Some(identity) = identity_of(other)
                && !taken.insert(identity)
            {
                return Err(PathError::ShardIsTaken { output: other.display().to_string() }.into());
            }
        }
        let mut by_whole_output = HashMap::new();
        for shard in &self.shards {
            let path = self.folder.join(shard.output());
            let output = || path.display().to_string();
            if shard.part.is_none_or(|(index, _)| index == 0)
                && let Some(first) = by_whole_output.insert(shard.whole_output(), &shard.name)
            {
                return Err(PathError::SameShard {
                    first: first.clone(),
                    second: shard.name.clone(),
                    output: output(),
                }
                .into());
            }
            if let Some((_, other)) =
                others.iter().find(|(other, _)| *other == folder.join(shard.output()))
            {
                return Err(PathError::SameOutput {
                    output: output(),
                    other: other.display().to_string(),
                }
                .into());
            }
            if identity_of(&path).is_some_and(|identity| !taken.insert(identity)) {
                return Err(PathError::ShardIsTaken { output: output() }.into());
            }
        }
        Ok(())
    }

    /// Refuses a folder that holds some input's results under another number of parts.
    fn refuse_other_cuts(&self, parts: Option<u32>) -> Result<()> {
        let mut by_whole_output = HashMap::new();
        for subfolder in self.subfolders() {
            for entry in fs::read_dir(self.folder.join(subfolder)).into_iter().flatten().flatten() {
                if by_whole_output.is_empty() {
                    by_whole_output.extend(
                        self.shards.iter().map(|shard| (shard.whole_output(), &shard.name)),
                    );
                }
                let name = entry.file_name();
                // An input's own name may look like that of a part.
                let (input, its_parts) = match by_whole_output.get(&*subfolder.join(&name)) {
                    Some(input) => (Some(input), None),
                    None => match names::whole_of(&name.to_string_lossy()) {
                        Some((whole, parts)) => {
                            (by_whole_output.get(&*subfolder.join(whole)), Some(parts))
                        }
                        None => (None, None),
                    },
                };
                if let Some(&input) = input
                    && its_parts != parts
                {
                    let earlier = entry.path().display().to_string();
                    return Err(PathError::CutOtherwise { earlier, input: input.clone() }.into());
                }
            }
        }
        Ok(())
    }
}

fn refuse_folder_in_input(folder: &Path, named: &[PathBuf]) -> Result<()> {
    let output = resolved(folder);
    match named
        .iter()
        .find(|input| *input != "-" && input.is_dir() && output.starts_with(resolved(input)))
    {
        Some(input) => {
            let [output, input] = [folder, input].map(|path| path.display().to_string());
            Err(PathError::InsideInput { output, input }.into())
        }
        None => Ok(()),
    }
}

fn identity_of(path: &Path) -> Option<platform::Identity> {
    platform::identity(Some(path), &fs::metadata(path).ok()?)
}

/// The path with its links followed, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolve = |existing: &Path| -> io::Result<PathBuf> {
        Ok(existing.canonicalize()?.join(absolute.strip_prefix(existing).unwrap_or(Path::new(""))))
    };
    absolute
        .ancestors()
        .find_map(|existing| resolve(existing).ok())
        .unwrap_or_else(|| absolute.clone())
}
