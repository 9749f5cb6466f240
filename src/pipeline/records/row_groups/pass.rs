//! Processes one row group: stabilizes its boards, finds its bad rows, and encodes its output.

use std::mem::replace;
use std::ops::Range;
use std::sync::Arc;

use candymill_board::{
    BitSlicedBatch, CellValues, Engine, Fingerprinter, Grid, HOLE, Outcome, Solver,
};
use parquet::errors::Result;
use parquet::record::{Field, Row};

use super::{Added, InputGroup, Plan, RowGroupWork};
use crate::arrays::BitSlicedPath;
use crate::json::RecordError;
use crate::parquet::{Board, Boards, Chunk, ChunkWriter, Column, RowGroup, RowWriter};
use crate::pipeline::records::batch::{RecordBatch, RecordEvent};
use crate::pipeline::scheduler::Processor;
use crate::pipeline::{Options, Warning};

/// Processes a row group, and leaves its output, its counts and its events in `batch`.
pub(super) fn process(
    work: &RowGroupWork,
    plan: &Plan,
    group: &InputGroup,
    batch: &mut RecordBatch,
    general: &mut Processor<'_, RecordBatch>,
) -> Result<()> {
    let mut pass = Pass { work, plan, group, batch, general, whole_rows: None };
    let mut keep = Vec::new();
    let mut chunks = Vec::new();
    if group.rows() > 0 {
        let writers = pass.stabilize(&mut keep)?;
        if keep.contains(&true) && !pass.has_failed() {
            chunks = pass.finish_chunks(writers, &keep)?;
        }
    }
    let (schema, input) = (Arc::clone(&plan.schema), Some(Arc::clone(&group.file.parquet)));
    batch.output_group = Some(RowGroup { schema, input, chunks });
    batch.records = keep.len() as u64;
    batch.out.clear();
    Ok(())
}

struct Pass<'a, 'b> {
    work: &'a RowGroupWork,
    plan: &'a Plan,
    group: &'a InputGroup,
    batch: &'a mut RecordBatch,
    general: &'a mut Processor<'b, RecordBatch>,
    /// Once some row has gone to the general path: the later rows, and the index of the first.
    whole_rows: Option<(RowWriter, usize)>,
}

impl Pass<'_, '_> {
    /// Returns a chunk for each leaf of the output, given what [`Self::stabilize`] has made.
    fn finish_chunks(
        &self,
        writers: Vec<(Added, ChunkWriter)>,
        keep: &[bool],
    ) -> Result<Vec<Chunk>> {
        let Self { work, plan, group, .. } = self;
        let file = &group.file.parquet;
        let replaced = plan.boards.as_ref().filter(|_| work.options.output_field.is_none());
        let mut results = writers.into_iter().map(|(_, writer)| writer.finish());
        let mut chunks = Vec::new();
        for leaf in 0..file.schema().num_columns() {
            let column = file.schema().get_column_root_idx(leaf);
            if replaced.is_some_and(|boards| boards.leaf == leaf) {
                chunks.extend(results.next());
            } else if plan.kept.binary_search(&column).is_ok() {
                chunks.push(Chunk::from_input(file, group.index, leaf, keep));
            }
        }
        chunks.into_iter().chain(results).collect()
    }

    fn has_failed(&self) -> bool {
        matches!(self.batch.events.last(), Some(RecordEvent::Fatal(..)))
    }

