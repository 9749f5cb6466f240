//! The file operations that differ between Unix and Windows: identities, descriptors, devices,
//! reads at an offset, and permissions. Both submodules have the same functions.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

use super::paths::fold_case_on_windows;

/// A value that is equal for all the paths that lead to one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    /// The numbers of the device and the inode, which Windows calls volume and file index.
    Inode(u64, u64),
    /// A real path, for a file that has no inode number or does not exist yet.
    Path(PathBuf),
    /// An inherited file descriptor that is not a regular file.
    Descriptor(i32),
}

impl Identity {
    pub fn from_real_path(real_path: &Path) -> Self {
        Self::Path(fold_case_on_windows(real_path))
    }
}

pub const STDIN: i32 = 0;
pub const STDOUT: i32 = 1;
pub const STDERR: i32 = 2;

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
