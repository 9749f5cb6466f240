//! Turns the command line's paths into a list of inputs, before any work starts.
//!
//! The list must hold every record exactly once. So a file that is reached twice is refused, and so
//! is one that looks like data but would not be read. The Spark job lists its storage for itself,
//! and has the listing judged here by the same rules.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::WalkDir;

use super::exclusion::Exclusion;
use super::source::Input;
use crate::io::case::{are_spellings_of_one, hash_ignoring_case};
use crate::io::codec::unpacked_name;
use crate::io::error::PathError;
use crate::io::names::{is_dataset, is_hidden, is_job_state, is_usual_extra, looks_like_data};
use crate::io::platform::{Identity, folder_identity};
use crate::io::resolve::{Resolver, resolved};
use candymill_base::error::{Error, Result};

/// The inputs of a run, and what the search for them has seen.
#[derive(Default)]
pub struct Found {
    pub inputs: Vec<Input>,
    /// The first file that was left out for its name, and the number of such files.
    pub left_out: Option<(PathBuf, u64)>,
    excluded: Vec<Exclusion>,
    /// Every folder that was searched, also through a link.
    folders: Vec<SearchedFolder>,
    /// These two give a folder's index in `folders`.
    folder_by_identity: HashMap<Identity, usize>,
    folder_by_spelling: HashMap<u64, usize>,
}

struct SearchedFolder {
    path: PathBuf,
    /// Its path within the folder that the user named, which is what exclusions match.
    within: PathBuf,
    /// Its absolute path, without links.
    place: PathBuf,
}

/// A file or folder that the Spark job has listed.
#[derive(Deserialize)]
pub struct ListedEntry {
    path: PathBuf,
    /// Its path within the input folder, which is empty if the user named it.
    within: PathBuf,
    is_folder: bool,
    /// Its full URL, with the links to folders followed.
    place: PathBuf,
    /// What it has in common with links to the same file, where the storage has links.
    inode: Option<String>,
    /// Whether it is a link to a folder above it.
    #[serde(default)]
    is_loop: bool,
}

/// Expands folders, and checks that everything is there. No paths means standard input.
pub fn discover(paths: &[PathBuf], excluded: &[Exclusion]) -> Result<Found> {
    let mut found = Found { excluded: excluded.into(), ..Found::default() };
    let mut seen = SeenFiles::default();
    let mut resolver = Resolver::default();
    let stdin = [PathBuf::from("-")];
    for path in if paths.is_empty() { &stdin } else { paths } {
        if path == "-" || !path.is_dir() {
            let input = Input::at(path)?;
            let place = if path == "-" { path.clone() } else { resolver.place_of(path) };
            seen.add(path, &place, input.identity.clone())?;
            found.inputs.push(input);
            continue;
        }
        for file in found.search(path)? {
            let input = Input::found(&file, file.iter().count() - path.iter().count())?;
            seen.add(&file, &resolver.place_of(&file), input.identity.clone())?;
            found.inputs.push(input);
        }
    }
    Ok(found)
}

/// Picks the files to read from the Spark job's listings. Each input has one listing, which starts
/// with the input itself and goes on in path order.
pub fn discover_listed(
    listings: Vec<Vec<ListedEntry>>,
    excluded: &[Exclusion],
) -> Result<(Vec<PathBuf>, Found)> {
    let mut found = Found { excluded: excluded.into(), ..Found::default() };
    let mut seen = SeenFiles::default();
    let mut files = Vec::new();
    for listing in listings {
        let Some(named) = listing.first().map(|entry| entry.path.clone()) else { continue };
        let files_before = files.len();
        for ListedEntry { path, within, is_folder, place, inode, is_loop } in listing {
            if within != Path::new("") {
                if found.skips(&within) || !found.wants(&path, &within, is_folder)? {
                    continue;
                }
                if within.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"_"))
                {
                    return Err(unread(&path, &within, "Spark skips names that start with _"));
                }
            }
            if is_loop {
                return Err(Error::reading(path.display())(link_loop()));
            } else if is_folder {
                found.add_folder(SearchedFolder { path, within, place });
            } else {
                seen.add(&path, &place, inode.map(|inode| Identity::Path(inode.into())))?;
                files.push(path);
            }
        }
        if files.len() == files_before {
            return Err(found.no_dataset(&named));
        }
    }
    Ok((files, found))
}

