//! Outputs that appear whole or not at all.
//!
//! [`open`] checks every path before it creates anything. A regular file is then written under a
//! hidden name beside its destination, and [`commit`] syncs and renames it. Pipes, devices and
//! inherited descriptors cannot be replaced, so they are written directly.
//!
//! A run's results arrive already compressed by the worker threads. A *side file* is any other
//! output, such as that of `--rejects` or `--stats`, and is compressed here. A *shard* is one
//! input's own results file in an output folder.

mod folder;
pub mod origin;
pub mod signals;
pub mod staging;

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use candymill_base::error::{Error, Result};
pub use folder::StagedFolder;
pub use staging::{StagedFile, Staging, commit_all};

use super::compress::{Codec, Compressor};
use super::paths::{MAX_LINKS, PathError, are_case_aliases, display_name, folder_of, resolved};
use super::platform::{self, Identity, STDERR, STDOUT};
use super::source::Input;

const SIDE_FILE_BUFFER_BYTES: usize = 256 << 10;

/// The size under which a shard is not synced on its own, but with others by [`sync_together`].
/// Waiting for the disk would take far longer than making such a shard.
const SMALL_SHARD_BYTES: u64 = 1 << 20;

/// An open output: a regular file under a temporary name, or a stream that is written directly.
pub struct Output {
    pub name: String,
    pub codec: Codec,
    pub is_stdout: bool,
    file: File,
    /// The temporary file, or `None` if the output is written directly.
    staged: Option<StagedFile>,
    compressor: Compressor,
    /// The number of bytes that have been written, after compression.
    len: u64,
    /// Whether the run still succeeds if a reader such as `head` closes the pipe early.
    allows_broken_pipe: bool,
    is_shard: bool,
}

impl Output {
    fn create(destination: Destination, staging: &Arc<Staging>) -> Result<Self> {
        let Destination { name, codec, kind, .. } = destination;
        let is_stdout = matches!(kind, DestinationKind::Descriptor(platform::STDOUT));
        let opened = match kind {
            DestinationKind::Descriptor(descriptor) => {
                platform::duplicate(descriptor).map(|file| (file, None))
            }
            DestinationKind::Special(path) => {
                File::options().write(true).open(path).map(|file| (file, None))
            }
            DestinationKind::File { path, replaces } => {
                StagedFile::create(&name, path, replaces, staging)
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
            allows_broken_pipe: false,
            is_shard: false,
        })
    }

    /// Opens a shard, and records its [origin]. The caller must have checked
    /// `path` against the inputs and the other outputs. Fails if the shard cannot be written.
    pub fn for_shard(path: &Path, origin: &[u8], staging: &Arc<Staging>) -> Result<Self> {
        let mut output = Self::create(Destination::resolve(path)?, staging)?;
        if let Some(staged) = &mut output.staged {
            staged.set_origin(&output.file, origin);
        }
        Ok(Self { is_shard: true, ..output })
    }

    /// Lets a reader such as `head` end the run as a success by closing the pipe, if this is
    /// standard output. Call it only on a run's sole output, since any other would be left
    /// unfinished.
    pub fn allow_broken_pipe(&mut self) {
        self.allows_broken_pipe = self.is_stdout && !self.is_regular_file();
    }

    fn is_regular_file(&self) -> bool {
        platform::regular_metadata(&self.file).is_some()
    }

    /// Whether the output appears under its name only at [`commit`].
    pub fn is_staged(&self) -> bool {
        self.staged.is_some()
    }

    /// Returns the number of bytes that have been written, after compression.
    pub fn bytes_written(&self) -> u64 {
        self.len
    }

    /// Writes bytes that a worker has already compressed with this output's codec.
    pub fn write_compressed(&mut self, bytes: &[u8]) -> Result<()> {
        self.len += bytes.len() as u64;
        platform::write_all(&self.file, self.is_stdout, bytes)
            .map_err(|cause| self.write_error(cause))
    }

    /// Calls `write` with a buffered writer that compresses its text into this output.
    pub fn write_side_file(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let mut buffered = BufWriter::with_capacity(SIDE_FILE_BUFFER_BYTES, &mut *self);
        let written = write(&mut buffered).and_then(|()| buffered.flush());
        drop(buffered);
        written.map_err(|cause| self.write_error(cause))
    }

    /// Returns a buffered writer that compresses its text into this output.
    pub fn into_side_file(self) -> BufWriter<Self> {
        BufWriter::with_capacity(SIDE_FILE_BUFFER_BYTES, self)
    }

