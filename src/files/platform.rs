//! The few things about files that differ between Unix and Windows.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// Tells whether two names lead to the same file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    #[cfg(unix)]
    Inode(u64, u64),
    Path(PathBuf),
    Descriptor(i32),
}

pub const STDIN: i32 = 0;
pub const STDOUT: i32 = 1;
pub const STDERR: i32 = 2;

/// The identity of a regular file, or of a FIFO named by `path`. Anything else can be shared.
#[cfg(unix)]
pub fn identity(path: Option<&Path>, metadata: &Metadata) -> Option<Identity> {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    let exclusive = metadata.is_file() || (path.is_some() && metadata.file_type().is_fifo());
    exclusive.then(|| Identity::Inode(metadata.dev(), metadata.ino()))
}

/// A handle of our own on an inherited descriptor, without the standard streams' line buffering.
#[cfg(unix)]
pub fn duplicate(descriptor: i32) -> io::Result<File> {
    filedescriptor::FileDescriptor::dup(&descriptor)
        .and_then(|copy| copy.as_file())
        .map_err(io::Error::other)
}

/// Asks for the permissions that any new file gets, in place of a temporary file's private ones.
#[cfg(unix)]
pub fn use_usual_permissions(builder: &mut tempfile::Builder<'_, '_>) {
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
}

/// Gives `file` the permissions of the one that it replaces and, where that is allowed, its owners.
pub fn inherit(file: &File, replaced: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(file, None, Some(replaced.gid())).ok();
        fchown(file, Some(replaced.uid()), None).ok();
    }
    file.set_permissions(replaced.permissions())
}

#[cfg(windows)]
pub fn identity(path: Option<&Path>, metadata: &Metadata) -> Option<Identity> {
    path.filter(|_| metadata.is_file())?.canonicalize().ok().map(Identity::Path)
}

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

#[cfg(windows)]
pub fn use_usual_permissions(_: &mut tempfile::Builder<'_, '_>) {}
