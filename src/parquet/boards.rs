//! Converts between a column of boards and their cells, without going through text.
//!
//! This is a fast path: it only accepts or declines a row. The caller sends a declined row through
//! JSON, and that route says what is wrong with it.

use std::ops::Range;

use candymill_board::{CellValues, Grid, MAX_SIDE, Solver};
use half::f16;
use parquet::basic::{ConvertedType, LogicalType, Repetition, Type as PhysicalType};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor, TypePtr};

use super::column::{Column, Values};
use crate::buffer::Buffer;
use crate::json::encode::{push_flat, push_grid, push_string};
use crate::json::{Form, Notation, Record, Scratch};

/// The cell for a value that is no candy, empty cell or hole.
const BAD_CELL: u32 = u32::MAX;

/// The boards of some consecutive rows.
#[derive(Default)]
pub struct Boards {
    /// Each row's board, or `None` if it was declined.
    pub rows: Vec<Option<Board>>,
    pub cells: Vec<u32>,
}

/// Where a board is among the cells of [`Boards`], and how it was written.
#[derive(Clone, Copy)]
pub struct Board {
    pub start: usize,
    pub size: (usize, usize),
    form: Form,
}

impl Board {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.size.0 * self.size.1
    }

    /// Copies this board from `cells` to `grid`.
    pub fn load(&self, cells: &[u32], grid: &mut Grid) {
        (grid.rows, grid.cols) = self.size;
        grid.cells.clear();
        grid.cells.extend_from_slice(&cells[self.range()]);
    }
}

/// The column that holds a file's boards: lists of rows, flat lists, or JSON text.
pub struct BoardColumn {
    /// The index of the column, and then of a field in each struct on the way to the board.
    pub path: Vec<usize>,
    /// The board's part of the schema.
    pub node: TypePtr,
    pub leaf: usize,
    key: String,
    notation: Notation,
    is_unsigned: bool,
}

impl BoardColumn {
    /// Finds the column that `key` names, by the rules for a key of a JSON record. Returns `None`
    /// if there is none, or if its type cannot hold every board that `notation` may lead to.
    pub fn find(schema: &SchemaDescriptor, key: &str, notation: Notation) -> Option<Self> {
        let root = schema.root_schema_ptr();
        let steps =
            if field_named(&root, key).is_some() { vec![key] } else { key.split('.').collect() };
        let (mut node, mut path, mut leaf) = (&root, Vec::new(), 0);
        for step in steps {
            let index = field_named(node, step)?;
            leaf += node.get_fields()[..index].iter().map(count_leaves).sum::<usize>();
            node = &node.get_fields()[index];
            path.push(index);
        }
        let descriptor = schema.columns().get(leaf)?;
        let lists = list_depth(node).filter(|&lists| lists == descriptor.max_rep_level())?;
        let is_board = match lists {
            0 => matches!(descriptor.converted_type(), ConvertedType::UTF8 | ConvertedType::JSON),
            1 => notation.cols.is_some() && can_hold(descriptor, notation.values.empty),
            2 => can_hold(descriptor, notation.values.empty),
            _ => false,
        };
        let is_unsigned = !can_hold(descriptor, -1);
        let (node, key) = (node.clone(), key.into());
        is_board.then_some(Self { path, node, leaf, key, notation, is_unsigned })
    }

    /// Replaces `boards` with those in some rows of this column. `solver` is scratch space.
    pub fn decode(&self, column: &Column, solver: &mut Solver, boards: &mut Boards) {
        boards.rows.clear();
        boards.cells.clear();
        let values = self.notation.values;
        // Parquet stores an unsigned number in the bits of a signed one.
        let least = if self.is_unsigned { 0 } else { i32::MIN.into() };
        let integer = |number: i64| {
            let is_in_range = (least..=i32::MAX.into()).contains(&number);
            values.cell(number as i32).filter(|_| is_in_range).unwrap_or(BAD_CELL)
        };
        let float = |number: f64| {
            let whole = number as i64;
            if whole as f64 == number { integer(whole) } else { BAD_CELL }
        };
        let cells = &mut boards.cells;
        match &column.values {
            Values::Int32(all) if values.is_plain() && copy_plain(all, cells) => {}
            Values::Int64(all) if values.is_plain() && copy_plain(all, cells) => {}
            Values::Int32(all) => cells.extend(all.iter().map(|&it| integer(it.into()))),
            Values::Int64(all) => cells.extend(all.iter().map(|&it| integer(it))),
            Values::Float(all) => cells.extend(all.iter().map(|&it| float(it.into()))),
            Values::Double(all) => cells.extend(all.iter().map(|&it| float(it))),
            Values::Fixed(all) => cells.extend(all.iter().map(|it| {
                it.data().try_into().map_or(BAD_CELL, |it| float(f16::from_le_bytes(it).into()))
            })),
            _ => return self.decode_text(column, solver, boards),
        }
        self.find_boards(column, boards);
    }

