//! What a file's name says of its content.

use std::path::Path;

use super::codec::unpacked_name;
use super::error::PathError;

const JSON_ENDINGS: [&str; 3] = ["ndjson", "jsonl", "json"];

const ARCHIVE_ENDINGS: [&str; 20] = [
    "gz", "gzip", "zst", "zstd", "xz", "lzma", "lz", "lz4", "lzo", "bz2", "br", "z", "snappy",
    "deflate", "zip", "7z", "rar", "tar", "tgz", "txz",
];

/// The endings of formats that are neither JSON, plain text nor archives.
#[rustfmt::skip]
const FOREIGN_ENDINGS: [&str; 44] = [
    "csv", "tsv", "xls", "xlsx", "ods", "xml", "yaml", "yml", "toml",
    "parquet", "pq", "arrow", "feather", "ipc", "orc", "avro", "db", "duckdb", "sqlite", "sqlite3",
    "npy", "npz", "pkl", "pickle", "h5", "hdf5", "pt", "safetensors", "tfrecord", "mat", "msgpack",
    "cbor", "bson", "html", "htm", "svg", "svgz", "pdf", "png", "jpg", "jpeg", "gif", "webp", "bmp",
];

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Whether the search of a folder reads a file of this name: JSON, or the `part-*.txt` that Spark
/// writes, either plain or with gzip or zstd.
pub fn is_dataset(path: &Path) -> bool {
    let ending = ending(&unpacked_name(path));
    JSON_ENDINGS.contains(&&*ending) || (ending == "txt" && name(path).starts_with("part-"))
}

/// Whether a file that is no dataset by its name probably holds records all the same.
///
/// That is a dataset's name with something after it (`b.jsonl.xz`, `b.jsonl.1`), an archive whose
/// name does not say that it holds something else (`day2.gz`), or Hadoop's `part-00000`.
pub fn looks_like_data(path: &Path) -> bool {
    let name = name(path);
    let mut separators = name.match_indices(|character: char| !character.is_alphanumeric());
    let extends_dataset = separators.any(|(end, _)| is_dataset(Path::new(&name[..end])));
    let inner = ending(&path.with_extension(""));
    let holds_other = FOREIGN_ENDINGS.contains(&&*inner) || ["txt", "md", "log"].contains(&&*inner);
    let is_bare_archive = ARCHIVE_ENDINGS.contains(&&*ending(path)) && !holds_other;
    extends_dataset || is_bare_archive || (name.starts_with("part-") && !name.contains('.'))
}

/// Whether this is a folder in which Spark keeps unfinished copies, or the list of the files that a
/// streaming job has committed. The files beside such a folder may be incomplete or repeated.
pub fn is_job_state(path: &Path) -> bool {
    ["_temporary", "_spark_metadata"].contains(&&*name(path))
}

/// Whether this is a file such as `README.md` or `_SUCCESS`, which nobody expects to be read.
pub fn is_usual_extra(path: &Path) -> bool {
    ["_", "readme", "license"].iter().any(|start| name(path).starts_with(start))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The format that is written to an output.
#[derive(Clone, Copy)]
pub enum OutputFormat {
    Ndjson,
    Svg,
    Html,
}

impl OutputFormat {
    /// Fails if the output's name promises another format than this one.
    pub fn refuse_misnamed(self, path: &Path) -> Result<(), PathError> {
        let ending = ending(&unpacked_name(path));
        let (format, endings) = match self {
            Self::Ndjson => ("NDJSON", &JSON_ENDINGS[..]),
            Self::Svg => ("SVG", &["svg", "xml"][..]),
            Self::Html => ("HTML", &["html", "htm"][..]),
        };
        let known = [&JSON_ENDINGS[..], &ARCHIVE_ENDINGS, &FOREIGN_ENDINGS];
        if endings.contains(&&*ending) || !known.iter().any(|list| list.contains(&&*ending)) {
            return Ok(());
        }
        let file = format!("out.{}", endings[0]);
        let fix = match self.conversion(&file, &ending) {
            Some(command) => format!("write {file} and convert that: {command}"),
            None => format!("give it a name such as {file}"),
        };
        Err(PathError::Misnamed { output: path.display().to_string(), format, fix })
    }

    /// Returns a command that converts `file` to the format of `ending`, if one is known.
    fn conversion(self, file: &str, ending: &str) -> Option<String> {
        let through_pandas = |method| {
            format!(
                "python -c \"import pandas; pandas.read_json('{file}', lines=True, dtype=False).{method}('out.{ending}')\""
            )
        };
        let through_duckdb =
            |options| format!("duckdb -c \"COPY (FROM '{file}') TO 'out.{ending}'{options}\"");
        Some(match (ending, self) {
            ("xz" | "lzma" | "lz4", _) => format!("{ending} -k {file}"),
            ("bz2", _) => format!("bzip2 -k {file}"),
            ("br", _) => format!("brotli {file}"),
            ("zip", _) => format!("zip out.zip {file}"),
            ("7z", _) => format!("7z a out.7z {file}"),
            ("tar" | "tgz", _) => format!("tar -caf out.{ending} {file}"),
            ("png" | "pdf", Self::Svg) => {
                format!("rsvg-convert -f {ending} -o out.{ending} {file}")
            }
            ("jpg" | "jpeg" | "gif" | "webp", Self::Svg) => format!("magick {file} out.{ending}"),
            ("pdf", Self::Html) => format!("chromium --headless --print-to-pdf=out.pdf {file}"),
            (_, Self::Svg | Self::Html) => return None,
            ("parquet" | "pq", _) => through_duckdb(" (FORMAT parquet)"),
            ("csv", _) => through_duckdb(""),
            ("tsv", _) => through_duckdb(" (DELIMITER '\\t')"),
            ("db" | "duckdb", _) => {
                format!("duckdb out.{ending} -c \"CREATE TABLE boards AS FROM '{file}'\"")
            }
            ("npy" | "npz", _) => format!(
                "python -c \"import json, numpy; numpy.save{}('out', [json.loads(line)['board'] for line in open('{file}')])\"  # for boards of one size, under that key",
                if ending == "npz" { "z" } else { "" }
            ),
            ("arrow" | "feather", _) => through_pandas("to_feather"),
            ("orc", _) => through_pandas("to_orc"),
            ("xlsx" | "ods", _) => through_pandas("to_excel"),
            ("pkl" | "pickle", _) => through_pandas("to_pickle"),
            _ => return None,
        })
    }
}
