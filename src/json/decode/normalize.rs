//! SIMD passes that simplify a board's JSON text, so that a faster decoder can read it.
//!
//! - [`to_codes`] turns values of up to two characters, such as `12` or `-1`, into single bytes,
//!   called *codes*, for the one-digit decoder.
//! - [`to_plain_numbers`] turns cells that are all like `3.0`, or all like `"3"`, into integers.
//!
//! Both classify a block of bytes by comparing it with its neighbours, and then compress away the
//! bytes to drop. Neither checks the board's grammar. Instead they make sure that bad text stays
//! bad, so that the decoder which follows declines it.

use candymill_board::{CellValues, HOLE_NUMBER};
use fearless_simd::prelude::*;
use fearless_simd::{mask8x32, u8x32};

use crate::buffer::Buffer;

/// The number of bytes that are rewritten in one step.
const BLOCK: usize = 32;

/// The code of an empty cell in the output of [`to_codes`]. The codes of the candies and of a hole
/// follow it.
pub const FIRST_CODE: u8 = 0x80;

/// The largest cell that [`to_codes`] has a code for.
pub const MAX_CODED_CELL: u8 = 15;

/// Copies the text up to its first `]]` to `codes`, with one byte for each value of up to two
/// characters, such as 12 or -1. Returns the length of the original text, or declines early if a
/// value is plainly too long.
///
/// Each value's last character is replaced by the code of its cell, and its first is dropped, as is
/// a space after a comma. What is left has the fixed stride that the one-digit decoder needs, and
/// that decoder does all the checking: any other value leaves two bytes, or a bad code.
#[inline(always)]
pub fn to_codes<S: Simd>(
    simd: S,
    text: &[u8],
    values: CellValues,
    codes: &mut Buffer,
) -> Option<usize> {
    let all = |byte: u8| u8x32::splat(simd, byte);
    // A value that is absent or too long becomes 0x80, which no value of two characters equals.
    let as_byte = |value: Option<i32>| {
        all(value.filter(|&value| value > -10).map_or(0x80, |value| value as u8))
    };
    let empty = as_byte(Some(values.empty));
    let hole = as_byte(values.hole);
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
        // A candy that is too large becomes 0x7f, a bad code.
        let candy = value.simd_le(MAX_CODED_CELL - offset).select(value + offset, all(0x7f));
        let filled = value.simd_eq(hole).select(all(HOLE_NUMBER), candy);
        let cell = value.simd_eq(empty).select(all(0), filled);
        // Bytes of the input are capped below the first code, so that none can be mistaken for one.
        let coded = is_digit.select(cell | FIRST_CODE, bytes.min(all(FIRST_CODE - 1)));

        let kept = !(is_first_of_two | (bytes.simd_eq(b' ') & before.simd_eq(b',')));
        coded.compress(kept).store_array(codes.window());
        let ends = (bytes.simd_eq(b']') & before.simd_eq(b']')).to_bitmask();
        // This selects the bytes up to the first `]]`, or all of them if there is none.
        let up_to_end = ends ^ ends.wrapping_sub(1);
        if ((is_digit & digit_follows & !is_first_of_two).to_bitmask() & up_to_end) != 0 {
            return None;
        }
        codes.advance((kept.to_bitmask() & up_to_end).count_ones() as usize);
        if ends != 0 {
            return Some(start + ends.trailing_zeros() as usize + 1);
        }
    }
    None
}

/// A way of writing a cell other than as a plain integer: `3.0` or `"3"`.
#[derive(Clone, Copy, PartialEq)]
pub enum CellFormat {
    Float,
    Quoted,
}

impl CellFormat {
    /// Returns the format of the first cell of the list at the start of `text`, or `None` if it is
    /// neither of the two.
    #[inline(always)]
    pub fn from_first_cell(text: &[u8]) -> Option<Self> {
        let cell = text.strip_prefix(b"[[").or_else(|| text.strip_prefix(b"["))?;
        if cell.starts_with(b"\"") {
            return Some(Self::Quoted);
        }
        let after_digits = cell.iter().find(|&&byte| !byte.is_ascii_digit() && byte != b'-')?;
        (*after_digits == b'.').then_some(Self::Float)
    }
}

