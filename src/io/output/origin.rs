//! Records with each *shard*, a file in an output folder, what it was made from.
//!
//! That *origin* is normally an extended attribute of the shard. Where there are none, as on
//! Windows, it is a *sidecar*: a small file in a hidden folder beside the shard. Either is written
//! before the shard is renamed into place, so that no shard ever appears without its origin.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use twox_hash::XxHash3_128;

use crate::io::paths::{folder_ignores_case, folder_of, resolved};
use crate::io::platform;

/// The hidden folder, among the outputs, for what later runs need to know of them.
pub const HIDDEN_FOLDER: &str = ".candymill";

#[cfg(unix)]
const ATTRIBUTE: &str = "user.candymill.origin";

/// Returns the origin of a shard in `folder` that is made from `input`. Both must be real paths.
///
/// The origin is the input's path relative to the folder, so it still holds when inputs and outputs
/// are moved together. Its separator is `/` on every system.
pub fn relative_origin(folder: &Path, input: &Path) -> Vec<u8> {
    let shared = folder.iter().zip(input).take_while(|(one, other)| one == other).count();
    let way_up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let path = PathBuf::from_iter(way_up.chain(input.components().skip(shared)));
    let bytes = path.into_os_string().into_encoded_bytes().into_iter();
    bytes.map(|byte| if byte == MAIN_SEPARATOR as u8 { b'/' } else { byte }).collect()
}

/// Returns the origin of the file at `path`, if the file exists and has one.
pub fn read_origin(path: &Path) -> Option<Vec<u8>> {
    #[cfg(unix)]
    match xattr::get_deref(path, ATTRIBUTE) {
        Ok(Some(origin)) => return Some(origin),
        Err(missing) if missing.kind() == io::ErrorKind::NotFound => return None,
        _ => {}
    }
    let shard = path.is_file().then(|| resolved(path))?;
    // A power cut may have left the sidecar empty.
    fs::read(sidecar_path(&shard)).ok().filter(|origin| !origin.is_empty())
}

/// Records an origin as an attribute of `file`, and returns whether its file system could do so.
#[cfg(unix)]
pub(super) fn write_attribute(file: &File, origin: &[u8]) -> bool {
    xattr::FileExt::set_xattr(file, ATTRIBUTE, origin).is_ok()
}

#[cfg(windows)]
pub(super) fn write_attribute(_: &File, _: &[u8]) -> bool {
    false
}

/// Records the origin of the shard that is about to be put at `path`. Fails if the sidecar cannot
/// be written.
pub(super) fn write_sidecar(path: &Path, origin: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path).join(HIDDEN_FOLDER))?;
    let sidecar = sidecar_path(path);
    if fs::read(&sidecar).is_ok_and(|recorded| recorded == origin) {
        return Ok(());
    }
    // A mounted cloud bucket may be unable to truncate a file.
    fs::remove_file(&sidecar).ok();
    let mut file = File::create(sidecar)?;
    file.write_all(origin)?;
    platform::close(file)
}

/// Forgets the origin of a shard that a file of another kind has replaced.
pub(super) fn remove_sidecar(path: &Path) {
    fs::remove_file(sidecar_path(path)).ok();
}

/// Returns the path of a shard's sidecar. Its name is a hash, so that no pattern that matches the
/// shards matches it too.
fn sidecar_path(shard: &Path) -> PathBuf {
    let folder = folder_of(shard).join(HIDDEN_FOLDER);
    let mut name = shard.file_name().unwrap_or_default().to_owned();
    if folder_ignores_case(&folder) {
        name = name.to_string_lossy().to_lowercase().into();
    }
    folder.join(format!("{:032x}.origin", XxHash3_128::oneshot(name.as_encoded_bytes())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sidecar_gives_the_origin_of_whichever_names_lead_to_its_shard() {
        let folder = tempfile::tempdir().unwrap();
        let [shard, upper_case, other] = ["a", "A", "b"].map(|name| folder.path().join(name));
        write_sidecar(&shard, b"sunday").unwrap();
        write_sidecar(&shard, b"monday").unwrap();
        assert_eq!(read_origin(&shard), None);

        fs::write(&shard, "").unwrap();
        let ignores_case = upper_case.exists();
        fs::write(&upper_case, "").unwrap();
        fs::write(&other, "").unwrap();
        assert_eq!(read_origin(&shard).unwrap(), b"monday");
        assert_eq!(read_origin(&upper_case), read_origin(&shard).filter(|_| ignores_case));
        assert_eq!(read_origin(&other), None);

        remove_sidecar(&shard);
        assert_eq!(read_origin(&shard), None);
    }
}
