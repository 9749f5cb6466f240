//! Reads inputs, one after another, into chunks of whole records.

use std::iter::{Enumerate, Peekable};

use super::chunk::Chunk;
use super::open::{CHUNK_RECORDS, Open};
use super::progress::Progress;
use super::section::Section;
use super::source::Input;
use crate::error::{Error, Result};

/// Large enough to hide the scheduling, small enough to stay in a core's cache.
pub const CHUNK_BYTES: usize = 256 << 10;

pub struct Reader {
    waiting: Peekable<Enumerate<std::vec::IntoIter<Input>>>,
    current: Option<Open>,
    limit: usize,
    chunk_bytes: usize,
    /// Leave the lines of plain files to the workers, as [stretches](super::stretch).
    pub makes_stretches: bool,
    /// Text after the last chunk's last record.
    carry: Vec<u8>,
    /// Met after some records, and due once those have been handed on.
    error: Option<Error>,
    pub progress: Progress,
}

impl Reader {
    pub fn new(inputs: Vec<Input>, limit: usize, chunk_bytes: usize) -> Self {
        Self {
            waiting: inputs.into_iter().enumerate().peekable(),
            current: None,
            limit,
            chunk_bytes,
            makes_stretches: false,
            carry: Vec::new(),
            error: None,
            progress: Progress::default(),
        }
    }

    /// Refills `chunk`, and says whether it got any record. With a record in hand, it never
    /// waits on a pipe for more.
    pub fn fill(&mut self, chunk: &mut Chunk) -> Result<bool> {
        chunk.frames.clear();
        chunk.bytes.clear();
        (chunk.taken, chunk.stretch, chunk.limit) = (0, None, self.limit);
        if self.error.is_none() {
            self.error = self.gather(chunk).err();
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

    fn gather(&mut self, chunk: &mut Chunk) -> Result<()> {
        if self.makes_stretches
            && let Some(open) = &mut self.current
        {
            chunk.stretch =
                open.stretch(self.carry.len(), self.chunk_bytes, self.limit, &self.progress)?;
            if chunk.stretch.is_some() {
                self.carry.clear();
                return Ok(());
            }
        }
        chunk.bytes.push(&self.carry);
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
            let is_full = chunk.frames.len() == CHUNK_RECORDS;
            if let Some(last) = chunk.frames.last()
                && (is_full || may_block || chunk.bytes.len() >= self.chunk_bytes)
            {
                self.keep_for_later(&chunk.bytes[framed..], is_full);
                // What was skipped after the last record need not be held.
                chunk.bytes.truncate(last.text.end);
                return Ok(());
            }
            if chunk.frames.is_empty() && framed > 0 {
                chunk.bytes.discard(std::mem::take(&mut framed));
            }
            let Some(open) = &mut self.current else {
                let Some((index, input)) = self.waiting.next() else { return Ok(()) };
                self.current = Some(Open::new(index, input, self.limit, &self.progress)?);
                continue;
            };
            let wanted = self.chunk_bytes - chunk.bytes.len() % self.chunk_bytes;
            open.read(chunk, wanted, &self.progress)?;
        }
    }

    /// Keeps the text after a chunk's last record. `unseen` says that the framer has not begun on it.
    fn keep_for_later(&mut self, text: &[u8], unseen: bool) {
        self.carry.clear();
        match &mut self.current {
            // Deciding on the framing can read megabytes ahead. To carry those from chunk to chunk
            // would take quadratic time.
            Some(open) if unseen && text.len() > self.chunk_bytes => open.unread(text),
            _ => self.carry.extend_from_slice(text),
        }
    }
}

/// The input's file, if it is plain text with a record on each line. That takes reading its first.
pub fn plain_lines(input: Input, limit: usize) -> Result<Option<Section>> {
    const READ_BYTES: usize = 16 << 10;
    let progress = Progress::default();
    let mut chunk = Chunk::default();
    let mut open = Open::new(0, input, limit, &progress)?;
    while open.plain_lines().is_some() && open.framer.is_undecided() && !open.ended {
        open.read(&mut chunk, READ_BYTES, &progress)?;
        let mut framed = 0;
        if open.frame(&mut chunk, &mut framed).is_err() {
            return Ok(None);
        }
        chunk.bytes.discard(framed);
    }
    Ok(open.plain_lines().cloned())
}
