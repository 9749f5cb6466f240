//! Turns the paths on the command line into a list of inputs, before any work starts.
//!
//! The list must cover every record exactly once, so a file that is reached twice is refused. A
//! file in an input folder meets one of these fates, decided by its name:
//!
//! - It is *skipped* in silence if it is hidden, matches `--exclude`, or is a README or the like.
//! - It is read if it is a *data file*, such as `a.ndjson`, `a.jsonl.gz` or `a.parquet`.
//! - It is an error, [`PathError::Unread`], if it only looks like data, as `a.jsonl.xz` does.
//! - Otherwise it is *left out*, and counted so that the user can be warned.
//!
//! The Spark job (the PySpark program in `spark/`) reads storage that only Spark can list. It sends
//! its listings to [`discover_listed`], which applies the same rules.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use candymill_base::error::{Error, Result};
use candymill_base::text::shell;
use serde::Deserialize;
use walkdir::WalkDir;

use super::compress::uncompressed_name;
use super::globs::{Exclusion, expand_input};
use super::paths::{
    PathError, Resolver, are_case_aliases, display_name, fold_case_on_windows, has_parquet_name,
    hash_ignoring_case, is_data_file, is_folder, is_hidden, is_readme_or_marker,
    is_spark_job_state, looks_like_data, resolved,
};
use super::platform::{self, Identity};
use super::source::Input;

/// The inputs of a run, and the folders that were searched for them.
#[derive(Default)]
pub struct Discovery {
    pub inputs: Vec<Input>,
    /// The files and folders that the user named, with any wildcards expanded.
    pub named: Vec<PathBuf>,
    /// The first file that was left out because of its name, and the number of such files.
    pub left_out: Option<(PathBuf, u64)>,
    exclusions: Vec<Exclusion>,
    /// Every folder that was searched, including those that were reached through a link.
    folders: Vec<SearchedFolder>,
    /// The index into `folders` for each folder's identity.
    folder_by_identity: HashMap<Identity, usize>,
    /// The index into `folders` for each folder's real path, hashed without regard to letter case.
    folder_by_spelling: HashMap<u64, usize>,
}

struct SearchedFolder {
    path: PathBuf,
    /// The path relative to the folder that the user named, which is what exclusions match.
    within: PathBuf,
    /// The absolute path, without links.
    real_path: PathBuf,
}

/// A file or folder that the Spark job has listed.
#[derive(Deserialize)]
pub struct ListedEntry {
    path: PathBuf,
    /// The path relative to the input folder. It is empty for an entry that the user named.
    within: PathBuf,
    is_folder: bool,
    /// The absolute URL, with links to folders followed. The Spark job's JSON calls it `place`.
    #[serde(rename = "place")]
    real_path: PathBuf,
    /// A value that all links to the same file share, if the storage has links.
    inode: Option<String>,
    /// Whether the entry is a link to a folder above it.
    #[serde(default)]
    is_loop: bool,
}

/// Returns the inputs that `paths` name, with each folder expanded into its data files. An empty
/// list means standard input.
///
/// Fails if a path is missing or unreadable, if a folder holds no data file, if a file would be
/// read twice, or if a file that looks like data would not be read.
pub fn discover(paths: &[PathBuf], exclusions: &[Exclusion]) -> Result<Discovery> {
    let mut discovery = Discovery { exclusions: exclusions.into(), ..Discovery::default() };
    let mut seen = SeenFiles::default();
    let mut resolver = Resolver::default();
    let mut named =
        paths.iter().map(|path| expand_input(path)).collect::<Result<Vec<_>>>()?.concat();
    if named.is_empty() {
        named.push("-".into());
    }
    for path in &named {
        if !is_folder(path) {
            let input = Input::from_path(path)?;
            let real_path = if path == "-" { path.clone() } else { resolver.resolve_parent(path) };
            seen.add(path, &real_path, input.identity.clone())?;
            discovery.inputs.push(input);
            continue;
        }
        for file in discovery.search(path)? {
            let input = Input::in_folder(&file, file.iter().count() - path.iter().count())?;
            seen.add(&file, &resolver.resolve_parent(&file), input.identity.clone())?;
            discovery.inputs.push(input);
        }
    }
    Ok(Discovery { named, ..discovery })
}