/// Copies the list at the start of `text` to `plain`, without the `.0` or the quotes of its cells.
/// Returns the length of the original list, or `None` to decline.
///
/// Only what is sure to change no value is dropped. Anything else stays in the text, where the
/// decoders of plain numbers decline it.
#[inline(always)]
pub fn to_plain_numbers<S: Simd>(
    simd: S,
    text: &[u8],
    format: CellFormat,
    plain: &mut Buffer,
) -> Option<usize> {
    let is_flat = !text.starts_with(b"[[");
    plain.clear();
    // The first quote of a flat list comes before the first block, so it is dropped here.
    if is_flat && format == CellFormat::Quoted {
        let first = text.get(MARGIN)?;
        if !first.is_ascii_digit() && *first != b'-' {
            return None;
        }
        plain.push(b"[");
    } else {
        plain.push(text.get(..MARGIN)?);
    }
    for start in (MARGIN..).step_by(BLOCK) {
        let block = Block { simd, text: text.get(start - MARGIN..)?.first_chunk()? };
        let (dropped, wrong) = match format {
            CellFormat::Float => (block.zero_fractions(), 0),
            CellFormat::Quoted => (block.is(0, b'"'), block.unpaired_quotes().to_bitmask()),
        };
        let mut ends = block.is(0, b']').to_bitmask();
        if !is_flat {
            ends &= block.is(-1, b']').to_bitmask();
        }
        let up_to_end = ends ^ ends.wrapping_sub(1);
        if (wrong & up_to_end) != 0 {
            return None;
        }
        block.bytes(0).compress(!dropped).store_array(plain.window());
        plain.advance(((!dropped).to_bitmask() & up_to_end).count_ones() as usize);
        if ends != 0 {
            return Some(start + ends.trailing_zeros() as usize + 1);
        }
    }
    None
}

/// The number of bytes on each side of a [`Block`] that are loaded as context.
const MARGIN: usize = 2;

/// A block of text with a margin on each side.
///
/// Each method returns a lane for every byte of the block. Where it takes an `offset`, the lane
/// describes the byte that lies `offset` bytes further on.
struct Block<'a, S> {
    simd: S,
    text: &'a [u8; MARGIN + BLOCK + MARGIN],
}

impl<S: Simd> Block<'_, S> {
    #[inline(always)]
    fn bytes(&self, offset: isize) -> u8x32<S> {
        u8x32::from_slice(self.simd, &self.text[MARGIN.wrapping_add_signed(offset)..][..BLOCK])
    }

    #[inline(always)]
    fn is(&self, offset: isize, byte: u8) -> mask8x32<S> {
        self.bytes(offset).simd_eq(byte)
    }

    #[inline(always)]
    fn is_digit(&self, offset: isize) -> mask8x32<S> {
        (self.bytes(offset) ^ b'0').simd_le(9)
    }

    #[inline(always)]
    fn is_in_number(&self, offset: isize) -> mask8x32<S> {
        self.is_digit(offset) | self.is(offset, b'-')
    }

    /// Marks both bytes of each `.0` that follows a digit and ends its cell.
    #[inline(always)]
    fn zero_fractions(&self) -> mask8x32<S> {
        self.starts_zero_fraction(0) | self.starts_zero_fraction(-1)
    }

    /// Marks the point of each `.0` that follows a digit and ends its cell.
    #[inline(always)]
    fn starts_zero_fraction(&self, offset: isize) -> mask8x32<S> {
        let ends_cell = self.is(offset + 2, b',') | self.is(offset + 2, b']');
        self.is_digit(offset - 1) & self.is(offset, b'.') & self.is(offset + 1, b'0') & ends_cell
    }

    /// Marks the numbers that lack a quote on either side, and the quotes that do not open or close
    /// exactly one number.
    #[inline(always)]
    fn unpaired_quotes(&self) -> mask8x32<S> {
        let is_enclosed =
            (self.is_in_number(-1) | self.is(-1, b'"')) & (self.is_in_number(1) | self.is(1, b'"'));
        let has_one_number = self.is_in_number(-1) ^ self.is_in_number(1);
        (self.is_in_number(0) & !is_enclosed) | (self.is(0, b'"') & (is_enclosed | !has_one_number))
    }
}