    /// Fills in `boards.rows` from the levels of a column of lists, whose cells have been decoded.
    fn find_boards(&self, column: &Column, Boards { rows, cells }: &mut Boards) {
        let Column { leaf, definitions, repetitions, .. } = column;
        let form = if leaf.max_rep_level() == 1 { Form::Flat } else { Form::Rows };
        let has_gaps = cells.len() < definitions.len();
        let has_bad_cells = cells.contains(&BAD_CELL);
        let (mut entry, mut start) = (0, 0);
        // Most boards have the shape of the one before, which one comparison of levels shows.
        let (mut levels, mut size): (&[i16], _) = (&[], None);
        while entry < repetitions.len() {
            let rest = &repetitions[entry..];
            let ends_there = rest.get(levels.len()).is_none_or(|&level| level == 0);
            if levels.is_empty() || !ends_there || !rest.starts_with(levels) {
                levels = &rest[..1 + rest[1..].iter().take_while(|&&level| level != 0).count()];
                size = self.size_of(levels, form);
            }
            let mut len = levels.len();
            if has_gaps {
                let defined = definitions[entry..][..len].iter();
                len = defined.filter(|&&level| level == leaf.max_def_level()).count();
            }
            let is_whole = len == levels.len()
                && !(has_bad_cells && cells[start..start + len].contains(&BAD_CELL));
            rows.push(size.filter(|_| is_whole).map(|size| Board { start, size, form }));
            entry += levels.len();
            start += len;
        }
    }

    /// Returns the size of the board with these repetition levels, unless it is ragged or too
    /// large.
    fn size_of(&self, levels: &[i16], form: Form) -> Option<(usize, usize)> {
        let row_lengths = levels.chunk_by(|_, &next| next == 2).map(<[i16]>::len);
        let cols = match form {
            Form::Flat => self.notation.cols?,
            Form::Rows => row_lengths.reduce(|one, other| if one == other { one } else { 0 })?,
        };
        let rows = levels.len().checked_div(cols)?;
        (rows * cols == levels.len() && rows.max(cols) <= MAX_SIDE).then_some((rows, cols))
    }

    fn decode_text(&self, column: &Column, solver: &mut Solver, boards: &mut Boards) {
        let Values::Bytes(texts) = &column.values else { unreachable!("`find` checks the type") };
        let rows = texts.len().max(column.definitions.len());
        let mut texts = texts.iter();
        let (mut json, mut scratch) = (Buffer::default(), Scratch::default());
        for row in 0..rows {
            let level = column.definitions.get(row);
            let is_null = level.is_some_and(|&level| level != column.leaf.max_def_level());
            let text = if is_null { None } else { texts.next().and_then(|it| it.as_utf8().ok()) };
            boards.rows.push(text.and_then(|text| {
                json.clear();
                push_string(text, &mut json);
                let len = json.len();
                let record = Record::new(json.with_slack(), len, None);
                let form =
                    self.notation.decode(record, 0..len, &self.key, solver, &mut scratch).ok()?;
                let start = boards.cells.len();
                boards.cells.extend_from_slice(&solver.grid().cells);
                Some(Board { start, size: solver.size(), form })
            }));
        }
    }

    /// Adds a row to `column`, which must have this column's type, for a board among `cells`.
    pub fn encode(&self, board: &Board, cells: &[u32], column: &mut Column) {
        let values = self.notation.values;
        if column.leaf.max_rep_level() > 0 {
            return column.push_cells(&cells[board.range()], board.size.1, values);
        }
        let (mut grid, mut text) = (Grid::default(), Buffer::default());
        board.load(cells, &mut grid);
        let push = if board.form == Form::Flat { push_flat } else { push_grid };
        push(&grid, values, &mut text);
        column.push_text(&text);
    }
}

