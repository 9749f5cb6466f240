//! Framing for records that were written without line breaks between them, as `}{`.
//!
//! Such an input is a document, but mostly one of lines that a careless writer joined. So broken
//! syntax spoils only the rest of its record's first line, which is handed on as one bad record.

use super::document::Document;
use super::lines::Lines;
use super::step::{FramingError, Step};

pub struct Glued {
    pub document: Document,
    rest_of_line: Option<Lines>,
}

impl Glued {
    pub fn new(line: u64) -> Self {
        Self { document: Document::new(line, true), rest_of_line: None }
    }

    pub fn step(&mut self, text: &[u8], ended: bool, limit: usize) -> Result<Step, FramingError> {
        if let Some(lines) = &mut self.rest_of_line {
            let step = lines.step(text, ended, limit);
            if lines.line > self.document.line {
                *self = Self::new(lines.line);
            }
            return Ok(step);
        }
        match self.document.step(text, ended, limit) {
            Err(_) if !text.is_empty() || self.document.skipping => {
                let mut lines = Lines::new(self.document.line);
                lines.skipping = self.document.skipping;
                self.rest_of_line = Some(lines);
                Ok(Step::Skip(0))
            }
            stepped => stepped,
        }
    }
}
