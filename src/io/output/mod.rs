//! Outputs that appear whole or not at all.
//!
//! A regular file is written under a hidden name beside its destination, and renamed by [`commit`].

mod destination;
pub mod origin;
pub mod permissions;
pub mod signals;
mod staged;
pub mod staging;

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

pub use destination::future_identity;
use destination::{Destination, Kind};
pub use staged::Staged;
pub use staging::Staging;

use crate::io::codec::{Codec, Compressor};
use crate::io::error::PathError;
use crate::io::input::Input;
use crate::io::platform;
use candymill_base::error::{Error, Result};

/// Text that a side file compresses at a time.
const SIDE_FILE_BYTES: usize = 256 << 10;

/// A shard under this size is synced with others, by [`sync_together`]. To wait for the disk would
/// take far longer than to make it.
const SMALL_SHARD_BYTES: u64 = 1 << 20;

pub struct Output {
    pub name: String,
    pub codec: Codec,
    pub is_stdout: bool,
    file: File,
    staged: Option<Staged>,
    compressor: Compressor,
    /// Bytes written so far.
    len: u64,
    /// Whether a reader that closes the pipe has had all that it wants, so that the run is a success.
    may_be_left: bool,
    is_shard: bool,
}

/// Opens the outputs that were asked for, unless one of them is an input or another output.
pub fn open<const N: usize>(
    paths: [Option<&Path>; N],
    inputs: &[Input],
    staging: &Arc<Staging>,
) -> Result<[Option<Output>; N]> {
    let mut destinations = Vec::new();
    for path in paths.into_iter().flatten() {
        let destination = Destination::resolve(path)?;
        destination.refuse_clashes(inputs, &destinations)?;
        destinations.push(destination);
    }
    let mut outputs = [const { None }; N];
    let wanted = outputs.iter_mut().zip(paths).filter(|(_, path)| path.is_some());
    for ((output, _), destination) in wanted.zip(destinations) {
        let created = Output::create(destination, staging)?;
        // For shards this is left to the rename: it would slow a rerun, and spare little work.
        if let Some(staged) = &created.staged {
            staged.refuse_mount_point().map_err(Error::storing(&created.name))?;
        }
        *output = Some(created);
    }
    Ok(outputs)
}

/// Makes sure that every byte has been stored, and only then puts the files in place: all or none.
pub fn commit(outputs: impl IntoIterator<Item = Option<Output>>) -> Result<()> {
    staged::place(&close_all(outputs)?)
}

/// Like [`commit`], for a run without any record, which must not replace a file that has content.
/// The likely cause of such a run is a producer that failed, or a wrong path.
pub fn commit_empty(outputs: impl IntoIterator<Item = Option<Output>>) -> Result<()> {
    let staged = close_all(outputs)?;
    match staged.iter().find(|file| file.would_replace_content()) {
        Some(file) => Err(PathError::WouldEmpty { output: file.name.clone() }.into()),
        None => staged::place(&staged),
    }
}

fn close_all(outputs: impl IntoIterator<Item = Option<Output>>) -> Result<Vec<Staged>> {
    outputs.into_iter().flatten().filter_map(|output| output.close().transpose()).collect()
}

/// Makes sure that the small shards in these folders have reached the disk.
#[cfg(target_os = "linux")]
pub fn sync_together<'a>(folders: impl Iterator<Item = &'a Path>) -> Result<()> {
    use std::os::unix::fs::MetadataExt;
    let mut devices = Vec::new();
    let mut sync = |folder: &Path| {
        let device = folder.metadata()?.dev();
        if devices.contains(&device) {
            return Ok(());
        }
        devices.push(device);
        where_supported(rustix::fs::syncfs(File::open(folder)?).map_err(io::Error::from))
    };
    for folder in std::collections::BTreeSet::from_iter(folders) {
        sync(folder).map_err(Error::storing(folder.display()))?;
    }
    Ok(())
}

/// Here each shard has been synced on its own.
#[cfg(not(target_os = "linux"))]
pub fn sync_together<'a>(_: impl Iterator<Item = &'a Path>) -> Result<()> {
    Ok(())
}

/// Some file systems cannot sync, which does not make a file any less whole.
fn where_supported(synced: io::Result<()>) -> io::Result<()> {
    match synced {
        Err(error) if platform::is_unsupported(&error) => Ok(()),
        synced => synced,
    }
}

