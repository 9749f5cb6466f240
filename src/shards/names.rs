//! The names of parts: `a.ndjson` gives `a-00000-of-00016.ndjson` and so on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::io::codec::unpacked_name;

const NUMBERS: &str = "-00000-of-00000";

pub fn of_part(whole: &Path, index: u32, parts: u32) -> PathBuf {
    let mut stem = OsString::from(unpacked_name(whole).file_stem().unwrap_or_default());
    stem.push(format!("-{index:05}-of-{parts:05}"));
    with_stem(whole, stem)
}

/// The path that a part's path was made from, and the number of parts.
pub fn whole_of(part: &Path) -> Option<(PathBuf, u32)> {
    let unpacked = unpacked_name(part);
    let stem = unpacked.file_stem()?.to_str()?;
    let (stem, numbers) = stem.split_at_checked(stem.len().checked_sub(NUMBERS.len())?)?;
    let (index, parts) = numbers.strip_prefix('-')?.split_once("-of-")?;
    let parts = parts.parse().ok()?;
    let whole = with_stem(part, stem.into());
    (of_part(&whole, index.parse().ok()?, parts) == part).then_some((whole, parts))
}

/// Replaces what comes before a name's ending, and before an archive's.
fn with_stem(path: &Path, mut name: OsString) -> PathBuf {
    let unpacked = unpacked_name(path);
    let archive_ending = path.extension().filter(|_| unpacked != path);
    for ending in unpacked.extension().into_iter().chain(archive_ending) {
        name.push(".");
        name.push(ending);
    }
    path.with_file_name(name)
}
