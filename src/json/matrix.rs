//! Chooses the decoder or encoder for a board's text.

use std::ops::Range;

use super::error::RecordError;
use super::record::Record;
use super::{encode, fallback, multi_digit, one_digit};
use crate::board::{Cpu, Engine, Solver, vectorized};
use crate::buffer::Buffer;

const LARGEST_DIGIT: u32 = 9;

/// Decodes the matrix that `padded` opens with and gives its length, or declines.
/// It also declines unless the matrix is followed by a buffer's slack.
#[inline(always)]
pub fn decode_fast(padded: &[u8], solver: &mut Solver) -> Option<usize> {
    let Engine::Tuned(cpu) = solver.engine() else { return None };
    let planes = solver.planes_to_fill(LARGEST_DIGIT);
    match vectorized!(cpu, simd => one_digit::decode(simd, padded, planes)) {
        Some(len) => Some(len),
        None => decode_multi_digit(cpu, padded, solver),
    }
}

fn decode_multi_digit(cpu: Cpu, padded: &[u8], solver: &mut Solver) -> Option<usize> {
    let decode =
        |grid: &mut _| vectorized!(cpu, simd => multi_digit::decode(simd, padded, grid)).ok_or(());
    solver.load_with(decode).ok()
}

/// Decodes any spelling of a value that the walker accepted. `field` is the name that it goes by.
pub fn decode_fallback(value: &[u8], field: &str, solver: &mut Solver) -> Result<(), RecordError> {
    solver.load_with(|grid| fallback::decode(value, field, grid))
}

/// Decodes a value of a record that has been validated.
pub fn decode(
    record: Record<'_>,
    value: Range<usize>,
    field: &str,
    solver: &mut Solver,
) -> Result<(), RecordError> {
    match decode_fast(&record.padded[value.start..], solver) {
        Some(_) => Ok(()),
        None => decode_fallback(&record.text[value], field, solver),
    }
}

/// Writes the board as it is now, without spaces.
#[inline(always)]
pub fn encode(solver: &mut Solver, out: &mut Buffer) {
    match solver.planes(LARGEST_DIGIT) {
        Some((cpu, planes)) => vectorized!(cpu, simd => one_digit::encode(simd, planes, out)),
        None => encode::push_grid(solver.grid(), out),
    }
}
