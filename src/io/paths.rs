//! What can be learnt from a path without opening its file.
//!
//! The functions here say where a path leads even if it does not exist yet, whether two paths are
//! one file on a file system that ignores case, and what a file's name says about its content.
//! [`PathError`] lists the ways in which the paths of a run can be wrong.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use candymill_base::error::Error;
use candymill_base::text::printable;

use super::compress::{Codec, uncompressed_name};
use super::platform::device_named;

/// The most symbolic links that are followed in one path. Linux has the same limit.
pub const MAX_LINKS: usize = 40;

/// Returns the *real path* of `path`: the absolute path, without links or `..`, that it will have
/// once its missing folders are made.
///
/// `canonicalize` fails on a missing folder, and crates that allow one stop following links there.
/// But `new/../link` goes through the link as soon as `new` is made.
pub fn resolved(path: &Path) -> PathBuf {
    if let Some(device) = device_named(path) {
        return device;
    }
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let mut real_path = PathBuf::new();
    let mut links_left = MAX_LINKS;
    walk(&mut real_path, &absolute, &mut links_left);
    // Windows has aliases that are not links: short names, other letter cases and mapped drives.
    let canonical = real_path.ancestors().filter(|_| cfg!(windows)).find_map(|existing| {
        let mut canonical = existing.canonicalize().ok()?;
        canonical.extend(real_path.strip_prefix(existing).ok()?);
        Some(canonical)
    });
    canonical.unwrap_or(real_path)
}

/// Whether `path` leads to a folder. Unlike [`Path::is_dir`], this never opens a device.
pub fn is_folder(path: &Path) -> bool {
    path != "-" && device_named(path).is_none() && path.is_dir()
}

/// Returns a path as messages and results show it. Its separator is `/` on every system, so that a
/// dataset gives the same bytes everywhere.
pub fn display_name(path: impl AsRef<Path>) -> String {
    dunce::simplified(path.as_ref()).to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// A cache of the real paths of folders. Resolving takes a system call for each component of a
/// path, and many files share a folder.
#[derive(Default)]
pub struct Resolver(HashMap<PathBuf, PathBuf>);

impl Resolver {
    /// Returns a file's path with its folder resolved. The file itself may still be a link.
    pub fn resolve_parent(&mut self, file: &Path) -> PathBuf {
        let folder = self.0.entry(folder_of(file).into()).or_insert_with_key(|path| resolved(path));
        folder.join(file.file_name().unwrap_or_default())
    }
}

/// Returns the folder that holds `path`, which is `.` for a bare file name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// Appends the components of `path` to `real_path`, and follows links until `links_left` runs out.
fn walk(real_path: &mut PathBuf, path: &Path, links_left: &mut usize) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                real_path.pop();
            }
            Component::Prefix(_) | Component::RootDir => real_path.push(component),
            Component::Normal(_) => {
                real_path.push(component);
                if *links_left > 0
                    && let Ok(target) = fs::read_link(&real_path)
                {
                    *links_left -= 1;
                    real_path.pop();
                    walk(real_path, &target, links_left);
                }
            }
        }
    }
}

/// Returns a hash that is equal for paths that differ only in letter case.
pub fn hash_ignoring_case(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    for component in path {
        lowercase(component).hash(&mut hasher);
    }
    hasher.finish()
}

/// Returns `path` in lower case on Windows, where even a file that does not exist yet is known to
/// have all such spellings. Elsewhere it returns `path` unchanged.
pub fn fold_case_on_windows(path: &Path) -> PathBuf {
    if cfg!(windows) { lowercase(path.as_os_str()).into() } else { path.into() }
}

