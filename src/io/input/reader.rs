//! Reads inputs, one after another, into chunks of whole records.

use std::iter::{Enumerate, Peekable};

use super::chunk::{Chunk, Content, Frames};
use super::frame::Framer;
use super::open::{CHUNK_RECORDS, Open};
use super::progress::Progress;
use super::section::Section;
use super::source::Input;
use super::stretch::Stretch;
use crate::buffer::Buffer;
use candymill_base::error::{Error, Result};

/// Large enough to hide the scheduling, small enough to stay in a core's cache.
pub const CHUNK_BYTES: usize = 256 << 10;

pub struct Reader {
    waiting: Peekable<Enumerate<std::vec::IntoIter<Input>>>,
    current: Option<Open>,
    limit: usize,
    chunk_bytes: usize,
    /// Leave the lines of plain files to the workers, as [stretches](super::stretch).
    pub makes_stretches: bool,
    /// Frame the inputs as [level files](super::levels).
    pub reads_levels: bool,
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
            reads_levels: false,
            carry: Vec::new(),
            error: None,
            progress: Progress::default(),
        }
    }

    /// Refills `chunk`, and says whether it got any record. With a record in hand, it never
    /// waits on a pipe for more.
    pub fn fill(&mut self, chunk: &mut Chunk) -> Result<bool> {
        chunk.bytes.clear();
        chunk.limit = self.limit;
        let mut frames = match std::mem::take(&mut chunk.content) {
            Content::Framed(frames) => frames,
            Content::Stretch(_) => Frames::default(),
        };
        frames.waiting.clear();
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        if let Some(stretch) = self.next_stretch()? {
            chunk.content = Content::Stretch(stretch);
        } else {
            self.error = self.gather(&mut chunk.bytes, &mut frames).err();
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

    fn next_stretch(&mut self) -> Result<Option<Stretch>> {
        let Some(open) = self.current.as_mut().filter(|_| self.makes_stretches) else {
            return Ok(None);
        };
        let stretch =
            open.stretch(self.carry.len(), self.chunk_bytes, self.limit, &self.progress)?;
        if stretch.is_some() {
            self.carry.clear();
        }
        Ok(stretch)
    }

    fn gather(&mut self, bytes: &mut Buffer, frames: &mut Frames) -> Result<()> {
        bytes.push(&self.carry);
        let mut framed = 0;
        loop {
            if let Some(open) = &mut self.current {
                open.frame(bytes, frames, &mut framed)?;
                if open.ended && frames.waiting.len() < CHUNK_RECORDS {
                    self.current = None;
                }
            }
            let may_block = match &self.current {
                Some(open) => open.may_block,
                None => self.waiting.peek().is_none_or(|(_, next)| next.size.is_none()),
            };
            let is_full = frames.waiting.len() == CHUNK_RECORDS;
            if let Some(last) = frames.waiting.back()
                && (is_full || may_block || bytes.len() >= self.chunk_bytes)
            {
                self.keep_for_later(&bytes[framed..], is_full);
                // What was skipped after the last record need not be held.
                bytes.truncate(last.text.end);
                return Ok(());
            }
            if frames.waiting.is_empty() && framed > 0 {
                bytes.discard(std::mem::take(&mut framed));
            }
            let Some(open) = &mut self.current else {
                let Some((index, input)) = self.waiting.next() else { return Ok(()) };
                let open =
                    self.current.insert(Open::new(index, input, self.limit, &self.progress)?);
                if self.reads_levels {
                    open.framer = Framer::of_levels(self.limit);
                }
                continue;
            };
            let wanted = self.chunk_bytes - bytes.len() % self.chunk_bytes;
            open.read(bytes, wanted, &self.progress)?;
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
    let mut bytes = Buffer::default();
    let mut frames = Frames::default();
    let mut open = Open::new(0, input, limit, &progress)?;
    while open.plain_lines().is_some() && open.framer.is_undecided() && !open.ended {
        open.read(&mut bytes, READ_BYTES, &progress)?;
        let mut framed = 0;
        if open.frame(&bytes, &mut frames, &mut framed).is_err() {
            return Ok(None);
        }
        bytes.discard(framed);
    }
    Ok(open.plain_lines().cloned())
}
