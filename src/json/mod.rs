//! Converts a *record*, one JSON value of a dataset, to a board, and writes records back out. This
//! module reads no files, and JSON's syntax itself is in [`candymill_base::json`].
//!
//! A record goes through these steps:
//!
//! 1. A [`Layout`] validates it and notes where its fields are. A [`key_template`] skips most of
//!    that work when the record has the same keys as the one before.
//! 2. A [`Notation`] hands the board's text to the decoders in [`decode`]. The SIMD ones, the *fast
//!    path*, only accept or decline. The fallback decoder reads what they decline, or returns a
//!    [`RecordError`].
//! 3. After the command has done its work, [`rewrite`] copies the record's other fields to the
//!    output, and [`encode`] writes the board and the results.
//!
//! For grading, [`message`] finds the text of a model's reply in a field.

pub mod decode;
pub mod encode;
mod error;
mod key_template;
pub mod message;
mod record;
pub mod rewrite;
#[cfg(test)]
mod tests;

use std::ops::Range;

use candymill_base::json::label;
use candymill_board::{CellValues, Cpu, Engine, MAX_CANDY, Solver, vectorized};
pub use decode::fallback::grid_from_rows;
pub use decode::one_digit::MAX_DIGIT;
pub use error::RecordError;
pub use record::{Layout, PIECES_KEY, Record, record_pieces};

use self::decode::normalize::{self, CellFormat};
use self::decode::{fallback, multi_digit, one_digit};
use crate::buffer::Buffer;

/// The way in which a dataset writes its boards. Its methods choose a decoder or an encoder.
///
/// The methods that contain a `vectorized!` are kept out of line, because each caller would
/// otherwise compile the SIMD code again, for every instruction set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Notation {
    /// The numbers that stand for an empty cell and a hole.
    pub values: CellValues,
    /// The width of a board that is written as a flat list. Without it, only lists of rows are
    /// accepted.
    pub cols: Option<usize>,
}

/// The nesting of a board's text, which is remembered so that the board is written back the same
/// way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// A list of rows, such as `[[1,2],[3,4]]`.
    #[default]
    Rows,
    /// One list of cells in reading order, such as `[1,2,3,4]`.
    Flat,
}

/// Reusable buffers for the output of [`normalize::to_plain_numbers`] and [`normalize::to_codes`].
#[derive(Default)]
pub struct Scratch {
    plain: Buffer,
    codes: Buffer,
}

impl Notation {
    /// Tries the fast path on the board at the start of `padded`, and decodes it into `solver`.
    /// Returns the length and form of its text, or `None` to decline.
    ///
    /// The board must be followed by [`SLACK`](crate::buffer::SLACK) bytes, or it may be declined
    /// even though it is valid.
    #[inline(always)]
    fn decode_fast(
        &self,
        padded: &[u8],
        solver: &mut Solver,
        scratch: &mut Scratch,
    ) -> Option<(usize, Form)> {
        let Engine::Simd(cpu) = solver.engine() else { return None };
        match padded.first()? {
            b'"' => self.decode_string(cpu, padded, solver, scratch),
            _ => self.decode_list(cpu, padded, solver, scratch),
        }
    }

    /// Tries the fast path on a board inside a JSON string. The string must need no escapes, and
    /// must end where the list does.
    #[inline(never)]
    fn decode_string(
        &self,
        cpu: Cpu,
        padded: &[u8],
        solver: &mut Solver,
        scratch: &mut Scratch,
    ) -> Option<(usize, Form)> {
        let content = &padded[1..];
        let start = label::matrix_start(content, "board");
        let (len, form) = self.decode_list(cpu, &content[start..], solver, scratch)?;
        let (content, rest) = content.split_at(start + len);
        // The loop has no early exit, so that the compiler vectorizes it.
        let needs_escapes =
            content.iter().fold(false, |needs, &byte| needs | (byte < b' ') | (byte == b'"'));
        (rest.starts_with(b"\"") && !needs_escapes).then_some((content.len() + 2, form))
    }

    /// Tries the fast path on a list, which is first rewritten with plain numbers if its cells are
    /// floats or strings.
    #[inline(never)]
    fn decode_list(
        &self,
        cpu: Cpu,
        padded: &[u8],
        solver: &mut Solver,
        Scratch { plain, codes }: &mut Scratch,
    ) -> Option<(usize, Form)> {
        let Some(format) = CellFormat::from_first_cell(padded) else {
            return self.decode_numbers(cpu, padded, solver, codes);
        };
        let len =
            vectorized!(cpu, simd => normalize::to_plain_numbers(simd, padded, format, plain))?;
        let (read, form) = self.decode_numbers(cpu, plain.with_slack(), solver, codes)?;
        (read == plain.len()).then_some((len, form))
    }

