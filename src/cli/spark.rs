//! The private protocol between this program and the Spark job, which is the PySpark program in
//! `spark/` that runs it on a cluster (see docs/spark.md).
//!
//! Spark cuts its input files into *splits*. The job pipes each split to a process of its own, and
//! describes the split in the hidden flag `--spark-piece`. It also calls two private commands,
//! `spark-search` and `spark-can-split`, so that it needs no copy of the rules for which files to
//! read and which may be cut. The program replies with *notes*: lines of JSON on standard error.

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

use candymill_base::error::{Error, Result};
use candymill_base::text::printable;
use serde::Deserialize;
use serde_json::{Value, json};

use super::console;
use super::files::left_out_warning;
use crate::io::{
    Exclusion, ListedEntry, OutputFormat, STDIN_NAME, can_split, discover_listed, has_parquet_name,
};

/// The value of `--spark-piece`, which describes the split that this process gets on standard
/// input.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct SparkSplit {
    /// The name of the file that the split comes from, for use in messages.
    pub file: String,
    /// Whether Spark may cut that file into several splits.
    pub is_split: bool,
    /// Whether the split starts within the file. If so it is read as plain lines, even if its first
    /// bytes look like another format.
    pub mid_file: bool,
    /// The number of levels that come before this split, from which `play` numbers its own.
    pub levels_before: u64,
    /// The numbers, counted from 1, of the levels that `play` should play, or `None` for all.
    pub only_levels: Option<Range<u64>>,
}

/// Sends the job a note: a JSON object with the one key `kind`, on a line of standard error. No
/// message for people can be mistaken for such a line.
pub fn send_note(kind: &str, value: Value) {
    console::eprint_line(&json!({ kind: value }).to_string());
}

/// The input of `spark-search`: the files that the job can see, and the outputs that it plans.
#[derive(Deserialize)]
struct SearchRequest {
    /// The globs of `--exclude`.
    exclude: Vec<String>,
    /// A listing of each input.
    listings: Vec<Vec<ListedEntry>>,
    outputs: Vec<PlannedOutput>,
}

/// A file or folder that the job is going to write.
#[derive(Deserialize)]
struct PlannedOutput {
    /// The output's path, as the user gave it.
    path: PathBuf,
    /// The output's full URL, with links followed.
    #[serde(rename = "place")]
    real_path: PathBuf,
    is_folder: bool,
}

/// Runs `command` if it is one of the job's private commands, and otherwise returns `None`.
pub fn run_private_command(command: &OsStr) -> Option<Result<()>> {
    match command.to_str()? {
        "spark-search" => Some(search()),
        "spark-can-split" => {
            let can_split = can_split(io::stdin()).map_err(Error::reading(STDIN_NAME));
            Some(can_split.map(|can| send_note("can_split", can.into())))
        }
        _ => None,
    }
}

/// Runs `spark-search`, which picks the files to read. Fails on any input or output that a run on
/// one machine would refuse.
fn search() -> Result<()> {
    let request = serde_json::from_reader(io::stdin().lock()).map_err(io::Error::from);
    let SearchRequest { exclude, listings, outputs } =
        request.map_err(Error::reading(STDIN_NAME))?;
    let parse = |glob: &String| {
        glob.parse()
            .map_err(|error| Error::Request(printable(&format!("--exclude {glob}: {error}"))))
    };
    let excluded: Vec<Exclusion> = exclude.iter().map(parse).collect::<Result<_>>()?;
    let (files, found) = discover_listed(listings, &excluded)?;
    if let Some(file) = files.iter().find(|file| has_parquet_name(file)) {
        return Err(Error::Request(printable(&format!(
            "{} is Parquet, which the Spark job does not read; write it as JSON with Spark, or \
             leave it out with --exclude",
            file.display()
        ))));
    }
    for PlannedOutput { path, real_path, is_folder } in outputs {
        OutputFormat::Ndjson.refuse_misnamed(&path)?;
        found.refuse_output(&path, &real_path, is_folder)?;
    }
    send_note("files", json!(files));
    if let Some((first, count)) = &found.left_out {
        send_note("left_out", left_out_warning(first, *count).into());
    }
    Ok(())
}
