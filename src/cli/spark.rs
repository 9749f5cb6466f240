//! The Spark job's private protocol, which docs/spark.md describes.

use std::ffi::OsStr;
use std::io;
use std::ops::Range;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{console, warnings};
use crate::error::{Error, Result};
use crate::files::input::{Found, Listing, STDIN_NAME, can_split};

/// The part of a larger job that the input is.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Piece {
    pub file: String,
    pub mid_file: bool,
    pub levels_before: u64,
    pub only_levels: Option<Range<u64>>,
}

/// Tells the job something, in a line that no message for people can be taken for.
pub fn note(kind: &str, value: Value) {
    console::say(&json!({ kind: value }).to_string());
}

/// Answers the question that a command asks, if it is one of the job's.
pub fn answer(command: &OsStr) -> Option<Result<()>> {
    let answered = match command.to_str()? {
        "spark-search" => search(),
        "spark-can-split" => can_split(io::stdin()).map(|can| note("can_split", can.into())),
        _ => return None,
    };
    Some(answered.map_err(Error::reading(STDIN_NAME)))
}

fn search() -> io::Result<()> {
    let listings: Vec<Listing> = serde_json::from_reader(io::stdin().lock())?;
    let mut found = Found::default();
    for listing in listings {
        note("files", serde_json::to_value(found.search_for_spark(listing))?);
    }
    for oddity in &found.oddities {
        note("oddity", warnings::about_folder(oddity).into());
    }
    Ok(())
}
