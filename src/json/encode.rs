//! Numbers, and boards of them, as decimal text. A table keeps the digit count out of the branches.

use std::io::Write;

use crate::buffer::Buffer;
use candymill_board::{CellValues, Grid, Outcome};

/// For each 16-bit number: its digits and a comma, with the count of those in the top byte.
static SPELLED: [u64; 1 << 16] = {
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

/// Writes an entry of the table at `at`, and gives the index after its comma.
#[inline(always)]
fn put(spelled: u64, room: &mut [u8], at: usize) -> usize {
    room[at..at + 8].copy_from_slice(&spelled.to_le_bytes());
    // The mask changes nothing, but spares bounds checks.
    at + ((spelled >> 56) & 7) as usize
}

#[inline(always)]
pub fn push_number(number: u64, out: &mut Buffer) {
    let Ok(short) = u16::try_from(number) else { return push_long_number(number, out) };
    let with_comma = put(SPELLED[usize::from(short)], out.spare(0), 0);
    out.advance(with_comma - 1);
}

fn push_long_number(number: u64, out: &mut Buffer) {
    push_number(number / 10_000, out);
    // A leading 1 keeps the zeros of the last four digits.
    out.push(&SPELLED[10_000 + (number % 10_000) as usize].to_le_bytes()[1..5]);
}

/// Writes `text` in quotes, with JSON's escapes.
pub fn push_string(text: &str, out: &mut Buffer) {
    serde_json::to_writer(out, text).expect("a buffer takes any bytes");
}

const ROUNDS: &[u8] = b"\"rounds\":";
const CRUSHED: &[u8] = b"\"crushed\":";

/// The most that [`put_counts`] touches.
pub const LONGEST_COUNTS: usize = 40;

/// As [`push_counts`], for counts that fit 16 bits. Gives the length.
#[inline(always)]
pub fn put_counts(outcome: &Outcome, room: &mut [u8; LONGEST_COUNTS]) -> usize {
    room[..ROUNDS.len()].copy_from_slice(ROUNDS);
    let at = put(SPELLED[usize::from(outcome.rounds as u16)], room, ROUNDS.len());
    room[at..][..CRUSHED.len()].copy_from_slice(CRUSHED);
    put(SPELLED[usize::from(outcome.crushed as u16)], room, at + CRUSHED.len()) - ",".len()
}

/// Writes the fields `rounds` and `crushed`.
#[inline(always)]
pub fn push_counts(outcome: &Outcome, out: &mut Buffer) {
    // There are never more rounds than candies.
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

/// Writes the field `fingerprint`, after a comma.
pub fn push_fingerprint(fingerprint: u128, out: &mut Buffer) {
    write!(out, r#","fingerprint":"{fingerprint:032x}""#).expect("a buffer takes any bytes");
}

/// Writes a list of counts.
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

/// The same, with one check for room.
#[inline(always)]
pub fn push_four_numbers(numbers: [u16; 4], out: &mut Buffer) {
    let room = out.window::<64>();
    room[0] = b'[';
    let mut len = 1;
    for number in numbers {
        len = put(SPELLED[usize::from(number)], room, len);
    }
    room[len - 1] = b']';
    out.advance(len);
}

/// Writes a board without spaces.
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

/// Writes lists of `len` cells, each with a comma after it.
fn push_rows(grid: &Grid, len: usize, values: CellValues, out: &mut Buffer) {
    let rows = grid.cells.chunks_exact(len);
    if values.is_plain() && grid.cells.iter().fold(0, |bits, cell| bits | cell) <= u16::MAX.into() {
        rows.for_each(|row| push_short_row(row, out));
    } else {
        rows.for_each(|row| push_row(row, values, out));
    }
}

/// A value's text as little-endian bytes, and its length. This is for building tables: on long
/// values it takes twice the time of [`push_number`].
#[inline(always)]
pub fn spell_value(value: i32) -> (u128, usize) {
    if let Ok(short) = u16::try_from(value) {
        let spelled = SPELLED[usize::from(short)];
        let len = (spelled >> 56) as usize - ",".len();
        return ((spelled & !(u64::MAX << (8 * len))).into(), len);
    }
    let mut text = 0;
    let mut len = 0;
    let mut rest = value.unsigned_abs();
    while rest > 0 {
        text = (text << 8) | u128::from(b'0' + (rest % 10) as u8);
        len += 1;
        rest /= 10;
    }
    if value < 0 { ((text << 8) | u128::from(b'-'), len + 1) } else { (text, len) }
}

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

#[inline(always)]
fn push_short_row(cells: &[u32], out: &mut Buffer) {
    let spell = |cell: u32| SPELLED[usize::from(cell as u16)];
    let room = out.spare("65535,".len() * cells.len());
    room[0] = b'[';
    let mut len = 1;
    // Look up four before storing any, or each load waits for the address of the store before it.
    let (fours, rest) = cells.as_chunks();
    for &[a, b, c, d] in fours {
        for spelled in [spell(a), spell(b), spell(c), spell(d)] {
            len = put(spelled, room, len);
        }
    }
    for &cell in rest {
        len = put(spell(cell), room, len);
    }
    room[len - 1..len + 1].copy_from_slice(b"],");
    out.advance(len + 1);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_around_every_power_of_ten_are_spelled_as_std_spells_them() {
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
