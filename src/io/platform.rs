//! The file operations that differ between Unix and Windows: identities, descriptors, reads at an
//! offset, and permissions.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
#[cfg(unix)]
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

/// A value that is equal for all the paths that lead to one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    /// The numbers of the device and the inode.
    #[cfg(unix)]
    Inode(u64, u64),
    /// A canonical path, for a file that has no inode number or does not exist yet.
    Path(PathBuf),
    /// An inherited file descriptor that is not a regular file.
    Descriptor(i32),
}

pub const STDIN: i32 = 0;
pub const STDOUT: i32 = 1;
pub const STDERR: i32 = 2;

/// Returns the identity of a regular file, or of a FIFO that is named by `path`. Returns `None` for
/// anything else, such as a terminal or `/dev/null`, which inputs and outputs may share.
#[cfg(unix)]
pub fn identity(path: Option<&Path>, metadata: &Metadata) -> Option<Identity> {
    let exclusive = metadata.is_file() || (path.is_some() && metadata.file_type().is_fifo());
    exclusive.then(|| Identity::Inode(metadata.dev(), metadata.ino()))
}

/// Returns the canonical form of a regular file's `path` as its identity.
#[cfg(windows)]
pub fn identity(path: Option<&Path>, metadata: &Metadata) -> Option<Identity> {
    path.filter(|_| metadata.is_file())?.canonicalize().ok().map(Identity::Path)
}

/// Returns the identity of a folder, which a bind mount or another letter case does not change.
pub fn folder_identity(path: &Path) -> Option<Identity> {
    #[cfg(unix)]
    {
        let metadata = path.metadata().ok()?;
        Some(Identity::Inode(metadata.dev(), metadata.ino()))
    }
    #[cfg(windows)]
    path.canonicalize().ok().map(Identity::Path)
}

/// Returns when a file's content, name or permissions last changed, in seconds and nanoseconds.
#[cfg(unix)]
pub fn change_time(metadata: &Metadata) -> Option<(i64, i64)> {
    Some((metadata.ctime(), metadata.ctime_nsec()))
}

/// Returns `None`, because the standard library does not give a file's change time on Windows.
#[cfg(windows)]
pub fn change_time(_: &Metadata) -> Option<(i64, i64)> {
    None
}

/// Duplicates an inherited descriptor, which bypasses the line buffering of the standard streams.
/// Fails if the descriptor is not open.
#[cfg(unix)]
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

/// Duplicates the handle of a standard stream, which bypasses its line buffering.
#[cfg(windows)]
pub fn duplicate(descriptor: i32) -> io::Result<File> {
    use std::os::windows::io::AsHandle;
    match descriptor {
        STDIN => io::stdin().as_handle().try_clone_to_owned(),
        STDOUT => io::stdout().as_handle().try_clone_to_owned(),
        _ => io::stderr().as_handle().try_clone_to_owned(),
    }
    .map(File::from)
}

/// Closes a file and reports any error, which dropping it would ignore. A mounted cloud bucket
/// uploads the file at this point.
pub fn close(file: File) -> io::Result<()> {
    #[cfg(unix)]
    nix::unistd::close(file)?;
    #[cfg(windows)]
    drop(file);
    Ok(())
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

/// Fails if a file is write-protected. On Unix the file is not opened, because opening it for
/// writing could empty it in a mounted cloud bucket.
pub fn check_writable(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?;
    #[cfg(windows)]
    File::options().write(true).open(path)?;
    Ok(())
}

/// Whether an error says only that the file system lacks the operation.
pub fn is_unsupported(error: &io::Error) -> bool {
    // On macOS, ENOTSUP differs from EOPNOTSUPP and has no `ErrorKind` of its own.
    #[cfg(unix)]
    if error.raw_os_error() == Some(libc::ENOTSUP) {
        return true;
    }
    matches!(
        error.kind(),
        ErrorKind::InvalidInput | ErrorKind::Unsupported | ErrorKind::NotSeekable
    )
}

/// Reads at an offset, whatever the position of the file's cursor, so that threads can share a
/// file.
pub fn read_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, into, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, into, offset);
}

/// Fills `into` from an offset, as far as the file goes, and leaves the cursor where it was. Fails
/// if the file cannot seek.
pub fn peek_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<()> {
    #[cfg(windows)]
    let cursor = io::Seek::stream_position(&mut &*file)?;
    // Read at least once, even into an empty buffer, so that a file that cannot seek fails.
    let mut filled = read_at(file, into, offset)?;
    while filled < into.len() {
        match read_at(file, &mut into[filled..], offset + filled as u64)? {
            0 => break,
            read => filled += read,
        }
    }
    #[cfg(windows)]
    io::Seek::seek(&mut &*file, io::SeekFrom::Start(cursor))?;
    Ok(())
}

/// Creates a file with the usual permissions, or for its owner alone if `is_private` is set. Fails
/// if a file is already there.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn create_new(path: &Path, is_private: bool) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(if is_private { 0o600 } else { 0o666 });
    options.write(true).create_new(true).open(path)
}

/// Copies the owner, group and permissions of the file at `path` to the private `file`, as far as
/// that is allowed, and never grants more than the old file did. `ours` is the metadata of `file`,
/// and `replaced` is that of the old file.
///
/// Errors are ignored: a failed step only leaves the file more private than it need be.
#[cfg(unix)]
pub fn inherit_permissions(file: &File, ours: &Metadata, path: &Path, replaced: &Metadata) {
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

/// Whether the sticky bit of `folder`, as on `/tmp`, keeps the owner of `ours` from replacing
/// `file`.
#[cfg(unix)]
pub fn sticky_folder_protects(folder: &Metadata, file: &Metadata, ours: &Metadata) -> bool {
    const STICKY: u32 = 0o1000;
    const ROOT: u32 = 0;
    (folder.mode() & STICKY) != 0 && ![ROOT, folder.uid(), file.uid()].contains(&ours.uid())
}

#[cfg(not(unix))]
pub fn inherit_permissions(file: &File, _: &Metadata, _: &Path, replaced: &Metadata) {
    file.set_permissions(replaced.permissions()).ok();
}

#[cfg(not(unix))]
pub fn sticky_folder_protects(_: &Metadata, _: &Metadata, _: &Metadata) -> bool {
    false
}
