//! Advises `--exclude` for a file in an input folder whose first record is bad: it may be no dataset.

use std::path::{Path, PathBuf};

use crate::io::input::Exclusion;
use candymill_base::error::{BadRecord, Error};

/// The inputs as they were named.
#[derive(Default)]
pub struct ExcludeAdvice(pub Vec<PathBuf>);

impl ExcludeAdvice {
    /// The record, with the way to leave its file out if that may be the fix.
    pub fn advised(&self, bad: &BadRecord) -> BadRecord {
        let mut advised = bad.clone();
        if bad.record == 1
            && !bad.is_refusal
            && let Some(path) = self.within_folder(Path::new(&bad.file))
        {
            let flag = Exclusion::flag_for(path);
            advised.cause += &format!("; if this file is no dataset, leave it out with {flag}");
        }
        advised
    }

    pub fn advised_error(&self, error: Error) -> Error {
        match error {
            Error::BadRecord(bad) => Error::BadRecord(self.advised(&bad)),
            other => other,
        }
    }

    fn within_folder<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        if self.0.iter().any(|named| named == file) {
            return None;
        }
        self.0.iter().find_map(|folder| file.strip_prefix(folder).ok())
    }
}
