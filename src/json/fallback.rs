//! The fallback decoder: every spelling that is understood, and a reason for the rest.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::error::{CellProblem, RecordError};
use super::label::matrix_start;
use super::lookalike::Lookalike;
use super::members::items;
use super::syntax;
use crate::board::BoardError;
use crate::board::{Grid, MAX_CANDY, MAX_SIDE};
use crate::text::excerpt;

/// Decodes a value that the walker accepted. `field` is the name it goes by.
pub fn decode(value: &[u8], field: &str, grid: &mut Grid) -> Result<(), RecordError> {
    let not_a_matrix = |seems| RecordError::NotAMatrix { found: excerpt(value), seems };
    match value.first() {
        Some(b'[') => matrix(value, grid),
        Some(b'{') => Err(not_a_matrix(Lookalike::of_object(value))),
        Some(b'"') => {
            let text: String = serde_json::from_slice(value).map_err(|_| not_a_matrix(None))?;
            let text = &text.as_bytes()[matrix_start(text.as_bytes(), field)..];
            match syntax::validate(text) {
                Ok(()) if text.starts_with(b"[") => matrix(text, grid),
                Err(_) => Err(not_a_matrix(Lookalike::of_text(text))),
                _ => Err(not_a_matrix(None)),
            }
        }
        _ => Err(not_a_matrix(None)),
    }
}

fn matrix(text: &[u8], grid: &mut Grid) -> Result<(), RecordError> {
    grid.reset(0, 0);
    let mut reader = MatrixReader { grid, in_row: false, error: None };
    // As a `str`, so that serde_json need not check each cell's UTF-8 again.
    let text = str::from_utf8(text).unwrap_or_default();
    let result = serde_json::Deserializer::from_str(text).deserialize_seq(&mut reader);
    let (row, col) = reader.position();
    match (result, reader.error) {
        (_, Some(error)) => Err(error),
        (Ok(()), _) if reader.grid.cols == 0 => Err(RecordError::Shape(BoardError::Empty)),
        (Ok(()), _) => Ok(()),
        // The text is valid, so serde_json can only have met NaN or a row that is no list.
        (Err(_), _) if reader.in_row => Err(RecordError::Cell {
            row,
            col,
            found: String::new(),
            problem: CellProblem::NotFinite,
        }),
        (Err(_), _) => {
            let found = &text[items(text.as_bytes(), 0).nth(row).unwrap_or(0..text.len())];
            if row == 0 && !found.starts_with(['"', '{']) {
                return Err(RecordError::FlatList);
            }
            Err(RecordError::NotARow { row, found: excerpt(found.as_bytes()) })
        }
    }
}

/// Reads the list of rows and, with `in_row` set, each row.
struct MatrixReader<'a> {
    grid: &'a mut Grid,
    in_row: bool,
    error: Option<RecordError>,
}

impl MatrixReader<'_> {
    fn position(&self) -> (usize, usize) {
        (self.grid.rows, self.grid.cells.len() - self.grid.rows * self.grid.cols)
    }

    fn fail<E: de::Error>(&mut self, error: RecordError) -> Result<(), E> {
        self.error = Some(error);
        Err(E::custom("not a board"))
    }

    fn read_row<'de, A: SeqAccess<'de>>(&mut self, mut cells: A) -> Result<(), A::Error> {
        self.in_row = true;
        let (row, mut len) = (self.grid.rows, 0);
        while let Some(text) = cells.next_element::<&RawValue>()? {
            match cell(text.get()) {
                _ if row.max(len) >= MAX_SIDE => {
                    return self.fail(RecordError::Shape(BoardError::TooLarge));
                }
                Ok(cell) => self.grid.cells.push(cell),
                Err(problem) => {
                    let found = excerpt(text.get().as_bytes());
                    return self.fail(RecordError::Cell { row, col: len, found, problem });
                }
            }
            len += 1;
        }
        if row > 0 && len != self.grid.cols {
            return self.fail(RecordError::Shape(BoardError::Ragged {
                row,
                len,
                cols: self.grid.cols,
            }));
        }
        (self.grid.rows, self.grid.cols, self.in_row) = (row + 1, len, false);
        Ok(())
    }
}

impl<'de> Visitor<'de> for &mut MatrixReader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while rows.next_element_seed(Row(self))?.is_some() {}
        Ok(())
    }
}

struct Row<'a, 'b>(&'a mut MatrixReader<'b>);

impl<'de> DeserializeSeed<'de> for Row<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Row<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of cells")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, cells: A) -> Result<(), A::Error> {
        self.0.read_row(cells)
    }
}

/// The cell that a JSON value stands for, or what is wrong with it.
fn cell(text: &str) -> Result<u32, CellProblem> {
    if let Ok(plain @ ..=MAX_CANDY) = text.parse() {
        return Ok(plain);
    }
    match text.as_bytes()[0] {
        b'[' => Err(CellProblem::Nested),
        b'"' if text.contains('\\') => {
            whole_number(&serde_json::from_str::<String>(text).or(Err(CellProblem::NotANumber))?)
        }
        b'"' => whole_number(text[1..text.len() - 1].trim_ascii()),
        _ => whole_number(text),
    }
}

/// Reads the decimal digits exactly: as a float, 3.0000000000000001 would pass for 3.
fn whole_number(text: &str) -> Result<u32, CellProblem> {
    let magnitude = text.strip_prefix('-').unwrap_or(text);
    if magnitude.len() > 1
        && magnitude.starts_with('0')
        && magnitude.bytes().all(|byte| byte.is_ascii_digit())
    {
        return Err(CellProblem::LeadingZero);
    }
    if syntax::number(magnitude.as_bytes(), 0) != Ok(magnitude.len()) {
        return Err(CellProblem::NotANumber);
    }
    let (mantissa, exponent) = magnitude.split_once(['e', 'E']).unwrap_or((magnitude, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let significant = mantissa.trim_end_matches(['0', '.']);
    if significant.is_empty() {
        return Ok(0);
    }
    if text.starts_with('-') {
        return Err(CellProblem::Negative);
    }
    let out_of_range = if exponent.starts_with('-') { i64::MIN } else { i64::MAX };
    let digits = significant.bytes().filter(u8::is_ascii_digit);
    let dropped_zeros = whole.len() + fraction.len() - digits.clone().count();
    let power = exponent
        .parse()
        .unwrap_or(out_of_range)
        .saturating_add(dropped_zeros as i64 - fraction.len() as i64);
    if power < 0 {
        return Err(CellProblem::Fractional);
    }
    let mut all_digits =
        digits.map(|digit| digit - b'0').chain(std::iter::repeat_n(0, power.min(10) as usize));
    let value =
        all_digits.try_fold(0u32, |value, digit| value.checked_mul(10)?.checked_add(digit.into()));
    value.filter(|&value| value <= MAX_CANDY).ok_or(CellProblem::TooLarge)
}
