//! Reads inputs, one after another, into chunks of whole records.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::chunk::{Chunk, Frame};
use super::decode::{decoded, read_some};
use super::frame::Framer;
use super::source::Input;
use super::step::Step;
use crate::error::{Error, Result};
use crate::location::Location;

/// Large enough to hide the hand-over between threads, small enough to stay in a core's cache.
pub const CHUNK_BYTES: usize = 256 << 10;

/// Bounds what a chunk of tiny records can grow into.
const CHUNK_RECORDS: usize = 4096;

pub struct Reader {
    waiting: std::iter::Peekable<std::iter::Enumerate<std::vec::IntoIter<Input>>>,
    current: Option<Open>,
    limit: usize,
    chunk_bytes: usize,
    /// Text after the last chunk's last record.
    carry: Vec<u8>,
    /// Met after some records, and due once those have been handed on.
    error: Option<Error>,
    stored_bytes: Arc<AtomicU64>,
    text_bytes: u64,
}

struct Open {
    index: usize,
    name: String,
    stream: Box<dyn Read + Send>,
    framer: Framer,
    records: u64,
    is_archive: bool,
    may_block: bool,
    /// Text that was read far ahead, and is to be read again before the stream.
    backlog: VecDeque<u8>,
    stream_ended: bool,
    /// The framer has been given all the text.
    ended: bool,
}

impl Reader {
    pub fn new(inputs: Vec<Input>, limit: usize, chunk_bytes: usize) -> Self {
        let waiting = inputs.into_iter().enumerate().peekable();
        Self {
            waiting,
            current: None,
            limit,
            chunk_bytes,
            carry: Vec::new(),
            error: None,
            stored_bytes: Arc::default(),
            text_bytes: 0,
        }
    }

    /// Refills `chunk`, and says whether it got any record. With a record in hand, it never
    /// waits on a pipe for more.
    pub fn fill(&mut self, chunk: &mut Chunk) -> Result<bool> {
        chunk.frames.clear();
        chunk.bytes.clear();
        chunk.bytes.push(&self.carry);
        chunk.limit = self.limit;
        if self.error.is_none() {
            self.error = self.gather(chunk).err();
        }
        (chunk.stored_bytes, chunk.text_bytes) =
            (self.stored_bytes.load(Ordering::Relaxed), self.text_bytes);
        if !chunk.frames.is_empty() {
            return Ok(true);
        }
        match self.error.take() {
            Some(error) => Err(error),
            None => Ok(false),
        }
    }

    fn gather(&mut self, chunk: &mut Chunk) -> Result<()> {
        let mut framed = 0;
        loop {
            if let Some(open) = &mut self.current {
                open.frame(chunk, &mut framed)?;
                if open.ended && chunk.frames.len() < CHUNK_RECORDS {
                    self.current = None;
                }
            }
            let may_block = match &self.current {
                Some(open) => open.may_block,
                None => self.waiting.peek().is_none_or(|(_, next)| next.size.is_none()),
            };
            // What was skipped after the last record need not be held.
            let kept = chunk.frames.last().map_or(0, |last| last.text.end);
            if chunk.frames.len() == CHUNK_RECORDS
                || (!chunk.frames.is_empty()
                    && (may_block || chunk.bytes.len() >= self.chunk_bytes))
            {
                let is_full = chunk.frames.len() == CHUNK_RECORDS;
                self.keep_for_later(&chunk.bytes[framed..], is_full);
                chunk.bytes.truncate(kept);
                return Ok(());
            }
            if chunk.frames.is_empty() && framed > 0 {
                chunk.bytes.discard(std::mem::take(&mut framed));
            }
            let Some(open) = &mut self.current else {
                let Some((index, input)) = self.waiting.next() else { return Ok(()) };
                self.current = Some(self.open(index, input)?);
                continue;
            };
            let wanted = self.chunk_bytes - chunk.bytes.len() % self.chunk_bytes;
            let room = &mut chunk.bytes.spare(wanted)[..wanted];
            let mut read = open.backlog.read(room).unwrap_or(0);
            if read == 0 && !open.stream_ended {
                read = read_some(&mut open.stream, room).map_err(Error::reading(&open.name))?;
                self.text_bytes += read as u64;
                open.stream_ended = read == 0;
            }
            chunk.bytes.advance(read);
            open.ended = read == 0;
        }
    }

    /// Keeps the text after a chunk's last record. `unseen` says that the framer has not begun on it.
    fn keep_for_later(&mut self, text: &[u8], unseen: bool) {
        self.carry.clear();
        match &mut self.current {
            // Deciding on the framing can read megabytes ahead. To carry those from chunk to chunk
            // would take quadratic time.
            Some(open) if unseen && text.len() > self.chunk_bytes => {
                open.backlog.extend(text);
                open.backlog.rotate_right(text.len());
                open.ended = false;
            }
            _ => self.carry.extend_from_slice(text),
        }
    }

    fn open(&self, index: usize, input: Input) -> Result<Open> {
        let (name, may_block) = (input.name.clone(), input.size.is_none());
        let counted = |stream| Box::new(Counted { stream, bytes: Arc::clone(&self.stored_bytes) });
        let (stream, is_archive) = input
            .open()
            .and_then(|raw| decoded(counted(raw), &name))
            .map_err(Error::reading(&name))?;
        Ok(Open {
            index,
            name,
            stream,
            framer: Framer::new(self.limit),
            records: 0,
            is_archive,
            may_block,
            backlog: VecDeque::new(),
            stream_ended: false,
            ended: false,
        })
    }
}

impl Open {
    /// Frames the chunk's bytes from `framed` on, until they run out or the chunk is full.
    fn frame(&mut self, chunk: &mut Chunk, framed: &mut usize) -> Result<()> {
        while chunk.frames.len() < CHUNK_RECORDS {
            match self.framer.step(&chunk.bytes[*framed..], self.ended) {
                Ok(Step::Starved) => break,
                Ok(Step::Skip(consumed)) => *framed += consumed,
                Ok(Step::Record { text, line, oversized, consumed }) => {
                    let text = *framed + text.start..*framed + text.end;
                    chunk.frames.push(self.next_frame(text, line, oversized));
                    *framed += consumed;
                }
                Err(error) => {
                    let frame = self.next_frame(0..0, self.framer.line(), false);
                    return Err(Error::BadRecord(frame.bad_record(&self.name, error.to_string())));
                }
            }
        }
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
