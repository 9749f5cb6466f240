//! Reads an *archive*, which here means a gzip or zstd file, as a stream of its text.
//!
//! An archive is a series of independent *frames*, which gzip calls members. Any frame can be
//! *streamed*, that is, decompressed a little at a time by the thread that reads. A frame whose end
//! can be found beforehand (see [`frames`]) can instead be decompressed whole by any thread, which
//! is how [`ReadAhead`] puts all cores to work on one file. The text is the same either way.
//!
//! Only streaming reports errors. If a frame cannot be decompressed whole, it is streamed instead.

mod frames;
mod read_ahead;
#[cfg(test)]
mod tests;

use std::io::{self, BufRead, ErrorKind, Read};
use std::mem::{replace, take};
use std::sync::Arc;

use flate2::bufread::GzDecoder;
pub use frames::BGZF_HEADER;
use frames::large_window_bytes;
use read_ahead::{Frames, Group, Window};
pub use read_ahead::{ReadAhead, WindowBudget};

use super::decompress::{READ_BYTES, Stream, read_some};
use crate::buffer::Buffer;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compression {
    Gzip,
    Zstd,
}

/// The text of an archive. It must not be read again after an error.
pub struct Archive {
    compression: Compression,
    source: Source,
    /// This is `None` if every frame is to be streamed.
    read_ahead: Option<Arc<ReadAhead>>,
}

/// Where an archive's next text comes from.
enum Source {
    /// One member that is being streamed.
    Gzip(Box<GzDecoder<StoredBytes>>),
    /// One frame that is being streamed or, without read-ahead, all the remaining frames.
    Zstd {
        decoder: Box<zstd::Decoder<'static, StoredBytes>>,
        _window: Option<Window>,
    },
    /// Frames that have been decompressed whole. The read-ahead has the bytes after them.
    Group(Group),
    /// A group has been read to its end and given back.
    BetweenGroups,
    Ended,
}

impl Archive {
    /// Opens an archive. `read_ahead` must be `None` if a read of `stream` may block.
    pub fn new(
        compression: Compression,
        stream: Stream,
        read_ahead: Option<Arc<ReadAhead>>,
    ) -> io::Result<Self> {
        let mut archive = Self { compression, source: Source::Ended, read_ahead };
        let mut stored = StoredBytes::new(compression, stream);
        // The first frame may be the only one, so it is streamed, unless that takes more memory.
        let started = if archive.read_ahead.is_some() && large_window_bytes(&mut stored) > 0 {
            archive.next_source(Some(stored))
        } else {
            archive.stream(stored)
        };
        archive.source = started.map_err(|error| archive.explain(error))?;
        Ok(archive)
    }

    /// Returns the source of the next text. `rest` is the rest of the archive, unless the
    /// read-ahead has that.
    fn next_source(&self, rest: Option<StoredBytes>) -> io::Result<Source> {
        let Some(read_ahead) = &self.read_ahead else {
            return rest.map_or(Ok(Source::Ended), |rest| self.stream(rest));
        };
        if let Some(rest) = rest {
            read_ahead.resume(rest);
        }
        match read_ahead.next() {
            Frames::Decompressed(group) => Ok(Source::Group(group)),
            Frames::Stored(stored) => self.stream(stored),
        }
    }

    /// Returns a source that streams the frame at the start of `stored`, if there is one.
    fn stream(&self, mut stored: StoredBytes) -> io::Result<Source> {
        loop {
            let rest = stored.fill_buf()?;
            return match (self.compression, rest.first()) {
                (_, None) => Ok(Source::Ended),
                // Zeros may pad a member. flate2's `MultiGzDecoder` takes them for a bad header.
                (Compression::Gzip, Some(0)) => {
                    let padding = rest.iter().take_while(|&&byte| byte == 0).count();
                    stored.consume(padding);
                    continue;
                }
                (Compression::Gzip, Some(0x1f)) => Ok(Source::Gzip(GzDecoder::new(stored).into())),
                (Compression::Gzip, Some(_)) => Err(io::Error::other("other data follows its end")),
                (Compression::Zstd, Some(_)) => self.stream_zstd(stored),
            };
        }
    }

