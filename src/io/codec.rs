//! Compression of results, a batch at a time.
//!
//! Each batch becomes a gzip member or a zstd frame of its own, so workers compress in parallel.
//! Both formats define a file as any number of those in a row.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::{Compression, write::GzEncoder};
use zstd::zstd_safe::{CParameter, compress_bound};

use crate::buffer::Buffer;
use candymill_base::error::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Codec {
    #[default]
    Plain,
    Gzip,
    Zstd,
}

impl Codec {
    pub fn named_by(path: &Path) -> Self {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        match ending.to_str() {
            Some("gz" | "gzip") => Self::Gzip,
            Some("zst" | "zstd") => Self::Zstd,
            _ => Self::Plain,
        }
    }
}

/// A name without the ending that makes it an archive, if it has one.
pub fn unpacked_name(path: &Path) -> PathBuf {
    match Codec::named_by(path) {
        Codec::Plain => path.to_owned(),
        _ => path.with_extension(""),
    }
}

/// Compresses pieces of text, reusing its buffers.
#[derive(Default)]
pub struct Compressor {
    pub codec: Codec,
    zstd: Option<zstd::bulk::Compressor<'static>>,
    packed: Vec<u8>,
}

impl Compressor {
    pub fn new(codec: Codec) -> Self {
        Self { codec, ..Self::default() }
    }

    /// Replaces a batch's text with what goes into the file.
    pub fn compress_in_place(&mut self, text: &mut Buffer) -> Result<()> {
        if self.codec != Codec::Plain && !text.is_empty() {
            self.pack(text)
                .map_err(|cause| Error::Internal(format!("cannot compress: {cause}")))?;
            text.clear();
            text.push(&self.packed);
        }
        Ok(())
    }

    /// What goes into the file for `text`.
    pub fn pack<'a>(&'a mut self, text: &'a [u8]) -> io::Result<&'a [u8]> {
        self.packed.clear();
        match self.codec {
            Codec::Plain => return Ok(text),
            Codec::Gzip => {
                // On boards, higher levels take several times as long for a few percent.
                let mut member = GzEncoder::new(&mut self.packed, Compression::new(3));
                member.write_all(text)?;
                member.finish()?;
            }
            Codec::Zstd => {
                let zstd = self.zstd.get_or_insert_default();
                // On boards, the default level takes a third longer or more, for 1 to 4% less.
                zstd.set_parameter(CParameter::CompressionLevel(1))?;
                zstd.set_parameter(CParameter::ChecksumFlag(true))?;
                self.packed.reserve(compress_bound(text.len()));
                zstd.compress_to_buffer(text, &mut self.packed)?;
            }
        }
        Ok(&self.packed)
    }
}
