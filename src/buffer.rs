//! A reusable byte buffer that vector code may read and write a little past its end.

use std::io;
use std::ops::{Deref, Range};

/// Bytes past the end that are always there to touch: enough for the text of any small board.
/// Their content means nothing.
pub const SLACK: usize = 1152;

/// Like `Vec<u8>`, but its spare room is initialized, so safe code can write there first
/// and claim the bytes afterwards.
#[derive(Clone, Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    len: usize,
}

impl Buffer {
    /// Room for `wanted` more bytes, and [`SLACK`] beyond them.
    #[inline(always)]
    pub fn spare(&mut self, wanted: usize) -> &mut [u8] {
        let end = self.len + wanted + SLACK;
        if end > self.bytes.len() {
            self.grow(end);
        }
        &mut self.bytes[self.len..end]
    }

    /// The first `N` bytes of the [`SLACK`], with a length that the compiler knows.
    #[inline(always)]
    pub fn window<const N: usize>(&mut self) -> &mut [u8; N] {
        const { assert!(N <= SLACK) };
        self.spare(0).first_chunk_mut().expect("the slack is always there")
    }

    /// The content, and room to add `wanted` bytes. They must then be claimed with [`Self::advance`].
    #[inline(always)]
    pub fn room(&mut self, wanted: usize) -> Room<'_> {
        let end = self.len + self.spare(wanted).len();
        Room { bytes: &mut self.bytes[..end], len: self.len }
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        self.bytes.resize(size.next_multiple_of(4096), 0);
    }

    /// Claims bytes that were written to [`Self::spare`].
    #[inline(always)]
    pub fn advance(&mut self, written: usize) {
        debug_assert!(self.len + written <= self.bytes.len());
        self.len += written;
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) {
        self.spare(bytes.len())[..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Puts `bytes` in place of the last byte, such as a list's last comma.
    #[inline(always)]
    pub fn replace_last(&mut self, bytes: &[u8]) {
        self.len -= 1;
        self.push(bytes);
    }

    /// Appends `source[..len]` and `then`. A short piece is one fixed-size move, which beats a `memcpy` call.
    #[inline(always)]
    pub fn push_prefix(&mut self, source: &[u8], len: usize, then: u8) {
        match source.first_chunk::<32>() {
            Some(block) if len < block.len() => {
                let room = self.spare(0);
                room[..block.len()].copy_from_slice(block);
                room[len] = then;
                self.len += len + 1;
            }
            _ => {
                self.push(&source[..len]);
                self.push(&[then]);
            }
        }
    }

    /// As for a slice, but without a bounds check.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Forgets the first `count` bytes.
    pub fn discard(&mut self, count: usize) {
        self.bytes.copy_within(count..self.len, 0);
        self.len -= count;
    }

    /// The content and the slack after it.
    #[inline]
    pub fn padded(&self) -> &[u8] {
        &self.bytes
    }

    /// The content, and exactly [`SLACK`] bytes after it.
    #[inline]
    pub fn with_slack(&mut self) -> &[u8] {
        self.spare(0);
        &self.bytes[..self.len + SLACK]
    }

    /// Bytes of memory in use, which is the most that the buffer ever held.
    pub fn footprint(&self) -> usize {
        self.bytes.len()
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A buffer that cannot grow, for a tight loop: it stays in registers, and each write has one check.
/// A write that does not fit gives `None`.
pub struct Room<'a> {
    bytes: &'a mut [u8],
    len: usize,
}

impl Room<'_> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn window<const N: usize>(&mut self) -> Option<&mut [u8; N]> {
        self.bytes.get_mut(self.len..)?.first_chunk_mut()
    }

    #[inline(always)]
    pub fn advance(&mut self, written: usize) {
        self.len += written;
    }

    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) -> Option<()> {
        self.bytes.get_mut(self.len..)?.get_mut(..bytes.len())?.copy_from_slice(bytes);
        self.len += bytes.len();
        Some(())
    }

    /// Appends a part of `source`. A short one is one fixed-size move, which beats a `memcpy` call,
    /// so both must have that much to spare.
    #[inline(always)]
    pub fn push_part(&mut self, source: &[u8], part: Range<usize>) -> Option<()> {
        const BLOCK: usize = 32;
        *self.window::<BLOCK>()? = *source.get(part.start..)?.first_chunk()?;
        let len = part.end - part.start;
        if len > BLOCK {
            return self.push(source.get(part)?);
        }
        self.len += len;
        Some(())
    }
}
