//! What the user wants left out of input folders.

use std::ffi::OsStr;
use std::path::Path;
use std::str::FromStr;

use glob::{MatchOptions, Pattern, PatternError};

use candymill_base::shell;

/// A glob for a name, or for a path within an input folder.
#[derive(Clone)]
pub struct Exclusion {
    pattern: Pattern,
    /// It started with `./`, so it is not for a name further in.
    is_anchored: bool,
}

impl Exclusion {
    /// Returns the flag that excludes just this path within an input folder, quoted for a shell.
    pub fn flag_for(path: &Path) -> String {
        let glob = format!("./{}", Pattern::escape(&path.to_string_lossy()));
        shell::flag("--exclude", &glob).unwrap_or("--exclude".into())
    }

    pub(super) fn matches(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let fits = |text: &OsStr| self.pattern.matches_with(&text.to_string_lossy(), options);
        fits(path.as_os_str()) || (!self.is_anchored && path.file_name().is_some_and(fits))
    }
}

impl FromStr for Exclusion {
    type Err = PatternError;

    fn from_str(glob: &str) -> Result<Self, PatternError> {
        // A shell completes the name of a folder with a slash.
        let pattern = Pattern::new(glob.trim_start_matches("./").trim_end_matches('/'))?;
        Ok(Self { pattern, is_anchored: glob.starts_with("./") })
    }
}
