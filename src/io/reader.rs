//! Reads inputs, one after another, into chunks of whole records.
//!
//! Only one thread can use the [`Reader`] at a time, so it does as little as it can. In a plain
//! file of lines it only finds a line boundary about a chunk ahead, and leaves that [`LineRange`]
//! to a worker thread. In a compressed file of lines it also has to read the range, although other
//! threads may decompress the text ahead of it. In pipes and multi-line JSON documents it *frames*
//! the records too, that is, finds where each starts and ends.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::iter::{Enumerate, Peekable};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use candymill_base::error::{Error, Result};

use super::archive::ReadAhead;
use super::chunk::{Chunk, Content, Frame, Frames, LineRange};
use super::decompress::{Storage, decoded, read_some};
use super::framing::{Framer, Framing, Step};
use super::source::{FileRange, Input, RawInput};
use crate::buffer::Buffer;
use crate::location::Location;
use crate::parquet::JsonRows;

/// The usual size of a chunk's text: large enough to hide the cost of scheduling, and small enough
/// to stay in a core's cache.
pub const CHUNK_BYTES: usize = 256 << 10;

pub struct Reader {
    /// The remaining inputs, each with its index.
    unopened: Peekable<Enumerate<std::vec::IntoIter<Input>>>,
    current: Option<OpenInput>,
    /// The length of the longest record that is accepted, in bytes.
    pub limit: usize,
    chunk_bytes: usize,
    /// Whether the lines of files are left for the workers to frame, as [`LineRange`]s.
    pub makes_line_ranges: bool,
    /// If set, other threads can help to decompress the inputs through this.
    pub read_ahead: Option<Arc<ReadAhead>>,
    /// Whether the inputs are level files, in which each record may take one line or many.
    pub reads_levels: bool,
    /// The text that was read after the last record of the previous chunk.
    carry: Vec<u8>,
    /// An error to return once the records before it have been passed on.
    error: Option<Error>,
    pub progress: Progress,
}

impl Reader {
    /// Returns a reader that makes chunks of about `chunk_bytes`, and marks records that are longer
    /// than `limit` bytes as oversized.
    pub fn new(inputs: Vec<Input>, limit: usize, chunk_bytes: usize) -> Self {
        Self {
            unopened: inputs.into_iter().enumerate().peekable(),
            current: None,
            limit,
            chunk_bytes,
            makes_line_ranges: false,
            read_ahead: None,
            reads_levels: false,
            carry: Vec::new(),
            error: None,
            progress: Progress::default(),
        }
    }

    /// Refills `chunk`, and returns whether it got any record. Once the chunk has a record, this
    /// never waits on a pipe for more.
    ///
    /// Fails if an input cannot be read or a document is broken. The records before the error are
    /// returned first, and the error by the next call.
    pub fn fill(&mut self, chunk: &mut Chunk) -> Result<bool> {
        chunk.bytes.clear();
        chunk.limit = self.limit;
        let mut frames = match std::mem::take(&mut chunk.content) {
            Content::Framed(frames) => frames,
            Content::LineRange(_) => Frames::default(),
        };
        frames.waiting.clear();
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        if let Some(line_range) = self.next_line_range(&mut chunk.bytes)? {
            chunk.content = Content::LineRange(line_range);
        } else {
            self.error = self.read_and_frame(&mut chunk.bytes, &mut frames).err();
            frames.input = frames.waiting.front().map_or(0, |frame| frame.location.input);
            chunk.content = Content::Framed(frames);
        }
        chunk.stored_bytes = self.progress.stored_bytes();
        if chunk.has_more() {
            return Ok(true);
        }
        match self.error.take() {
            Some(error) => Err(error),
            None => Ok(false),
        }
    }

    /// Returns the next lines as a range, or `None` if they have to be framed here. The text of an
    /// archive's range is put in the empty `bytes`.
    fn next_line_range(&mut self, bytes: &mut Buffer) -> Result<Option<LineRange>> {
        let is_wanted = self.makes_line_ranges && self.carry.len() < self.chunk_bytes;
        let Some(open) = self.current.as_mut().filter(|open| is_wanted && open.is_between_lines())
        else {
            return Ok(None);
        };
        if open.is_archive && !open.may_block {
            bytes.push(&self.carry);
            while !has_enough_text(bytes, self.chunk_bytes, &self.read_ahead)
                && !open.at_eof
                && open.error.is_none()
            {
                open.error = open.read(bytes, self.chunk_bytes - bytes.len(), &self.progress).err();
            }
            // What follows the boundary starts the next chunk. Without one, the whole text does.
            let len = last_boundary(bytes).unwrap_or(0);
            self.carry.clear();
            self.carry.extend_from_slice(&bytes[len..]);
            bytes.truncate(len);
            return Ok((len > 0).then(|| LineRange::in_archive(len, open.skip_lines(self.limit))));
        }
        let line_range =
            open.take_line_range(self.carry.len(), self.chunk_bytes, self.limit, &self.progress)?;
        if line_range.is_some() {
            self.carry.clear();
        }
        Ok(line_range)
    }

