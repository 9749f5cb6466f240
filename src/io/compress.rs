//! Compresses results with gzip or zstd, a batch at a time.
//!
//! Each batch becomes a gzip member or a zstd frame of its own, so worker threads can compress in
//! parallel. Both formats define a file as any number of members or frames in a row.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use candymill_base::error::{Error, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use zstd::zstd_safe::{CParameter, compress_bound};

use crate::buffer::Buffer;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Codec {
    #[default]
    Plain,
    Gzip,
    Zstd,
}

impl Codec {
    /// Returns the codec that the extension of `path` stands for, in any letter case.
    pub fn from_extension(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("gz" | "gzip") => Self::Gzip,
            Some("zst" | "zstd") => Self::Zstd,
            _ => Self::Plain,
        }
    }
}

/// Returns `path` without its gzip or zstd extension, or unchanged if it has neither.
pub fn uncompressed_name(path: &Path) -> PathBuf {
    match Codec::from_extension(path) {
        Codec::Plain => path.to_owned(),
        _ => path.with_extension(""),
    }
}

/// Compresses each text into a complete gzip member or zstd frame, and reuses its buffers.
#[derive(Default)]
pub struct Compressor {
    pub codec: Codec,
    zstd: Option<zstd::bulk::Compressor<'static>>,
    compressed: Vec<u8>,
}

impl Compressor {
    pub fn new(codec: Codec) -> Self {
        Self { codec, ..Self::default() }
    }

    /// Replaces a batch's text with its compressed form. Empty text stays empty. Fails with an
    /// internal error if the compression library does.
    pub fn compress_in_place(&mut self, text: &mut Buffer) -> Result<()> {
        if self.codec != Codec::Plain && !text.is_empty() {
            self.compress(text)
                .map_err(|cause| Error::Internal(format!("cannot compress: {cause}")))?;
            text.clear();
            text.push(&self.compressed);
        }
        Ok(())
    }

    /// Returns `text` as one gzip member or zstd frame, or unchanged for [`Codec::Plain`].
    pub fn compress<'a>(&'a mut self, text: &'a [u8]) -> io::Result<&'a [u8]> {
        self.compressed.clear();
        match self.codec {
            Codec::Plain => return Ok(text),
            Codec::Gzip => {
                // On boards, higher levels take several times as long to save a few percent.
                let mut member = GzEncoder::new(&mut self.compressed, Compression::new(3));
                member.write_all(text)?;
                member.finish()?;
            }
            Codec::Zstd => {
                let zstd = self.zstd.get_or_insert_default();
                // On boards, the default level takes a third longer or more, to save 1 to 4%.
                zstd.set_parameter(CParameter::CompressionLevel(1))?;
                zstd.set_parameter(CParameter::ChecksumFlag(true))?;
                self.compressed.reserve(compress_bound(text.len()));
                zstd.compress_to_buffer(text, &mut self.compressed)?;
            }
        }
        Ok(&self.compressed)
    }
}
