//! File systems that fold letter case.
//!
//! Most give a file one identity under all its spellings. Some, such as exFAT through FUSE, give each
//! spelling its own. So paths that differ only in case are looked at more closely.

use std::ffi::OsStr;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::resolve::resolved;

/// The same for paths that differ only in case.
pub fn hash_ignoring_case(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    for step in path {
        lowercase(step).hash(&mut hasher);
    }
    hasher.finish()
}

/// Whether two paths are one file or folder that exists, spelt alike but for case.
pub fn are_spellings_of_one(first: &Path, second: &Path) -> bool {
    if first.file_name().map(lowercase) != second.file_name().map(lowercase) {
        return false;
    }
    let [first, second] = [first, second].map(resolved);
    lowercase(first.as_os_str()) == lowercase(second.as_os_str())
        && first.exists()
        && second.exists()
        && !first
            .ancestors()
            .zip(second.ancestors())
            .any(|(one, other)| are_both_listed(one, other))
}

/// Whether the folder of a file that has no twin folds case.
pub fn is_folded_around(file: &Path) -> bool {
    file.with_file_name(file.file_name().unwrap_or_default().to_ascii_uppercase()).exists()
}

/// Whether the folder of `one` tells the two names apart. In doubt, it does.
fn are_both_listed(one: &Path, other: &Path) -> bool {
    let names = [one.file_name(), other.file_name()];
    if names[0] == names[1] {
        return false;
    }
    let Some(Ok(listing)) = one.parent().map(fs::read_dir) else { return true };
    listing.flatten().filter(|entry| names.contains(&Some(&entry.file_name()))).count() == 2
}

fn lowercase(text: &OsStr) -> String {
    text.to_string_lossy().to_lowercase()
}
