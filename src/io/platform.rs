//! The few things about files that differ between Unix and Windows.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Tells whether two names lead to the same file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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

/// The identity of a folder, which a bind mount or another letter case does not change.
pub fn folder_identity(path: &Path) -> Option<Identity> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let metadata = path.metadata().ok()?;
        Some(Identity::Inode(metadata.dev(), metadata.ino()))
    }
    #[cfg(windows)]
    path.canonicalize().ok().map(Identity::Path)
}

/// When a file's content, name or permissions last changed, in seconds and nanoseconds.
#[cfg(unix)]
pub fn change_time(metadata: &Metadata) -> Option<(i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.ctime(), metadata.ctime_nsec()))
}

#[cfg(windows)]
pub fn change_time(_: &Metadata) -> Option<(i64, i64)> {
    None
}

/// A handle of our own on an inherited descriptor, without the standard streams' line buffering.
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

/// Closes a file and tells how that went, which dropping it does not. A mount of a bucket uploads now.
pub fn close(file: File) -> io::Result<()> {
    #[cfg(unix)]
    nix::unistd::close(file)?;
    #[cfg(windows)]
    drop(file);
    Ok(())
}

/// Lets a pipe hold a couple of batches, so that the thread that writes one is soon back at work.
/// That makes a run into `cat` half as fast again. Any other file, or a refusal, changes nothing.
#[cfg(target_os = "linux")]
pub fn widen_pipe(file: &File) {
    const BYTES: usize = 512 << 10;
    if rustix::pipe::fcntl_getpipe_size(file).is_ok_and(|bytes| bytes < BYTES) {
        rustix::pipe::fcntl_setpipe_size(file, BYTES).ok();
    }
}

/// Fails if a file is write-protected. To open it for writing could empty it on a mount of a bucket.
pub fn check_writable(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?;
    #[cfg(windows)]
    File::options().write(true).open(path)?;
    Ok(())
}

/// Whether an error says only that the file system lacks the operation.
pub fn is_unsupported(error: &io::Error) -> bool {
    // On macOS this is not EOPNOTSUPP, and has no kind.
    #[cfg(unix)]
    if error.raw_os_error() == Some(libc::ENOTSUP) {
        return true;
    }
    matches!(
        error.kind(),
        ErrorKind::InvalidInput | ErrorKind::Unsupported | ErrorKind::NotSeekable
    )
}

/// Reads at an offset, so that threads can share a file.
pub fn read_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, into, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, into, offset);
}

/// Fills `into` from an offset, as far as the file goes, and leaves the cursor where it was.
pub fn peek_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<()> {
    #[cfg(windows)]
    let cursor = io::Seek::stream_position(&mut &*file)?;
    // There is always one read, so that a file that cannot seek says so.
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