impl Column {
    /// Adds a board of `cols` columns to a leaf of numbers that is in one list or two.
    pub fn push_cells(&mut self, cells: &[u32], cols: usize, values: CellValues) {
        let numbers = cells.iter().map(|&cell| values.value(cell));
        match &mut self.values {
            Values::Int32(all) if values.is_plain() => {
                all.extend(cells.iter().map(|&it| it as i32))
            }
            Values::Int64(all) if values.is_plain() => {
                all.extend(cells.iter().map(|&it| i64::from(it)))
            }
            Values::Int32(all) => all.extend(numbers),
            Values::Int64(all) => all.extend(numbers.map(i64::from)),
            Values::Float(all) => all.extend(numbers.map(|it| it as f32)),
            Values::Double(all) => all.extend(numbers.map(f64::from)),
            Values::Fixed(all) => {
                all.extend(numbers.map(|it| f16::from_f64(it.into()).to_le_bytes().to_vec().into()))
            }
            _ => unreachable!("not a column of numbers"),
        }
        self.define(cells.len());
        let start = self.repetitions.len();
        self.repetitions.resize(start + cells.len(), self.leaf.max_rep_level());
        self.repetitions[start..].iter_mut().step_by(cols).for_each(|level| *level = 1);
        self.repetitions[start] = 0;
    }
}

/// Appends `numbers` to `cells` if all of them are from 0 to `i32::MAX`, and returns whether it
/// did.
fn copy_plain<T: Copy + Into<i64>>(numbers: &[T], cells: &mut Vec<u32>) -> bool {
    // The loops have no early exit, so that the compiler vectorizes them.
    let fits = (numbers.iter().fold(0, |bits, &number| bits | number.into()) >> 31) == 0;
    if fits {
        cells.extend(numbers.iter().map(|&number| number.into() as u32));
    }
    fits
}

/// Returns the index of the only field of a struct with this name or, if it has none, of the only
/// one with this name in another letter case.
fn field_named(node: &TypePtr, name: &str) -> Option<usize> {
    let fields = if node.is_group() && list_item(node).is_none() { node.get_fields() } else { &[] };
    let is_exact = fields.iter().any(|field| field.name() == name);
    let mut matches = (0..fields.len()).filter(|&index| match fields[index].name() {
        other if is_exact => other == name,
        other => other.eq_ignore_ascii_case(name),
    });
    matches.next().filter(|_| matches.next().is_none())
}

pub(super) fn count_leaves(node: &TypePtr) -> usize {
    if node.is_group() { node.get_fields().iter().map(count_leaves).sum() } else { 1 }
}

/// Returns the type of a list's items, or `None` if `node` is not a list.
///
/// A list has one repeated field, which normally wraps the item. In the older form that Avro and
/// Spark's legacy mode write, the repeated field is itself the item.
pub(super) fn list_item(node: &TypePtr) -> Option<&TypePtr> {
    let is_list = node.is_group() && node.get_basic_info().converted_type() == ConvertedType::LIST;
    let [repeated] = is_list.then(|| node.get_fields())? else { return None };
    let is_wrapper =
        repeated.is_group() && repeated.name() != "array" && !repeated.name().ends_with("_tuple");
    match is_wrapper.then(|| repeated.get_fields()) {
        Some([item]) if item.get_basic_info().repetition() != Repetition::REPEATED => Some(item),
        _ => Some(repeated),
    }
}

/// Returns how many lists lie between `node` and a leaf, or `None` if anything else does.
pub(super) fn list_depth(node: &TypePtr) -> Option<i16> {
    if node.is_primitive() { Some(0) } else { Some(list_depth(list_item(node)?)? + 1) }
}

/// Whether a leaf holds integers or floats, and can hold `value`, which is 0 or negative, exactly.
pub(super) fn can_hold(leaf: &ColumnDescriptor, value: i32) -> bool {
    use ConvertedType::*;
    let is_bare = leaf.logical_type_ref().is_none();
    match (leaf.physical_type(), leaf.converted_type()) {
        (_, UINT_8 | UINT_16 | UINT_32 | UINT_64) => value == 0,
        (_, INT_8) => i8::try_from(value).is_ok(),
        (_, INT_16) => i16::try_from(value).is_ok(),
        (_, INT_32 | INT_64) => true,
        (PhysicalType::INT32 | PhysicalType::INT64 | PhysicalType::DOUBLE, NONE) => is_bare,
        (PhysicalType::FLOAT, NONE) => f64::from(value as f32) == f64::from(value),
        _ => {
            leaf.logical_type_ref() == Some(&LogicalType::Float16)
                && f16::from_f64(value.into()).to_f64() == f64::from(value)
        }
    }
}
