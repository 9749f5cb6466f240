//! Encodes the tasks of a training set as NDJSON or Parquet, with the same fields in both.

use std::sync::Arc;

use candymill_base::error::Result;
use candymill_board::{CellValues, Grid, Outcome, Solver};
use parquet::basic::Compression;

use super::sampler::Task;
use super::text;
use crate::buffer::Buffer;
use crate::io::output::Output;
use crate::json::encode::{fingerprint_field, push_counts, push_grid, push_number, push_string};
use crate::parquet::{Content, RowGroup, RowGroupBuilder, Schema, Writer, internal_error};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Parquet,
    Ndjson,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Parquet => "parquet",
            Self::Ndjson => "ndjson",
        }
    }
}

fn schema() -> Result<Arc<Schema>> {
    let columns = [
        ("id", Content::Integer),
        ("board", Content::Matrix),
        ("prompt", Content::Messages),
        ("completion", Content::Messages),
        ("expected", Content::Matrix),
        ("rounds", Content::Integer),
        ("crushed", Content::Integer),
        ("fingerprint", Content::Text),
    ];
    Schema::new(None, &columns).map(Arc::new).map_err(internal_error)
}

/// All that is written of one task.
struct Record<'a> {
    task: &'a Task,
    prompt: String,
    completion: String,
    expected: &'a Grid,
    outcome: Outcome,
}

impl Record<'_> {
    fn push_line(&self, out: &mut Buffer) {
        out.push(br#"{"id":"#);
        push_number(self.task.id.into(), out);
        out.push(br#","board":"#);
        push_grid(&self.task.board, CellValues::default(), out);
        out.push(br#","prompt":[{"role":"user","content":"#);
        push_string(&self.prompt, out);
        out.push(br#"}],"completion":[{"role":"assistant","content":"#);
        push_string(&self.completion, out);
        out.push(br#"}],"expected":"#);
        push_grid(self.expected, CellValues::default(), out);
        out.push(b",");
        push_counts(&self.outcome, out);
        out.push(&fingerprint_field(self.task.fingerprint));
        out.push(b"}\n");
    }

    fn push_row(&self, group: &mut RowGroupBuilder) -> Result<()> {
        let Task { id, board, fingerprint, .. } = self.task;
        group.next_leaf().push_integer((*id).into());
        group.next_leaf().push_cells(&board.cells, board.cols, CellValues::default());
        for text in ["user", &self.prompt, "assistant", &self.completion] {
            group.next_leaf().push_text(text.as_bytes());
        }
        group.next_leaf().push_cells(&self.expected.cells, board.cols, CellValues::default());
        group.next_leaf().push_integer(self.outcome.rounds);
        group.next_leaf().push_integer(self.outcome.crushed);
        group.next_leaf().push_text(format!("{fingerprint:032x}").as_bytes());
        group.end_row(self.completion.len())
    }
}

/// Some consecutive tasks that are ready to be written.
#[derive(Default)]
pub struct EncodedGroup {
    /// The lengths of each task's prompt and completion.
    pub lengths: Vec<[usize; 2]>,
    lines: Buffer,
    /// If the format is Parquet, this takes the place of `lines`.
    row_group: Option<RowGroup>,
}

/// Writes the prompts and solutions of some tasks, and encodes their records.
pub fn encode(format: Format, tasks: &[Task]) -> Result<EncodedGroup> {
    let mut encoded = EncodedGroup::default();
    let mut row_group = match format {
        Format::Parquet => {
            Some(RowGroupBuilder::new(schema()?, Compression::ZSTD(Default::default())))
        }
        Format::Ndjson => None,
    };
    let mut solver = Solver::default();
    for task in tasks {
        let (prompt, completion) = (text::prompt(&task.board), text::solution(&task.board)?);
        encoded.lengths.push([prompt.len(), completion.len()]);
        solver.load(&task.board);
        let outcome = solver.stabilize(false);
        let record = Record { task, prompt, completion, expected: solver.grid(), outcome };
        match &mut row_group {
            Some(group) => record.push_row(group)?,
            None => record.push_line(&mut encoded.lines),
        }
    }
    encoded.row_group = row_group.map(RowGroupBuilder::finish).transpose()?;
    Ok(encoded)
}

/// Joins encoded groups into one file.
pub struct FileWriter<'a> {
    output: &'a mut Output,
    parquet: Option<Writer>,
}

impl<'a> FileWriter<'a> {
    pub fn new(format: Format, output: &'a mut Output) -> Result<Self> {
        let parquet = match format {
            Format::Parquet => Some(Writer::new(schema()?).map_err(internal_error)?),
            Format::Ndjson => None,
        };
        Ok(Self { output, parquet })
    }

    pub fn append(&mut self, group: EncodedGroup) -> Result<()> {
        match self.parquet.as_mut().zip(group.row_group) {
            Some((parquet, group)) => {
                let bytes = parquet.append(group).map_err(internal_error)?;
                self.output.write_compressed(&bytes)
            }
            None => self.output.write_compressed(&group.lines),
        }
    }

    /// Ends the file, and returns its length.
    pub fn finish(self) -> Result<u64> {
        if let Some(parquet) = self.parquet {
            self.output.write_compressed(&parquet.finish()?)?;
        }
        Ok(self.output.bytes_written())
    }
}
