//! Where a path leads, even if it does not exist yet.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

/// As many links as Linux follows in one path.
pub const MAX_LINKS: usize = 40;

/// The absolute path, without links or `..`, that `path` will have once its missing folders are made.
///
/// `canonicalize` fails on a missing folder, and crates that allow one stop following links there.
/// But `new/../link` goes through the link as soon as `new` is made.
pub fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let mut place = PathBuf::new();
    let mut links_left = MAX_LINKS;
    walk(&mut place, &absolute, &mut links_left);
    place
}

/// Resolves the folders of many files. That takes a system call for each step of a path, and many
/// files share a folder.
#[derive(Default)]
pub struct Resolver(HashMap<PathBuf, PathBuf>);

impl Resolver {
    /// Returns a file's path with its folder resolved. The file itself may still be a link.
    pub fn place_of(&mut self, file: &Path) -> PathBuf {
        let folder = self.0.entry(folder_of(file).into()).or_insert_with_key(|path| resolved(path));
        folder.join(file.file_name().unwrap_or_default())
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

fn walk(place: &mut PathBuf, path: &Path, links_left: &mut usize) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                place.pop();
            }
            _ => {
                place.push(component);
                if *links_left > 0
                    && let Ok(target) = fs::read_link(&place)
                {
                    *links_left -= 1;
                    place.pop();
                    walk(place, &target, links_left);
                }
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_before_and_after_a_missing_folder() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("a/b")).unwrap();
        symlink("a/b", top.join("deep")).unwrap();
        symlink(top.join("later"), top.join("dangling")).unwrap();
        symlink("circle", top.join("circle")).unwrap();
        for (spelling, place) in [
            ("new/../a", "a"),
            ("deep/../new", "a/new"),
            ("x/y/../../deep/./c", "a/b/c"),
            ("dangling/c", "later/c"),
            ("circle/c", "circle/c"),
        ] {
            assert_eq!(resolved(&top.join(spelling)), top.join(place));
        }
    }
}
