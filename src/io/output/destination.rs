//! Works out what an output's name leads to, before anything is opened for writing.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::io::case::are_spellings_of_one;
use crate::io::codec::Codec;
use crate::io::error::PathError;
use crate::io::input::Input;
use crate::io::platform::{self, Identity, STDERR, STDOUT};
use crate::io::resolve::{MAX_LINKS, folder_of, resolved};
use candymill_base::error::{Error, Result};

pub struct Destination {
    pub name: String,
    pub codec: Codec,
    pub kind: Kind,
    identity: Option<Identity>,
}

pub enum Kind {
    /// Inherited, and written where its offset is.
    Descriptor(i32),
    /// A FIFO or a device, which cannot be replaced.
    Special(PathBuf),
    /// A regular file, with any links followed.
    File { path: PathBuf, replaced: Option<Metadata> },
}

impl Destination {
    pub fn resolve(path: &Path) -> Result<Self> {
        let name = if path == "-" { "<stdout>".into() } else { path.display().to_string() };
        let (kind, identity) = follow(path).map_err(Error::writing(&name))?;
        Ok(Self { name, codec: Codec::named_by(path), kind, identity })
    }

    /// Refuses to write over an input, or to write two outputs into one place.
    pub fn refuse_clashes(&self, inputs: &[Input], others: &[Self]) -> Result<()> {
        if self.identity.is_none() {
            return Ok(());
        }
        let output = self.name.clone();
        let is_self = |identity: &Option<Identity>, name: &str| match &self.kind {
            _ if *identity == self.identity => true,
            Kind::File { path, replaced: Some(_) } => are_spellings_of_one(path, Path::new(name)),
            _ => false,
        };
        if let Some(input) = inputs.iter().find(|input| is_self(&input.identity, &input.name)) {
            return Err(PathError::OutputIsInput { output, input: input.name.clone() }.into());
        }
        if let Some(other) = others.iter().find(|other| is_self(&other.identity, &other.name)) {
            return Err(PathError::SameOutput { output, other: other.name.clone() }.into());
        }
        Ok(())
    }
}

/// What an output will be once the folders on its way are made. `None` if it can be shared.
pub fn future_identity(path: &Path) -> Option<Identity> {
    if let Ok((_, identity)) = follow(path) {
        return identity;
    }
    let place = resolved(path);
    match follow(&place) {
        Ok((_, identity)) => identity,
        Err(_) => Some(Identity::Path(place)),
    }
}

/// Follows links one at a time, to notice a descriptor on the way and to allow a missing target.
fn follow(path: &Path) -> io::Result<(Kind, Option<Identity>)> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if let Some(descriptor) = descriptor_named(&path) {
            let metadata = platform::duplicate(descriptor)?.metadata();
            let identity = metadata.ok().and_then(|metadata| platform::identity(None, &metadata));
            return Ok((
                Kind::Descriptor(descriptor),
                identity.or(Some(Identity::Descriptor(descriptor))),
            ));
        }
        match fs::symlink_metadata(&path) {
            Ok(metadata) if metadata.is_symlink() => {
                path = folder_of(&path).join(fs::read_link(&path)?)
            }
            Ok(metadata) if metadata.is_dir() => {
                return Err(io::Error::other("it is a folder; name a file"));
            }
            Ok(metadata) => {
                let identity = platform::identity(Some(&path), &metadata);
                let kind = if metadata.is_file() {
                    Kind::File { path, replaced: Some(metadata) }
                } else {
                    Kind::Special(path)
                };
                return Ok((kind, identity));
            }
            Err(missing) if missing.kind() == ErrorKind::NotFound => {
                let is_whole_ending = |name: &&std::ffi::OsStr| {
                    path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes())
                };
                let name = path.file_name().filter(is_whole_ending).ok_or(missing)?;
                let path = folder_of(&path).canonicalize()?.join(name);
                return Ok((
                    Kind::File { path: path.clone(), replaced: None },
                    Some(Identity::Path(path)),
                ));
            }
            Err(error) => return Err(error),
        }
    }
    Err(io::Error::other("its links go round in a circle"))
}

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
