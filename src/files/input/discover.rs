//! Turns the command line's paths into a list of inputs, before any work starts.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::source::Input;
use crate::error::{Error, Result};
use crate::files::codec::Codec;
use crate::files::error::PathError;

/// Expands folders, and checks that everything is there. No paths means standard input.
pub fn discover(paths: &[PathBuf]) -> Result<Vec<Input>> {
    if paths.is_empty() {
        return Ok(vec![Input::at(Path::new("-"))?]);
    }
    let mut inputs = Vec::new();
    for path in paths {
        if path != "-" && path.is_dir() {
            inputs.append(&mut search(path)?);
        } else {
            inputs.push(Input::at(path)?);
        }
    }
    Ok(inputs)
}

fn search(folder: &Path) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    // Links are followed because dataset hubs lay out their downloads as links.
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() && is_dataset(entry.path()) => {
                inputs.push(Input::at(entry.path())?)
            }
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                let is_stray_link =
                    path.is_symlink() && !path.exists() && (is_hidden(&path) || !is_dataset(&path));
                if !is_stray_link {
                    let cause = error
                        .into_io_error()
                        .unwrap_or_else(|| io::Error::other("it links to a folder above it"));
                    return Err(Error::reading(path.display())(cause));
                }
            }
        }
    }
    if inputs.is_empty() {
        return Err(PathError::NoDataset { folder: folder.display().to_string() }.into());
    }
    Ok(inputs)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_dataset(path: &Path) -> bool {
    let unpacked = if Codec::named_by(path) == Codec::Plain {
        path.to_owned()
    } else {
        path.with_extension("")
    };
    unpacked.extension().is_some_and(|ending| {
        ["ndjson", "jsonl", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known))
    })
}