/// Picks the files to read from the Spark job's listings, and fails in the same cases as
/// [`discover()`]. Each input has one listing, which starts with the input itself and goes on in
/// path order.
pub fn discover_listed(
    listings: Vec<Vec<ListedEntry>>,
    exclusions: &[Exclusion],
) -> Result<(Vec<PathBuf>, Discovery)> {
    let mut discovery = Discovery { exclusions: exclusions.into(), ..Discovery::default() };
    let mut seen = SeenFiles::default();
    let mut files = Vec::new();
    for listing in listings {
        let Some(named) = listing.first().map(|entry| entry.path.clone()) else { continue };
        let files_before = files.len();
        for ListedEntry { path, within, is_folder, real_path, inode, is_loop } in listing {
            // The entry that the user named is used whatever it is called.
            if within != Path::new("") {
                if discovery.is_skipped(&within)
                    || !discovery.should_visit(&path, &within, is_folder)?
                {
                    continue;
                }
                if within.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"_"))
                {
                    return Err(unread_error(
                        &path,
                        &within,
                        "Spark skips names that start with _",
                    ));
                }
            }
            if is_loop {
                return Err(Error::reading(display_name(path))(link_loop()));
            } else if is_folder {
                discovery.add_folder(SearchedFolder { path, within, real_path });
            } else {
                // The listed inode is only a string to compare, so it is wrapped as if it were a
                // path.
                seen.add(&path, &real_path, inode.map(|inode| Identity::Path(inode.into())))?;
                files.push(path);
            }
        }
        if files.len() == files_before {
            return Err(discovery.no_dataset(&named));
        }
    }
    Ok((files, discovery))
}

impl Discovery {
    /// Returns the data files in a folder, in path order. Fails if it has none.
    fn search(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let searched = |path: &Path, within: &Path| SearchedFolder {
            path: path.into(),
            within: within.into(),
            real_path: resolved(path),
        };
        let mut data_files = Vec::new();
        self.add_folder(searched(folder, Path::new("")));
        // Links are followed because dataset hubs lay out their downloads as links.
        let walk = WalkDir::new(folder).follow_links(true).min_depth(1).sort_by_file_name();
        let mut walk = walk.into_iter();
        while let Some(entry) = walk.next() {
            let is_folder = entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir());
            let path = entry.as_ref().map_or_else(walkdir::Error::path, |entry| Some(entry.path()));
            let within = path.and_then(|path| path.strip_prefix(folder).ok());
            let within = within.map(PathBuf::from).unwrap_or_default();
            // Errors of skipped entries are ignored, since one such as `lost+found` may be
            // unreadable.
            if self.is_skipped(&within) {
                if is_folder {
                    walk.skip_current_dir();
                }
                continue;
            }
            let path = match entry {
                Ok(entry) => entry.into_path(),
                Err(error) => dangling_link(error, folder)?,
            };
            match self.should_visit(&path, &within, is_folder)? {
                true if is_folder => self.add_folder(searched(&path, &within)),
                true => data_files.push(path),
                false => {}
            }
        }
        if data_files.is_empty() {
            return Err(self.no_dataset(folder));
        }
        refuse_mixed_formats(&data_files)?;
        Ok(data_files)
    }

    /// Whether a path within an input folder is hidden or excluded, or lies in a folder that is.
    fn is_skipped(&self, within: &Path) -> bool {
        let mut paths = within.ancestors().filter(|path| *path != "");
        paths.any(|path| is_hidden(path) || self.exclusions.iter().any(|glob| glob.matches(path)))
    }

    /// Whether to search this folder, or to read this file. Fails if ignoring it could lose
    /// records.
    fn should_visit(&mut self, path: &Path, within: &Path, is_folder: bool) -> Result<bool> {
        if is_folder && is_spark_job_state(path) {
            let why = "a Spark job may still be writing there, or may have left unfinished files";
            return Err(unread_error(path, within, why));
        }
        if is_folder || is_data_file(path) {
            return Ok(true);
        }
        if looks_like_data(path) {
            let why = "it looks like data, and a folder gives only its .parquet files, or its \
                       .ndjson, .jsonl, .json and part-*.txt files, plain or with gzip or zstd";
            return Err(unread_error(path, within, why));
        }
        if !is_readme_or_marker(path) {
            self.left_out.get_or_insert_with(|| (path.into(), 0)).1 += 1;
        }
        Ok(false)
    }

    fn no_dataset(&self, folder: &Path) -> Error {
        let folder = display_name(folder);
        PathError::NoDataset { folder, has_exclusions: !self.exclusions.is_empty() }.into()
    }

    fn add_folder(&mut self, folder: SearchedFolder) {
        let index = self.folders.len();
        if let Some(identity) = folder_identity(&folder.real_path) {
            self.folder_by_identity.entry(identity).or_insert(index);
        }
        self.folder_by_spelling.entry(hash_ignoring_case(&folder.real_path)).or_insert(index);
        self.folders.push(folder);
    }

    /// Returns the searched folder that is at `real_path`, under whatever name it was searched.
    fn folder_at(&self, real_path: &Path) -> Option<&SearchedFolder> {
        let identity = folder_identity(real_path);
        if let Some(&index) = identity.and_then(|identity| self.folder_by_identity.get(&identity)) {
            return Some(&self.folders[index]);
        }
        let candidate =
            &self.folders[*self.folder_by_spelling.get(&hash_ignoring_case(real_path))?];
        (candidate.real_path == real_path || are_case_aliases(&candidate.real_path, real_path))
            .then_some(candidate)
    }

    pub fn has_folders(&self) -> bool {
        !self.folders.is_empty()
    }

    /// Fails if an output lies in an input folder, where the next run would take it for input.
    /// `real_path` is where `output` leads, and `is_folder` says that the output is a folder of
    /// results.
    pub fn refuse_output(&self, output: &Path, real_path: &Path, is_folder: bool) -> Result<()> {
        if !(is_folder || is_data_file(real_path) || looks_like_data(real_path)) {
            return Ok(());
        }
        let nearest = real_path.ancestors().find_map(|ancestor| {
            let folder = self.folder_at(ancestor)?;
            Some((folder, folder.within.join(real_path.strip_prefix(ancestor).ok()?)))
        });
        match nearest {
            Some((folder, within)) if !self.is_skipped(&within) => Err(PathError::InsideInput {
                output: display_name(output),
                input: display_name(&folder.path),
                exclusion: (within != Path::new("")).then(|| Exclusion::flag_for(&within)),
            }
            .into()),
            _ => Ok(()),
        }
    }
}