    /// Stabilizes the boards a slice at a time, and pushes to `keep` whether each row is good.
    /// Returns the results of the good rows, of which the first is always the stable boards.
    fn stabilize(&mut self, keep: &mut Vec<bool>) -> Result<Vec<(Added, ChunkWriter)>> {
        let Self { work, plan, group, .. } = *self;
        let file = &group.file.parquet;
        let Some(column) = &plan.boards else {
            while keep.len() < group.rows() && !self.has_failed() {
                keep.push(self.take_general_path(keep.len(), false)?);
            }
            return Ok(Vec::new());
        };
        let leaf = file.schema().column(column.leaf);
        let compression = file.metadata().row_group(group.index).column(column.leaf).compression();
        let in_place = work.options.output_field.is_none().then_some((Added::Stable, &leaf));
        let added = work.added.iter().copied().zip(plan.schema.added_leaves());
        let new_writer =
            |(added, leaf): (Added, &_)| (added, ChunkWriter::new(Arc::clone(leaf), compression));
        let mut writers = Vec::from_iter(in_place.into_iter().chain(added).map(new_writer));

        let mut reader = file.column_reader(group.index, column.leaf)?;
        let is_checked = |index| plan.checked.contains(&index);
        let mut checked = plan.rows.in_group(file, group.index, is_checked)?;
        let mut input = Column::new(leaf);
        let mut slice = Slice::new(&work.options);
        let mut has_warned = false;
        while keep.len() < group.rows() {
            input.read(&mut reader, file.slice_rows(group.index).min(group.rows() - keep.len()))?;
            column.decode(&input, &mut slice.solver, &mut slice.boards);
            slice.stabilize(&work.options);
            for row in 0..slice.boards.rows.len() {
                let board = slice.boards.rows[row];
                let own =
                    if plan.checked.is_empty() { None } else { checked.next().transpose()? };
                let is_plain = own.is_none_or(|own| self.loses_nothing(&own, &slice, row));
                if let Some(board) = board.filter(|_| is_plain) {
                    let location = group.location(keep.len() + 1);
                    let outcome = &slice.outcomes[row];
                    let holes = work.options.values.hole.map_or(0, |_| slice.holes(board.range()));
                    self.batch.tally.add(board.size, holes, outcome, &location);
                    if outcome.floating && !replace(&mut has_warned, true) {
                        self.batch.events.push(RecordEvent::Warning(location, Warning::Floating));
                    }
                    keep.push(true);
                } else {
                    keep.push(self.take_general_path(keep.len(), board.is_some())?);
                    if self.has_failed() {
                        return Ok(writers);
                    }
                }
                let Some(board) = board.filter(|_| keep.last() == Some(&true)) else { continue };
                for (added, ChunkWriter { column: out, .. }) in &mut writers {
                    match self.result(*added, &slice, row) {
                        Some(Field::Long(count)) => out.push_integer(count as u64),
                        Some(Field::Str(text)) => out.push_text(text.as_bytes()),
                        _ => column.encode(&board, &slice.stable, out),
                    }
                }
            }
            writers.iter_mut().try_for_each(|(_, writer)| writer.flush())?;
        }
        input.read_end(&mut reader)?;
        Ok(writers)
    }

    /// Returns a row's value in an added column, or `None` for the stable board.
    fn result(&self, added: Added, slice: &Slice, row: usize) -> Option<Field> {
        Some(match added {
            Added::Stable => return None,
            Added::Rounds => Field::Long(slice.outcomes[row].rounds as i64),
            Added::Crushed => Field::Long(slice.outcomes[row].crushed as i64),
            Added::Fingerprint => Field::Str(format!("{:032x}", slice.fingerprints[row])),
            Added::Source => Field::Str(self.batch.names[self.group.before.input].clone()),
        })
    }

    /// Whether each of a row's `own` checked values is null, or equals the result that replaces it.
    fn loses_nothing(&self, own: &Row, slice: &Slice, row: usize) -> bool {
        own.get_column_iter().all(|(name, own)| {
            let result = self.work.added_as(name).and_then(|added| self.result(added, slice, row));
            match *own {
                Field::Null => true,
                Field::Int(count) => result == Some(Field::Long(count.into())),
                _ => result.as_ref() == Some(own),
            }
        })
    }

