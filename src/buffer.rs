//! Byte buffers that SIMD code may read and write a little past their end.
//!
//! A vector load or store covers a fixed number of bytes, however short the text is. A [`Buffer`]
//! keeps initialized bytes after its content, so that safe code can store a whole vector there and
//! then claim only the bytes that count. A [`SliceWriter`] does the same within space that was
//! reserved beforehand.

use std::io;
use std::ops::{Deref, Range};

/// The number of spare bytes that a [`Buffer`] provides after any space that is asked of it. It is
/// enough for the text of 16 by 16 one-digit cells. The content of those bytes means nothing.
pub const SLACK: usize = 1152;

/// A growable byte buffer like `Vec<u8>`, except that its spare capacity is initialized. Safe code
/// can write there first, and claim the bytes afterwards with [`Self::advance`].
#[derive(Clone, Default)]
pub struct Buffer {
    /// The content, followed by the spare bytes.
    bytes: Vec<u8>,
    /// The length of the content.
    len: usize,
}

impl Buffer {
    /// Returns `wanted` spare bytes after the content and [`SLACK`] more, growing the buffer if
    /// need be.
    #[inline(always)]
    pub fn spare(&mut self, wanted: usize) -> &mut [u8] {
        let end = self.len + wanted + SLACK;
        if end > self.bytes.len() {
            self.grow(end);
        }
        &mut self.bytes[self.len..end]
    }

    /// Returns the first `N` spare bytes, as an array whose length the compiler knows. `N` is at
    /// most [`SLACK`].
    #[inline(always)]
    pub fn window<const N: usize>(&mut self) -> &mut [u8; N] {
        const { assert!(N <= SLACK) };
        self.spare(0).first_chunk_mut().expect("the slack is always there")
    }

    /// Returns a writer that continues the content, with room for `wanted` more bytes and the
    /// slack. What it writes must then be claimed with [`Self::advance`].
    #[inline(always)]
    pub fn writer(&mut self, wanted: usize) -> SliceWriter<'_> {
        let end = self.len + self.spare(wanted).len();
        SliceWriter { bytes: &mut self.bytes[..end], len: self.len }
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        self.bytes.resize(size.next_multiple_of(4096), 0);
    }

    /// Adds the first `written` spare bytes to the content.
    #[inline(always)]
    pub fn advance(&mut self, written: usize) {
        debug_assert!(self.len + written <= self.bytes.len());
        self.len += written;
    }

    /// Appends `bytes`.
    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) {
        self.spare(bytes.len())[..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Replaces the last byte, such as a list's last comma, with `bytes`. The buffer must not be
    /// empty.
    #[inline(always)]
    pub fn replace_last(&mut self, bytes: &[u8]) {
        self.len -= 1;
        self.push(bytes);
    }

    /// Appends `source[..len]` and the byte `then`. If `len` is small and the source is longer, the
    /// bytes are copied by one fixed-size move, which beats a call to `memcpy`.
    #[inline(always)]
    pub fn push_head(&mut self, source: &[u8], len: usize, then: u8) {
        match source.first_chunk::<32>() {
            Some(block) if len < block.len() => {
                let spare = self.spare(0);
                spare[..block.len()].copy_from_slice(block);
                spare[len] = then;
                self.len += len + 1;
            }
            _ => {
                self.push(&source[..len]);
                self.push(&[then]);
            }
        }
    }

    /// Returns the length of the content, without the bounds check of taking the slice.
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

    /// Removes the first `count` bytes, and moves the rest to the front.
    pub fn discard(&mut self, count: usize) {
        self.bytes.copy_within(count..self.len, 0);
        self.len -= count;
    }

    /// Returns the content, followed by all the spare bytes that the buffer has now.
    #[inline]
    pub fn padded(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns the content followed by exactly [`SLACK`] spare bytes, growing the buffer if need
    /// be.
    #[inline]
    pub fn with_slack(&mut self) -> &[u8] {
        self.spare(0);
        &self.bytes[..self.len + SLACK]
    }

    /// Returns the number of bytes of memory in use. A buffer never shrinks, so this is its peak.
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

/// A writer into a slice that cannot grow, for use in a tight loop: it stays in registers, and each
/// write has one check. A write that does not fit returns `None`.
pub struct SliceWriter<'a> {
    bytes: &'a mut [u8],
    len: usize,
}

impl SliceWriter<'_> {
    /// Returns the length of the content, including what the buffer held before this writer was
    /// made.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns the next `N` spare bytes, or `None` if fewer are left.
    #[inline(always)]
    pub fn window<const N: usize>(&mut self) -> Option<&mut [u8; N]> {
        self.bytes.get_mut(self.len..)?.first_chunk_mut()
    }

    /// Adds the first `written` spare bytes to the content.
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

    /// Appends `source[span]`. A short span is copied by one fixed-size move, which beats a call to
    /// `memcpy`. So this returns `None` unless both the source and the writer have 32 bytes left.
    #[inline(always)]
    pub fn push_part(&mut self, source: &[u8], span: Range<usize>) -> Option<()> {
        const BLOCK: usize = 32;
        *self.window::<BLOCK>()? = *source.get(span.start..)?.first_chunk()?;
        let len = span.end - span.start;
        if len > BLOCK {
            return self.push(source.get(span)?);
        }
        self.len += len;
        Some(())
    }
}
