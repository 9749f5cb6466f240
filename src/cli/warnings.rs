//! Words the warnings of the layers below.

use std::path::{Path, PathBuf};

use indicatif::HumanCount;

use crate::pipeline::Warning;
use candymill_base::text::printable;

/// The warning as it follows a record's place.
pub fn about_record(warning: &Warning, suggests_settling: bool) -> String {
    match warning {
        Warning::Floating => {
            let mut message =
                "a candy floats above an empty cell; if 0 is a colour, pass --empty -1".to_owned();
            if suggests_settling {
                message += ". Candies fall only after a crush (see --settle-first)";
            }
            message
        }
        Warning::Level(doubt) => doubt.clone(),
    }
}

/// Words the warning for `count` files that the search of a folder left out, from `first` on.
pub fn about_left_out(first: &Path, count: u64) -> String {
    let mut files = printable(&first.to_string_lossy());
    if count > 1 {
        files += &format!(" (and {} more like it)", HumanCount(count - 1));
    }
    format!(
        "left out {files}: a folder gives its .ndjson, .jsonl, .json and part-*.txt files, plain or \
         with gzip or zstd; name any other file directly"
    )
}

/// For files in the output folder that are not the run's own.
pub fn about_leftovers(paths: &[PathBuf]) -> String {
    const MOST_NAMED: usize = 10;
    let (named, unnamed) = paths.split_at(paths.len().min(MOST_NAMED));
    let mut list = Vec::from_iter(named.iter().map(|path| path.to_string_lossy())).join(", ");
    if !unnamed.is_empty() {
        list += &format!(" and {} more", HumanCount(unnamed.len() as u64));
    }
    format!(
        "whoever reads the output folder will also get what this run did not write: {}",
        printable(&list)
    )
}
