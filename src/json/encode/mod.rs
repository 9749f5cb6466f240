//! Writes numbers, strings and boards as JSON without spaces.
//!
//! Numbers are copied from a table of the text of every 16-bit value, so that no branch depends on
//! how many digits they have. The board encoders in this file work from a [`Grid`] and can write
//! any board. Those in [`simd`] are faster, and work straight from the forms that the SIMD kernels
//! use.
//!
//! A function named `push_*` appends to a [`Buffer`], which grows. One named `put_*` writes into
//! space that the caller has already reserved.

pub(super) mod simd;

use std::io::{Cursor, Write};

use candymill_board::{CellValues, Grid, Outcome};
pub use simd::{max_bitsliced_len, push_bitsliced, put_bitsliced};

use crate::buffer::Buffer;

/// The text of each 16-bit number: its digits and a comma as little-endian bytes, with their count
/// in the top byte.
static DECIMALS: [u64; 1 << 16] = {
    let mut table = [0; 1 << 16];
    let mut number = 0;
    while number < table.len() {
        // All digits but the last come from an earlier entry.
        let earlier = table[number / 10];
        let len = if number < 10 { 0 } else { (earlier >> 56) - 1 };
        let leading = earlier & ((1 << (8 * len)) - 1);
        let ending = u16::from_le_bytes([b'0' + (number % 10) as u8, b',']) as u64;
        table[number] = leading | (ending << (8 * len)) | ((len + 2) << 56);
        number += 1;
    }
    table
};

/// Writes an entry of [`DECIMALS`] at `at`, and returns the index after its comma. It overwrites
/// eight bytes, however short the number is.
#[inline(always)]
fn put_entry(entry: u64, text: &mut [u8], at: usize) -> usize {
    text[at..at + 8].copy_from_slice(&entry.to_le_bytes());
    // The mask changes nothing, but lets the compiler remove bounds checks.
    at + ((entry >> 56) & 7) as usize
}

#[inline(always)]
pub fn push_number(number: u64, out: &mut Buffer) {
    let Ok(short) = u16::try_from(number) else { return push_long_number(number, out) };
    let with_comma = put_entry(DECIMALS[usize::from(short)], out.spare(0), 0);
    out.advance(with_comma - 1);
}

/// Writes a number that is too large for the table, four digits at a time.
fn push_long_number(number: u64, out: &mut Buffer) {
    push_number(number / 10_000, out);
    // Looking the last four digits up with a 1 in front keeps their leading zeros.
    out.push(&DECIMALS[10_000 + (number % 10_000) as usize].to_le_bytes()[1..5]);
}

pub fn push_string(text: &str, out: &mut Buffer) {
    serde_json::to_writer(out, text).expect("a buffer takes any bytes");
}

const ROUNDS: &[u8] = b"\"rounds\":";
const CRUSHED: &[u8] = b"\"crushed\":";

/// The most bytes that [`put_counts`] overwrites.
pub const MAX_COUNTS_LEN: usize = 40;

/// Writes the fields `rounds` and `crushed`, which must fit 16 bits, and returns the length of
/// their text.
#[inline(always)]
pub fn put_counts(outcome: &Outcome, text: &mut [u8; MAX_COUNTS_LEN]) -> usize {
    text[..ROUNDS.len()].copy_from_slice(ROUNDS);
    let at = put_entry(DECIMALS[usize::from(outcome.rounds as u16)], text, ROUNDS.len());
    text[at..][..CRUSHED.len()].copy_from_slice(CRUSHED);
    put_entry(DECIMALS[usize::from(outcome.crushed as u16)], text, at + CRUSHED.len()) - ",".len()
}

/// Writes the fields `rounds` and `crushed`, with a comma between them.
#[inline(always)]
pub fn push_counts(outcome: &Outcome, out: &mut Buffer) {
    // There are never more rounds than crushed candies, so one check covers both.
    if outcome.crushed <= u16::MAX.into() {
        let len = put_counts(outcome, out.window());
        return out.advance(len);
    }
    out.push(ROUNDS);
    push_number(outcome.rounds, out);
    out.push(b",");
    out.push(CRUSHED);
    push_number(outcome.crushed, out);
}

/// Returns a comma and the field `fingerprint`.
#[inline(always)]
pub fn fingerprint_field(fingerprint: u128) -> [u8; 49] {
    let mut text = *br#","fingerprint":"00000000000000000000000000000000""#;
    for (digits, byte) in text[16..].as_chunks_mut().0.iter_mut().zip(fingerprint.to_be_bytes()) {
        *digits = [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]);
    }
    text
}

#[inline(always)]
pub fn push_numbers(numbers: impl IntoIterator<Item = u64>, out: &mut Buffer) {
    out.push(b"[");
    let start = out.len();
    for number in numbers {
        push_number(number, out);
        out.push(b",");
    }
    if out.len() == start { out.push(b"]") } else { out.replace_last(b"]") }
}

/// Writes a list of four numbers, with a single check of the buffer's capacity.
#[inline(always)]
pub fn push_four_numbers(numbers: [u16; 4], out: &mut Buffer) {
    let text = out.window::<64>();
    text[0] = b'[';
    let mut len = 1;
    for number in numbers {
        len = put_entry(DECIMALS[usize::from(number)], text, len);
    }
    text[len - 1] = b']';
    out.advance(len);
}

