//! Words the warnings of the layers below.

use std::path::PathBuf;

use indicatif::HumanCount;

use crate::dataset::Warning;
use crate::files::input::{Oddity, OddityKind};
use crate::game::Doubt;
use crate::text::printable;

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
        Warning::Replaced(fields) => format!(
            "replacing the input's own {}, here and in later records",
            printable(&fields.join(", "))
        ),
        Warning::Stale(fields) => format!(
            "keeping the input's own {} from an earlier run, here and in later records; \
             that says nothing of these games",
            fields.join(", ")
        ),
        Warning::UngradedReply(field) => format!(
            "\"{0}\" looks like the model's reply, but the field that is graded is \"answer\", \
             often the gold one; pass --answer-field {0}, or --answer-field answer if that is meant",
            printable(field)
        ),
        Warning::UnusedMechanics => Doubt::UnusedMechanics.to_string(),
        Warning::Level(doubt) => doubt.clone(),
    }
}

pub fn about_folder(Oddity { kind, path, cases }: &Oddity) -> String {
    let mut path = path.display().to_string();
    if *cases > 1 {
        path += &format!(" (and {} more like it)", HumanCount(cases - 1));
    }
    printable(&match kind {
        OddityKind::LeftOut => format!(
            "left out {path}: a folder gives its .ndjson, .jsonl and .json files, plain or with gzip or zstd; \
             name any other file directly"
        ),
        OddityKind::Unfinished => format!("skipped {path}: it holds an unfinished job's copies"),
        OddityKind::Underscore => format!("left out {path}: Spark skips names that start with _"),
        OddityKind::Repeats(first) => {
            format!("skipped {path}: it is {} again, through a link", first.display())
        }
        OddityKind::TwinOf(first) => {
            let first = first.display();
            format!("reading both {first} and {path}; if one is a copy, its records come out twice")
        }
    })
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
