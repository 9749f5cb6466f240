//! Patterns of file names: the globs of `--exclude`, and wildcards in the names of inputs.
//!
//! Windows shells pass wildcards on as they are, so there the program has to expand them. Only
//! inputs are expanded. Doing so for the whole command line would also expand the glob of
//! `--exclude`, since PowerShell drops the quotes round it.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use candymill_base::error::{Error, Result};
use candymill_base::text::{printable, shell};
use glob::{MatchOptions, Pattern, glob_with};

use super::paths::{PathError, display_name, fold_case_on_windows, is_hidden};

const MATCHING: MatchOptions = MatchOptions {
    case_sensitive: !cfg!(windows),
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// Returns the paths that an input on the command line stands for. Fails if it is a pattern that
/// matches nothing, or if a folder that the pattern searches cannot be read.
pub fn expand_input(path: &Path) -> Result<Vec<PathBuf>> {
    // No name on Windows can contain a wildcard. A path that starts with `\\?\` is taken as it is.
    let is_pattern = |text: &&str| text.contains(['*', '?']) && !text.starts_with(r"\\?\");
    match path.to_str().filter(|text| cfg!(windows) && is_pattern(text)) {
        Some(pattern) => expand_wildcards(pattern),
        None => Ok(vec![path.into()]),
    }
}

/// Returns the paths that match the `*` and `?` in `pattern`, in order. As in a Unix shell, a
/// wildcard does not match the dot that starts a hidden name.
fn expand_wildcards(pattern: &str) -> Result<Vec<PathBuf>> {
    // glob's own option for leading dots panics on a name that is not Unicode.
    let count_hidden = |path: &Path| path.iter().filter(|name| is_hidden(Path::new(name))).count();
    let matches = glob_with(&pattern.replace('[', "[[]"), MATCHING)
        .map_err(|error| Error::Request(printable(&format!("{pattern}: {}", error.msg))))?;
    let mut paths = Vec::new();
    for path in matches {
        let path =
            path.map_err(|error| Error::reading(display_name(error.path()))(error.into()))?;
        if count_hidden(&path) <= count_hidden(Path::new(pattern)) {
            paths.push(path);
        }
    }
    if paths.is_empty() {
        return Err(PathError::NoMatch { pattern: display_name(pattern) }.into());
    }
    Ok(paths)
}

/// A glob of `--exclude`. It matches either a file name or a whole path within an input folder.
#[derive(Clone)]
pub struct Exclusion {
    pattern: Pattern,
    /// Whether the glob started with `./`, so that it matches only whole paths and not the names of
    /// deeper files.
    is_anchored: bool,
}

impl Exclusion {
    /// Returns the flag that excludes just this path within an input folder, quoted for a shell.
    pub fn flag_for(path: &Path) -> String {
        let glob = format!("./{}", Pattern::escape(&display_name(path)));
        shell::flag("--exclude", &glob).unwrap_or("--exclude".into())
    }

    /// Whether the glob matches `path`, which is relative to an input folder.
    pub(super) fn matches(&self, path: &Path) -> bool {
        let is_match = |path: &Path| self.pattern.matches_with(&comparable(path), MATCHING);
        is_match(path)
            || (!self.is_anchored && path.file_name().map(Path::new).is_some_and(is_match))
    }
}

impl FromStr for Exclusion {
    type Err = String;

    fn from_str(glob: &str) -> Result<Self, String> {
        // cmd passes single quotes on, and Windows takes the end of `"a b\"` for an escaped quote.
        // Such a glob would exclude nothing.
        if cfg!(windows) && (glob.starts_with('\'') || glob.contains('"')) {
            return Err("the shell has left a quote in it; use double quotes, and / for \\".into());
        }
        let glob = comparable(Path::new(glob));
        // A shell completes the name of a folder with a slash.
        let pattern = Pattern::new(glob.trim_start_matches("./").trim_end_matches('/'));
        let pattern = pattern.map_err(|error| error.to_string())?;
        Ok(Self { pattern, is_anchored: glob.starts_with("./") })
    }
}

/// Returns a glob or a path in the form in which they are compared. The glob crate by itself
/// ignores the case of ASCII letters only.
fn comparable(path: &Path) -> String {
    display_name(fold_case_on_windows(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_skip_hidden_names_and_brackets_are_literal() {
        let top = tempfile::tempdir().unwrap();
        for name in ["b[1]", "a", ".c"] {
            std::fs::write(top.path().join(name), "").unwrap();
        }
        let names = |pattern: &str| {
            let paths = expand_wildcards(top.path().join(pattern).to_str().unwrap()).ok()?;
            Some(Vec::from_iter(paths.iter().flat_map(|path| path.file_name()?.to_str())).join(" "))
        };
        let expected = [Some("a b[1]"), Some("a"), Some("b[1]"), Some(".c"), None, None];
        let found = ["*", "?", "*[1]", ".?", "[ab]*", "a**"].map(names);
        assert_eq!(found.each_ref().map(Option::as_deref), expected);
    }
}