    fn stream_zstd(&self, mut stored: StoredBytes) -> io::Result<Source> {
        let windows = self.read_ahead.as_ref().map(|read_ahead| &read_ahead.windows);
        let window = windows.map(|windows| windows.acquire(large_window_bytes(&mut stored)));
        let mut decoder = zstd::Decoder::with_buffer(stored)?;
        // Accept the largest windows, which `zstd --long` uses.
        decoder.window_log_max(if cfg!(target_pointer_width = "64") { 31 } else { 30 })?;
        if self.read_ahead.is_some() {
            decoder = decoder.single_frame();
        }
        Ok(Source::Zstd { decoder: decoder.into(), _window: window })
    }

    fn read_text(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = match &mut self.source {
                Source::Gzip(decoder) => decoder.read(into)?,
                Source::Zstd { decoder, .. } => decoder.read(into)?,
                Source::Group(group) => {
                    let read = group.text.read(into)?;
                    if let Some(read_ahead) =
                        self.read_ahead.as_ref().filter(|_| group.is_all_read())
                    {
                        read_ahead.recycle(take(group));
                        self.source = Source::BetweenGroups;
                    }
                    read
                }
                Source::BetweenGroups => 0,
                Source::Ended => return Ok(0),
            };
            if read > 0 || into.is_empty() {
                return Ok(read);
            }
            let rest = match replace(&mut self.source, Source::Ended) {
                Source::Gzip(decoder) => Some(decoder.into_inner()),
                Source::Zstd { decoder, .. } => Some(decoder.into_inner()),
                _ => None,
            };
            self.source = self.next_source(rest)?;
        }
    }

    /// Puts a decoder's error in plain words.
    fn explain(&self, error: io::Error) -> io::Error {
        let name = if self.compression == Compression::Gzip { "gzip" } else { "zstd" };
        let cause = error.to_string();
        io::Error::other(match error.kind() {
            _ if error.raw_os_error().is_some() => return error,
            ErrorKind::UnexpectedEof => format!("the {name} archive is cut short"),
            _ if cause.contains("Dictionary mismatch") => {
                "the zstd archive needs a dictionary; pipe it through `zstd -dc -D DICTIONARY`".into()
            }
            ErrorKind::OutOfMemory => {
                "there is not enough memory for the zstd archive's window, which may be up to 2 GiB; \
                 allow more memory, or compress it again without `--long`"
                    .into()
            }
            _ => format!("the {name} archive is damaged: {cause}"),
        })
    }
}

impl Read for Archive {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.read_text(into).map_err(|error| self.explain(error))
    }
}

/// A buffered reader of an archive's compressed bytes, which can look any distance ahead.
pub struct StoredBytes {
    compression: Compression,
    stream: Stream,
    buffer: Buffer,
    /// The number of bytes at the front of `buffer` that have been consumed.
    consumed: usize,
    /// The error of a failed read, which is returned once the bytes before it have been consumed.
    error: Option<io::Error>,
    /// Whether every frame has to be streamed, because one could not be decompressed whole.
    must_stream: bool,
}

impl StoredBytes {
    fn new(compression: Compression, stream: Stream) -> Self {
        let buffer = Buffer::default();
        Self { compression, stream, buffer, consumed: 0, error: None, must_stream: false }
    }

    /// Returns the `len` bytes that lie `offset` bytes ahead, or `None` if they cannot be read.
    fn peek(&mut self, offset: usize, len: usize) -> Option<&[u8]> {
        while self.buffer.len() < self.consumed + offset + len {
            if !self.read_more() {
                return None;
            }
        }
        Some(&self.buffer[self.consumed + offset..][..len])
    }

    /// Reads once from the stream, and returns whether that gave any bytes.
    fn read_more(&mut self) -> bool {
        if self.error.is_some() {
            return false;
        }
        if self.consumed > 0 {
            self.buffer.discard(take(&mut self.consumed));
        }
        let room = &mut self.buffer.spare(READ_BYTES)[..READ_BYTES];
        let read = read_some(&mut self.stream, room).unwrap_or_else(|error| {
            self.error = Some(error);
            0
        });
        self.buffer.advance(read);
        read > 0
    }
}

impl BufRead for StoredBytes {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.peek(0, 1).is_none()
            && let Some(error) = self.error.take()
        {
            return Err(error);
        }
        Ok(&self.buffer[self.consumed..])
    }

    fn consume(&mut self, len: usize) {
        self.consumed += len;
    }
}

impl Read for StoredBytes {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(into)?;
        self.consume(read);
        Ok(read)
    }
}
