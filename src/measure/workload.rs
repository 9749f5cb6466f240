//! Samples of records to measure on: built in, or taken from a user's file.

use std::sync::Arc;

use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::generate::Corpus;
use crate::input::{CHUNK_BYTES, Chunk, Input, MAX_RECORD_BYTES, Reader};
use crate::record::{Layout, Slot, write};
use crate::text::printable;

/// Enough boards that a branch predictor cannot learn them.
const SAMPLE_BYTES: usize = 4 << 20;

/// Good records, one to a line.
pub struct Workload {
    /// A short name, or the file's.
    pub name: String,
    /// What its boards are like.
    pub description: String,
    pub(crate) field: String,
    pub(crate) text: Arc<[u8]>,
    pub(crate) chunks: Vec<Chunk>,
}

impl Workload {
    /// The names of the built-in workloads.
    pub const BUILT_IN: [&str; 5] = ["game", "large", "mixed", "huge", "cascade"];

    /// Generates one of [`Self::BUILT_IN`].
    pub fn built_in(name: &str) -> Result<Self> {
        let square = |count, side, colors| Corpus {
            count,
            rows: side..=side,
            cols: side..=side,
            colors: colors..=colors,
            ..Corpus::default()
        };
        let (description, corpus) = match name {
            "game" => ("9x9, 6 colours", square(20_000, 9, 6)),
            "large" => ("50x50, 4 colours", square(800, 50, 4)),
            "mixed" => (
                "sides 3-50, 3-8 colours from 1-2000",
                Corpus {
                    count: 1200,
                    rows: 3..=50,
                    cols: 3..=50,
                    colors: 3..=8,
                    max_value: Some(2000),
                    ..Corpus::default()
                },
            ),
            "huge" => ("1000x1000, 5 colours", square(2, 1000, 5)),
            "cascade" => (
                "50x50, 9 colours, 300 rounds",
                Corpus { rounds: Some(300..=300), ..square(40, 50, 9) },
            ),
            _ => return Err(Error::Request(format!("there is no workload named {name}"))),
        };
        let mut text = Vec::new();
        corpus.write(&mut text)?;
        Self::new(name, description, "board", text.into())
    }

    /// Takes the first few megabytes of an input's records.
    pub(crate) fn sample(input: Input, field: &str) -> Result<Self> {
        let name = input.name.clone();
        let mut reader = Reader::new(vec![input], MAX_RECORD_BYTES, CHUNK_BYTES);
        let (mut chunk, mut text, mut layout, mut slot) =
            (Chunk::default(), Buffer::default(), Layout::default(), Slot::default());
        while text.len() < SAMPLE_BYTES && reader.fill(&mut chunk)? {
            for frame in &chunk.frames {
                let record = chunk
                    .record(frame)
                    .and_then(|record| layout.parse(record, field, &mut slot).map(|()| record));
                let record =
                    record.map_err(|fault| Error::BadRecord(frame.bad_record(&name, fault)))?;
                write::copy(record, 0..record.text.len(), b'\n', &mut text);
            }
        }
        if text.is_empty() {
            return Err(Error::Request(format!("{} has no record to measure", printable(&name))));
        }
        Self::new(&name, "a sample from its start", field, text[..].into())
    }

    fn new(name: &str, description: &str, field: &str, text: Arc<[u8]>) -> Result<Self> {
        let input = Input::stream(name, std::io::Cursor::new(Arc::clone(&text)));
        let (mut reader, mut chunks, mut chunk) =
            (Reader::new(vec![input], MAX_RECORD_BYTES, CHUNK_BYTES), Vec::new(), Chunk::default());
        while reader.fill(&mut chunk)? {
            chunks.push(std::mem::take(&mut chunk));
        }
        Ok(Self {
            name: name.into(),
            description: description.into(),
            field: field.into(),
            text,
            chunks,
        })
    }

    /// The length of its text.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// The number of its boards.
    pub fn boards(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.frames.len()).sum()
    }
}
