//! The fallback decoder, which is scalar and reads every board that the SIMD decoders decline.
//!
//! It defines what a board is. It accepts every known way of writing one, such as `3e0` or `" 3 "`
//! for a cell, and for anything else it says what is wrong and where. [`CellValues`] says which
//! numbers stand for an empty cell and a hole.
//!
//! The input has passed [`syntax::validate`], so it is UTF-8, and the defaults after `from_utf8`
//! below are never used. "Valid JSON" here is Python's dialect, which has `NaN` and `Infinity`.

use std::borrow::Cow;
use std::fmt;

use candymill_base::json::label::matrix_start;
use candymill_base::json::{CellError, items, syntax, whole_number};
use candymill_base::text::excerpt;
use candymill_board::{BoardError, CellValues, Grid, MAX_SIDE};
use serde::de::{self, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::json::error::{FormatHint, RecordError};

/// Returns the text of the list in a valid JSON value: the value itself, or the content of a string
/// after any label such as `board =`. The label may also be `board_key`. Fails if there is no list.
pub fn list_text<'a>(value: &'a [u8], board_key: &str) -> Result<Cow<'a, [u8]>, RecordError> {
    let not_a_matrix = |hint| RecordError::NotAMatrix { found: excerpt(value), hint };
    match value.first() {
        Some(b'[') => Ok(value.into()),
        Some(b'{') => Err(not_a_matrix(FormatHint::for_object(value))),
        Some(b'"') => {
            let text: String = serde_json::from_slice(value).map_err(|_| not_a_matrix(None))?;
            let text = &text.as_bytes()[matrix_start(text.as_bytes(), board_key)..];
            match syntax::validate(text) {
                Ok(()) if text.starts_with(b"[") => Ok(text.to_vec().into()),
                Ok(()) => Err(not_a_matrix(None)),
                Err(_) => Err(not_a_matrix(FormatHint::for_text(text))),
            }
        }
        _ => Err(not_a_matrix(None)),
    }
}

/// Whether `text` starts with a list whose first item is not a list.
pub fn is_flat(text: &[u8]) -> bool {
    text.starts_with(b"[") && !matches!(text.get(syntax::skip_space(text, 1)), Some(b'[' | b']'))
}

/// Decodes a valid JSON list of cells into rows of `cols`. Fails at a bad cell, or if the board is
/// too large or its last row is not full.
pub fn decode_flat(
    text: &[u8],
    values: CellValues,
    cols: usize,
    grid: &mut Grid,
) -> Result<(), RecordError> {
    grid.reset(0, cols);
    for item in items(text, 0) {
        let item = &text[item];
        let number = whole_number(str::from_utf8(item).unwrap_or("null"));
        push_cell(grid, values, number, || excerpt(item))?;
        grid.rows = grid.cells.len() / cols;
    }
    if grid.cells.len() != grid.rows * cols {
        return Err(RecordError::PartialRow { cells: grid.cells.len(), cols });
    }
    Ok(())
}

/// Builds a grid from rows that are already numbers. Fails as [`decode_rows`] would on their text.
pub fn grid_from_rows<R: AsRef<[i64]>>(
    rows: &[R],
    values: CellValues,
) -> Result<Grid, RecordError> {
    let mut grid = Grid::default();
    for row in rows {
        for &number in row.as_ref() {
            push_cell(&mut grid, values, Ok(number), || number.to_string())?;
        }
        end_row(&mut grid)?;
    }
    if grid.cols == 0 { Err(RecordError::Shape(BoardError::Empty)) } else { Ok(grid) }
}