/// Whether two paths name the same existing file or folder, and are equal apart from letter case.
///
/// Most case-insensitive file systems give a file one identity under all its spellings. Some, such
/// as exFAT through FUSE, give each spelling its own, so comparing identities is not enough.
pub fn are_case_aliases(first: &Path, second: &Path) -> bool {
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

/// Whether the folder of `file` ignores letter case, which is tested by looking `file` up in upper
/// case. No other file may have that upper-case name.
pub fn folder_ignores_case(file: &Path) -> bool {
    file.with_file_name(file.file_name().unwrap_or_default().to_ascii_uppercase()).exists()
}

/// Whether the folder of `one` lists the file names of `one` and `other` as two separate entries. A
/// folder that cannot be listed is assumed to do so.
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

const JSON_EXTENSIONS: [&str; 3] = ["ndjson", "jsonl", "json"];

/// The extensions of compressed files and archives, whether or not they are supported.
const ARCHIVE_EXTENSIONS: [&str; 20] = [
    "gz", "gzip", "zst", "zstd", "xz", "lzma", "lz", "lz4", "lzo", "bz2", "br", "z", "snappy",
    "deflate", "zip", "7z", "rar", "tar", "tgz", "txz",
];

/// The extensions of formats that are neither JSON, plain text nor archives.
#[rustfmt::skip]
const OTHER_EXTENSIONS: [&str; 44] = [
    "csv", "tsv", "xls", "xlsx", "ods", "xml", "yaml", "yml", "toml",
    "parquet", "pq", "arrow", "feather", "ipc", "orc", "avro", "db", "duckdb", "sqlite", "sqlite3",
    "npy", "npz", "pkl", "pickle", "h5", "hdf5", "pt", "safetensors", "tfrecord", "mat", "msgpack",
    "cbor", "bson", "html", "htm", "svg", "svgz", "pdf", "png", "jpg", "jpeg", "gif", "webp", "bmp",
];

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Whether a file of this name is read when it is found in an input folder. That is true of
/// Parquet, and of JSON and the `part-*.txt` that Spark writes, either plain or with gzip or zstd.
pub fn is_data_file(path: &Path) -> bool {
    let extension = lowercase_extension(&uncompressed_name(path));
    JSON_EXTENSIONS.contains(&&*extension)
        || (extension == "txt" && lowercase_name(path).starts_with("part-"))
        || has_parquet_name(path)
}

/// Whether a file is named like Parquet. pandas's users often name it `a.parquet.gzip`, although
/// the compression is within the file.
pub fn has_parquet_name(path: &Path) -> bool {
    Codec::from_extension(&uncompressed_name(path)) == Codec::Parquet
}

/// Whether a file whose name fails [`is_data_file`] probably holds records all the same.
///
/// Examples are a data file's name with something after it (`b.jsonl.xz`, `b.jsonl.1`), an archive
/// whose name does not say that it holds something else (`day2.gz`), and Hadoop's `part-00000`.
pub fn looks_like_data(path: &Path) -> bool {
    let name = lowercase_name(path);
    let mut separators = name.match_indices(|character: char| !character.is_alphanumeric());
    let extends_data_file_name = separators.any(|(end, _)| is_data_file(Path::new(&name[..end])));
    let inner_extension = lowercase_extension(&path.with_extension(""));
    let is_other_format = OTHER_EXTENSIONS.contains(&&*inner_extension)
        || ["txt", "md", "log"].contains(&&*inner_extension);
    let is_bare_archive =
        ARCHIVE_EXTENSIONS.contains(&&*lowercase_extension(path)) && !is_other_format;
    extends_data_file_name || is_bare_archive || (name.starts_with("part-") && !name.contains('.'))
}

/// Whether `path` names a folder in which Spark keeps unfinished files, or a streaming job's list
/// of finished ones. The files beside such a folder may be incomplete or repeated.
pub fn is_spark_job_state(path: &Path) -> bool {
    ["_temporary", "_spark_metadata"].contains(&&*lowercase_name(path))
}

/// Whether `path` names a file such as `README.md` or `_SUCCESS`, which nobody expects to be read.
pub fn is_readme_or_marker(path: &Path) -> bool {
    ["_", "readme", "license"].iter().any(|start| lowercase_name(path).starts_with(start))
}

fn lowercase_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn lowercase_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

#[derive(Clone, Copy)]
pub enum OutputFormat {
    Ndjson,
    /// Parquet if the name says so, and otherwise NDJSON.
    NdjsonOrParquet,
    Svg,
    Html,
}

impl OutputFormat {
    /// Fails if the extension of `path` promises another format than this one. Unknown extensions
    /// are accepted.
    pub fn refuse_misnamed(self, path: &Path) -> Result<(), PathError> {
        let extension = lowercase_extension(&uncompressed_name(path));
        let (format, extensions) = match self {
            Self::NdjsonOrParquet if Codec::from_extension(path) == Codec::Parquet => return Ok(()),
            Self::NdjsonOrParquet if has_parquet_name(path) => {
                let output = display_name(path);
                let fix = "Parquet is compressed within, so end the name with .parquet".into();
                return Err(PathError::Misnamed { output, format: "Parquet", fix });
            }
            Self::Ndjson | Self::NdjsonOrParquet => ("NDJSON", &JSON_EXTENSIONS[..]),
            Self::Svg => ("SVG", &["svg", "xml"][..]),
            Self::Html => ("HTML", &["html", "htm"][..]),
        };
        let known = [&JSON_EXTENSIONS[..], &ARCHIVE_EXTENSIONS, &OTHER_EXTENSIONS];
        if extensions.contains(&&*extension)
            || !known.iter().any(|list| list.contains(&&*extension))
        {
            return Ok(());
        }
        let file = format!("out.{}", extensions[0]);
        let fix = match self.conversion(&file, &extension) {
            Some(command) => format!("write {file} and convert that: {command}"),
            None => format!("give it a name such as {file}"),
        };
        Err(PathError::Misnamed { output: display_name(path), format, fix })
    }

    /// Returns a shell command that converts `file` to the format of `extension`, if one is known.
    fn conversion(self, file: &str, extension: &str) -> Option<String> {
        let through_pandas = |method| {
            format!(
                "python -c \"import pandas; pandas.read_json('{file}', lines=True, dtype=False).{method}('out.{extension}')\""
            )
        };
        let through_duckdb =
            |options| format!("duckdb -c \"COPY (FROM '{file}') TO 'out.{extension}'{options}\"");
        Some(match (extension, self) {
            ("xz" | "lzma" | "lz4", _) => format!("{extension} -k {file}"),
            ("bz2", _) => format!("bzip2 -k {file}"),
            ("br", _) => format!("brotli {file}"),
            ("zip", _) => format!("zip out.zip {file}"),
            ("7z", _) => format!("7z a out.7z {file}"),
            ("tar" | "tgz", _) => format!("tar -caf out.{extension} {file}"),
            ("png" | "pdf", Self::Svg) => {
                format!("rsvg-convert -f {extension} -o out.{extension} {file}")
            }
            ("jpg" | "jpeg" | "gif" | "webp", Self::Svg) => {
                format!("magick {file} out.{extension}")
            }
            ("pdf", Self::Html) => format!("chromium --headless --print-to-pdf=out.pdf {file}"),
            (_, Self::Svg | Self::Html) => return None,
            ("parquet" | "pq", _) => through_duckdb(" (FORMAT parquet)"),
            ("csv", _) => through_duckdb(""),
            ("tsv", _) => through_duckdb(" (DELIMITER '\\t')"),
            ("db" | "duckdb", _) => {
                format!("duckdb out.{extension} -c \"CREATE TABLE boards AS FROM '{file}'\"")
            }
            ("npy" | "npz", _) => format!(
                "python -c \"import json, numpy; numpy.save{}('out', [json.loads(line)['board'] for line in open('{file}')])\"  # for boards of one size, under that key",
                if extension == "npz" { "z" } else { "" }
            ),
            ("arrow" | "feather", _) => through_pandas("to_feather"),
            ("orc", _) => through_pandas("to_orc"),
            ("xlsx" | "ods", _) => through_pandas("to_excel"),
            ("pkl" | "pickle", _) => through_pandas("to_pickle"),
            _ => return None,
        })
    }
}

/// A reason why the paths that the user gave cannot be used. Nearly all of these are found before
/// any work starts.
///
/// *Twins* are files whose names differ only in their compression, such as `a.jsonl` and
/// `a.jsonl.gz`. A *shard* is one input's own output file in an output folder.
#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("{folder} holds no .ndjson, .jsonl, .json or part-*.txt file, plain or with .gz or .zst, and no .parquet file{}", if *has_exclusions { ", that is not excluded" } else { "" })]
    NoDataset { folder: String, has_exclusions: bool },
    #[error("no file or folder matches {pattern}")]
    NoMatch { pattern: String },
    #[error(
        "{first} and {second} {}, so its records would count twice; give only one, or leave one out with --exclude",
        if *are_twins { "look like one file, packed in two ways" } else { "are the same file" }
    )]
    ReadTwice { first: String, second: String, are_twins: bool },
    #[error(
        "{path} would not be read: {why}; mend that, or leave it out on purpose with {exclusion}"
    )]
    Unread { path: String, why: &'static str, exclusion: String },
    #[error(
        "{parquet} and {json} lie in one input folder, and may be the same records in two formats; leave one kind out, as with {exclusions}"
    )]
    MixedFormats { parquet: String, json: String, exclusions: String },
    #[error("{output} would hold {format}, which is not what its name says; {fix}")]
    Misnamed { output: String, format: &'static str, fix: String },
    #[error("there is no record to write, so {output} was kept; if it is to go, remove it")]
    WouldEmpty { output: String },
    #[error("the output {output} is also the input {input}; write it somewhere else")]
    OutputIsInput { output: String, input: String },
    #[error(
        "{input} is no regular file, so it cannot have an output of its own; write to one file"
    )]
    Unnamed { input: String },
    #[error(
        "the inputs {first} and {second} would both be written to {output}; name the folder that holds both"
    )]
    SameShard { first: String, second: String, output: String },
    #[error("the output {output} is also an input, {input}; write it somewhere else")]
    ShardIsInput { output: String, input: String },
    #[error(
        "the output {output} is or lies in the input folder {input}, where the next run would take it for input; write it somewhere else{}",
        exclusion.as_ref().map(|flag| format!(", or add {flag}")).unwrap_or_default()
    )]
    InsideInput { output: String, input: String, exclusion: Option<String> },
    #[error(
        "{input} cannot be cut into parts: only plain UTF-8 with a record on each line can, in a file that can seek"
    )]
    Uncuttable { input: String },
    #[error(
        "{earlier} looks like results of {input}, cut another way, and would double its records; remove those, or write somewhere else"
    )]
    CutOtherwise { earlier: String, input: String },
    #[error(
        "{output} would stand beside its twin {twin}, and double its records; remove one, or write somewhere else"
    )]
    BesideTwin { output: String, twin: String },
    #[error(
        "{output} holds the results of {earlier}, and would be replaced by those of {input}; write each input to a folder of its own, or remove that file"
    )]
    OtherOrigin { output: String, earlier: String, input: String },
    #[error(
        "{part} belongs to a corpus that this command did not write; remove that corpus, or write to another folder"
    )]
    OtherCorpus { part: String },
    #[error("{folder} is not empty: it has {entry}; write to a new or empty folder")]
    NotEmpty { folder: String, entry: String },
    #[error(
        "{temporary} belongs to a run that is still writing that folder, or was killed; if none is running, remove it"
    )]
    Unfinished { temporary: String },
    #[error("the output {output} is named like a part of the corpus; give it another name")]
    NamedLikePart { output: String },
    #[error(
        "another run is at work on the same outputs in {folder}; wait for it, or write somewhere else"
    )]
    Busy { folder: String },
    #[error("the output {output} is also the output {other}; write it somewhere else")]
    SameOutput { output: String, other: String },
}

impl From<PathError> for Error {
    fn from(error: PathError) -> Self {
        Self::Request(printable(&error.to_string()))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_before_and_after_a_missing_folder() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("a/b")).unwrap();
        symlink("a/b", top.join("deep")).unwrap();
        symlink(top.join("later"), top.join("dangling")).unwrap();
        symlink("circle", top.join("circle")).unwrap();
        for (spelling, real_path) in [
            ("new/../a", "a"),
            ("deep/../new", "a/new"),
            ("x/y/../../deep/./c", "a/b/c"),
            ("dangling/c", "later/c"),
            ("circle/c", "circle/c"),
        ] {
            assert_eq!(resolved(&top.join(spelling)), top.join(real_path));
        }
    }
}