    pub fn write_error(&self, cause: io::Error) -> Error {
        if self.allows_broken_pipe {
            Error::writing(&self.name)(cause)
        } else if cause.kind() == ErrorKind::BrokenPipe && !self.is_regular_file() {
            Error::writing(&self.name)(io::Error::other(
                "its reader closed the pipe, which left the run unfinished; read all of it, or write to a file",
            ))
        } else {
            Error::storing(&self.name)(cause)
        }
    }

    /// Finishes and closes the file. Returns the file that still has to be committed, or `None` if
    /// the output was written directly. Fails if the bytes could not be stored.
    pub fn close(mut self) -> Result<Option<StagedFile>> {
        self.finish().map_err(|cause| self.write_error(cause))?;
        platform::close(self.file).map_err(Error::storing(&self.name))?;
        Ok(self.staged)
    }

    /// Writes the last bytes and syncs a staged file, unless it is a small shard.
    fn finish(&mut self) -> io::Result<()> {
        self.file.write_all(self.compressor.ending(self.len == 0)?)?;
        let Some(staged) = &mut self.staged else { return Ok(()) };
        if cfg!(target_os = "linux") && self.is_shard && self.len < SMALL_SHARD_BYTES {
            return Ok(());
        }
        staged.is_synced = true;
        ignore_unsupported(self.file.sync_all())
    }
}

/// Compresses each write on its own, so side files use this only behind a buffer.
impl Write for Output {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let block = &text[..text.len().min(SIDE_FILE_BUFFER_BYTES)];
        let compressed = self.compressor.compress(block)?;
        self.len += compressed.len() as u64;
        platform::write_all(&self.file, self.is_stdout, compressed)?;
        Ok(block.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Opens an output for each path that is given. Fails if one cannot be written, or is the same file
/// as an input or as another output.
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
        // Shards skip this check, and fail at the rename instead. Making it for each of them would
        // slow a rerun, and a failure wastes only one shard's work.
        if let Some(staged) = &created.staged {
            staged.refuse_mount_point().map_err(Error::storing(&created.name))?;
        }
        *output = Some(created);
    }
    Ok(outputs)
}

/// Makes sure that every byte has been stored, and only then gives the files their real names. If
/// either step fails for one file, none is committed.
pub fn commit(outputs: impl IntoIterator<Item = Option<Output>>) -> Result<()> {
    commit_all(&close_all(outputs)?)
}

/// Commits the outputs of a run that had no record, as [`commit`] does, but fails instead of
/// replacing a file that has content. The likely cause of such a run is a producer that failed, or
/// a wrong path.
pub fn commit_empty(outputs: impl IntoIterator<Item = Option<Output>>) -> Result<()> {
    let staged = close_all(outputs)?;
    match staged.iter().find(|file| file.would_replace_content()) {
        Some(file) => Err(PathError::WouldEmpty { output: file.name.clone() }.into()),
        None => commit_all(&staged),
    }
}

fn close_all(outputs: impl IntoIterator<Item = Option<Output>>) -> Result<Vec<StagedFile>> {
    outputs.into_iter().flatten().filter_map(|output| output.close().transpose()).collect()
}

/// Makes sure that the small shards in these folders have reached the disk, by syncing each of
/// their file systems once. Fails if a sync does.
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
        ignore_unsupported(rustix::fs::syncfs(File::open(folder)?).map_err(io::Error::from))
    };
    for folder in std::collections::BTreeSet::from_iter(folders) {
        sync(folder).map_err(Error::storing(display_name(folder)))?;
    }
    Ok(())
}

/// Does nothing, because on this platform each shard has been synced on its own.
#[cfg(not(target_os = "linux"))]
pub fn sync_together<'a>(_: impl Iterator<Item = &'a Path>) -> Result<()> {
    Ok(())
}

/// Ignores the error of a file system that cannot sync, since the file is complete all the same.
fn ignore_unsupported(synced: io::Result<()>) -> io::Result<()> {
    match synced {
        Err(error) if platform::is_unsupported(&error) => Ok(()),
        synced => synced,
    }
}

/// What an output's path leads to, which is worked out before anything is opened for writing.
struct Destination {
    name: String,
    codec: Codec,
    kind: DestinationKind,
    identity: Option<Identity>,
}

