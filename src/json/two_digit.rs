//! Turns a board whose values have up to two characters, such as 12 or -1, into one of single bytes.
//!
//! Each value's last character is replaced by a code for its cell, and its first is squeezed out,
//! as is a space after a comma. What is left has the fixed stride that the one-digit decoder needs,
//! and that decoder does all the checking: any other value leaves two bytes, or a bad code.

use fearless_simd::{prelude::*, u8x32};

use crate::buffer::Buffer;
use candymill_board::{CellValues, HOLE_NUMBER};

/// The code of an empty cell. Those of candies and of a hole follow it.
pub const FIRST_CODE: u8 = 0x80;

/// The largest cell that has a code.
pub const LARGEST_CELL: u8 = 15;

const BLOCK: usize = 32;

/// Rewrites the text up to its first `]]` into `codes`, and gives its length. Declines early if a
/// value is plainly too long.
#[inline(always)]
pub fn squeeze<S: Simd>(
    simd: S,
    text: &[u8],
    values: CellValues,
    codes: &mut Buffer,
) -> Option<usize> {
    let all = |byte: u8| u8x32::splat(simd, byte);
    // As a byte, or as one that no value of two characters gives.
    let mark = |value: Option<i32>| {
        all(value.filter(|&value| value > -10).map_or(0x80, |value| value as u8))
    };
    let empty = mark(Some(values.empty));
    let hole = mark(values.hole);
    let offset = values.offset() as u8;
    codes.clear();
    codes.push(text.get(..1)?);
    for start in (1..).step_by(BLOCK) {
        let around: &[u8; BLOCK + 2] = text.get(start - 1..)?.first_chunk()?;
        let before = u8x32::from_slice(simd, &around[..BLOCK]);
        let bytes = u8x32::from_slice(simd, &around[1..][..BLOCK]);
        let after = u8x32::from_slice(simd, &around[2..]);
        let digit = bytes ^ b'0';
        let is_digit = digit.simd_le(9);
        let digit_follows = (after ^ b'0').simd_le(9);
        let is_inside_value = (before ^ b'0').simd_le(9) | before.simd_eq(b'-');
        let is_first_of_two =
            (bytes.simd_eq(b'1') | bytes.simd_eq(b'-')) & digit_follows & !is_inside_value;

        let tens = before.simd_eq(b'1').select(all(10), all(0));
        let value = before.simd_eq(b'-').select(all(0) - digit, digit + tens);
        let candy = value.simd_le(LARGEST_CELL - offset).select(value + offset, all(0x7f));
        let filled = value.simd_eq(hole).select(all(HOLE_NUMBER), candy);
        let cell = value.simd_eq(empty).select(all(0), filled);
        // The input's own bytes must not pass for codes.
        let coded = is_digit.select(cell | FIRST_CODE, bytes.min(all(FIRST_CODE - 1)));

        let kept = !(is_first_of_two | (bytes.simd_eq(b' ') & before.simd_eq(b',')));
        coded.compress(kept).store_array(codes.window());
        let ends = (bytes.simd_eq(b']') & before.simd_eq(b']')).to_bitmask();
        let on_board = ends ^ ends.wrapping_sub(1);
        if ((is_digit & digit_follows & !is_first_of_two).to_bitmask() & on_board) != 0 {
            return None;
        }
        codes.advance((kept.to_bitmask() & on_board).count_ones() as usize);
        if ends != 0 {
            return Some(start + ends.trailing_zeros() as usize + 1);
        }
    }
    None
}