    /// Tries each SIMD decoder on a list of plain numbers, from the fastest to the most general.
    #[inline(never)]
    fn decode_numbers(
        &self,
        cpu: Cpu,
        padded: &[u8],
        solver: &mut Solver,
        codes: &mut Buffer,
    ) -> Option<(usize, Form)> {
        // This decoder takes each digit for its own cell, which is right only if 0 is empty.
        if self.values.empty == 0 {
            let planes = solver.planes_to_fill(MAX_DIGIT);
            if let Some(len) = vectorized!(cpu, simd => one_digit::decode(simd, padded, planes)) {
                return Some((len, Form::Rows));
            }
        }
        if padded.starts_with(b"[[")
            && let Some(len) =
                vectorized!(cpu, simd => normalize::to_codes(simd, padded, self.values, codes))
        {
            let planes = solver.planes_to_fill(normalize::MAX_CODED_CELL.into());
            let read =
                vectorized!(cpu, simd => one_digit::decode_codes(simd, codes.with_slack(), planes));
            if read == Some(codes.len()) {
                return Some((len, Form::Rows));
            }
        }
        self.decode_multi_digit(cpu, padded, solver)
    }

    /// Tries the most general SIMD decoder, which accepts integers of any length with any spacing.
    fn decode_multi_digit(
        &self,
        cpu: Cpu,
        padded: &[u8],
        solver: &mut Solver,
    ) -> Option<(usize, Form)> {
        let form = self.detect_form(padded);
        let cols = if form == Form::Flat { self.cols } else { None };
        let len = solver.load_with(|grid| {
            let len = if self.values.is_plain() && cols.is_none() {
                vectorized!(cpu, simd => multi_digit::decode_plain(simd, padded, grid))
            } else {
                vectorized!(cpu, simd => multi_digit::decode_any(simd, padded, self.values, cols, grid))
            };
            len.ok_or(())
        });
        Some((len.ok()?, form))
    }

    fn detect_form(&self, text: &[u8]) -> Form {
        if self.cols.is_some() && fallback::is_flat(text) { Form::Flat } else { Form::Rows }
    }

    /// Decodes a valid JSON value into `solver` with the fallback decoder, or fails with the reason
    /// why it is not a board. A board in a string may have `board_key =` before it.
    fn decode_fallback(
        &self,
        value: &[u8],
        board_key: &str,
        solver: &mut Solver,
    ) -> Result<Form, RecordError> {
        let text = fallback::list_text(value, board_key)?;
        let form = self.detect_form(&text);
        solver.load_with(|grid| match self.cols {
            Some(cols) if form == Form::Flat => {
                fallback::decode_flat(&text, self.values, cols, grid)
            }
            _ => fallback::decode_rows(&text, self.values, grid),
        })?;
        Ok(form)
    }

    /// Decodes the span `value` of a validated record into `solver`, by the fast path if that
    /// accepts it. Fails as [`Self::decode_fallback`] does.
    pub fn decode(
        &self,
        record: Record<'_>,
        value: Range<usize>,
        board_key: &str,
        solver: &mut Solver,
        scratch: &mut Scratch,
    ) -> Result<Form, RecordError> {
        match self.decode_fast(&record.padded[value.start..], solver, scratch) {
            Some((_, form)) => Ok(form),
            None => self.decode_fallback(&record.text[value], board_key, solver),
        }
    }

    /// Writes the board that is now in `solver`, without spaces.
    #[inline(never)]
    pub fn encode(&self, solver: &mut Solver, form: Form, out: &mut Buffer) {
        match solver.planes(MAX_DIGIT) {
            Some((cpu, planes))
                if self.values.empty == 0 && planes.hole_count == 0 && form == Form::Rows =>
            {
                vectorized!(cpu, simd => encode::simd::push_one_digit(simd, planes, out));
            }
            _ => self.encode_longer_values(solver, form, out),
        }
    }

    #[inline(never)]
    fn encode_longer_values(&self, solver: &mut Solver, form: Form, out: &mut Buffer) {
        match solver.planes(MAX_CANDY) {
            Some((cpu, planes)) if planes.nibbles == 1 => {
                let largest = solver.largest_number();
                let is_flat = form == Form::Flat;
                vectorized!(cpu, simd => encode::simd::push_few_colors(simd, planes, largest, self.values, is_flat, out));
            }
            _ if form == Form::Flat => encode::push_flat(solver.grid(), self.values, out),
            _ => encode::push_grid(solver.grid(), self.values, out),
        }
    }
}