impl Output {
    fn create(destination: Destination, staging: &Arc<Staging>) -> Result<Self> {
        let Destination { name, codec, kind, .. } = destination;
        let is_stdout = matches!(kind, Kind::Descriptor(platform::STDOUT));
        let opened = match kind {
            Kind::Descriptor(descriptor) => {
                platform::duplicate(descriptor).map(|file| (file, None))
            }
            Kind::Special(path) => File::options().write(true).open(path).map(|file| (file, None)),
            Kind::File { path, replaced } => {
                Staged::create(&name, path, replaced.as_ref(), staging)
                    .map(|(file, staged)| (file, Some(staged)))
            }
        };
        let (file, staged) = opened.map_err(Error::storing(&name))?;
        #[cfg(target_os = "linux")]
        if staged.is_none() {
            platform::widen_pipe(&file);
        }
        Ok(Self {
            name,
            codec,
            is_stdout,
            file,
            staged,
            compressor: Compressor::new(codec),
            len: 0,
            may_be_left: false,
            is_shard: false,
        })
    }

    /// One of a folder's outputs, which has been checked against the inputs and the others.
    pub fn shard(path: &Path, origin: &[u8], staging: &Arc<Staging>) -> Result<Self> {
        let mut output = Self::create(Destination::resolve(path)?, staging)?;
        if let Some(staged) = &mut output.staged
            && origin::write(&output.file, origin)
        {
            staged.origin = Some(origin.into());
        }
        Ok(Self { is_shard: true, ..output })
    }

    /// If this is standard output, lets a reader such as `head` end the run as a success. That is
    /// only for a run's sole output: any other would be left unfinished.
    pub fn let_reader_leave(&mut self) {
        self.may_be_left = self.is_stdout && !self.is_regular_file();
    }

    fn is_regular_file(&self) -> bool {
        self.file.metadata().is_ok_and(|file| file.is_file())
    }

    /// Whether it appears only at [`commit`].
    pub fn is_staged(&self) -> bool {
        self.staged.is_some()
    }

    /// Writes bytes that a worker has already compressed with this output's codec.
    pub fn write_compressed(&mut self, bytes: &[u8]) -> Result<()> {
        self.len += bytes.len() as u64;
        self.file.write_all(bytes).map_err(|cause| self.failure(cause))
    }

    /// Compresses and writes what `write` gives, piece by piece.
    pub fn write_side_file(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let mut pieces = BufWriter::with_capacity(SIDE_FILE_BYTES, &mut *self);
        let written = write(&mut pieces).and_then(|()| pieces.flush());
        drop(pieces);
        written.map_err(|cause| self.failure(cause))
    }

    pub fn into_side_file(self) -> BufWriter<Self> {
        BufWriter::with_capacity(SIDE_FILE_BYTES, self)
    }

    /// The error for a write that failed.
    pub fn failure(&self, cause: io::Error) -> Error {
        if self.may_be_left {
            Error::writing(&self.name)(cause)
        } else if cause.kind() == ErrorKind::BrokenPipe && !self.is_regular_file() {
            Error::writing(&self.name)(io::Error::other(
                "its reader closed the pipe, which left the run unfinished; read all of it, or write to a file",
            ))
        } else {
            Error::storing(&self.name)(cause)
        }
    }

    /// Ends the file. Gives what is left to put in place, unless it was written directly.
    pub fn close(mut self) -> Result<Option<Staged>> {
        self.finish().map_err(|cause| self.failure(cause))?;
        platform::close(self.file).map_err(Error::storing(&self.name))?;
        Ok(self.staged)
    }

    fn finish(&mut self) -> io::Result<()> {
        // An archive of nothing is not an empty file.
        if self.len == 0 {
            self.compress_and_write(b"")?;
        }
        let Some(staged) = &mut self.staged else { return Ok(()) };
        if cfg!(target_os = "linux") && self.is_shard && self.len < SMALL_SHARD_BYTES {
            return Ok(());
        }
        staged.is_synced = true;
        where_supported(self.file.sync_all())
    }

    fn compress_and_write(&mut self, text: &[u8]) -> io::Result<()> {
        let packed = self.compressor.pack(text)?;
        self.len += packed.len() as u64;
        self.file.write_all(packed)
    }
}

/// For side files, behind a buffer: each write is compressed on its own.
impl Write for Output {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let piece = &text[..text.len().min(SIDE_FILE_BYTES)];
        self.compress_and_write(piece)?;
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
