//! Opens what the command line names, and warns where a name may not mean what the user thinks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::console::say_warning;
use super::warnings;
use crate::error::Result;
use crate::files::input::{self, Exclusion, Found, Input};
use crate::files::output::{self, Output, Staging};
use crate::files::shards::Plan;
use crate::files::unpacked_name;
use crate::text::printable;

/// What goes into an output.
#[derive(Clone, Copy)]
pub enum Content {
    Ndjson,
    Svg,
    Html,
}

pub fn discover(paths: &[PathBuf], excluded: &[Exclusion]) -> Result<Found> {
    let found = input::discover(paths, excluded)?;
    for oddity in &found.oddities {
        say_warning(&warnings::about_folder(oddity));
    }
    Ok(found)
}

pub fn open<const N: usize>(
    wanted: [(Option<&Path>, Content); N],
    inputs: &[Input],
) -> Result<[Option<Output>; N]> {
    open_with(wanted, inputs, &Staging::new())
}

/// The same, for a run that has further outputs.
pub fn open_with<const N: usize>(
    wanted: [(Option<&Path>, Content); N],
    inputs: &[Input],
    staging: &Arc<Staging>,
) -> Result<[Option<Output>; N]> {
    let outputs = output::open(wanted.map(|(path, _)| path), inputs, staging)?;
    for (path, content) in wanted {
        if let Some(warning) = path.and_then(|path| misnamed(path, content)) {
            say_warning(&warning);
        }
    }
    Ok(outputs)
}

/// A shard is named after its input, whatever that name promises. One warning will do.
pub fn warn_of_misnamed_shards(plan: &Plan) {
    let mut outputs = plan.shards.iter().map(|shard| plan.path_of(shard));
    if let Some(warning) = outputs.find_map(|path| misnamed(&path, Content::Ndjson)) {
        say_warning(&warning);
    }
}

/// The warning for a name that promises another format than its `content`.
fn misnamed(path: &Path, content: Content) -> Option<String> {
    let ending = unpacked_name(path).extension()?.to_str()?.to_ascii_lowercase();
    let (format, file) = match content {
        Content::Ndjson => ("NDJSON", "out.ndjson"),
        Content::Svg => ("SVG", "out.svg"),
        Content::Html => ("HTML", "out.html"),
    };
    let conversion = match (ending.as_str(), content) {
        ("xz" | "lzma" | "lz4", _) => format!("{ending} -k {file}"),
        ("bz2", _) => format!("bzip2 -k {file}"),
        ("br", _) => format!("brotli {file}"),
        ("zip", _) => format!("zip out.zip {file}"),
        ("7z", _) => format!("7z a out.7z {file}"),
        ("tar" | "tgz", _) => format!("tar -caf out.{ending} {file}"),
        ("png" | "pdf", Content::Svg) => format!("rsvg-convert -f {ending} -o out.{ending} {file}"),
        ("jpg" | "jpeg" | "gif" | "webp", Content::Svg) => format!("magick {file} out.{ending}"),
        ("pdf", Content::Html) => format!("chromium --headless --print-to-pdf=out.pdf {file}"),
        (_, Content::Svg | Content::Html) => return None,
        ("parquet" | "pq", _) => {
            format!("duckdb -c \"COPY (FROM '{file}') TO 'out.{ending}' (FORMAT parquet)\"")
        }
        ("csv", _) => format!("duckdb -c \"COPY (FROM '{file}') TO 'out.csv'\""),
        ("tsv", _) => format!("duckdb -c \"COPY (FROM '{file}') TO 'out.tsv' (DELIMITER '\\t')\""),
        ("db" | "duckdb", _) => {
            format!("duckdb out.{ending} -c \"CREATE TABLE boards AS FROM '{file}'\"")
        }
        ("npy" | "npz", _) => format!(
            "python -c \"import json, numpy; numpy.save{}('out', [json.loads(line)['board'] for line in open('{file}')])\"  # for boards of one size, under that key",
            if ending == "npz" { "z" } else { "" }
        ),
        ("arrow" | "feather", _) => through_pandas("to_feather", &ending),
        ("orc", _) => through_pandas("to_orc", &ending),
        ("xlsx" | "ods", _) => through_pandas("to_excel", &ending),
        ("pkl" | "pickle", _) => through_pandas("to_pickle", &ending),
        _ => return None,
    };
    Some(format!(
        "{} will hold {format}, whatever its name says; write {file} and convert that: {conversion}",
        printable(&path.to_string_lossy())
    ))
}

fn through_pandas(method: &str, ending: &str) -> String {
    format!(
        "python -c \"import pandas; pandas.read_json('out.ndjson', lines=True, dtype=False).{method}('out.{ending}')\""
    )
}