/// Writes a board as a list of rows.
pub fn push_grid(grid: &Grid, values: CellValues, out: &mut Buffer) {
    out.push(b"[");
    push_rows(grid, grid.cols, values, out);
    out.replace_last(b"]");
}

/// Writes a board as one list of cells.
pub fn push_flat(grid: &Grid, values: CellValues, out: &mut Buffer) {
    push_rows(grid, grid.cells.len(), values, out);
    out.truncate(out.len() - 1);
}

/// Writes the cells as lists of `len`, with a comma after each list.
fn push_rows(grid: &Grid, len: usize, values: CellValues, out: &mut Buffer) {
    let rows = grid.cells.chunks_exact(len);
    if values.is_plain() && grid.cells.iter().fold(0, |bits, cell| bits | cell) <= u16::MAX.into() {
        rows.for_each(|row| push_short_row(row, out));
    } else {
        rows.for_each(|row| push_row(row, values, out));
    }
}

/// Writes `value` at the start of `text`, and returns its length. It may overwrite eleven bytes.
#[inline(always)]
fn put_value(value: i32, text: &mut [u8]) -> usize {
    let Ok(short) = u16::try_from(value.unsigned_abs()) else { return put_long_value(value, text) };
    text[0] = b'-';
    put_entry(DECIMALS[usize::from(short)], text, usize::from(value < 0)) - ",".len()
}

#[cold]
fn put_long_value(value: i32, text: &mut [u8]) -> usize {
    let mut cursor = Cursor::new(text);
    write!(cursor, "{value}").expect("the text has room");
    cursor.position() as usize
}

/// Writes the values of any cells as a list, with a comma after it.
fn push_row(cells: &[u32], values: CellValues, out: &mut Buffer) {
    out.push(b"[");
    for &cell in cells {
        let value = values.value(cell);
        if value < 0 {
            out.push(b"-");
        }
        push_number(value.unsigned_abs().into(), out);
        out.push(b",");
    }
    out.replace_last(b"],");
}

/// Writes cells that are their own values and fit 16 bits as a list, with a comma after it.
#[inline(always)]
fn push_short_row(cells: &[u32], out: &mut Buffer) {
    let look_up = |cell: u32| DECIMALS[usize::from(cell as u16)];
    let text = out.spare("65535,".len() * cells.len());
    text[0] = b'[';
    let mut len = 1;
    // Four entries are loaded before any is stored. Otherwise each load waits for the address of
    // the store before it.
    let (fours, rest) = cells.as_chunks();
    for &[a, b, c, d] in fours {
        for entry in [look_up(a), look_up(b), look_up(c), look_up(d)] {
            len = put_entry(entry, text, len);
        }
    }
    for &cell in rest {
        len = put_entry(look_up(cell), text, len);
    }
    text[len - 1..len + 1].copy_from_slice(b"],");
    out.advance(len + 1);
}

#[cfg(test)]
mod tests {
    use candymill_base::random::Rng;
    use candymill_board::testing::{SIDES, random_grid, with_holes};
    use candymill_board::{Cpu, Engine, Solver};

    use super::*;
    use crate::json::{Form, Notation};

    #[test]
    fn boards_of_few_colours_are_written_as_their_grids_are() {
        let random = &mut Rng::new(1, 0);
        let up_to_fifteen = Vec::from_iter(0..=15);
        let palettes = [&up_to_fifteen[..], &[10, 15], &[0, 7, 2, 2000], &[0, 65_535]];
        for _ in 0..300 {
            let (rows, cols) = (random.pick(&SIDES), random.pick(&SIDES));
            let mut grid = random_grid(rows, cols, random.pick(&palettes), random);
            let empty = random.pick(&[0, 0, -1, -9_999, -10_000, i32::MIN]);
            let values = CellValues::new(empty, Some(-2)).unwrap();
            if random.below(4) == 0 {
                grid = with_holes(grid, random);
            }
            let (mut as_rows, mut as_flat) = Default::default();
            push_grid(&grid, values, &mut as_rows);
            push_flat(&grid, values, &mut as_flat);
            for cpu in Cpu::available() {
                let mut solver = Solver::new(Engine::Simd(cpu));
                solver.load(&grid);
                for (form, expected) in [(Form::Rows, &as_rows), (Form::Flat, &as_flat)] {
                    let mut text = Buffer::default();
                    Notation { values, cols: None }.encode(&mut solver, form, &mut text);
                    assert!(*text == **expected, "{} on {grid:?}", cpu.name());
                }
            }
        }
    }

    #[test]
    fn numbers_around_every_power_of_ten_are_written_as_std_writes_them() {
        let near_powers = (0..20)
            .flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power), 10u64.pow(power) + 10]);
        for number in (0..70_000).chain(near_powers).chain([u64::MAX]) {
            let mut text = Buffer::default();
            push_number(number, &mut text);
            let mut expected = number.to_string();
            if let Ok(cell @ ..=candymill_board::MAX_CANDY) = u32::try_from(number) {
                let grid = Grid { rows: 1, cols: 2, cells: vec![cell, 0] };
                push_grid(&grid, CellValues::default(), &mut text);
                expected += &format!("[[{cell},0]]");
            }
            assert_eq!(*text, *expected.as_bytes());
        }
    }
}
