//! The file of bad records.

use std::borrow::Cow;

use serde::Serialize;

use crate::error::{BadRecord, Result};
use crate::files::output::Output;

#[derive(Serialize)]
struct Reject<'a> {
    file: &'a str,
    line: u64,
    record: u64,
    error: &'a str,
    text: Cow<'a, str>,
}

pub struct Rejects {
    pub output: Output,
    unwritten: Vec<u8>,
}

impl Rejects {
    pub fn new(output: Output) -> Self {
        Self { output, unwritten: Vec::new() }
    }

    pub fn add(&mut self, bad: &BadRecord, text: &[u8]) {
        let BadRecord { file, line, record, cause, .. } = bad;
        let text = String::from_utf8_lossy(text);
        let reject = Reject { file, line: *line, record: *record, error: cause, text };
        serde_json::to_writer(&mut self.unwritten, &reject).expect("a Vec takes any bytes");
        self.unwritten.push(b'\n');
    }

    pub fn flush(&mut self) -> Result<()> {
        if !self.unwritten.is_empty() {
            self.output.write_side_file(&self.unwritten)?;
            self.unwritten.clear();
        }
        Ok(())
    }
}