/// The files that have been found so far, for detecting duplicates. Each map's values are the paths
/// that led to the files.
#[derive(Default)]
struct SeenFiles {
    by_identity: HashMap<Identity, PathBuf>,
    /// The files by a hash of their real path that ignores letter case, for file systems that give
    /// each spelling of a name an identity of its own.
    by_spelling: HashMap<u64, PathBuf>,
    /// The files by their real path without a gzip or zstd extension.
    by_uncompressed_path: HashMap<PathBuf, PathBuf>,
}

impl SeenFiles {
    /// Adds a file. Fails if the file has been reached before, or if it is the *twin* of an earlier
    /// one, as `a.jsonl.gz` is of `a.jsonl`.
    fn add(&mut self, path: &Path, real_path: &Path, identity: Option<Identity>) -> Result<()> {
        let same_file = identity.and_then(|key| self.by_identity.insert(key, path.into()));
        let other_case = self.by_spelling.insert(hash_ignoring_case(real_path), path.into());
        let same_file = same_file.or(other_case.filter(|other| are_case_aliases(other, path)));
        let uncompressed = fold_case_on_windows(&uncompressed_name(real_path));
        let twin = self.by_uncompressed_path.insert(uncompressed, path.into());
        let (first, are_twins) = match (same_file, twin) {
            (Some(same_file), _) => (same_file, false),
            (None, Some(twin)) => {
                // Equal names mean that one path was given twice, and has no identity to show it.
                let are_twins = twin.file_name() != path.file_name();
                (twin, are_twins)
            }
            (None, None) => return Ok(()),
        };
        let [first, second] = [&first, path].map(display_name);
        Err(PathError::ReadTwice { first, second, are_twins }.into())
    }
}

/// Returns the identity of a folder, which a bind mount or another letter case does not change.
fn folder_identity(path: &Path) -> Option<Identity> {
    platform::identity(path, &path.metadata().ok()?)
}

/// Fails if a folder's data files are both Parquet and JSON.
fn refuse_mixed_formats(files: &[PathBuf]) -> Result<()> {
    let first = |is_parquet| files.iter().find(|file| has_parquet_name(file) == is_parquet);
    let (Some(parquet), Some(json)) = (first(true), first(false)) else { return Ok(()) };
    let flag = |file: &Path| {
        let glob = format!("*.{}", file.extension().unwrap_or_default().to_string_lossy());
        shell::flag("--exclude", &glob).unwrap_or("--exclude".into())
    };
    let exclusions = format!("{} or {}", flag(parquet), flag(json));
    let [parquet, json] = [parquet, json].map(display_name);
    Err(PathError::MixedFormats { parquet, json, exclusions }.into())
}

fn unread_error(path: &Path, within: &Path, why: &'static str) -> Error {
    let exclusion = Exclusion::flag_for(within);
    PathError::Unread { path: display_name(path), why, exclusion }.into()
}

/// Returns the path of the dangling link that caused `error`, so that it can be judged by its name
/// like a file. Any other error of the walk is passed on.
fn dangling_link(error: walkdir::Error, folder: &Path) -> Result<PathBuf> {
    let path = error.path().unwrap_or(folder).to_owned();
    if path.is_symlink() && !path.exists() {
        return Ok(path);
    }
    Err(Error::reading(display_name(path))(error.into_io_error().unwrap_or_else(link_loop)))
}

fn link_loop() -> io::Error {
    io::Error::other("it links to a folder above it")
}
