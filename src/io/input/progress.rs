//! How much has been read, for any thread to see.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Bytes taken from all inputs so far. Clones count together.
#[derive(Clone, Default)]
pub struct Progress {
    /// As they are stored. A decoder's source counts these.
    stored: Arc<AtomicU64>,
    /// After decoding.
    text: Arc<AtomicU64>,
}

impl Progress {
    pub fn stored_bytes(&self) -> u64 {
        self.stored.load(Ordering::Relaxed)
    }

    pub fn text_bytes(&self) -> u64 {
        self.text.load(Ordering::Relaxed)
    }

    pub(super) fn add_text(&self, bytes: u64) {
        self.text.fetch_add(bytes, Ordering::Relaxed);
    }

    /// For plain text that the reader passes over.
    pub(super) fn add_skipped(&self, bytes: u64) {
        self.stored.fetch_add(bytes, Ordering::Relaxed);
        self.add_text(bytes);
    }

    pub(super) fn count(&self, stream: Box<dyn Read + Send>) -> Box<dyn Read + Send> {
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
