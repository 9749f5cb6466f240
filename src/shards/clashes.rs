//! Refuses outputs that would overwrite an input, each other or the results of another input, or
//! that would double records.
//!
//! No two paths are compared as they are spelt. Files and folders that exist go by their identity,
//! and the others by where they will be.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::names;
use super::plan::Plan;
use super::shard::Shard;
use crate::io::case::{are_spellings_of_one, hash_ignoring_case};
use crate::io::codec::unpacked_name;
use crate::io::error::PathError;
use crate::io::input::Found;
use crate::io::names::OutputFormat;
use crate::io::output::future_identity;
use crate::io::platform::{self, Identity};
use crate::io::resolve::{Resolver, folder_of, resolved};
use candymill_base::error::{Error, Result};

/// Fails if an output would be read by the next run, or is an input or another output. Writes nothing.
pub fn refuse_clashes(plan: &Plan, found: &Found) -> Result<()> {
    let subfolders = plan.subfolders().into_iter().map(|subfolder| plan.folder.join(subfolder));
    for folder in [plan.folder.clone()].into_iter().chain(subfolders) {
        found.refuse_output(&folder, &resolved(&folder), true)?;
    }
    refuse_shared_files(plan)?;
    let mut by_unpacked_name = HashMap::new();
    for shard in &plan.shards {
        let output = plan.path_of(shard);
        OutputFormat::Ndjson.refuse_misnamed(&output)?;
        if let Some(twin) = by_unpacked_name.insert(unpacked_name(&output), shard) {
            let [output, twin] =
                [output, plan.path_of(twin)].map(|path| path.display().to_string());
            return Err(PathError::BesideTwin { output, twin }.into());
        }
    }
    Ok(())
}

/// What a file is for. Each has the index of its shard or side file.
#[derive(Clone, Copy)]
enum Role {
    Input(usize),
    SideFile(usize),
    Shard(usize),
}

/// The files of a run so far.
struct Taken<'a> {
    plan: &'a Plan,
    by_identity: HashMap<Identity, Role>,
    by_spelling: HashMap<u64, Role>,
}

/// Refuses an output that is an input or another output.
fn refuse_shared_files(plan: &Plan) -> Result<()> {
    let mut taken = Taken { plan, by_identity: HashMap::new(), by_spelling: HashMap::new() };
    let mut resolver = Resolver::default();
    for (index, shard) in plan.shards.iter().enumerate().filter(|(_, shard)| shard.is_first()) {
        let place = resolver.place_of(&shard.file.path);
        taken.add(Role::Input(index), shard.file.identity.clone(), &place);
    }
    for (index, path) in plan.side_files.iter().enumerate() {
        taken.add_output(Role::SideFile(index), future_identity(path), &resolved(path))?;
    }
    for (index, shard) in plan.shards.iter().enumerate() {
        let place = resolver.place_of(&plan.path_of(shard));
        let identity = match place.symlink_metadata() {
            Ok(file) if file.is_symlink() => future_identity(&place),
            Ok(file) => platform::identity(Some(&place), &file),
            Err(_) => Some(Identity::Path(place.clone())),
        };
        taken.add_output(Role::Shard(index), identity, &place)?;
    }
    Ok(())
}

impl Taken<'_> {
    /// Gives the role that the file has already. One without an identity can be shared.
    fn add(&mut self, role: Role, identity: Option<Identity>, place: &Path) -> Option<Role> {
        let same = self.by_identity.insert(identity?, role);
        let namesake = self.by_spelling.insert(hash_ignoring_case(place), role);
        same.or_else(|| namesake.filter(|&other| are_spellings_of_one(&self.path_of(other), place)))
    }

    fn add_output(&mut self, role: Role, identity: Option<Identity>, place: &Path) -> Result<()> {
        let Some(earlier) = self.add(role, identity, place) else { return Ok(()) };
        let [output, other] = [role, earlier].map(|role| self.path_of(role).display().to_string());
        let error = match (earlier, role) {
            (Role::Input(_), _) => PathError::ShardIsInput { output, input: other },
            (Role::Shard(first), Role::Shard(second)) if output == other => {
                let [first, second] =
                    [first, second].map(|index| self.plan.shards[index].name.clone());
                PathError::SameShard { first, second, output }
            }
            _ => PathError::SameOutput { output, other },
        };
        Err(error.into())
    }

    fn path_of(&self, role: Role) -> PathBuf {
        match role {
            Role::Input(index) => self.plan.shards[index].file.path.to_path_buf(),
            Role::SideFile(index) => self.plan.side_files[index].clone(),
            Role::Shard(index) => self.plan.path_of(&self.plan.shards[index]),
        }
    }
}

/// Fails if the shard's output, which is there and has this `origin`, was made from another input.
pub fn refuse_other_origin(plan: &Plan, shard: &Shard, origin: &[u8]) -> Result<()> {
    if *origin == *shard.origin {
        return Ok(());
    }
    let output = plan.path_of(shard);
    let earlier = resolved(&folder_of(&output).join(&*String::from_utf8_lossy(origin)));
    let [output, earlier] = [output, earlier].map(|path| path.display().to_string());
    Err(PathError::OtherOrigin { output, earlier, input: shard.name.clone() }.into())
}

/// Fails if the folder holds some input's results in another form: with another compression, or in
/// another number of parts.
pub fn refuse_other_forms(plan: &Plan) -> Result<()> {
    let Plan { folder, shards, parts, .. } = plan;
    // Parts are told by their names as text, which must work for names that are not UTF-8 too.
    let as_text = |path: &Path| PathBuf::from(&*path.to_string_lossy());
    let firsts = shards.iter().filter(|shard| shard.is_first());
    let by_unpacked_name: HashMap<PathBuf, &Shard> =
        firsts.map(|shard| (unpacked_name(&as_text(shard.whole_output())), shard)).collect();
    for subfolder in plan.subfolders() {
        let listing = fs::read_dir(resolved(&folder.join(subfolder)));
        for entry in listing.into_iter().flatten().flatten() {
            let file = as_text(&subfolder.join(entry.file_name()));
            // An input's own name may look like that of a part, so a file can be read both ways.
            let as_part = names::whole_of(&file).map(|(whole, parts)| (whole, Some(parts)));
            let readings = [Some((file.clone(), None)), as_part].into_iter().flatten();
            let matches = Vec::from_iter(readings.filter_map(|(whole, cut)| {
                let shard = by_unpacked_name.get(&unpacked_name(&whole))?;
                Some((shard, cut == *parts, whole == as_text(shard.whole_output())))
            }));
            let is_ours = matches.iter().any(|&(_, same_cut, same_name)| same_cut && same_name);
            let Some(&(shard, same_cut, _)) = matches.first().filter(|_| !is_ours) else {
                continue;
            };
            let earlier = folder.join(file).display().to_string();
            let output = plan.path_of(shard).display().to_string();
            return Err(Error::from(if same_cut {
                PathError::BesideTwin { output, twin: earlier }
            } else {
                PathError::CutOtherwise { earlier, input: shard.name.clone() }
            }));
        }
    }
    Ok(())
}