    /// Reads text into `bytes` and frames it, until the chunk is full or the inputs have ended. A
    /// chunk that has a record also ends if the next read could block.
    fn read_and_frame(&mut self, bytes: &mut Buffer, frames: &mut Frames) -> Result<()> {
        bytes.push(&self.carry);
        let mut framed = 0;
        loop {
            if let Some(open) = &mut self.current {
                open.frame(bytes, frames, &mut framed)?;
                // A full chunk may have stopped the framing before the input's last records.
                if open.at_eof && frames.waiting.len() < MAX_CHUNK_RECORDS {
                    self.current = None;
                }
            }
            let may_block = match &self.current {
                Some(open) => open.may_block,
                None => self.unopened.peek().is_none_or(|(_, next)| next.size.is_none()),
            };
            let is_full = frames.waiting.len() == MAX_CHUNK_RECORDS;
            let has_enough = has_enough_text(bytes, self.chunk_bytes, &self.read_ahead);
            if let Some(last) = frames.waiting.back()
                && (is_full || may_block || has_enough)
            {
                self.keep_for_later(&bytes[framed..], is_full);
                // What was skipped after the last record need not be held.
                bytes.truncate(last.text.end);
                return Ok(());
            }
            // Drop skipped text, such as blank lines, so that memory stays bounded.
            if frames.waiting.is_empty() && framed > 0 {
                bytes.discard(std::mem::take(&mut framed));
            }
            let Some(open) = &mut self.current else {
                let Some((index, input)) = self.unopened.next() else { return Ok(()) };
                let read_ahead = self.read_ahead.clone();
                let open = OpenInput::new(index, input, self.limit, &self.progress, read_ahead)?;
                let open = self.current.insert(open);
                if self.reads_levels {
                    open.framer = Framer::for_levels(self.limit);
                }
                continue;
            };
            // Read up to the next multiple of the chunk size, since one record may exceed it.
            let wanted = self.chunk_bytes - bytes.len() % self.chunk_bytes;
            open.read(bytes, wanted, &self.progress)?;
        }
    }

    /// Keeps the text after a chunk's last record for the next chunk. `is_unscanned` says that the
    /// framer has not begun on that text.
    fn keep_for_later(&mut self, text: &[u8], is_unscanned: bool) {
        self.carry.clear();
        match &mut self.current {
            // Telling lines from a document can read megabytes ahead. Carrying those from chunk to
            // chunk would take quadratic time.
            Some(open) if is_unscanned && text.len() > self.chunk_bytes => open.put_back(text),
            _ => self.carry.extend_from_slice(text),
        }
    }
}

/// Whether a chunk has all the text that it should. Unless it is tiny, it also ends where a group
/// of an archive's frames does, because the next group may not be ready yet.
fn has_enough_text(text: &[u8], chunk_bytes: usize, read_ahead: &Option<Arc<ReadAhead>>) -> bool {
    let ends_group = read_ahead.as_ref().is_some_and(|it| it.is_between_groups());
    text.len() >= chunk_bytes || (ends_group && text.len() > chunk_bytes / 16)
}

/// Returns the offset of a line boundary near the end of `text` that cannot lie inside a record,
/// for the same reason as in [`FileRange::next_boundary`].
fn last_boundary(text: &[u8]) -> Option<usize> {
    const MAX_LINES: usize = 8;
    let mut line_starts = memchr::memrchr_iter(b'\n', text).take(MAX_LINES).map(|end| end + 1);
    line_starts.find(|&start| {
        matches!(text.get(start), Some(b'{' | b'['))
            && matches!(text[..start].trim_ascii_end().last(), Some(b'}' | b']'))
    })
}

