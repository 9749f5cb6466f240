//! What goes into one output of a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::names;
use crate::io::codec::Codec;
use crate::io::error::PathError;
use crate::io::input::{Input, Part, RegularFile, plain_lines};
use crate::io::output::origin;
use crate::io::resolve::{Resolver, folder_of, resolved};
use candymill_base::error::{Error, Result};

/// An input, or a part of one.
pub struct Shard {
    /// Of the whole input.
    pub name: String,
    pub(super) file: RegularFile,
    /// What its output records of the input. See [`origin`].
    pub origin: Arc<[u8]>,
    /// Its index, and the number of parts.
    pub part: Option<(u32, u32)>,
}

impl Shard {
    /// Returns the shard of a whole input, whose output goes in `folder`. Fails unless the input is a
    /// regular file.
    pub(super) fn whole(input: Input, folder: &Path, resolver: &mut Resolver) -> Result<Self> {
        let (name, file) = input.into_regular();
        let Some(file) = file else { return Err(PathError::Unnamed { input: name }.into()) };
        let shard = Self { name, file, origin: Arc::default(), part: None };
        let path = &shard.file.path;
        let input = if path.is_symlink() { resolved(path) } else { resolver.place_of(path) };
        let output = resolver.place_of(&folder.join(shard.whole_output()));
        Ok(Self { origin: origin::between(folder_of(&output), &input).into(), ..shard })
    }

    /// Whether it starts where its input does.
    pub fn is_first(&self) -> bool {
        self.part.is_none_or(|(index, _)| index == 0)
    }

    pub fn input(&self) -> Input {
        Input::regular(&self.name, self.file.clone(), self.size())
    }

    pub fn size(&self) -> u64 {
        let file_size = self.file.stamp.size;
        match &self.file.part {
            Some(Part { range, .. }) => range.end.min(file_size).saturating_sub(range.start),
            None => file_size,
        }
    }

    /// What its name says of it, and so of its output.
    pub fn codec(&self) -> Codec {
        Codec::named_by(&self.file.path)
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
        let cut_from = Arc::new(whole.file.snapshot.clone());
        let file_size = u128::from(cut_from.stamp.size);
        let mut start = 0;
        for index in 0..parts {
            let even_end = (file_size * u128::from(index + 1) / u128::from(parts)) as u64;
            let end = if index + 1 == parts {
                u64::MAX
            } else if even_end <= start {
                start
            } else {
                // From just before, so that a line that ends right there counts.
                let from = even_end.saturating_sub(2).max(start);
                let cut = whole.next_cut(from, u64::MAX).map_err(Error::reading(&self.name))?;
                cut.unwrap_or(u64::MAX)
            };
            let mut file = self.file.clone();
            file.part = Some(Part { range: start..end, cut_from: Arc::clone(&cut_from) });
            let origin = Arc::clone(&self.origin);
            into.push(Self { name: self.name.clone(), file, origin, part: Some((index, parts)) });
            start = end;
        }
        Ok(())
    }
}
