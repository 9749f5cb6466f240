//! What goes into one output of a folder.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::names;
use crate::error::{Error, Result};
use crate::files::error::PathError;
use crate::files::input::{Input, RegularFile, plain_lines};

/// An input, or a part of one.
pub struct Shard {
    /// Of the whole input.
    pub name: String,
    file: RegularFile,
    file_size: u64,
    /// Its index, and the number of parts.
    pub part: Option<(u32, u32)>,
}

/// Tells whether a file has changed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    /// Nanoseconds from 1970.
    modified: i128,
}

impl Stamp {
    fn new(size: u64, modified: SystemTime) -> Self {
        let modified = match modified.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        Self { size, modified }
    }

    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Self::new(metadata.len(), metadata.modified().ok()?))
    }
}

impl Shard {
    pub(super) fn whole(input: Input) -> Result<Self> {
        let file_size = input.size.unwrap_or(0);
        match input.into_regular() {
            (name, Some(file)) => Ok(Self { name, file, file_size, part: None }),
            (name, None) => Err(PathError::Unnamed { input: name }.into()),
        }
    }

    /// Whether it starts where its input does.
    pub fn is_first(&self) -> bool {
        self.part.is_none_or(|(index, _)| index == 0)
    }

    pub fn input(&self) -> Input {
        Input::regular(&self.name, self.file.clone(), self.size())
    }

    pub fn size(&self) -> u64 {
        let Range { start, end } = self.file.part.clone().unwrap_or(0..self.file_size);
        end.min(self.file_size).saturating_sub(start)
    }

    /// Of the whole input, before any of it was read.
    pub fn stamp(&self) -> Option<Stamp> {
        Some(Stamp::new(self.file_size, self.file.modified?))
    }

    /// Its output's path within the folder.
    pub fn output(&self) -> PathBuf {
        match self.part {
            Some((index, parts)) => names::of_part(self.whole_output(), index, parts),
            None => self.whole_output().into(),
        }
    }

    /// The same if the input were not cut.
    pub(super) fn whole_output(&self) -> &Path {
        let mut components = self.file.path.components();
        for _ in self.file.depth..self.file.path.iter().count() {
            components.next();
        }
        components.as_path()
    }

    pub(super) fn cut(self, parts: u32, limit: usize, into: &mut Vec<Self>) -> Result<()> {
        let Some(whole) = plain_lines(self.input(), limit)? else {
            return Err(PathError::Uncuttable { input: self.name }.into());
        };
        let mut start = 0;
        for index in 0..parts {
            let even_end =
                (u128::from(self.file_size) * u128::from(index + 1) / u128::from(parts)) as u64;
            let end = if index + 1 == parts {
                u64::MAX
            } else if even_end <= start {
                start
            } else {
                // From just before, so that a line that ends right there counts.
                let from = even_end.saturating_sub(2).max(start);
                whole
                    .next_cut(from, u64::MAX)
                    .map_err(Error::reading(&self.name))?
                    .unwrap_or(u64::MAX)
            };
            let file = RegularFile { part: Some(start..end), ..self.file.clone() };
            into.push(Self {
                name: self.name.clone(),
                file,
                file_size: self.file_size,
                part: Some((index, parts)),
            });
            start = end;
        }
        Ok(())
    }
}
