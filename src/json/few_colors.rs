//! Writes a board of up to 15 colours, whatever their values, from a table of their text.
//!
//! The planes become a byte for each cell, which is the place of its entry in the table. A cell
//! then takes one load and one store, with no branch. The first of a row has an entry of its own,
//! which closes the row before.

use fearless_simd::{prelude::*, u16x16};

use super::encode::spell_value;
use crate::buffer::Buffer;
use candymill_board::tile::{self, SIDE};
use candymill_board::{CellValues, HOLE, HOLE_NUMBER, Planes};

/// An entry is some text, and its length in the last byte.
const ENTRY: usize = 16;

/// A cell's byte is its entry's offset over this, so that an address can scale it.
const SCALE: usize = 4;

/// Each number has two entries: after a comma, and after the break between rows.
const STEP: usize = ENTRY / SCALE;

/// The byte of an entry without text, which fills the last block.
const NOTHING: u8 = 2 * STEP as u8 * (HOLE_NUMBER + 1);

/// Any byte leads to an entry, which spares the bounds checks.
type Table = [u8; SCALE * 256 + ENTRY];

/// Sixteen entries are shorter than 256 bytes, so a byte can be the offset within this.
type Room = [u8; 256 + ENTRY];

/// Takes planes of one quad, with no number over `largest`.
#[inline(always)]
pub fn encode<S: Simd>(
    simd: S,
    board: &Planes,
    largest: u32,
    values: CellValues,
    is_flat: bool,
    out: &mut Buffer,
) {
    let mut table: Table = [0; _];
    let mut longest = 0;
    for number in 0..=largest {
        let value = values.value(board.candy(number));
        longest = longest.max(enter(&mut table, number as usize, value));
    }
    if board.hole_count > 0 {
        longest = longest.max(enter(&mut table, HOLE_NUMBER.into(), values.value(HOLE)));
    }
    let cells = board.rows * board.cols;
    let most_text =
        cells * (longest + ",".len()) + board.rows * "][".len() + size_of::<Room>() + ENTRY;
    let (text, codes) = out.spare(most_text + cells).split_at_mut(most_text);

    let row_start = tile::lane_numbers(simd)
        .simd_eq(0)
        .select(u16x16::splat(simd, STEP as u16), u16x16::splat(simd, 0));
    board.store_numbers(
        simd,
        codes,
        #[inline(always)]
        |tile, numbers| {
            let codes = numbers << (2 * STEP).ilog2();
            if tile.left_col == 0 && !is_flat { codes | row_start } else { codes }
        },
    );
    codes[0] &= !(STEP as u8);
    codes[cells..][..SIDE].fill(NOTHING);

    // The first cell's comma becomes the last of the opening brackets.
    let brackets = if is_flat { 1 } else { 2 };
    let mut len = brackets - 1;
    for block in codes[..cells.next_multiple_of(SIDE)].as_chunks::<SIDE>().0 {
        let room: &mut Room = text[len..].first_chunk_mut().expect("the text has room");
        let mut at = 0u8;
        for &code in block {
            let entry = &table[SCALE * usize::from(code)..][..ENTRY];
            room[at.into()..][..ENTRY].copy_from_slice(entry);
            at += entry[ENTRY - 1];
        }
        len += usize::from(at);
    }
    text[..brackets].fill(b'[');
    text[len..][..2].copy_from_slice(b"]]");
    out.advance(len + brackets);
}

/// Writes the two entries of `number`, and gives the length of its value's text.
#[inline(always)]
fn enter(table: &mut Table, number: usize, value: i32) -> usize {
    let (text, len) = spell_value(value);
    let after_comma = u128::from(b',') | (text << 8) | ((len as u128 + 1) << 120);
    let row_break = u128::from(u32::from_le_bytes(*b"],[\0"));
    let after_row = row_break | (text << 24) | ((len as u128 + 3) << 120);
    let entries = &mut table[2 * ENTRY * number..][..2 * ENTRY];
    entries[..ENTRY].copy_from_slice(&after_comma.to_le_bytes());
    entries[ENTRY..].copy_from_slice(&after_row.to_le_bytes());
    len
}
