//! The Spark job's private protocol, which docs/spark.md describes.

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{console, warnings};
use crate::io::OutputFormat;
use crate::io::input::{Exclusion, ListedEntry, STDIN_NAME, can_split, discover_listed};
use candymill_base::error::{Error, Result};
use candymill_base::text::printable;

/// The part of a larger job that the input is.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Piece {
    pub file: String,
    pub is_split: bool,
    pub mid_file: bool,
    pub levels_before: u64,
    pub only_levels: Option<Range<u64>>,
}

/// Tells the job something, in a line that no message for people can be taken for.
pub fn note(kind: &str, value: Value) {
    console::say(&json!({ kind: value }).to_string());
}

/// What the job is about to read and write.
#[derive(Deserialize)]
struct Paths {
    exclude: Vec<String>,
    listings: Vec<Vec<ListedEntry>>,
    outputs: Vec<PlannedOutput>,
}

#[derive(Deserialize)]
struct PlannedOutput {
    path: PathBuf,
    /// Its full URL, with links followed.
    place: PathBuf,
    is_folder: bool,
}

/// Answers the question that a command asks, if it is one of the job's.
pub fn answer(command: &OsStr) -> Option<Result<()>> {
    match command.to_str()? {
        "spark-search" => Some(search()),
        "spark-can-split" => {
            let can_split = can_split(io::stdin()).map_err(Error::reading(STDIN_NAME));
            Some(can_split.map(|can| note("can_split", can.into())))
        }
        _ => None,
    }
}

/// Picks the files to read, and refuses what the command would refuse on one machine.
fn search() -> Result<()> {
    let paths = serde_json::from_reader(io::stdin().lock()).map_err(io::Error::from);
    let Paths { exclude, listings, outputs } = paths.map_err(Error::reading(STDIN_NAME))?;
    let parse = |glob: &String| {
        glob.parse()
            .map_err(|error| Error::Request(printable(&format!("--exclude {glob}: {error}"))))
    };
    let excluded: Vec<Exclusion> = exclude.iter().map(parse).collect::<Result<_>>()?;
    let (files, found) = discover_listed(listings, &excluded)?;
    for PlannedOutput { path, place, is_folder } in outputs {
        OutputFormat::Ndjson.refuse_misnamed(&path)?;
        found.refuse_output(&path, &place, is_folder)?;
    }
    note("files", json!(files));
    if let Some((first, count)) = &found.left_out {
        note("left_out", warnings::about_left_out(first, *count).into());
    }
    Ok(())
}
