//! Numbers, and boards of them, as decimal text. Tables keep the digit count out of the branches.

use crate::buffer::Buffer;
use crate::grid::Grid;

const TABLE: usize = 10_000;

/// Each number as four digits, with leading zeros.
static PADDED: [[u8; 4]; TABLE] = {
    let (mut table, mut number) = ([[0; 4]; TABLE], 0);
    while number < TABLE {
        let digits = (number / 1000)
            | (number / 100 % 10) << 8
            | (number / 10 % 10) << 16
            | (number % 10) << 24;
        table[number] = (digits as u32 | 0x3030_3030).to_le_bytes();
        number += 1;
    }
    table
};

/// Each number's digits and a comma, with the count of those in the top byte.
static SPELLED: [u64; TABLE] = {
    let (mut table, mut number) = ([0; TABLE], 0);
    while number < TABLE {
        let digits = (number | 1).ilog10() as u64 + 1;
        let text = u32::from_le_bytes(PADDED[number]) as u64 | (b',' as u64) << 32;
        table[number] = text >> (32 - 8 * digits) | (digits + 1) << 56;
        number += 1;
    }
    table
};

/// A number's digits and a comma in the low bytes of a word, and their count.
type Word = (u64, u8);

/// Numbers below this fit a [`Word`].
const WORD_LIMIT: u32 = 10_000_000;

#[inline(always)]
fn short_word(number: u32) -> Word {
    let spelled = SPELLED[number as usize];
    (spelled, (spelled >> 56) as u8)
}

#[inline(always)]
fn any_word(number: u32) -> Word {
    let four = |part: u32| u64::from(u32::from_le_bytes(PADDED[part as usize]));
    let text = four(number / 10_000) >> 8 | four(number % 10_000) << 24 | u64::from(b',') << 56;
    let zeros = (text & 0x0f0f_0f0f_0f0f_0f0f | 1 << 48).trailing_zeros() / 8;
    (text >> (8 * zeros), 8 - zeros as u8)
}

#[inline(always)]
pub fn push_number(number: u64, out: &mut Buffer) {
    let (text, with_comma) = match u32::try_from(number) {
        Ok(short @ ..10_000) => short_word(short),
        _ => return push_long_number(number, out),
    };
    out.spare(0)[..8].copy_from_slice(&text.to_le_bytes());
    out.advance(usize::from(with_comma) - 1);
}

fn push_long_number(number: u64, out: &mut Buffer) {
    push_number(number / TABLE as u64, out);
    out.push(&PADDED[(number % TABLE as u64) as usize]);
}

/// Writes a board without spaces.
pub fn push_grid(grid: &Grid, out: &mut Buffer) {
    let all_below = |limit: u32| grid.cells.iter().fold(true, |all, &cell| all & (cell < limit));
    if all_below(TABLE as u32) {
        push_rows(
            grid,
            out,
            #[inline(always)]
            |row, out| push_words(row, out, short_word),
        );
    } else if all_below(WORD_LIMIT) {
        push_rows(
            grid,
            out,
            #[inline(always)]
            |row, out| push_words(row, out, any_word),
        );
    } else {
        push_rows(grid, out, |row, out| {
            for &cell in row {
                push_number(cell.into(), out);
                out.push(b",");
            }
        });
    }
}

/// `push_cells` ends each cell with a comma.
#[inline(always)]
fn push_rows(grid: &Grid, out: &mut Buffer, push_cells: impl Fn(&[u32], &mut Buffer)) {
    out.push(b"[");
    for row in grid.iter_rows() {
        out.push(b"[");
        push_cells(row, out);
        out.replace_last(b"],");
    }
    out.replace_last(b"]");
}

#[inline(always)]
fn push_words(cells: &[u32], out: &mut Buffer, word: impl Fn(u32) -> Word) {
    let (room, mut len) = (out.spare(8 * cells.len()), 0);
    let mut put = |(text, with_comma): Word| {
        room[len..len + 8].copy_from_slice(&text.to_le_bytes());
        len += usize::from(with_comma);
    };
    // Four lookups before their stores: a load may have to wait for an earlier store's address.
    let (fours, rest) = cells.as_chunks();
    for &[a, b, c, d] in fours {
        [word(a), word(b), word(c), word(d)].into_iter().for_each(&mut put);
    }
    rest.iter().for_each(|&cell| put(word(cell)));
    out.advance(len);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_around_every_power_of_ten_are_spelled_as_std_spells_them() {
        let near_powers = (0..20)
            .flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power), 10u64.pow(power) + 10]);
        for number in (0..20_000).chain(near_powers).chain([u64::MAX]) {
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