impl Found {
    /// Returns the datasets in a folder, in path order. Fails if it has none.
    fn search(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let searched = |path: &Path, within: &Path| SearchedFolder {
            path: path.into(),
            within: within.into(),
            place: resolved(path),
        };
        let mut datasets = Vec::new();
        self.add_folder(searched(folder, Path::new("")));
        // Links are followed because dataset hubs lay out their downloads as links.
        let walk = WalkDir::new(folder).follow_links(true).min_depth(1).sort_by_file_name();
        let mut walk = walk.into_iter();
        while let Some(entry) = walk.next() {
            let is_folder = entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir());
            let path = entry.as_ref().map_or_else(walkdir::Error::path, |entry| Some(entry.path()));
            let within = path.and_then(|path| path.strip_prefix(folder).ok());
            let within = within.map(PathBuf::from).unwrap_or_default();
            // What is not wanted may be unreadable too, as `lost+found` is.
            if self.skips(&within) {
                if is_folder {
                    walk.skip_current_dir();
                }
                continue;
            }
            let path = match entry {
                Ok(entry) => entry.into_path(),
                Err(error) => dangling_link(error, folder)?,
            };
            match self.wants(&path, &within, is_folder)? {
                true if is_folder => self.add_folder(searched(&path, &within)),
                true => datasets.push(path),
                false => {}
            }
        }
        if datasets.is_empty() {
            return Err(self.no_dataset(folder));
        }
        Ok(datasets)
    }

    /// Whether a path within an input folder is hidden or excluded, or lies in a folder that is.
    fn skips(&self, within: &Path) -> bool {
        let mut paths = within.ancestors().filter(|path| *path != "");
        paths.any(|path| is_hidden(path) || self.excluded.iter().any(|glob| glob.matches(path)))
    }

    /// Whether to search this folder, or read this file. Fails if to leave it out could lose records.
    fn wants(&mut self, path: &Path, within: &Path, is_folder: bool) -> Result<bool> {
        if is_folder && is_job_state(path) {
            let why = "a Spark job may still be writing there, or may have left unfinished files";
            return Err(unread(path, within, why));
        }
        if is_folder || is_dataset(path) {
            return Ok(true);
        }
        if looks_like_data(path) {
            let why = "it looks like data, and a folder gives only its .ndjson, .jsonl, .json and \
                       part-*.txt files, plain or with gzip or zstd";
            return Err(unread(path, within, why));
        }
        if !is_usual_extra(path) {
            self.left_out.get_or_insert_with(|| (path.into(), 0)).1 += 1;
        }
        Ok(false)
    }

    fn no_dataset(&self, folder: &Path) -> Error {
        let folder = folder.display().to_string();
        PathError::NoDataset { folder, has_exclusions: !self.excluded.is_empty() }.into()
    }

    fn add_folder(&mut self, folder: SearchedFolder) {
        let index = self.folders.len();
        if let Some(identity) = folder_identity(&folder.place) {
            self.folder_by_identity.entry(identity).or_insert(index);
        }
        self.folder_by_spelling.entry(hash_ignoring_case(&folder.place)).or_insert(index);
        self.folders.push(folder);
    }

    /// Returns the searched folder that is at `place`, under whatever name it was searched.
    fn folder_at(&self, place: &Path) -> Option<&SearchedFolder> {
        let identity = folder_identity(place);
        if let Some(&index) = identity.and_then(|identity| self.folder_by_identity.get(&identity)) {
            return Some(&self.folders[index]);
        }
        let namesake = &self.folders[*self.folder_by_spelling.get(&hash_ignoring_case(place))?];
        (namesake.place == place || are_spellings_of_one(&namesake.place, place))
            .then_some(namesake)
    }

    /// Whether any input was a folder.
    pub fn has_folders(&self) -> bool {
        !self.folders.is_empty()
    }

    /// Fails if the same search would take an output for data next time. `place` is where `output`
    /// leads, and `is_folder` says that it is a folder of results.
    pub fn refuse_output(&self, output: &Path, place: &Path, is_folder: bool) -> Result<()> {
        if !(is_folder || is_dataset(place) || looks_like_data(place)) {
            return Ok(());
        }
        let nearest = place.ancestors().find_map(|ancestor| {
            let folder = self.folder_at(ancestor)?;
            Some((folder, folder.within.join(place.strip_prefix(ancestor).ok()?)))
        });
        match nearest {
            Some((folder, within)) if !self.skips(&within) => Err(PathError::InsideInput {
                output: output.display().to_string(),
                input: folder.path.display().to_string(),
                exclusion: (within != Path::new("")).then(|| Exclusion::flag_for(&within)),
            }
            .into()),
            _ => Ok(()),
        }
    }
}

/// The files that have been found so far, each by the path that led to it.
#[derive(Default)]
struct SeenFiles {
    by_identity: HashMap<Identity, PathBuf>,
    /// For file systems that give each letter case of a name an identity of its own.
    by_spelling: HashMap<u64, PathBuf>,
    by_unpacked_place: HashMap<PathBuf, PathBuf>,
}

impl SeenFiles {
    /// Fails if the file has been reached before, or if it is the twin of one that has: its name
    /// differs only in its compression.
    fn add(&mut self, path: &Path, place: &Path, identity: Option<Identity>) -> Result<()> {
        let same = identity.and_then(|identity| self.by_identity.insert(identity, path.into()));
        let namesake = self.by_spelling.insert(hash_ignoring_case(place), path.into());
        let same = same.or(namesake.filter(|namesake| are_spellings_of_one(namesake, path)));
        let twin = self.by_unpacked_place.insert(unpacked_name(place), path.into());
        let (first, are_twins) = match (same, twin) {
            (Some(same), _) => (same, false),
            (None, Some(twin)) => {
                let are_twins = twin.file_name() != path.file_name();
                (twin, are_twins)
            }
            (None, None) => return Ok(()),
        };
        let [first, second] = [&first, path].map(|path| path.display().to_string());
        Err(PathError::ReadTwice { first, second, are_twins }.into())
    }
}

fn unread(path: &Path, within: &Path, why: &'static str) -> Error {
    let exclusion = Exclusion::flag_for(within);
    PathError::Unread { path: path.display().to_string(), why, exclusion }.into()
}

/// A link to nothing is judged by its name, like a file. Any other trouble ends the search.
fn dangling_link(error: walkdir::Error, folder: &Path) -> Result<PathBuf> {
    let path = error.path().unwrap_or(folder).to_owned();
    if path.is_symlink() && !path.exists() {
        return Ok(path);
    }
    Err(Error::reading(path.display())(error.into_io_error().unwrap_or_else(link_loop)))
}

fn link_loop() -> io::Error {
    io::Error::other("it links to a folder above it")
}