/// Opens an input and returns its file, if the file can seek and is plain text with a record on
/// each line. The first record is read to find out. Fails if the input cannot be read.
pub fn open_line_file(input: Input, limit: usize) -> Result<Option<FileRange>> {
    const READ_BYTES: usize = 16 << 10;
    let progress = Progress::default();
    let mut bytes = Buffer::default();
    let mut frames = Frames::default();
    let mut open = OpenInput::new(0, input, limit, &progress, None)?;
    while open.line_file().is_some() && open.framer.is_undecided() && !open.at_eof {
        open.read(&mut bytes, READ_BYTES, &progress)?;
        let mut framed = 0;
        if open.frame(&bytes, &mut frames, &mut framed).is_err() {
            return Ok(None);
        }
        bytes.discard(framed);
    }
    Ok(open.line_file().cloned())
}

/// The most records that the reader frames into one chunk. This bounds the memory that a chunk of
/// tiny records and its results can take.
const MAX_CHUNK_RECORDS: usize = 4096;

/// How many bytes past a chunk's size a [`LineRange`] may end. Longer lines are read in order, as
/// they are from a pipe.
const MAX_RANGE_OVERSHOOT: u64 = 64 << 10;

/// An input while it is being read and framed.
struct OpenInput {
    index: usize,
    name: String,
    /// The input's text, after any decompression.
    stream: Box<dyn Read + Send>,
    /// The bytes that `stream` has yet to yield, if the input is a regular file of plain text.
    unread: Option<FileRange>,
    framer: Framer,
    /// The number of records that have been framed, not counting those in line ranges.
    records: u64,
    is_archive: bool,
    /// Whether a read may wait for a producer, as it may on a pipe.
    may_block: bool,
    /// Text that was read far ahead, and is to be read again before `stream`.
    backlog: VecDeque<u8>,
    stream_at_eof: bool,
    /// Whether the framer has been given all the text, including the backlog.
    at_eof: bool,
    /// The error of a read that looked ahead. The next read returns it.
    error: Option<Error>,
}

impl OpenInput {
    /// Opens an input and detects its format. Fails if it cannot be read or is not supported.
    fn new(
        index: usize,
        input: Input,
        limit: usize,
        progress: &Progress,
        read_ahead: Option<Arc<ReadAhead>>,
    ) -> Result<Self> {
        let name = input.name.clone();
        let may_block = input.size.is_none();
        let is_part = input.is_part;
        let opened = input.open().map_err(Error::reading(&name))?;
        let file_range = match &opened {
            RawInput::File(file_range) => Some(file_range.clone()),
            RawInput::Stream(_) => None,
        };
        let stored = progress.count_stored(opened.into_stream());
        let (stream, storage) = if is_part {
            (stored, Storage::Plain)
        } else {
            // Reading ahead in a pipe could hold back records that have already arrived.
            decoded(stored, &name, read_ahead.filter(|_| !may_block))
                .map_err(Error::reading(&name))?
        };
        let stream = if storage == Storage::Parquet {
            let raw = file_range.clone().map_or(RawInput::Stream(stream), RawInput::File);
            let rows = raw.into_parquet().and_then(|file| JsonRows::new(file, progress.clone()));
            Box::new(rows.map_err(Error::reading(&name))?)
        } else {
            stream
        };
        let framer = if is_part { Framer::for_lines(limit, 1) } else { Framer::new(limit) };
        Ok(Self {
            index,
            name,
            stream,
            unread: file_range.filter(|_| storage == Storage::Plain),
            framer,
            records: 0,
            is_archive: storage == Storage::Archive,
            may_block,
            backlog: VecDeque::new(),
            stream_at_eof: false,
            at_eof: false,
            error: None,
        })
    }

    /// Appends up to `wanted` bytes of text to `bytes`, and sets `at_eof` if there were none.
    fn read(&mut self, bytes: &mut Buffer, wanted: usize, progress: &Progress) -> Result<()> {
        let room = &mut bytes.spare(wanted)[..wanted];
        let mut read = self.backlog.read(room).unwrap_or(0);
        if read == 0 && !self.stream_at_eof {
            self.error.take().map_or(Ok(()), Err)?;
            read = read_some(&mut self.stream, room).map_err(Error::reading(&self.name))?;
            progress.add_text(read as u64);
            self.stream_at_eof = read == 0;
            if let Some(unread) = &mut self.unread {
                unread.range.start += read as u64;
            }
        }
        bytes.advance(read);
        self.at_eof = read == 0;
        Ok(())
    }

    /// Puts back text that the framer has not begun on, so that it is the next to be read.
    fn put_back(&mut self, text: &[u8]) {
        self.backlog.extend(text);
        self.backlog.rotate_right(text.len());
        self.at_eof = false;
    }

    /// Returns the rest of the file, if it is plain text on disk and has not turned out to be a
    /// document.
    fn line_file(&self) -> Option<&FileRange> {
        self.unread.as_ref().filter(|_| self.framer.framing() == Framing::Lines)
    }

