//! Chooses the decoder or encoder for a board's text.
//!
//! What holds `vectorized!` is never inlined: each caller would compile the vector code again, for
//! every instruction set.

use std::ops::Range;

use super::error::RecordError;
use super::record::Record;
use super::respell::{Spelling, respell};
use super::row_pattern::LARGEST_DIGIT;
use super::{encode, fallback, few_colors, multi_digit, one_digit, two_digit};
use crate::buffer::Buffer;
use candymill_base::json::label;
use candymill_board::{CellValues, Cpu, Engine, MAX_CANDY, Solver, vectorized};

/// How somebody's boards are written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Notation {
    pub values: CellValues,
    /// The columns of a board that is a flat list. Without this, it must be a list of rows.
    pub cols: Option<usize>,
}

/// What a board's text was, so that it can be written back in kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Rows,
    Flat,
}

/// Holds a board's text on its way from one decoder to the next.
#[derive(Default)]
pub struct Scratch {
    plain: Buffer,
    codes: Buffer,
}

impl Notation {
    /// Decodes the board that `padded` opens with and gives its length, or declines.
    /// It also declines unless the board is followed by a buffer's slack.
    #[inline(always)]
    pub fn decode_fast(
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

    /// Takes a string that needs no escapes, and ends with its list.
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
        // No early exit, so that the loop is vectorized.
        let needs_escapes =
            content.iter().fold(false, |needs, &byte| needs | (byte < b' ') | (byte == b'"'));
        (rest.starts_with(b"\"") && !needs_escapes).then_some((content.len() + 2, form))
    }

    #[inline(never)]
    fn decode_list(
        &self,
        cpu: Cpu,
        padded: &[u8],
        solver: &mut Solver,
        Scratch { plain, codes }: &mut Scratch,
    ) -> Option<(usize, Form)> {
        let Some(spelling) = Spelling::of_first_cell(padded) else {
            return self.decode_numbers(cpu, padded, solver, codes);
        };
        let len = vectorized!(cpu, simd => respell(simd, padded, spelling, plain))?;
        let (read, form) = self.decode_numbers(cpu, plain.with_slack(), solver, codes)?;
        (read == plain.len()).then_some((len, form))
    }

    #[inline(never)]
    fn decode_numbers(
        &self,
        cpu: Cpu,
        padded: &[u8],
        solver: &mut Solver,
        codes: &mut Buffer,
    ) -> Option<(usize, Form)> {
        if self.values.empty == 0 {
            let planes = solver.planes_to_fill(LARGEST_DIGIT);
            if let Some(len) = vectorized!(cpu, simd => one_digit::decode(simd, padded, planes)) {
                return Some((len, Form::Rows));
            }
        }
        if padded.starts_with(b"[[")
            && let Some(len) =
                vectorized!(cpu, simd => two_digit::squeeze(simd, padded, self.values, codes))
        {
            let planes = solver.planes_to_fill(two_digit::LARGEST_CELL.into());
            let read =
                vectorized!(cpu, simd => one_digit::decode_codes(simd, codes.with_slack(), planes));
            if read == Some(codes.len()) {
                return Some((len, Form::Rows));
            }
        }
        self.decode_multi_digit(cpu, padded, solver)
    }

    fn decode_multi_digit(
        &self,
        cpu: Cpu,
        padded: &[u8],
        solver: &mut Solver,
    ) -> Option<(usize, Form)> {
        let form = self.form_of(padded);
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

    fn form_of(&self, text: &[u8]) -> Form {
        if self.cols.is_some() && fallback::is_flat(text) { Form::Flat } else { Form::Rows }
    }

    /// Decodes any spelling of a value that the walker accepted. `field` is the name that it goes by.
    pub fn decode_fallback(
        &self,
        value: &[u8],
        field: &str,
        solver: &mut Solver,
    ) -> Result<Form, RecordError> {
        let text = fallback::list_text(value, field)?;
        let form = self.form_of(&text);
        solver.load_with(|grid| match self.cols {
            Some(cols) if form == Form::Flat => fallback::flat_list(&text, self.values, cols, grid),
            _ => fallback::matrix(&text, self.values, grid),
        })?;
        Ok(form)
    }

    /// Decodes a value of a record that has been validated.
    pub fn decode(
        &self,
        record: Record<'_>,
        value: Range<usize>,
        field: &str,
        solver: &mut Solver,
        scratch: &mut Scratch,
    ) -> Result<Form, RecordError> {
        match self.decode_fast(&record.padded[value.start..], solver, scratch) {
            Some((_, form)) => Ok(form),
            None => self.decode_fallback(&record.text[value], field, solver),
        }
    }

    /// Writes the board as it is now, without spaces.
    #[inline(never)]
    pub fn encode(&self, solver: &mut Solver, form: Form, out: &mut Buffer) {
        match solver.planes(LARGEST_DIGIT) {
            Some((cpu, planes))
                if self.values.empty == 0 && planes.hole_count == 0 && form == Form::Rows =>
            {
                vectorized!(cpu, simd => one_digit::encode(simd, planes, out));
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
                vectorized!(cpu, simd => few_colors::encode(simd, planes, largest, self.values, is_flat, out));
            }
            _ if form == Form::Flat => encode::push_flat(solver.grid(), self.values, out),
            _ => encode::push_grid(solver.grid(), self.values, out),
        }
    }
}
