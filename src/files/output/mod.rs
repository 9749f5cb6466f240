//! Outputs that appear whole or not at all.
//!
//! A regular file is written under a hidden name beside its destination, and renamed by [`commit`].

mod destination;
mod signals;

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use destination::{Destination, Kind, folder_of};

use crate::error::{Error, Result};
use crate::files::codec::{Codec, Compressor};
use crate::files::input::Input;
use crate::files::platform;

pub struct Output {
    pub name: String,
    pub codec: Codec,
    pub is_stdout: bool,
    file: File,
    /// The temporary file, which is removed when dropped, and the name that it will take.
    staged: Option<(TempPath, PathBuf)>,
    compressor: Compressor,
    is_empty: bool,
}

/// Opens the outputs that were asked for, unless one of them is an input or another output.
pub fn open<const N: usize>(
    paths: [Option<&Path>; N],
    inputs: &[Input],
) -> Result<[Option<Output>; N]> {
    let mut destinations = Vec::new();
    for path in paths {
        let destination = path.map(Destination::resolve).transpose()?;
        destination.iter().try_for_each(|new| new.refuse_clashes(inputs, &destinations))?;
        destinations.push(destination);
    }
    let mut outputs = [const { None }; N];
    for ((output, path), destination) in outputs.iter_mut().zip(paths).zip(destinations) {
        if let (Some(path), Some(Destination { name, kind, .. })) = (path, destination) {
            *output = Some(
                Output::create(name.clone(), kind, Codec::named_by(path))
                    .map_err(Error::writing(name))?,
            );
        }
    }
    Ok(outputs)
}

/// Makes sure that every byte has reached the disk, and only then puts the files in place.
pub fn commit(outputs: impl IntoIterator<Item = Option<Output>>) -> Result<()> {
    let mut outputs: Vec<Output> = outputs.into_iter().flatten().collect();
    for output in &mut outputs {
        // An archive of nothing is not an empty file.
        if output.is_empty {
            output.write_side_file(b"")?;
        }
        if output.is_staged() {
            output.file.sync_all().map_err(Error::writing(&output.name))?;
        }
    }
    let _no_signal_between_renames = signals::hold();
    for Output { name, staged, .. } in outputs {
        if let Some((temporary, path)) = staged {
            temporary.persist(path).map_err(|failure| Error::writing(name)(failure.error))?;
        }
    }
    Ok(())
}

impl Output {
    fn create(name: String, kind: Kind, codec: Codec) -> io::Result<Self> {
        let is_stdout = matches!(kind, Kind::Descriptor(platform::STDOUT));
        let (file, staged) = match kind {
            Kind::Descriptor(descriptor) => (platform::duplicate(descriptor)?, None),
            Kind::Special(path) => (File::options().write(true).open(path)?, None),
            Kind::File { path, replaced } => {
                let (file, temporary) = stage(&path, replaced.as_ref())?;
                (file, Some((temporary, path)))
            }
        };
        Ok(Self {
            name,
            codec,
            is_stdout,
            file,
            staged,
            compressor: Compressor::new(codec),
            is_empty: true,
        })
    }

    /// Whether it appears only at [`commit`].
    pub fn is_staged(&self) -> bool {
        self.staged.is_some()
    }

    /// Writes bytes that a worker has already compressed with this output's codec.
    pub fn write_compressed(&mut self, bytes: &[u8]) -> Result<()> {
        self.is_empty &= bytes.is_empty();
        self.file.write_all(bytes).map_err(Error::writing(&self.name))
    }

    /// Compresses and writes text whose reader may go away without ending the run.
    pub fn write_side_file(&mut self, text: &[u8]) -> Result<()> {
        self.is_empty = false;
        let written = self.compressor.pack(text).and_then(|bytes| self.file.write_all(bytes));
        written
            .map_err(Error::writing(&self.name))
            .or_else(|error| if error.is_closed_pipe() { Ok(()) } else { Err(error) })
    }
}

fn stage(path: &Path, replaced: Option<&Metadata>) -> io::Result<(File, TempPath)> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".candymill-").suffix(".tmp");
    match replaced {
        // A rename would get round the file's write protection.
        Some(_) => drop(File::options().write(true).open(path)?),
        None => platform::use_usual_permissions(&mut builder),
    }
    let mut temporaries = signals::hold();
    if temporaries.is_empty() {
        signals::watch()?;
    }
    // tempfile's own message would name a file that the user has never heard of.
    let (file, temporary) = builder
        .tempfile_in(folder_of(path))
        .map_err(|error| io::Error::from(error.kind()))?
        .into_parts();
    temporaries.push(temporary.to_path_buf());
    replaced.map_or(Ok(()), |replaced| platform::inherit(&file, replaced))?;
    Ok((file, temporary))
}
