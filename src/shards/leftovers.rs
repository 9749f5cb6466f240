//! Finds the data files in an output folder that a run did not write.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::plan::Plan;
use super::shard::Shard;
use crate::io::names::{is_dataset, is_hidden};
use crate::io::output::Staging;
use crate::io::resolve::resolved;

/// In path order. What a `failed` shard would have replaced is one of them.
pub fn leftovers(plan: &Plan, failed: &[usize], staging: &Staging) -> Vec<PathBuf> {
    let mut outputs: HashSet<PathBuf> = plan.shards.iter().map(Shard::output).collect();
    for &index in failed {
        outputs.remove(&plan.shards[index].output());
    }
    let side_files: Vec<PathBuf> = plan.side_files.iter().map(|path| resolved(path)).collect();
    let is_ours = |path: &Path| {
        path.strip_prefix(&plan.folder).is_ok_and(|within| outputs.contains(within))
            || side_files.contains(&resolved(path))
            // Where letter case is folded, a replaced file may keep its old spelling.
            || (!path.is_symlink() && staging.has_placed(path))
    };
    let walk = WalkDir::new(&plan.folder).follow_links(true).min_depth(1).into_iter();
    let mut leftovers = Vec::new();
    for entry in walk.filter_entry(|entry| !is_hidden(entry.path())).flatten() {
        if entry.file_type().is_file() && is_dataset(entry.path()) && !is_ours(entry.path()) {
            leftovers.push(entry.into_path());
        }
    }
    leftovers.sort();
    leftovers
}
