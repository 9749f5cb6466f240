//! Turns a board whose cells are all written `3.0`, or all `"3"`, into one of plain numbers.
//!
//! Only what is sure to change no value is dropped. Anything else stays in the text, where the
//! decoders of plain numbers decline it.

use fearless_simd::{mask8x32, prelude::*, u8x32};

use crate::buffer::Buffer;

const BLOCK: usize = 32;

/// Bytes that are looked at on each side of a block.
const MARGIN: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    Float,
    Quoted,
}

impl Spelling {
    /// That of the first cell of a list, unless it is plain.
    #[inline(always)]
    pub fn of_first_cell(text: &[u8]) -> Option<Self> {
        let cell = text.strip_prefix(b"[[").or_else(|| text.strip_prefix(b"["))?;
        if cell.starts_with(b"\"") {
            return Some(Self::Quoted);
        }
        let after_digits = cell.iter().find(|&&byte| !byte.is_ascii_digit() && byte != b'-')?;
        (*after_digits == b'.').then_some(Self::Float)
    }
}

/// Rewrites the list that `text` opens with into `plain`, and gives its length or declines.
#[inline(always)]
pub fn respell<S: Simd>(
    simd: S,
    text: &[u8],
    spelling: Spelling,
    plain: &mut Buffer,
) -> Option<usize> {
    let is_flat = !text.starts_with(b"[[");
    plain.clear();
    // The first quote of a flat list lies within the margin.
    if is_flat && spelling == Spelling::Quoted {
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
        let (dropped, wrong) = match spelling {
            Spelling::Float => (block.zero_fractions(), 0),
            Spelling::Quoted => (block.is(0, b'"'), block.unpaired_quotes().to_bitmask()),
        };
        let mut ends = block.is(0, b']').to_bitmask();
        if !is_flat {
            ends &= block.is(-1, b']').to_bitmask();
        }
        let on_board = ends ^ ends.wrapping_sub(1);
        if (wrong & on_board) != 0 {
            return None;
        }
        block.bytes(0).compress(!dropped).store_array(plain.window());
        plain.advance(((!dropped).to_bitmask() & on_board).count_ones() as usize);
        if ends != 0 {
            return Some(start + ends.trailing_zeros() as usize + 1);
        }
    }
    None
}

/// Each method answers for every byte of the block, about the byte that is `offset` further on.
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

    /// Both bytes of each `.0` that follows a digit and ends its cell.
    #[inline(always)]
    fn zero_fractions(&self) -> mask8x32<S> {
        self.starts_zero_fraction(0) | self.starts_zero_fraction(-1)
    }

    #[inline(always)]
    fn starts_zero_fraction(&self, offset: isize) -> mask8x32<S> {
        let ends_cell = self.is(offset + 2, b',') | self.is(offset + 2, b']');
        self.is_digit(offset - 1) & self.is(offset, b'.') & self.is(offset + 1, b'0') & ends_cell
    }

    /// Numbers that lack a quote on either side, and quotes that do not open or close just one number.
    #[inline(always)]
    fn unpaired_quotes(&self) -> mask8x32<S> {
        let is_enclosed =
            (self.is_in_number(-1) | self.is(-1, b'"')) & (self.is_in_number(1) | self.is(1, b'"'));
        let has_one_number = self.is_in_number(-1) ^ self.is_in_number(1);
        (self.is_in_number(0) & !is_enclosed) | (self.is(0, b'"') & (is_enclosed | !has_one_number))
    }
}
