//! Finds where a frame ends without decompressing it, and decompresses whole frames.
//!
//! A zstd frame (RFC 8878) is a header and a series of blocks, each of which states its length.
//! BGZF, the gzip dialect of `bgzip` and of candymill's own output, puts a member's length in its
//! header. An ordinary gzip member states no length, but a writer of many small ones, such as
//! candymill 0.2, gives them all the same header. The next copy of that header is then a guess at
//! the member's end, which the checksum confirms.

use libdeflater::{Decompressor, crc32};
use memchr::memmem;
use zstd::zstd_safe::{BLOCKSIZE_MAX, DCtx};

use super::{Compression, StoredBytes};

/// The most text that a frame may hold and still be decompressed whole. This admits the frames of
/// `pzstd` up to level 19.
const MAX_FRAME_BYTES: usize = 33 << 20;

/// The start of a BGZF member: a gzip header with the extra field `BC`. That field's value, which
/// is the member's length less one, comes next.
pub const BGZF_HEADER: [u8; 16] = *b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0";

/// The length of a gzip header that has no optional field.
const BARE_HEADER_BYTES: usize = 10;

/// A gzip member ends in the CRC-32 and the length of its text.
const GZIP_TRAILER_BYTES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameSize {
    /// The length of the frame itself.
    pub stored: usize,
    /// The length of its text, or an upper bound if the frame does not state it.
    pub text: usize,
}

/// Returns the size of the next frame, which is then wholly in the buffer of `stored`. Returns
/// `None` if the size does not show, or if the frame is too large or is cut short.
pub fn next_frame_size(stored: &mut StoredBytes) -> Option<FrameSize> {
    let size = match stored.compression {
        Compression::Gzip => gzip_size(stored)?,
        Compression::Zstd => zstd_size(stored)?,
    };
    let is_small = size.stored.max(size.text) <= MAX_FRAME_BYTES;
    (is_small && stored.peek(0, size.stored).is_some()).then_some(size)
}

/// Returns the little-endian number in the `len` bytes that lie `offset` bytes ahead.
fn peek_number(stored: &mut StoredBytes, offset: usize, len: usize) -> Option<u64> {
    Some(stored.peek(offset, len)?.iter().rfold(0, |number, &byte| (number << 8) | u64::from(byte)))
}

fn gzip_size(stored: &mut StoredBytes) -> Option<FrameSize> {
    let header_len = gzip_header_len(stored.peek(0, BGZF_HEADER.len())?)?;
    let len = if header_len == BARE_HEADER_BYTES {
        distance_to_same_header(stored)?
    } else {
        peek_number(stored, BGZF_HEADER.len(), 2)? as usize + 1
    };
    if len < header_len + GZIP_TRAILER_BYTES {
        return None;
    }
    Some(FrameSize { stored: len, text: peek_number(stored, len - 4, 4)? as usize })
}

/// Returns the length of a member's header, if that is BGZF's or has no optional field at all.
fn gzip_header_len(member: &[u8]) -> Option<usize> {
    // Bytes 4 to 9 give the time, the level and the operating system, which may be anything.
    match member.split_at_checked(BARE_HEADER_BYTES)? {
        ([0x1f, 0x8b, 8, 0, ..], _) => Some(BARE_HEADER_BYTES),
        ([0x1f, 0x8b, 8, 4, ..], extra) if extra.starts_with(&BGZF_HEADER[BARE_HEADER_BYTES..]) => {
            Some(BGZF_HEADER.len() + 2)
        }
        _ => None,
    }
}

/// Returns how far ahead the next member's bare header occurs again, if that is near.
fn distance_to_same_header(stored: &mut StoredBytes) -> Option<usize> {
    const MAX_DISTANCE: usize = 1 << 20;
    let mut searched = 1;
    while searched < MAX_DISTANCE {
        let ahead = &stored.buffer[stored.consumed..];
        if let Some(found) = memmem::find(&ahead[searched..], &ahead[..BARE_HEADER_BYTES]) {
            return Some(searched + found);
        }
        searched = ahead.len() - (BARE_HEADER_BYTES - 1);
        if !stored.read_more() {
            break;
        }
    }
    None
}

