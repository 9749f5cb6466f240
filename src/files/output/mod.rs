//! Outputs that appear whole or not at all.
//!
//! A regular file is written under a hidden name beside its destination, and renamed by [`commit`].

mod destination;
mod permissions;
pub mod signals;
mod staged;

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

pub(super) use destination::future_identity;
use destination::{Destination, Kind};
use staged::Staged;
pub use staged::is_temporary;

use crate::error::{Error, Result};
use crate::files::codec::{Codec, Compressor};
use crate::files::input::Input;
use crate::files::platform;

/// Text that a side file compresses at a time.
const SIDE_FILE_BYTES: usize = 256 << 10;

/// A new shard under this size is synced with all the others, by [`sync_shards`]. To wait for the
/// disk would take far longer than to make it.
const SMALL_SHARD_BYTES: u64 = 1 << 20;

pub struct Output {
    pub name: String,
    pub codec: Codec,
    pub is_stdout: bool,
    file: File,
    staged: Option<Staged>,
    compressor: Compressor,
    is_empty: bool,
    /// Bytes of results so far.
    len: u64,
    is_shard: bool,
}

/// Opens the outputs that were asked for, unless one of them is an input or another output.
pub fn open<const N: usize>(
    paths: [Option<&Path>; N],
    inputs: &[Input],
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
        *output = Some(Output::create(destination)?);
    }
    Ok(outputs)
}

/// Makes sure that every byte has reached the disk, and only then puts the files in place: all or none.
pub fn commit(outputs: impl IntoIterator<Item = Option<Output>>) -> Result<()> {
    let mut outputs: Vec<Output> = outputs.into_iter().flatten().collect();
    for output in &mut outputs {
        output.finish().map_err(Error::writing(&output.name))?;
    }
    outputs.retain(Output::is_staged);
    let staged: Vec<_> = outputs.iter().filter_map(|output| output.staged.as_ref()).collect();
    staged::rename_all(&staged)
        .map_err(|(index, cause)| Error::writing(&outputs[index].name)(cause))
}

/// Makes sure that the small shards in `folder` have reached the disk.
pub fn sync_shards(folder: &Path) -> Result<()> {
    #[cfg(target_os = "linux")]
    File::open(folder)
        .and_then(|folder| where_supported(rustix::fs::syncfs(folder).map_err(io::Error::from)))
        .map_err(Error::writing(folder.display()))?;
    Ok(())
}

/// Some file systems cannot sync, which does not make a file any less whole.
fn where_supported(synced: io::Result<()>) -> io::Result<()> {
    match synced {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        synced => synced,
    }
}

impl Output {
    fn create(Destination { name, codec, kind, .. }: Destination) -> Result<Self> {
        let is_stdout = matches!(kind, Kind::Descriptor(platform::STDOUT));
        let opened = match kind {
            Kind::Descriptor(descriptor) => {
                platform::duplicate(descriptor).map(|file| (file, None))
            }
            Kind::Special(path) => File::options().write(true).open(path).map(|file| (file, None)),
            Kind::File { path, replaced } => {
                Staged::create(path, replaced.as_ref()).map(|(file, staged)| (file, Some(staged)))
            }
        };
        let (file, staged) = opened.map_err(Error::writing(&name))?;
        let compressor = Compressor::new(codec);
        Ok(Self {
            name,
            codec,
            is_stdout,
            file,
            staged,
            compressor,
            is_empty: true,
            len: 0,
            is_shard: false,
        })
    }

    /// One of a folder's outputs, which has been checked against the inputs and the others.
    pub fn shard(path: &Path) -> Result<Self> {
        Ok(Self { is_shard: true, ..Self::create(Destination::resolve(path)?)? })
    }

    pub fn temporary(&self) -> Option<&Path> {
        Some(&self.staged.as_ref()?.temporary)
    }

    /// Whether it appears only at [`commit`].
    pub fn is_staged(&self) -> bool {
        self.staged.is_some()
    }

    /// Writes bytes that a worker has already compressed with this output's codec.
    pub fn write_compressed(&mut self, bytes: &[u8]) -> Result<()> {
        self.is_empty &= bytes.is_empty();
        self.len += bytes.len() as u64;
        self.file.write_all(bytes).map_err(Error::writing(&self.name))
    }

    /// Compresses and writes what `write` gives, piece by piece. The reader of such a file may go
    /// away without ending the run.
    pub fn write_side_file(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let mut pieces = BufWriter::with_capacity(SIDE_FILE_BYTES, &mut *self);
        let written = write(&mut pieces).and_then(|()| pieces.flush());
        drop(pieces);
        written.map_err(Error::writing(&self.name))
    }

    pub fn into_side_file(self) -> BufWriter<Self> {
        BufWriter::with_capacity(SIDE_FILE_BYTES, self)
    }

    fn finish(&mut self) -> io::Result<()> {
        // An archive of nothing is not an empty file.
        if self.is_empty {
            self.compress_and_write(b"")?;
        }
        let Some(staged) = &self.staged else { return Ok(()) };
        let can_wait = cfg!(target_os = "linux")
            && self.is_shard
            && !staged.replaces
            && self.len < SMALL_SHARD_BYTES;
        if can_wait { Ok(()) } else { where_supported(self.file.sync_all()) }
    }

    fn compress_and_write(&mut self, text: &[u8]) -> io::Result<()> {
        self.is_empty = false;
        match self.file.write_all(self.compressor.pack(text)?) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written,
        }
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
