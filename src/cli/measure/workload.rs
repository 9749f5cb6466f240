//! Samples of records to time the code on. A sample is either generated from a built-in recipe or
//! read from the start of a user's file.

use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use candymill_base::error::{Error, Result};
use candymill_base::text::printable;
use clap::Parser;
use serde::Deserialize;

use crate::buffer::SLACK;
use crate::cli::flags::flag_name;
use crate::cli::generate::CorpusFlags;
use crate::io::Input;
use crate::json::Record;
use crate::pipeline::{Options, Records};

/// The size of a workload's text. It holds enough boards that a branch predictor cannot learn them.
const SAMPLE_BYTES: usize = 4 << 20;

/// A sample of valid records in memory, one to a line.
pub struct Workload {
    /// The name of a built-in workload, or of the file that the sample comes from.
    pub name: String,
    /// A few words on what the boards are like.
    pub description: String,
    /// The options with which the records are read.
    pub(crate) options: Options,
    /// The text of the lines, followed by [`SLACK`] bytes that the decoders may read past its end.
    pub(crate) padded: Arc<[u8]>,
    /// The range of each record in `padded`, without its line break.
    lines: Vec<Range<usize>>,
}

impl Workload {
    /// Reads the first few megabytes of an input's records. Fails if there is none, or if one is
    /// bad.
    pub(crate) fn sample(input: Input, options: &Options) -> Result<Self> {
        let name = input.name.clone();
        let mut records = Records::new(vec![input], options);
        let mut text = Vec::new();
        let mut lines = Vec::new();
        while text.len() < SAMPLE_BYTES
            && let Some(frame) = records.next_frame()?
        {
            records.parse(&frame).map_err(|error| records.error_at(&frame, &error))?;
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

    /// Returns the length of the text.
    pub fn bytes(&self) -> usize {
        self.padded.len() - SLACK
    }

    /// Returns the number of boards.
    pub fn boards(&self) -> usize {
        self.lines.len()
    }

    /// Returns the record with this index.
    pub(crate) fn record(&self, index: usize) -> Record<'_> {
        let line = &self.lines[index];
        Record::new(&self.padded[line.start..], line.len(), None)
    }
}

/// The recipe for a built-in workload, as `workloads.json` gives it.
#[derive(Deserialize)]
pub struct BuiltInWorkload {
    name: String,
    description: String,
    /// The flags with which `candymill generate` writes the workload's boards.
    generate: String,
}

impl BuiltInWorkload {
    /// Returns the recipes in `workloads.json`, which `scripts/measure.py` reads too.
    pub fn all() -> Vec<Self> {
        serde_json::from_str(include_str!("workloads.json")).expect("the list is valid")
    }

    /// Generates the workload's boards. Fails only if the recipe is invalid.
    pub fn workload(self) -> Result<Workload> {
        let flags =
            CorpusFlags::parse_from(["generate"].into_iter().chain(self.generate.split(' ')));
        let mut text = Vec::new();
        flags.into_corpus(0).write(&mut text)?;
        let options = Options { naming: flag_name, ..Options::default() };
        let workload =
            Workload::sample(Input::from_stream(&self.name, Cursor::new(text)), &options)?;
        Ok(Workload { description: self.description, ..workload })
    }
}