    /// Gives a row to the general path, which counts it or reports it as bad. Returns whether it is
    /// good. `has_board` says that the fast path has decoded its board, and so can write it.
    fn take_general_path(&mut self, row: usize, has_board: bool) -> Result<bool> {
        let Self { plan, group, batch, .. } = self;
        let (rows, first) = match &mut self.whole_rows {
            Some(opened) => opened,
            None => {
                let rows = RowWriter::new(&group.file.parquet, &plan.rows, group.index)?;
                self.whole_rows.insert((rows, 0))
            }
        };
        let text_len = batch.chunk.bytes.len();
        for _ in replace(first, row + 1)..=row {
            batch.chunk.bytes.truncate(text_len);
            rows.push_next(&mut batch.chunk.bytes)?;
        }
        let frame = batch.chunk.frame_last(text_len, group.location(row + 1));
        (self.general)(batch).map_err(std::io::Error::other)?;
        if batch.out.is_empty() {
            if let Some(lost) = &plan.lost_by_dropping_rows
                && let Some(RecordEvent::Skipped(_, cause)) =
                    batch.events.pop_if(|it| matches!(it, RecordEvent::Skipped(..)))
            {
                let error = RecordError::CannotDropRow { cause: cause.into(), lost: lost.clone() };
                batch.events.push(RecordEvent::Fatal(frame, error));
            }
            return Ok(false);
        }
        if has_board {
            batch.chunk.bytes.truncate(text_len);
        } else {
            batch.events.push(RecordEvent::Fatal(frame, RecordError::NoParquetForm));
        }
        Ok(has_board)
    }
}

/// The boards of as many rows as fit in a core's cache, with their results.
#[derive(Default)]
struct Slice {
    boards: Boards,
    /// The cells of the stable boards, each where `boards` has its input.
    stable: Vec<u32>,
    outcomes: Vec<Outcome>,
    fingerprints: Vec<u128>,
    solver: Solver,
    grid: Grid,
    fingerprinter: Fingerprinter,
}

impl Slice {
    fn new(options: &Options) -> Self {
        Self { solver: Solver::new(options.engine), ..Self::default() }
    }

    fn holes(&self, cells: Range<usize>) -> usize {
        self.stable[cells].iter().filter(|&&cell| cell == HOLE).count()
    }

    /// Fills in the results of every row. Those of a declined row mean nothing.
    fn stabilize(&mut self, options: &Options) {
        let Self { boards: Boards { rows, cells }, stable, outcomes, solver, grid, .. } = self;
        stable.resize(cells.len(), 0);
        outcomes.clear();
        let size = |row: &Option<Board>| row.map(|board| board.size);
        for alike in rows.chunk_by(|one, next| size(one) == size(next)) {
            let is_worthwhile = alike.len() >= BitSlicedBatch::MIN_WORTHWHILE_LEN
                && matches!(options.engine, Engine::Simd(_));
            let mut bit_sliced = size(&alike[0]).filter(|_| is_worthwhile).and_then(|size| {
                BitSlicedPath::new(size, CellValues::default(), options.settle_first)
            });
            for batch in alike.chunks(BitSlicedBatch::CAPACITY) {
                if let (Some(path), Some(first)) = (&mut bit_sliced, batch[0]) {
                    let range = first.start..first.start + batch.len() * first.range().len();
                    if path.stabilize(&cells[range.clone()], &mut stable[range]) {
                        outcomes.extend(path.batch.outcomes().take(batch.len()));
                        continue;
                    }
                }
                outcomes.extend(batch.iter().map(|board| {
                    let Some(board) = board else { return Outcome::default() };
                    board.load(cells, grid);
                    solver.load(grid);
                    let outcome = solver.stabilize(options.settle_first);
                    stable[board.range()].copy_from_slice(&solver.grid().cells);
                    outcome
                }));
            }
        }
        self.fingerprints.clear();
        if options.fingerprint {
            self.fingerprints.extend(rows.iter().map(|board| {
                board.map_or(0, |board| {
                    board.load(cells, grid);
                    self.fingerprinter.fingerprint(grid)
                })
            }));
        }
    }
}
