//! Refuses outputs that would overwrite an input or each other, or double records.
//!
//! No two paths are compared as they are spelt. Files and folders that exist go by their identity,
//! and the others by where they will be.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use super::names;
use super::shard::Shard;
use crate::error::Result;
use crate::files::error::PathError;
use crate::files::input::Input;
use crate::files::output::future_identity;
use crate::files::platform::{self, Identity, folder_identity};
use crate::files::resolve::resolved;

/// The next run would take what is written in an input folder for input.
pub fn refuse_inside(folder: &Path, input_folders: &HashMap<Identity, PathBuf>) -> Result<()> {
    for ancestor in resolved(folder).ancestors().filter_map(folder_identity) {
        if let Some(input) = input_folders.get(&ancestor) {
            let output = folder.display().to_string();
            let input = input.display().to_string();
            return Err(PathError::InsideInput { output, input }.into());
        }
    }
    Ok(())
}

/// The files of a run, and what each is for.
pub struct Taken(HashMap<Identity, Role>);

/// An output has its index.
#[derive(Clone, Copy)]
enum Role {
    Input,
    SideFile(usize),
    Shard(usize),
}

impl Taken {
    pub fn by_inputs(inputs: &[Input]) -> Self {
        let identities = inputs.iter().filter_map(|input| input.identity.clone());
        Self(identities.map(|identity| (identity, Role::Input)).collect())
    }

    /// Fails at the first output that is taken. Gives the folders that their temporary files go in.
    pub fn add_outputs(
        &mut self,
        side_files: &[&Path],
        folder: &Path,
        shards: &[Shard],
    ) -> Result<BTreeSet<PathBuf>> {
        let clash = |output: &Path, first: Role, second: Role| {
            let output = output.display().to_string();
            match (first, second) {
                (Role::Input, _) | (_, Role::Input) => PathError::ShardIsInput { output },
                (Role::Shard(first), Role::Shard(second)) => PathError::SameShard {
                    first: shards[first].name.clone(),
                    second: shards[second].name.clone(),
                    output,
                },
                (Role::SideFile(index), _) | (_, Role::SideFile(index)) => {
                    PathError::SameOutput { output, other: side_files[index].display().to_string() }
                }
            }
        };
        let mut folders = BTreeSet::new();
        let folder_of = |file: &Path| resolved(file).parent().map(PathBuf::from);
        for (index, path) in side_files.iter().enumerate() {
            folders.extend(folder_of(path));
            if let Some(first) = self.add(future_identity(path), Role::SideFile(index)) {
                return Err(clash(path, first, Role::SideFile(index)).into());
            }
        }
        // Resolving takes a system call for each step of a path, and many shards share a folder.
        let mut places = HashMap::new();
        for (index, shard) in shards.iter().enumerate() {
            let output = shard.output();
            let subfolder = shard.whole_output().parent().unwrap_or(Path::new(""));
            let place =
                places.entry(subfolder).or_insert_with(|| resolved(&folder.join(subfolder)));
            let path = place.join(output.file_name().unwrap_or_default());
            let identity = match path.symlink_metadata() {
                Ok(file) if file.is_symlink() => {
                    folders.extend(folder_of(&path));
                    future_identity(&path)
                }
                Ok(file) => platform::identity(Some(&path), &file),
                Err(_) => Some(Identity::Path(path)),
            };
            if let Some(first) = self.add(identity, Role::Shard(index)) {
                return Err(clash(&folder.join(output), first, Role::Shard(index)).into());
            }
        }
        folders.extend(places.into_values());
        Ok(folders)
    }

    /// Gives the role that the file has already.
    fn add(&mut self, identity: Option<Identity>, role: Role) -> Option<Role> {
        self.0.insert(identity?, role)
    }
}

pub fn refuse_other_cuts(
    folder: &Path,
    subfolders: BTreeSet<&Path>,
    shards: &[Shard],
    parts: Option<u32>,
) -> Result<()> {
    // Parts are told by their names as text, which must work for names that are not UTF-8 too.
    let as_text = |path: &Path| PathBuf::from(&*path.to_string_lossy());
    let firsts = shards.iter().filter(|shard| shard.is_first());
    let inputs: HashMap<PathBuf, &String> =
        firsts.map(|shard| (as_text(shard.whole_output()), &shard.name)).collect();
    for subfolder in subfolders {
        let listing = fs::read_dir(resolved(&folder.join(subfolder)));
        for entry in listing.into_iter().flatten().flatten() {
            let output = as_text(&subfolder.join(entry.file_name()));
            // An input's own name may look like that of a part, so a file can be read both ways.
            let as_whole = inputs.get(&output).map(|&input| (input, None));
            let as_part = names::whole_of(&output)
                .and_then(|(whole, parts)| Some((*inputs.get(&whole)?, Some(parts))));
            let is_ours = [as_whole, as_part].iter().flatten().any(|(_, cut)| *cut == parts);
            if !is_ours && let Some((input, _)) = as_whole.or(as_part) {
                let earlier = folder.join(output).display().to_string();
                return Err(PathError::CutOtherwise { earlier, input: input.clone() }.into());
            }
        }
    }
    Ok(())
}
