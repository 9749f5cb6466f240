//! Turns the command line's paths into a list of inputs, before any work starts.

use std::collections::HashMap;
use std::hash::Hash;
use std::io;
use std::mem::discriminant;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::exclusion::Exclusion;
use super::source::Input;
use crate::error::{Error, Result};
use crate::files::codec::unpacked_name;
use crate::files::error::PathError;
use crate::files::platform::{Identity, folder_identity};

/// Something in the folders that may drop or double records, by its first case.
#[derive(Debug)]
pub struct Oddity {
    pub kind: OddityKind,
    pub path: PathBuf,
    pub cases: u64,
}

#[derive(Debug)]
pub enum OddityKind {
    /// A file whose name is not that of a dataset.
    LeftOut,
    /// A `_temporary` folder, where Spark and Hadoop keep unfinished copies. It is skipped.
    Unfinished,
    /// A name that starts with `_`, which Spark cannot read.
    Underscore,
    /// A link to this input, which is read once.
    Repeats(PathBuf),
    /// This input differs only in its compression. Both are read.
    TwinOf(PathBuf),
}

#[derive(Default)]
pub struct Found {
    pub inputs: Vec<Input>,
    /// Every folder that was searched, also through a link.
    pub folders: HashMap<Identity, PathBuf>,
    pub oddities: Vec<Oddity>,
}

/// What is in a folder, in path order: each path, whether it is a folder's, and any identity.
pub type Listing = Vec<(PathBuf, bool, Option<String>)>;

/// The datasets that a folder has given so far.
struct Seen<I> {
    by_identity: HashMap<I, PathBuf>,
    by_unpacked_name: HashMap<PathBuf, PathBuf>,
}

/// Expands folders, and checks that everything is there. No paths means standard input.
pub fn discover(paths: &[PathBuf], excluded: &[Exclusion]) -> Result<Found> {
    let mut found = Found::default();
    if paths.is_empty() {
        found.inputs.push(Input::at(Path::new("-"))?);
    }
    for path in paths {
        if path != "-" && path.is_dir() {
            found.search(path, excluded)?;
        } else {
            found.inputs.push(Input::at(path)?);
        }
    }
    Ok(found)
}

impl Found {
    fn search(&mut self, folder: &Path, excluded: &[Exclusion]) -> Result<()> {
        let earlier_inputs = self.inputs.len();
        let mut seen = Seen { by_identity: HashMap::new(), by_unpacked_name: HashMap::new() };
        for path in self.datasets_in(folder, excluded)? {
            let depth = path.iter().count() - folder.iter().count();
            let input = Input::found(&path, depth)?;
            if self.is_new(&path, input.identity.clone(), &mut seen) {
                self.inputs.push(input);
            }
        }
        if self.inputs.len() == earlier_inputs {
            let folder = folder.display().to_string();
            return Err(
                PathError::NoDataset { folder, has_exclusions: !excluded.is_empty() }.into()
            );
        }
        Ok(())
    }

    fn datasets_in(&mut self, folder: &Path, excluded: &[Exclusion]) -> Result<Vec<PathBuf>> {
        let mut datasets = Vec::new();
        self.note_searched(folder);
        // Links are followed because dataset hubs lay out their downloads as links.
        let walk = WalkDir::new(folder).follow_links(true).min_depth(1).sort_by_file_name();
        let mut walk = walk.into_iter();
        while let Some(entry) = walk.next() {
            let is_folder = entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir());
            let path = entry.as_ref().map_or_else(walkdir::Error::path, |entry| Some(entry.path()));
            let within = path.and_then(|path| path.strip_prefix(folder).ok());
            // What is not wanted may be unreadable too, as `lost+found` is.
            if let Some(within) = within.filter(|within| *within != "")
                && (is_hidden(within) || excluded.iter().any(|glob| glob.matches(within)))
            {
                if is_folder {
                    walk.skip_current_dir();
                }
                continue;
            }
            let path = match entry {
                Ok(entry) => entry.into_path(),
                Err(error) => dangling_link(error, folder)?,
            };
            match (self.wants(&path, is_folder), is_folder) {
                (true, true) => self.note_searched(&path),
                (true, false) => datasets.push(path),
                (false, true) => walk.skip_current_dir(),
                (false, false) => {}
            }
        }
        Ok(datasets)
    }

    /// The datasets in a folder that the Spark job has listed, with the text that Spark writes.
    pub fn search_for_spark(&mut self, listing: Listing) -> Vec<PathBuf> {
        let mut seen = Seen { by_identity: HashMap::new(), by_unpacked_name: HashMap::new() };
        let mut datasets = Vec::new();
        for (path, is_folder, identity) in listing {
            let name = upper_case_name(&unpacked_name(&path));
            let is_part = name.starts_with("PART-") && name.ends_with(".TXT");
            if is_hidden(&path) || !(is_part || self.wants(&path, is_folder)) {
                continue;
            }
            if name.starts_with('_') {
                self.note(OddityKind::Underscore, &path);
            } else if !is_folder && self.is_new(&path, identity, &mut seen) {
                datasets.push(path);
            }
        }
        datasets
    }

    /// Whether to search this folder, or read this file. Notes what the user may miss.
    fn wants(&mut self, path: &Path, is_folder: bool) -> bool {
        let name = upper_case_name(path);
        if is_folder && name == "_TEMPORARY" {
            self.note(OddityKind::Unfinished, path);
        } else if is_folder || is_dataset(path) {
            return true;
        } else if !["_", "README", "LICENSE"].iter().any(|start| name.starts_with(start)) {
            self.note(OddityKind::LeftOut, path);
        }
        false
    }

    /// Whether no link has led to this dataset before. Notes repeats and twins.
    fn is_new<I: Eq + Hash>(
        &mut self,
        path: &Path,
        identity: Option<I>,
        seen: &mut Seen<I>,
    ) -> bool {
        if let Some(identity) = identity {
            let first = seen.by_identity.entry(identity).or_insert_with(|| path.into());
            if first != path {
                self.note(OddityKind::Repeats(first.clone()), path);
                return false;
            }
        }
        let first = seen.by_unpacked_name.entry(unpacked_name(path)).or_insert_with(|| path.into());
        if first != path {
            self.note(OddityKind::TwinOf(first.clone()), path);
        }
        true
    }

    fn note_searched(&mut self, folder: &Path) {
        if let Some(identity) = folder_identity(folder) {
            self.folders.entry(identity).or_insert_with(|| folder.into());
        }
    }

    fn note(&mut self, kind: OddityKind, path: &Path) {
        let is_alike = |earlier: &&mut Oddity| discriminant(&earlier.kind) == discriminant(&kind);
        match self.oddities.iter_mut().find(is_alike) {
            Some(earlier) => earlier.cases += 1,
            None => self.oddities.push(Oddity { kind, path: path.into(), cases: 1 }),
        }
    }
}

/// A link to nothing is judged by its name, like a file. Any other trouble ends the search.
fn dangling_link(error: walkdir::Error, folder: &Path) -> Result<PathBuf> {
    let path = error.path().unwrap_or(folder).to_owned();
    if path.is_symlink() && !path.exists() {
        return Ok(path);
    }
    let cause =
        error.into_io_error().unwrap_or_else(|| io::Error::other("it links to a folder above it"));
    Err(Error::reading(path.display())(cause))
}

fn upper_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_uppercase()
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub fn is_dataset(path: &Path) -> bool {
    unpacked_name(path).extension().is_some_and(|ending| {
        ["ndjson", "jsonl", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known))
    })
}