    /// Whether the framer has not begun on the next line, and the input has more to come.
    fn is_between_lines(&self) -> bool {
        self.framer.is_between_lines() && self.backlog.is_empty() && !self.stream_at_eof
    }

    /// Restarts the framer after lines that are left to a worker, and returns where those start.
    fn skip_lines(&mut self, limit: usize) -> Location {
        let line = self.framer.line();
        self.framer = Framer::for_lines(limit, line);
        Location { input: self.index, record: self.records, line }
    }

    /// Skips the next `len` bytes or a few more, and returns them as a range that a worker can read
    /// and frame. The range starts with the `carried` bytes that have been read but not framed.
    ///
    /// Returns `None`, and skips nothing, if the text has to be read in order.
    fn take_line_range(
        &mut self,
        carried: usize,
        len: usize,
        limit: usize,
        progress: &Progress,
    ) -> Result<Option<LineRange>> {
        let Some(unread) = &mut self.unread else { return Ok(None) };
        let start = unread.range.start - carried as u64;
        let cut = unread
            .next_boundary(start + len as u64, MAX_RANGE_OVERSHOOT)
            .map_err(Error::reading(&self.name))?;
        let Some(end) = cut else { return Ok(None) };

        progress.add_skipped(end - unread.range.start);
        unread.range.start = end;
        self.stream = progress.count_stored(Box::new(unread.clone()));
        let range = unread.with_range(start..end);
        Ok(Some(LineRange::new(range, self.skip_lines(limit))))
    }

    /// Frames `bytes` from the offset `framed` on, and advances that offset, until the bytes run
    /// out or the chunk is full. Fails if a document is too broken to go on.
    fn frame(&mut self, bytes: &[u8], frames: &mut Frames, framed: &mut usize) -> Result<()> {
        while frames.waiting.len() < MAX_CHUNK_RECORDS {
            match self.framer.step(&bytes[*framed..], self.at_eof) {
                Ok(Step::NeedMore) => break,
                Ok(Step::Skip(consumed)) => *framed += consumed,
                Ok(Step::Record { text, line, oversized, consumed, shares_line }) => {
                    let text = *framed + text.start..*framed + text.end;
                    let mut frame = self.next_frame(text, line, oversized);
                    if shares_line {
                        frame.framing = Framing::Concatenated;
                    }
                    frames.waiting.push_back(frame);
                    *framed += consumed;
                }
                Err(error) => {
                    // This frame has no text, and serves only to locate the error.
                    let frame = self.next_frame(0..0, self.framer.line(), false);
                    return Err(Error::BadRecord(frame.bad_record(&self.name, error.to_string())));
                }
            }
        }
        frames.next_line = self.framer.next_line();
        Ok(())
    }

    #[inline]
    fn next_frame(&mut self, text: Range<usize>, line: u64, oversized: bool) -> Frame {
        self.records += 1;
        let location = Location { input: self.index, record: self.records, line };
        Frame {
            location,
            in_archive: self.is_archive,
            framing: self.framer.framing(),
            oversized,
            text,
        }
    }
}

/// Counters of the bytes that have been taken from all inputs, which any thread may read. Clones
/// share the counters.
#[derive(Clone, Default)]
pub struct Progress {
    /// The number of *stored* bytes, which are those on the disk or in the pipe.
    stored: Arc<AtomicU64>,
    /// The number of bytes after decompression and conversion to UTF-8.
    text: Arc<AtomicU64>,
}

impl Progress {
    pub fn stored_bytes(&self) -> u64 {
        self.stored.load(Ordering::Relaxed)
    }

    pub fn text_bytes(&self) -> u64 {
        self.text.load(Ordering::Relaxed)
    }

    fn add_text(&self, bytes: u64) {
        self.text.fetch_add(bytes, Ordering::Relaxed);
    }

    pub fn add_stored(&self, bytes: u64) {
        self.stored.fetch_add(bytes, Ordering::Relaxed);
    }

    /// Counts bytes that are left for a worker to read, as both stored bytes and text.
    pub fn add_skipped(&self, bytes: u64) {
        self.add_stored(bytes);
        self.add_text(bytes);
    }

    fn count_stored(&self, stream: Box<dyn Read + Send>) -> Box<dyn Read + Send> {
        Box::new(Counted { stream, bytes: Arc::clone(&self.stored) })
    }
}

struct Counted {
    stream: Box<dyn Read + Send>,
    bytes: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let read = self.stream.read(into)?;
        self.bytes.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}
