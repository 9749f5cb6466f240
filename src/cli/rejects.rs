//! The file of bad records.

use std::fmt;
use std::io::{self, BufWriter, Write};

use bstr::BStr;
use serde::Serialize;

use crate::io::output::Output;
use candymill_base::error::{BadRecord, Result};

#[derive(Serialize)]
struct Reject<'a> {
    file: &'a str,
    line: u64,
    record: u64,
    error: &'a str,
    /// Has U+FFFD for bytes that are not UTF-8, and is written without a copy.
    text: fmt::Arguments<'a>,
}

pub struct Rejects(BufWriter<Output>);

impl Rejects {
    pub fn new(output: Output) -> Self {
        Self(output.into_side_file())
    }

    pub fn output(&self) -> &Output {
        self.0.get_ref()
    }

    pub fn add(&mut self, bad: &BadRecord, text: &[u8]) -> Result<()> {
        let BadRecord { file, line, record, cause, .. } = bad;
        let text = format_args!("{}", BStr::new(text));
        let reject = Reject { file, line: *line, record: *record, error: cause, text };
        let written = serde_json::to_writer(&mut self.0, &reject).map_err(io::Error::from);
        written.and_then(|()| self.0.write_all(b"\n")).map_err(|cause| self.output().failure(cause))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.0.flush().map_err(|cause| self.output().failure(cause))
    }

    pub fn finish(mut self) -> Result<Output> {
        self.flush()?;
        Ok(self.0.into_parts().0)
    }
}
