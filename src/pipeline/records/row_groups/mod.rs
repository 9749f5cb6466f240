//! The work of `run` from Parquet to Parquet, where each batch is one row group.
//!
//! Boards go from their column to the kernels and back without becoming text, and the other columns
//! are copied as they are. Any row that is in doubt is also turned into JSON and given to the
//! *general path*, which is `run` on NDJSON. That path alone decides whether a row is bad and what
//! to say about it, so the two formats have the same rules and messages.

mod pass;

use std::iter::Enumerate;
use std::sync::{Arc, OnceLock};

use candymill_base::error::{Error, Result};
use candymill_base::text::printable;

use super::batch::RecordBatch;
use crate::io::{Input, Progress, RawInput};
use crate::json::PIECES_KEY;
use crate::json::rewrite::FieldChanges;
use crate::location::Location;
use crate::parquet::{BoardColumn, Content, ParquetFile, Rows, Schema, guarded};
use crate::pipeline::Options;
use crate::pipeline::scheduler::{Processor, Work};

/// Lists the row groups of some Parquet files, in order.
pub struct RowGroupSource {
    unopened: Enumerate<std::vec::IntoIter<Input>>,
    /// The row group after the one that was handed out last, if its file has one.
    next: Option<InputGroup>,
}

/// A row group that is to be processed.
#[derive(Clone)]
pub struct InputGroup {
    file: Arc<InputFile>,
    /// The index of the group. A file without any has a group 0 all the same, with no rows, so that
    /// its schema reaches the output.
    index: usize,
    /// The index of the file among the inputs, and the number of its rows before this group.
    pub before: Location,
}

/// An input, with what the first worker to need it has worked out about it.
struct InputFile {
    parquet: Arc<ParquetFile>,
    plan: OnceLock<Plan>,
}

impl RowGroupSource {
    pub fn new(inputs: Vec<Input>) -> Self {
        Self { unopened: inputs.into_iter().enumerate(), next: None }
    }

    /// Returns the next row group, and adds its size to `progress`. Fails if a file cannot be read.
    pub fn next(&mut self, progress: &Progress) -> Result<Option<InputGroup>> {
        let group = match self.next.take() {
            Some(group) => group,
            None => {
                let Some((input, unopened)) = self.unopened.next() else { return Ok(None) };
                let name = unopened.name.clone();
                let opened = unopened.open().and_then(RawInput::into_parquet);
                let parquet = Arc::new(opened.map_err(Error::reading(name))?);
                let file = Arc::new(InputFile { parquet, plan: OnceLock::new() });
                InputGroup { file, index: 0, before: Location { input, record: 0, line: 0 } }
            }
        };
        let groups = group.file.parquet.metadata().row_groups();
        if let Some(metadata) = groups.get(group.index) {
            let sizes = metadata.columns().iter().map(|chunk| chunk.compressed_size() as u64);
            progress.add_skipped(sizes.fold(0, u64::wrapping_add));
        }
        if group.index + 1 < groups.len() {
            let before = group.location(group.rows());
            self.next = Some(InputGroup { index: group.index + 1, before, ..group.clone() });
        }
        Ok(Some(group))
    }
}

impl InputGroup {
    fn rows(&self) -> usize {
        let file = &self.file.parquet;
        if self.index < file.metadata().num_row_groups() { file.rows(self.index) } else { 0 }
    }

    /// Returns the location of the group's row with this number, counted from 1.
    fn location(&self, number: usize) -> Location {
        let row = self.before.record.wrapping_add(number as u64);
        Location { record: row, line: row, ..self.before }
    }
}

/// A column that `run` can add.
#[derive(Clone, Copy, PartialEq)]
enum Added {
    Stable,
    Rounds,
    Crushed,
    Fingerprint,
    Source,
}

