//! A range of a regular file's bytes, which any thread can read.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use super::watched::WatchedFile;

/// Reading moves `range.start` on. The range may reach past the file's end.
#[derive(Clone)]
pub struct Section {
    pub file: Arc<WatchedFile>,
    pub range: Range<u64>,
}

impl Section {
    pub fn part(&self, range: Range<u64>) -> Self {
        Self { file: Arc::clone(&self.file), range }
    }

    /// The offset after the first line from `from` on that ends a value, if that shows within
    /// `reach` bytes. Framing can start afresh there: no label's matrix can follow or span it.
    ///
    /// Such a line ends in `}` or `]`, and what comes next is neither of those, nor a comma.
    pub fn next_cut(&self, from: u64, reach: u64) -> io::Result<Option<u64>> {
        const FIRST_LOOK: u64 = 1 << 10;
        const LONGEST_LOOK: u64 = 64 << 10;
        let mut rest = self.part(from..from.saturating_add(reach).min(self.range.end));
        let mut text = Vec::new();
        let mut look = FIRST_LOOK;
        let mut is_closed = false;
        let mut candidate = None;
        loop {
            let mut offset = rest.range.start;
            text.clear();
            text.reserve(look as usize);
            if rest.by_ref().take(look).read_to_end(&mut text)? == 0 {
                return Ok(None);
            }
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', &text).chain([text.len()]) {
                let line = text[start..end].trim_ascii();
                if let Some(first) = line.first() {
                    if candidate.is_some() && !b",]}".contains(first) {
                        return Ok(candidate);
                    }
                    candidate = None;
                    is_closed = matches!(line.last(), Some(b'}' | b']'));
                }
                offset += (end + 1 - start) as u64;
                if is_closed && end < text.len() {
                    candidate.get_or_insert(offset);
                }
                start = end + 1;
            }
            look = LONGEST_LOOK.min(4 * look);
        }
    }
}

impl Read for Section {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = self.range.end.saturating_sub(self.range.start).min(into.len() as u64) as usize;
        if len == 0 {
            return Ok(0);
        }
        let read = self.file.read_at(&mut into[..len], self.range.start)?;
        self.range.start += read as u64;
        Ok(read)
    }
}
