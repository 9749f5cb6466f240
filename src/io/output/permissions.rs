//! Who may use an output: as for any new file, or as for the one that it replaces and never more.

use std::fs::{File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

/// A new file, with the usual permissions or for its owner alone.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn create(path: &Path, is_private: bool) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(if is_private { 0o600 } else { 0o666 });
    options.write(true).create_new(true).open(path)
}

/// Gives a private `file` the owners and permissions of the one at `path`, as far as that is allowed.
/// What fails leaves it more private, which is no reason to throw work away.
#[cfg(unix)]
pub fn inherit(file: &File, ours: &Metadata, path: &Path, replaced: &Metadata) {
    use xattr::FileExt;
    const ACL: &str = "system.posix_acl_access";

    let same_group =
        ours.gid() == replaced.gid() || fchown(file, None, Some(replaced.gid())).is_ok();
    let mut mode = replaced.mode() & 0o7777;
    // A folder's default list would let in users that the old file kept out.
    file.remove_xattr(ACL).ok();
    if let Ok(Some(list)) = xattr::get(path, ACL) {
        // With a list, the mode's group bits are its mask, not the group's rights.
        if !same_group || file.set_xattr(ACL, &list).is_err() {
            mode &= 0o700;
        }
    } else if !same_group {
        // Another group gets, and others keep, only the rights that both had.
        let shared = (mode >> 3) & mode & 0o7;
        mode = (mode & 0o700) | (shared << 3) | shared;
    }
    if ours.uid() != replaced.uid() {
        fchown(file, Some(replaced.uid()), None).ok();
    }
    file.set_permissions(PermissionsExt::from_mode(mode)).ok();
}

/// Whether the user who made `ours` may not replace `file` in `folder`, as in `/tmp`.
#[cfg(unix)]
pub fn sticky_folder_protects(folder: &Metadata, file: &Metadata, ours: &Metadata) -> bool {
    const STICKY: u32 = 0o1000;
    const ROOT: u32 = 0;
    (folder.mode() & STICKY) != 0 && ![ROOT, folder.uid(), file.uid()].contains(&ours.uid())
}

#[cfg(not(unix))]
pub fn inherit(file: &File, _: &Metadata, _: &Path, replaced: &Metadata) {
    file.set_permissions(replaced.permissions()).ok();
}

#[cfg(not(unix))]
pub fn sticky_folder_protects(_: &Metadata, _: &Metadata, _: &Metadata) -> bool {
    false
}
