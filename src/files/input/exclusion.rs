//! What the user wants left out of input folders.

use std::path::Path;
use std::str::FromStr;

use glob::{MatchOptions, Pattern, PatternError};

/// A glob for a name, or for a path within an input folder.
#[derive(Clone)]
pub struct Exclusion(Pattern);

impl Exclusion {
    /// The glob that matches just this path.
    pub fn glob_for(path: &Path) -> String {
        Pattern::escape(&path.to_string_lossy())
    }

    pub(super) fn matches(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let name = path.file_name().unwrap_or_default();
        [name, path.as_os_str()]
            .iter()
            .any(|text| self.0.matches_with(&text.to_string_lossy(), options))
    }
}

impl FromStr for Exclusion {
    type Err = PatternError;

    fn from_str(glob: &str) -> Result<Self, PatternError> {
        // As a shell completes the name of a folder.
        Pattern::new(glob.trim_start_matches("./").trim_end_matches('/')).map(Self)
    }
}
