//! Samples of records to measure on: built in, or taken from a user's file.

use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use clap::Parser;
use serde::Deserialize;

use crate::buffer::SLACK;
use crate::cli::flags::flag_name;
use crate::cli::generate::CorpusFlags;
use crate::io::input::Input;
use crate::json::Record;
use crate::pipeline::{Options, Records};
use candymill_base::error::{Error, Result};
use candymill_base::text::printable;

/// Enough boards that a branch predictor cannot learn them.
const SAMPLE_BYTES: usize = 4 << 20;

/// A built-in workload, before it is generated.
#[derive(Deserialize)]
pub struct BuiltIn {
    name: String,
    description: String,
    /// Flags of `candymill generate`.
    generate: String,
}

impl BuiltIn {
    /// The list that `scripts/measure.py` reads too.
    pub fn all() -> Vec<Self> {
        serde_json::from_str(include_str!("workloads.json")).expect("the list is valid")
    }

    /// Generates its boards.
    pub fn workload(self) -> Result<Workload> {
        let flags =
            CorpusFlags::parse_from(["generate"].into_iter().chain(self.generate.split(' ')));
        let mut text = Vec::new();
        flags.into_corpus(0).write(&mut text)?;
        let options = Options { naming: flag_name, ..Options::default() };
        let workload = Workload::sample(Input::stream(&self.name, Cursor::new(text)), &options)?;
        Ok(Workload { description: self.description, ..workload })
    }
}

/// Good records, one to a line.
pub struct Workload {
    /// A short name, or the file's.
    pub name: String,
    /// What its boards are like.
    pub description: String,
    pub(crate) options: Options,
    /// The lines, and a buffer's slack.
    pub(crate) padded: Arc<[u8]>,
    lines: Vec<Range<usize>>,
}

impl Workload {
    /// Takes the first few megabytes of an input's records.
    pub(crate) fn sample(input: Input, options: &Options) -> Result<Self> {
        let name = input.name.clone();
        let mut records = Records::new(vec![input], options);
        let mut text = Vec::new();
        let mut lines = Vec::new();
        while text.len() < SAMPLE_BYTES
            && let Some(frame) = records.next_frame()?
        {
            records.parse(&frame).map_err(|error| records.blame(&frame, &error))?;
            let start = text.len();
            text.extend(records.text(&frame).iter().filter(|byte| !matches!(byte, b'\r' | b'\n')));
            lines.push(start..text.len());
            text.push(b'\n');
        }
        if lines.is_empty() {
            return Err(Error::Request(format!("{} has no record to measure", printable(&name))));
        }
        text.resize(text.len() + SLACK, 0);
        let description = "a sample from its start".into();
        Ok(Self { name, description, options: options.clone(), padded: text.into(), lines })
    }

    /// The length of its text.
    pub fn bytes(&self) -> usize {
        self.padded.len() - SLACK
    }

    /// The number of its boards.
    pub fn boards(&self) -> usize {
        self.lines.len()
    }

    pub(crate) fn record(&self, index: usize) -> Record<'_> {
        let line = &self.lines[index];
        Record::new(&self.padded[line.start..], line.len(), None)
    }
}