/// How the columns of one input become those of the output.
struct Plan {
    /// The boards, or `None` if the fast path has to decline every row.
    boards: Option<BoardColumn>,
    /// The indices of the input's columns that the output keeps.
    kept: Vec<usize>,
    /// The indices of the input's columns whose values can make a row bad: those that an added
    /// column replaces, and the list of special candies.
    checked: Vec<usize>,
    /// If set, no row may be skipped, because the output would lose this.
    lost_by_dropping_rows: Option<String>,
    schema: Arc<Schema>,
    rows: Rows,
}

/// `run`'s work for any batch. It leaves all but row groups to the general path.
pub struct RowGroupWork {
    general: Arc<dyn Work<RecordBatch>>,
    options: Options,
    changes: FieldChanges,
    /// What each of `changes.added` holds.
    added: Vec<Added>,
}

impl RowGroupWork {
    pub fn new(
        general: Arc<dyn Work<RecordBatch>>,
        options: &Options,
        changes: FieldChanges,
    ) -> Self {
        let added = [
            (Added::Stable, options.output_field.is_some()),
            (Added::Rounds, true),
            (Added::Crushed, true),
            (Added::Fingerprint, options.fingerprint),
            (Added::Source, options.source_field.is_some()),
        ];
        let added =
            added.into_iter().filter_map(|(added, is_set)| is_set.then_some(added)).collect();
        Self { general, options: options.clone(), changes, added }
    }

    /// Returns what the added column with this name holds, if there is one.
    fn added_as(&self, name: &str) -> Option<Added> {
        Some(self.added[self.changes.added.iter().position(|added| added.name == name)?])
    }

    fn plan(&self, file: &ParquetFile) -> parquet::errors::Result<Plan> {
        let Self { options, changes, .. } = self;
        let columns = file.schema().root_schema().get_fields();
        let added_as = |index: usize| self.added_as(columns[index].name());
        let is_kept = |&index: &usize| {
            added_as(index).is_none()
                && !changes.dropped.iter().any(|it| it == columns[index].name())
        };
        // Only the stable board may take the place of the input board.
        let boards = BoardColumn::find(file.schema(), &options.field, options.notation())
            .filter(|it| is_kept(&it.path[0]) || added_as(it.path[0]) == Some(Added::Stable));
        let is_checked = |&index: &usize| {
            let is_board = boards.as_ref().is_some_and(|boards| boards.path == [index]);
            (added_as(index).is_some() && !changes.may_replace && !is_board)
                || columns[index].name().eq_ignore_ascii_case(PIECES_KEY)
        };
        let kept = Vec::from_iter((0..columns.len()).filter(is_kept));
        let checked = (0..columns.len()).filter(is_checked).collect();
        let added = changes.added.iter().zip(&self.added).map(|(field, added)| {
            let content = match added {
                Added::Stable => boards.as_ref().map_or(Content::Matrix, Content::Like),
                Added::Rounds | Added::Crushed => Content::Integer,
                Added::Fingerprint | Added::Source => Content::Text,
            };
            (&*field.name, content)
        });
        let schema = Schema::new(Some((file, &kept)), &Vec::from_iter(added))?.into();
        let lost_by_dropping_rows = file.notes.lost_by_dropping_rows().map(|it| printable(&it));
        Ok(Plan { boards, kept, checked, lost_by_dropping_rows, schema, rows: Rows::new(file)? })
    }
}

impl Work<RecordBatch> for RowGroupWork {
    fn processor(&self) -> Processor<'_, RecordBatch> {
        let mut general = self.general.processor();
        Box::new(move |batch| {
            let Some(group) = batch.input_group.take() else { return general(batch) };
            let InputFile { parquet, plan } = &*group.file;
            let processed = guarded(|| {
                let plan = match plan.get() {
                    Some(plan) => plan,
                    None => self.plan(parquet).map(|made| plan.get_or_init(|| made))?,
                };
                pass::process(self, plan, &group, batch, &mut general)
            });
            processed.map_err(Error::reading(&batch.names[group.before.input]))
        })
    }
}
