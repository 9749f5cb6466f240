//! Compresses results with gzip or zstd, a batch at a time.
//!
//! Each batch becomes a zstd frame or a few gzip members of its own, so worker threads can compress
//! in parallel. Both formats define a file as any number of frames or members in a row. The members
//! are those of BGZF, which state their own length, so that they can also be read in parallel.

use std::io;
use std::path::{Path, PathBuf};

use candymill_base::error::{Error, Result};
use libdeflater::{CompressionLvl, crc32};
use zstd::zstd_safe::{CParameter, compress_bound};

use super::archive::BGZF_HEADER;
use crate::buffer::Buffer;

/// The most text in a BGZF member. Even text that does not compress then fits in its 64 KiB.
const MAX_MEMBER_TEXT_BYTES: usize = 0xff00;

/// The empty member that marks the end of a BGZF file. `bgzip` warns if it is missing.
const BGZF_END: &[u8] = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Codec {
    #[default]
    Plain,
    Gzip,
    Zstd,
    /// The output is a Parquet file, whose writer does its own compressing.
    Parquet,
}

impl Codec {
    /// Returns the codec that the extension of `path` stands for, in any letter case.
    pub fn from_extension(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("gz" | "gzip") => Self::Gzip,
            Some("zst" | "zstd") => Self::Zstd,
            Some("parquet" | "pq") => Self::Parquet,
            _ => Self::Plain,
        }
    }
}

/// Returns `path` without its gzip or zstd extension, or unchanged if it has neither.
pub fn uncompressed_name(path: &Path) -> PathBuf {
    match Codec::from_extension(path) {
        Codec::Gzip | Codec::Zstd => path.with_extension(""),
        Codec::Plain | Codec::Parquet => path.to_owned(),
    }
}

/// Compresses each text into complete gzip members or a zstd frame, and reuses its buffers.
#[derive(Default)]
pub struct Compressor {
    pub codec: Codec,
    gzip: Option<libdeflater::Compressor>,
    zstd: Option<zstd::bulk::Compressor<'static>>,
    compressed: Buffer,
}

impl Compressor {
    pub fn new(codec: Codec) -> Self {
        Self { codec, ..Self::default() }
    }

    /// Replaces a batch's text with its compressed form. Empty text stays empty. Fails with an
    /// internal error if the compression library does.
    pub fn compress_in_place(&mut self, text: &mut Buffer) -> Result<()> {
        if matches!(self.codec, Codec::Gzip | Codec::Zstd) && !text.is_empty() {
            self.compress(text)
                .map_err(|cause| Error::Internal(format!("cannot compress: {cause}")))?;
            text.clear();
            text.push(&self.compressed);
        }
        Ok(())
    }

    /// Returns `text` as gzip members or one zstd frame, or unchanged for any other codec.
    pub fn compress<'a>(&'a mut self, text: &'a [u8]) -> io::Result<&'a [u8]> {
        self.compressed.clear();
        match self.codec {
            Codec::Plain | Codec::Parquet => return Ok(text),
            Codec::Gzip => {
                // The text is divided evenly among as few members as can hold it.
                let members = text.len().div_ceil(MAX_MEMBER_TEXT_BYTES).max(1);
                for member_text in text.chunks(text.len().div_ceil(members).max(1)) {
                    self.push_bgzf_member(member_text)?;
                }
            }
            Codec::Zstd => {
                let zstd = self.zstd.get_or_insert_default();
                // On boards, the default level takes a third longer or more, to save 1 to 4%.
                zstd.set_parameter(CParameter::CompressionLevel(1))?;
                zstd.set_parameter(CParameter::ChecksumFlag(true))?;
                let frame = self.compressed.spare(compress_bound(text.len()));
                let len = zstd.compress_to_buffer(text, frame)?;
                self.compressed.advance(len);
            }
        }
        Ok(&self.compressed)
    }

    /// Returns the bytes that must end an output. `is_empty` says that it has no other bytes.
    pub fn ending(&mut self, is_empty: bool) -> io::Result<&[u8]> {
        match self.codec {
            Codec::Gzip => Ok(BGZF_END),
            // A valid zstd file has at least one frame.
            Codec::Zstd if is_empty => self.compress(b""),
            _ => Ok(b""),
        }
    }

    fn push_bgzf_member(&mut self, text: &[u8]) -> io::Result<()> {
        // On boards, the next level takes twice as long, to save 3%.
        let level = CompressionLvl::new(1).expect("libdeflate has this level");
        let gzip = self.gzip.get_or_insert_with(|| libdeflater::Compressor::new(level));
        let deflated_at = BGZF_HEADER.len() + 2;
        let member = self.compressed.spare(deflated_at + gzip.deflate_compress_bound(text.len()));
        let len =
            gzip.deflate_compress(text, &mut member[deflated_at..]).map_err(io::Error::other)?;
        let trailer = [crc32(text), text.len() as u32].map(u32::to_le_bytes);
        let length_less_one = deflated_at + len + size_of_val(&trailer) - 1;
        let length_less_one = u16::try_from(length_less_one).map_err(io::Error::other)?;
        member[..BGZF_HEADER.len()].copy_from_slice(&BGZF_HEADER);
        member[BGZF_HEADER.len()..deflated_at].copy_from_slice(&length_less_one.to_le_bytes());
        self.compressed.advance(deflated_at + len);
        self.compressed.push(trailer.as_flattened());
        Ok(())
    }
}
