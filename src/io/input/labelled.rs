//! Finds how far a record reaches that opens with a label, such as `board =`.
//!
//! Its matrix may start on a later line, and span several if it is valid. One that breaks takes
//! only the line that it starts on, so it swallows no record after it.

use super::extent::Extent;
use candymill_base::json::label::label_end;
use candymill_base::json::syntax;

/// How far to look for the matrix that a label announces.
const LABEL_BYTES: usize = 256;

pub enum Reach {
    /// To the end of the line that this offset is on.
    To(usize),
    /// More text will tell.
    Unknown,
}

#[derive(Default)]
pub struct Labelled {
    /// For a matrix that the text has cut short, so that it is not walked again after every read.
    unfinished: Option<Extent>,
}

impl Labelled {
    /// `text` opens with a whole line. A matrix longer than `patience` counts as broken.
    pub fn reach(&mut self, text: &[u8], ended: bool, patience: usize) -> Reach {
        let head = &text[..text.len().min(LABEL_BYTES)];
        let Some(start) = label_end(head) else { return Reach::To(0) };
        match head.get(start) {
            Some(b'[') => {}
            None if head.len() < LABEL_BYTES && !ended => return Reach::Unknown,
            _ => return Reach::To(0),
        }
        let matrix = &text[start..text.len().min(start.saturating_add(patience))];
        // Most matrices are on the label's line, and need no second walk.
        let first_line = &text[..memchr::memchr(b'\n', text).unwrap_or(text.len())];
        if first_line.trim_ascii_end().ends_with(b"]]") {
            return Reach::To(0);
        }
        let is_all = ended || matrix.len() == patience;
        if let Some(extent) = &mut self.unfinished
            && !is_all
            && extent.find_end(matrix).is_none()
            && extent.damage(matrix, false).is_none()
        {
            return Reach::Unknown;
        }
        match syntax::structure(matrix) {
            Ok(len) => Reach::To(start + len),
            Err(error) if error.at < matrix.len() || is_all => Reach::To(start),
            Err(_) => {
                self.unfinished = Some(Extent::default());
                Reach::Unknown
            }
        }
    }
}
