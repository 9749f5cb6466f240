//! A shard's *origin* is the path of the input that it was made from, seen from the shard's folder.
//!
//! It is kept in an extended attribute, which is part of the file from before it has its name. As a
//! relative path it still holds when inputs and outputs are moved together.

use std::fs::File;
use std::path::{Component, Path, PathBuf};

#[cfg(unix)]
const ATTRIBUTE: &str = "user.candymill.origin";

/// Returns the origin of a shard in `folder` that is made from `input`. Both paths must be resolved.
pub fn between(folder: &Path, input: &Path) -> Vec<u8> {
    let shared = folder.iter().zip(input).take_while(|(one, other)| one == other).count();
    let way_up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let path = PathBuf::from_iter(way_up.chain(input.components().skip(shared)));
    path.into_os_string().into_encoded_bytes()
}

/// Records a file's origin, and says whether its file system could.
#[cfg(unix)]
pub fn write(file: &File, origin: &[u8]) -> bool {
    xattr::FileExt::set_xattr(file, ATTRIBUTE, origin).is_ok()
}

/// Returns the origin of the file at `path`, if there is one and it has any.
#[cfg(unix)]
pub fn read(path: &Path) -> Option<Vec<u8>> {
    xattr::get_deref(path, ATTRIBUTE).ok()?
}

#[cfg(not(unix))]
pub fn write(_: &File, _: &[u8]) -> bool {
    false
}

#[cfg(not(unix))]
pub fn read(_: &Path) -> Option<Vec<u8>> {
    None
}
