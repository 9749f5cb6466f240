//! The names of parts: `a.ndjson` gives `a-00000-of-00016.ndjson` and so on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::files::codec::unpacked_name;

const NUMBERS: &str = "-00000-of-00000";

pub fn of_part(whole: &Path, index: u32, parts: u32) -> PathBuf {
    let unpacked = unpacked_name(whole);
    let mut name = OsString::from(unpacked.file_stem().unwrap_or_default());
    name.push(format!("-{index:05}-of-{parts:05}"));
    let archive_ending = whole.extension().filter(|_| unpacked != whole);
    for ending in unpacked.extension().into_iter().chain(archive_ending) {
        name.push(".");
        name.push(ending);
    }
    whole.with_file_name(name)
}

/// The name that a part's name was made from, and the number of parts.
pub fn whole_of(part: &str) -> Option<(String, u32)> {
    let start = part.rfind("-of-")?.checked_sub("-00000".len())?;
    let (numbers, rest) = part.get(start..)?.split_at_checked(NUMBERS.len())?;
    let fits = |(byte, pattern): (u8, u8)| {
        if pattern == b'0' { byte.is_ascii_digit() } else { byte == pattern }
    };
    if !numbers.bytes().zip(NUMBERS.bytes()).all(fits) {
        return None;
    }
    Some((format!("{}{rest}", &part[..start]), numbers["-00000-of-".len()..].parse().ok()?))
}
