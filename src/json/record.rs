//! A record's bytes.

use crate::buffer::SLACK;

/// One record's text, which has not been validated yet.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub text: &'a [u8],
    /// `text`, and the [`SLACK`] bytes after it that vector code may load.
    pub padded: &'a [u8],
    /// In a document, where records may span lines: the line that this one starts on.
    pub document_line: Option<u64>,
}

impl<'a> Record<'a> {
    /// The record in the first `len` bytes of `padded`.
    #[inline(always)]
    pub fn new(padded: &'a [u8], len: usize, document_line: Option<u64>) -> Self {
        let padded = &padded[..len + SLACK];
        Self { text: &padded[..len], padded, document_line }
    }

    /// Lends `text` as a record, for text that is in no buffer.
    pub fn with_copy_of<T>(text: &str, work: impl FnOnce(Record<'_>) -> T) -> T {
        work(Record::new(&[text.as_bytes(), &[0; SLACK]].concat(), text.len(), None))
    }
}
