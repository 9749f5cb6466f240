//! Numbers, and boards of them, as decimal text. A table keeps the digit count out of the branches.

use crate::board::{Grid, Outcome};
use crate::buffer::Buffer;

/// For each 16-bit number: its digits and a comma, with the count of those in the top byte.
static SPELLED: [u64; 1 << 16] = {
    let (mut table, mut number) = ([0; 1 << 16], 0);
    while number < table.len() {
        let (leading, last) = (number / 10, b'0' as u64 + number as u64 % 10);
        let (text, len) =
            if leading == 0 { (0, 0) } else { (table[leading], (table[leading] >> 56) - 1) };
        let digits = text & ((1 << (8 * len)) - 1);
        table[number] = digits | (last | (b',' as u64) << 8) << (8 * len) | (len + 2) << 56;
        number += 1;
    }
    table
};

/// Writes an entry of the table at `at`, and gives the index after its comma.
#[inline(always)]
fn put(spelled: u64, room: &mut [u8], at: usize) -> usize {
    room[at..at + 8].copy_from_slice(&spelled.to_le_bytes());
    at + (spelled >> 56) as usize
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

/// Writes the fields `rounds` and `crushed`.
#[inline(always)]
pub fn push_counts(outcome: &Outcome, out: &mut Buffer) {
    out.push(b"\"rounds\":");
    push_number(outcome.rounds, out);
    out.push(b",\"crushed\":");
    push_number(outcome.crushed, out);
}

/// Writes a board without spaces.
pub fn push_grid(grid: &Grid, out: &mut Buffer) {
    let all_short = grid.largest_candy() <= u16::MAX.into();
    out.push(b"[");
    for row in grid.iter_rows() {
        if all_short { push_short_row(row, out) } else { push_row(row, out) }
    }
    out.replace_last(b"]");
}

fn push_row(cells: &[u32], out: &mut Buffer) {
    out.push(b"[");
    for &cell in cells {
        push_number(cell.into(), out);
        out.push(b",");
    }
    out.replace_last(b"],");
}

#[inline(always)]
fn push_short_row(cells: &[u32], out: &mut Buffer) {
    let spell = |cell: u32| SPELLED[usize::from(cell as u16)];
    let (room, mut len) = (out.spare("65535,".len() * cells.len()), 1);
    room[0] = b'[';
    // Four lookups before their stores: a load may have to wait for an earlier store's address.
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
            if let Ok(cell) = u32::try_from(number) {
                push_grid(&Grid { rows: 1, cols: 2, cells: vec![cell, 0] }, &mut text);
                expected += &format!("[[{cell},0]]");
            }
            assert_eq!(*text, *expected.as_bytes());
        }
    }
}
