//! An input while it is read and framed.

use std::collections::VecDeque;
use std::io::Read;
use std::ops::Range;

use super::chunk::{Frame, Frames};
use super::decode::{Packing, decoded, read_some};
use super::frame::Framer;
use super::progress::Progress;
use super::section::Section;
use super::source::{Input, Opened};
use super::step::{Framing, Step};
use super::stretch::Stretch;
use crate::buffer::Buffer;
use crate::location::Location;
use candymill_base::error::{Error, Result};

/// Bounds what a chunk of tiny records can grow into.
pub const CHUNK_RECORDS: usize = 4096;

/// How far past a chunk's size a stretch may end. Longer lines are read in order, as from a pipe.
const STRETCH_REACH: u64 = 64 << 10;

pub struct Open {
    index: usize,
    name: String,
    stream: Box<dyn Read + Send>,
    /// For a regular file of plain text: what `stream` has yet to give.
    unread: Option<Section>,
    pub framer: Framer,
    records: u64,
    is_archive: bool,
    pub may_block: bool,
    /// Text that was read far ahead, and is to be read again before the stream.
    backlog: VecDeque<u8>,
    stream_ended: bool,
    /// The framer has been given all the text.
    pub ended: bool,
}

impl Open {
    pub fn new(index: usize, input: Input, limit: usize, progress: &Progress) -> Result<Self> {
        let name = input.name.clone();
        let may_block = input.size.is_none();
        let is_part = input.is_part;
        let opened = input.open().map_err(Error::reading(&name))?;
        let section = match &opened {
            Opened::File(section) => Some(section.clone()),
            Opened::Stream(_) => None,
        };
        let stored = progress.count(opened.into_stream());
        let (stream, packing) = if is_part {
            (stored, Packing::None)
        } else {
            decoded(stored, &name).map_err(Error::reading(&name))?
        };
        let framer = if is_part { Framer::of_lines(limit, 1) } else { Framer::new(limit) };
        Ok(Self {
            index,
            name,
            stream,
            unread: section.filter(|_| packing == Packing::None),
            framer,
            records: 0,
            is_archive: packing == Packing::Archive,
            may_block,
            backlog: VecDeque::new(),
            stream_ended: false,
            ended: false,
        })
    }

    /// Adds up to `wanted` bytes of text.
    pub fn read(&mut self, bytes: &mut Buffer, wanted: usize, progress: &Progress) -> Result<()> {
        let room = &mut bytes.spare(wanted)[..wanted];
        let mut read = self.backlog.read(room).unwrap_or(0);
        if read == 0 && !self.stream_ended {
            read = read_some(&mut self.stream, room).map_err(Error::reading(&self.name))?;
            progress.add_text(read as u64);
            self.stream_ended = read == 0;
            if let Some(unread) = &mut self.unread {
                unread.range.start += read as u64;
            }
        }
        bytes.advance(read);
        self.ended = read == 0;
        Ok(())
    }

    /// Takes back text that the framer has not begun on.
    pub fn unread(&mut self, text: &[u8]) {
        self.backlog.extend(text);
        self.backlog.rotate_right(text.len());
        self.ended = false;
    }

    /// The file, if it is plain text on disk and has turned out to be lines.
    pub fn plain_lines(&self) -> Option<&Section> {
        self.unread.as_ref().filter(|_| self.framer.framing() == Framing::Lines)
    }

    /// Passes over the next `len` bytes or a few more, if a worker can read and frame them.
    /// They start with the `carried` bytes that have been read but not framed.
    pub fn stretch(
        &mut self,
        carried: usize,
        len: usize,
        limit: usize,
        progress: &Progress,
    ) -> Result<Option<Stretch>> {
        let can_skip = self.framer.is_between_lines()
            && self.backlog.is_empty()
            && !self.stream_ended
            && carried < len;
        let Some(unread) = self.unread.as_mut().filter(|_| can_skip) else { return Ok(None) };
        let start = unread.range.start - carried as u64;
        let cut = unread
            .next_cut(start + len as u64, STRETCH_REACH)
            .map_err(Error::reading(&self.name))?;
        let Some(end) = cut else { return Ok(None) };

        progress.add_skipped(end - unread.range.start);
        unread.range.start = end;
        let line = self.framer.line();
        self.stream = progress.count(Box::new(unread.clone()));
        self.framer = Framer::of_lines(limit, line);
        Ok(Some(Stretch::new(
            unread.part(start..end),
            Location { input: self.index, record: self.records, line },
        )))
    }

    /// Frames `bytes` from `framed` on, until they run out or the chunk is full.
    pub fn frame(&mut self, bytes: &[u8], frames: &mut Frames, framed: &mut usize) -> Result<()> {
        while frames.waiting.len() < CHUNK_RECORDS {
            match self.framer.step(&bytes[*framed..], self.ended) {
                Ok(Step::Starved) => break,
                Ok(Step::Skip(consumed)) => *framed += consumed,
                Ok(Step::Record { text, line, oversized, consumed, shares_line }) => {
                    let text = *framed + text.start..*framed + text.end;
                    let mut frame = self.next_frame(text, line, oversized);
                    if shares_line {
                        frame.framing = Framing::Glued;
                    }
                    frames.waiting.push_back(frame);
                    *framed += consumed;
                }
                Err(error) => {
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