fn zstd_size(stored: &mut StoredBytes) -> Option<FrameSize> {
    const SKIPPABLE_MAGIC: u64 = 0x184d_2a50;
    const BLOCK_HEADER_BYTES: usize = 3;
    const RUN_LENGTH_BLOCK: usize = 1;
    if (peek_number(stored, 0, 4)? & !0xf) == SKIPPABLE_MAGIC {
        let len = peek_number(stored, 4, 4)? as usize;
        return Some(FrameSize { stored: len.checked_add(8)?, text: 0 });
    }
    let header = ZstdHeader::peek(stored)?;
    if header.text_bytes.is_some_and(|text| text > MAX_FRAME_BYTES as u64) {
        return None;
    }
    let mut len = header.len;
    for blocks in 1..=MAX_FRAME_BYTES / BLOCKSIZE_MAX as usize {
        let block = peek_number(stored, len, BLOCK_HEADER_BYTES)? as usize;
        let (is_last, kind, size) = ((block & 1) == 1, (block >> 1) & 3, block >> 3);
        if size > BLOCKSIZE_MAX as usize {
            return None;
        }
        len += BLOCK_HEADER_BYTES + if kind == RUN_LENGTH_BLOCK { 1 } else { size };
        if is_last {
            let text = header.text_bytes.unwrap_or(blocks as u64 * u64::from(BLOCKSIZE_MAX));
            return Some(FrameSize { stored: len + header.checksum_len, text: text as usize });
        }
    }
    None
}

/// Returns the size of the *window*, the earlier text that a decoder keeps, which streaming the
/// next frame would need. Returns 0 unless that is a zstd frame with a window over
/// [`MAX_FRAME_BYTES`].
pub fn large_window_bytes(stored: &mut StoredBytes) -> u64 {
    let Some(header) = ZstdHeader::peek(stored) else { return 0 };
    let window = header.window_bytes.into_iter().chain(header.text_bytes).min();
    window.filter(|&bytes| bytes > MAX_FRAME_BYTES as u64).unwrap_or(0)
}

/// The header of a zstd frame. It states the window, the length of the text, or both.
struct ZstdHeader {
    len: usize,
    window_bytes: Option<u64>,
    text_bytes: Option<u64>,
    /// The length of the checksum after the frame's last block.
    checksum_len: usize,
}

impl ZstdHeader {
    fn peek(stored: &mut StoredBytes) -> Option<Self> {
        let [0x28, 0xb5, 0x2f, 0xfd, flags, window] = *stored.peek(0, 6)? else { return None };
        let has_window = (flags & 0x20) == 0;
        let dictionary_len = [0, 1, 2, 4][usize::from(flags & 3)];
        let text_field_at = 5 + usize::from(has_window) + dictionary_len;
        let text_field_len = [usize::from(!has_window), 2, 4, 8][usize::from(flags >> 6)];
        let text_field = peek_number(stored, text_field_at, text_field_len)?;
        Some(Self {
            len: text_field_at + text_field_len,
            // The byte has five bits of exponent, and then three that count eighths.
            window_bytes: has_window.then(|| (8 + u64::from(window & 7)) << (7 + (window >> 3))),
            text_bytes: match text_field_len {
                0 => None,
                2 => Some(text_field + 256),
                _ => Some(text_field),
            },
            checksum_len: if (flags & 4) == 0 { 0 } else { 4 },
        })
    }
}

/// Decompresses whole frames from memory, which needs no window.
#[derive(Default)]
pub struct FrameDecoder {
    gzip: Option<Decompressor>,
    zstd: Option<DCtx<'static>>,
}

impl FrameDecoder {
    /// Writes the text of a frame that [`next_frame_size`] has found, and returns the text's
    /// length. `text` must have the size that was found. Returns `None` if the frame is not sound.
    pub fn decode(&mut self, frame: &[u8], text: &mut [u8]) -> Option<usize> {
        if !frame.starts_with(&BGZF_HEADER[..2]) {
            return self.zstd.get_or_insert_default().decompress(text, frame).ok();
        }
        let (deflated, trailer) =
            frame[gzip_header_len(frame)?..].split_last_chunk::<GZIP_TRAILER_BYTES>()?;
        let len = self.gzip.get_or_insert_default().deflate_decompress(deflated, text).ok()?;
        // libdeflate ignores what follows the deflated data. A wrong length could
        // thus hide a second member with the same trailer.
        let is_one_member = memmem::find(deflated, trailer).is_none();
        let has_right_sum = trailer.starts_with(&crc32(text).to_le_bytes());
        (len == text.len() && has_right_sum && is_one_member).then_some(len)
    }
}
