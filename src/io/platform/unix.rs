//! The file operations of Linux, macOS and other Unix systems.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{
    FileExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown,
};
use std::path::{Path, PathBuf};

use super::Identity;
use crate::io::paths::folder_of;

/// Returns `None`, because on Unix a device is known by its metadata and not by its name.
pub fn device_named(_: &Path) -> Option<PathBuf> {
    None
}

/// Succeeds, because Unix takes every name as it is.
pub fn check_name(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Returns the metadata of an open file, or `None` if it is a pipe, a terminal or another device.
pub fn regular_metadata(file: &File) -> Option<Metadata> {
    file.metadata().ok().filter(Metadata::is_file)
}

/// Returns the identity of the regular file, folder or FIFO that has this metadata. Returns `None`
/// for anything else, such as a terminal or `/dev/null`, which inputs and outputs may share.
pub fn identity(_: &Path, metadata: &Metadata) -> Option<Identity> {
    let is_exclusive = metadata.is_file() || metadata.is_dir() || metadata.file_type().is_fifo();
    is_exclusive.then(|| Identity::Inode(metadata.dev(), metadata.ino()))
}

/// Returns the identity of an open file, if it is a regular one.
pub fn open_file_identity(file: &File) -> Option<Identity> {
    regular_metadata(file).map(|metadata| Identity::Inode(metadata.dev(), metadata.ino()))
}

/// Returns when a file's content, name or permissions last changed, in seconds and nanoseconds.
pub fn change_time(metadata: &Metadata) -> Option<(i64, i64)> {
    Some((metadata.ctime(), metadata.ctime_nsec()))
}

/// Duplicates an inherited descriptor, which bypasses the line buffering of the standard streams.
/// Fails if the descriptor is not open.
pub fn duplicate(descriptor: i32) -> io::Result<File> {
    use filedescriptor::{Error, FileDescriptor};
    match FileDescriptor::dup(&descriptor).and_then(|copy| copy.as_file()) {
        Ok(file) => Ok(file),
        Err(Error::Dup { source, .. } | Error::Fcntl(source)) => match source.raw_os_error() {
            Some(libc::EBADF) => Err(io::Error::other("that descriptor is not open")),
            _ => Err(source),
        },
        Err(other) => Err(io::Error::other(other)),
    }
}

/// Returns `stdin` as it is, because a signal's handler runs before a read can see the end of the
/// input that the signal causes.
pub fn interruptible(stdin: File) -> impl Read + Send {
    stdin
}

pub fn write_all(mut file: &File, _is_stdout: bool, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)
}

/// Closes a file and reports any error, which dropping it would ignore. A mounted cloud bucket
/// uploads the file at this point.
pub fn close(file: File) -> io::Result<()> {
    Ok(nix::unistd::close(file)?)
}

/// Enlarges a pipe to hold a couple of batches of output, so that a thread seldom blocks on writing
/// one. A run into `cat` becomes 1.5 times as fast. Does nothing if `file` is not a pipe, or if the
/// system refuses.
#[cfg(target_os = "linux")]
pub fn widen_pipe(file: &File) {
    const BYTES: usize = 512 << 10;
    if rustix::pipe::fcntl_getpipe_size(file).is_ok_and(|bytes| bytes < BYTES) {
        rustix::pipe::fcntl_setpipe_size(file, BYTES).ok();
    }
}

/// Fails if a file is write-protected. The file is not opened, because opening it for writing could
/// empty it in a mounted cloud bucket.
pub fn check_writable(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?)
}

/// Reads at an offset, whatever the position of the file's cursor, so that threads can share a
/// file.
pub fn read_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(into, offset)
}

/// Creates a file with the usual permissions, or for its owner alone if `is_private` is set. Fails
/// if a file is already there.
pub fn create_new(path: &Path, is_private: bool) -> io::Result<File> {
    let mode = if is_private { 0o600 } else { 0o666 };
    File::options().mode(mode).write(true).create_new(true).open(path)
}

/// Gives the private `file`, which lies at `path`, the permissions of the file at `replaced`. Fails
/// if a sticky folder, such as `/tmp`, keeps this user from replacing that file.
pub fn inherit_permissions(file: &File, path: &Path, replaced: &Path) -> io::Result<()> {
    const STICKY: u32 = 0o1000;
    const ROOT: u32 = 0;
    let (ours, old, folder) = (file.metadata()?, replaced.metadata()?, folder_of(path).metadata()?);
    if (folder.mode() & STICKY) != 0 && ![ROOT, folder.uid(), old.uid()].contains(&ours.uid()) {
        return Err(io::Error::other(
            "it is another user's file in a sticky folder, so it cannot be replaced; choose another name",
        ));
    }
    copy_permissions(file, &ours, replaced, &old);
    Ok(())
}

/// Copies the owner, group and permissions of the file at `path` to the private `file`, as far as
/// that is allowed, and never grants more than the old file did. `ours` is the metadata of `file`,
/// and `replaced` is that of the old file.
///
/// Errors are ignored: a failed step only leaves the file more private than it need be.
fn copy_permissions(file: &File, ours: &Metadata, path: &Path, replaced: &Metadata) {
    use xattr::FileExt;
    const ACL: &str = "system.posix_acl_access";

    let same_group =
        ours.gid() == replaced.gid() || fchown(file, None, Some(replaced.gid())).is_ok();
    let mut mode = replaced.mode() & 0o7777;
    // A folder's default access control list would let in users that the old file kept out.
    file.remove_xattr(ACL).ok();
    let old_list = match xattr::get(path, ACL) {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(None),
        read => read,
    };
    if old_list.is_err() || matches!(file.get_xattr(ACL), Ok(Some(_))) {
        // There is no telling whom the group bits would let in.
        mode &= 0o700;
    } else if let Ok(Some(list)) = old_list {
        // With an access control list, the mode's group bits are its mask, not the group's rights.
        if !same_group || file.set_xattr(ACL, &list).is_err() {
            mode &= 0o700;
        }
    } else if !same_group {
        // The group has changed, so it and all other users get only the rights that both had.
        let shared = (mode >> 3) & mode & 0o7;
        mode = (mode & 0o700) | (shared << 3) | shared;
    }
    if ours.uid() != replaced.uid() {
        fchown(file, Some(replaced.uid()), None).ok();
    }
    file.set_permissions(PermissionsExt::from_mode(mode)).ok();
}