/// Decodes a valid JSON list of rows into `grid`, or fails with the first reason why it is not a
/// board.
pub fn decode_rows(text: &[u8], values: CellValues, grid: &mut Grid) -> Result<(), RecordError> {
    grid.reset(0, 0);
    let mut reader = MatrixReader { grid, values, in_row: false, error: None };
    // The text is passed as a `str`, so that serde_json need not check each cell's UTF-8 again.
    let text = str::from_utf8(text).unwrap_or_default();
    let result = serde_json::Deserializer::from_str(text).deserialize_seq(&mut reader);
    let (row, col) = next_coord(reader.grid);
    match (result, reader.error) {
        (_, Some(error)) => Err(error),
        (Ok(()), _) if reader.grid.cols == 0 => Err(RecordError::Shape(BoardError::Empty)),
        (Ok(()), _) => Ok(()),
        // The text is valid, so serde_json has refused either NaN or Infinity in a row, which
        // standard JSON lacks, or a row that is not a list.
        (Err(_), _) if reader.in_row => {
            Err(RecordError::Cell { row, col, found: String::new(), problem: CellError::NotFinite })
        }
        (Err(_), _) => {
            let found = &text[items(text.as_bytes(), 0).nth(row).unwrap_or(0..text.len())];
            if row == 0 && !found.starts_with(['"', '{']) {
                return Err(RecordError::FlatList);
            }
            Err(RecordError::NotARow { row, found: excerpt(found.as_bytes()) })
        }
    }
}

/// The serde visitor for the list of rows. It lends itself to a [`RowReader`] for each row.
struct MatrixReader<'a> {
    grid: &'a mut Grid,
    values: CellValues,
    in_row: bool,
    /// The error that stopped the visitor, if it was not one of serde_json's own.
    error: Option<RecordError>,
}

impl MatrixReader<'_> {
    /// Stops the visitor if `result` is an error. That error is stored, because serde's errors can
    /// carry only text.
    fn stop_if<E: de::Error>(&mut self, result: Result<(), RecordError>) -> Result<(), E> {
        result.map_err(|error| {
            self.error = Some(error);
            E::custom("not a board")
        })
    }
}

impl<'de> Visitor<'de> for &mut MatrixReader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while rows.next_element_seed(RowReader(self))?.is_some() {}
        Ok(())
    }
}

struct RowReader<'a, 'b>(&'a mut MatrixReader<'b>);

impl<'de> DeserializeSeed<'de> for RowReader<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for RowReader<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of cells")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<(), A::Error> {
        let reader = self.0;
        reader.in_row = true;
        while let Some(cell) = cells.next_element::<&RawValue>()? {
            let found = || excerpt(cell.get().as_bytes());
            let pushed = push_cell(reader.grid, reader.values, whole_number(cell.get()), found);
            reader.stop_if(pushed)?;
        }
        reader.in_row = false;
        let ended = end_row(reader.grid);
        reader.stop_if(ended)
    }
}

/// Returns the row and column of the next cell of a grid whose `rows` counts only finished rows.
fn next_coord(grid: &Grid) -> (usize, usize) {
    (grid.rows, grid.cells.len() - grid.rows * grid.cols)
}

/// Appends the cell that `number` stands for. Fails if the board would be too large, or if `number`
/// is no valid cell. `found` returns the cell's text, for the error to quote.
#[inline]
fn push_cell(
    grid: &mut Grid,
    values: CellValues,
    number: Result<i64, CellError>,
    found: impl FnOnce() -> String,
) -> Result<(), RecordError> {
    let (row, col) = next_coord(grid);
    if row.max(col) >= MAX_SIDE {
        return Err(RecordError::Shape(BoardError::TooLarge));
    }
    match number.and_then(|number| cell(number, values)) {
        Ok(cell) => grid.cells.push(cell),
        Err(problem) => return Err(RecordError::Cell { row, col, found: found(), problem }),
    }
    Ok(())
}

/// Finishes the current row. Fails if it is not as long as the first.
fn end_row(grid: &mut Grid) -> Result<(), RecordError> {
    let (row, len) = next_coord(grid);
    if row > 0 && len != grid.cols {
        return Err(RecordError::Shape(BoardError::Ragged { row, len, cols: grid.cols }));
    }
    grid.rows += 1;
    grid.cols = len;
    Ok(())
}

fn cell(number: i64, values: CellValues) -> Result<u32, CellError> {
    match i32::try_from(number).ok().and_then(|value| values.cell(value)) {
        Some(cell) => Ok(cell),
        None if number < 0 => Err(CellError::Negative),
        None => Err(CellError::TooLarge { largest: values.largest() }),
    }
}