enum DestinationKind {
    /// An inherited file descriptor, which is written at its current offset.
    Descriptor(i32),
    /// A FIFO or a device, which cannot be replaced.
    Special(PathBuf),
    /// A regular file, with any links followed. `replaces` says whether a file is there now.
    File { path: PathBuf, replaces: bool },
}

impl Destination {
    /// Works out what `path` leads to. Fails if it is a folder, or if its own folder is missing.
    fn resolve(path: &Path) -> Result<Self> {
        let name = if path == "-" { "<stdout>".into() } else { display_name(path) };
        let (kind, identity) = follow(path).map_err(Error::writing(&name))?;
        Ok(Self { name, codec: Codec::from_extension(path), kind, identity })
    }

    /// Fails if this destination is one of the `inputs`, or one of the `others`.
    fn refuse_clashes(&self, inputs: &[Input], others: &[Self]) -> Result<()> {
        if self.identity.is_none() {
            return Ok(());
        }
        let output = self.name.clone();
        let is_same_file = |identity: &Option<Identity>, name: &str| match &self.kind {
            _ if *identity == self.identity => true,
            DestinationKind::File { path, replaces: true } => {
                are_case_aliases(path, Path::new(name))
            }
            _ => false,
        };
        if let Some(input) = inputs.iter().find(|input| is_same_file(&input.identity, &input.name))
        {
            return Err(PathError::OutputIsInput { output, input: input.name.clone() }.into());
        }
        if let Some(other) = others.iter().find(|other| is_same_file(&other.identity, &other.name))
        {
            return Err(PathError::SameOutput { output, other: other.name.clone() }.into());
        }
        Ok(())
    }
}

/// Returns the identity that an output will have once the folders on its path are made, or `None`
/// if it is a device that outputs may share.
pub fn future_identity(path: &Path) -> Option<Identity> {
    if let Ok((_, identity)) = follow(path) {
        return identity;
    }
    let real_path = resolved(path);
    match follow(&real_path) {
        Ok((_, identity)) => identity,
        Err(_) => Some(Identity::from_real_path(&real_path)),
    }
}

/// Returns the kind and the identity of what `path` leads to. Links are followed one at a time, to
/// notice a descriptor on the way and to allow a missing target.
fn follow(path: &Path) -> io::Result<(DestinationKind, Option<Identity>)> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if let Some(descriptor) = descriptor_named(&path) {
            let identity = platform::open_file_identity(&platform::duplicate(descriptor)?);
            return Ok((
                DestinationKind::Descriptor(descriptor),
                identity.or(Some(Identity::Descriptor(descriptor))),
            ));
        }
        if let Some(device) = platform::device_named(&path) {
            return Ok((DestinationKind::Special(device), None));
        }
        platform::check_name(&path)?;
        match fs::symlink_metadata(&path) {
            Ok(metadata) if metadata.is_symlink() => {
                path = folder_of(&path).join(fs::read_link(&path)?)
            }
            Ok(metadata) if metadata.is_dir() => {
                return Err(io::Error::other("it is a folder; name a file"));
            }
            Ok(metadata) => {
                let identity = platform::identity(&path, &metadata);
                let kind = if metadata.is_file() {
                    DestinationKind::File { path, replaces: true }
                } else {
                    DestinationKind::Special(path)
                };
                return Ok((kind, identity));
            }
            Err(missing) if missing.kind() == ErrorKind::NotFound => {
                // `new/` and `new/.` name a folder, although their `file_name` is `new`.
                let ends_path = |name: &&std::ffi::OsStr| {
                    path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes())
                };
                path.file_name().filter(ends_path).ok_or(missing)?;
                folder_of(&path).metadata()?;
                let path = resolved(&path);
                let identity = Identity::from_real_path(&path);
                return Ok((DestinationKind::File { path, replaces: false }, Some(identity)));
            }
            Err(error) => return Err(error),
        }
    }
    Err(io::Error::other("its links go round in a circle"))
}

/// Returns the file descriptor that a path such as `-`, `/dev/stderr` or `/dev/fd/3` stands for.
fn descriptor_named(path: &Path) -> Option<i32> {
    match path.to_str()? {
        "-" | "/dev/stdout" => Some(STDOUT),
        "/dev/stderr" => Some(STDERR),
        _ => {
            let number: u16 = path.file_name()?.to_str()?.parse().ok()?;
            (folder_of(path).canonicalize().ok()? == fs::canonicalize("/dev/fd").ok()?)
                .then_some(number.into())
        }
    }
}
