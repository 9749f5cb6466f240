//! Rows of one-digit cells have a fixed stride, so one XOR against the expected text both checks and
//! decodes sixteen cells, and one OR writes them.
//!
//! Loads and stores take a whole tile's width, so they reach past a row's end: a decoder masks that
//! off, and an encoder overwrites it.

use fearless_simd::{prelude::*, u8x16, u8x32, u16x8, u16x16};

use super::two_digit::FIRST_CODE;
use candymill_board::HOLE_NUMBER;
use candymill_board::tile::{self, SIDE};

pub const LARGEST_DIGIT: u32 = 9;

/// The two brackets before the first cell.
pub const OPENING: usize = 2;

/// The text of a small board lies within so many bytes.
pub type Window = [u8; 1024];

/// The bytes from cell to cell of the matrix that `text` opens with, if it may have one-digit cells:
/// 2 for `1,2` and 3 for `1, 2`.
#[inline(always)]
pub fn stride(text: &[u8]) -> Option<usize> {
    match text.first_chunk()? {
        [b'[', b'[', _, b',', b' ', _] | [b'[', b'[', _, b']', b',', b' '] => Some(3),
        [b'[', b'[', _, b',' | b']', _, _] => Some(2),
        _ => None,
    }
}

/// The bytes between the first row's brackets, if they can be whole cells.
#[inline(always)]
pub fn row_width<S: Simd, const STRIDE: usize>(simd: S, text: &[u8]) -> Option<usize> {
    let row = text.get(OPENING..)?;
    let width = match u8x32::from_slice(simd, row.get(..32)?).simd_eq(b']').to_bitmask() {
        0 => memchr::memchr(b']', row)?,
        brackets => brackets.trailing_zeros() as usize,
    };
    (width % STRIDE == 1).then_some(width)
}

#[inline(always)]
pub fn is_between_rows<const STRIDE: usize>(text: &[u8; 4]) -> bool {
    let (between_rows, spare_bits) = if STRIDE == 2 { (*b"],[?", 8) } else { (*b"], [", 0) };
    (u32::from_le_bytes(*text) << spare_bits) == (u32::from_le_bytes(between_rows) << spare_bits)
}

/// Reads a board of up to sixteen rows, each `width` bytes wide, and gives its length or declines.
/// `visit` gets each row's number and what [`RowPattern::read`] makes of it.
#[inline(always)]
pub fn read_small<S: Simd, const STRIDE: usize>(
    pattern: &RowPattern<S, STRIDE>,
    window: &Window,
    width: usize,
    mut visit: impl FnMut(usize, u16x16<S>),
) -> Option<usize> {
    // This also shows that every row lies in the window, which spares the bounds checks.
    if width >= SIDE * STRIDE {
        return None;
    }
    let pitch = width + STRIDE + 1;
    let mut wrong = u8x32::splat(pattern.expected[0].token(), 0);
    let mut end = 0;
    tile::while_ascending(
        #[inline(always)]
        |row| {
            let start = OPENING + row * pitch;
            visit(row, pattern.read(&window[start..][..SIDE * STRIDE], &mut wrong));
            end = start + width;
            window[end..].first_chunk().is_some_and(is_between_rows::<STRIDE>)
        },
    );
    let is_board = window[end..].starts_with(b"]]") && wrong.simd_eq(0).all_true();
    is_board.then_some(end + "]]".len())
}

/// Writes a board of up to sixteen rows of cells below 10, and gives its length.
#[inline(always)]
pub fn write_small<S: Simd>(
    (rows, cols): (usize, usize),
    window: &mut Window,
    cells_of_row: impl Fn(usize) -> u16x16<S>,
) -> usize {
    // The limits change nothing, but spare the bounds checks.
    let pitch = 2 * cols.clamp(1, SIDE) + 2;
    window[..OPENING].copy_from_slice(b"[[");
    tile::while_ascending(
        #[inline(always)]
        |row| {
            let start = OPENING + row * pitch;
            put_cells(cells_of_row(row), &mut window[start..]);
            window[start + pitch - "],[".len()..][..4].copy_from_slice(b"],[0");
            row + 1 < rows
        },
    );
    let len = rows * pitch + 1;
    window[len - 1] = b']';
    len
}

/// Writes sixteen cells, each with a comma.
#[inline(always)]
pub fn put_cells<S: Simd>(cells: u16x16<S>, text: &mut [u8]) {
    (cells | u16::from_le_bytes(*b"0,")).to_bytes().store_slice(&mut text[..2 * SIDE]);
}

/// What the text of sixteen cells must look like.
///
/// Compact text is one vector. Spaced text takes two, loaded so that each 128-bit half has the
/// text of the eight cells that belong there: swizzles cannot cross halves.
pub struct RowPattern<S: Simd, const STRIDE: usize> {
    /// Each byte, if all cells were 0.
    expected: [u8x32<S>; 2],
    /// The most that XOR with `expected` may leave: the largest cell, or anything past the row's end.
    tolerance: [u8x32<S>; 2],
}

impl<S: Simd, const STRIDE: usize> RowPattern<S, STRIDE> {
    /// Where the halves of each vector start in the text.
    const HALVES: [[usize; 2]; 2] = if STRIDE == 2 { [[0, 16]; 2] } else { [[0, 24], [8, 32]] };

    /// Where each byte of the vectors is in the text.
    const OFFSETS: [[u8; 32]; 2] = {
        let mut offsets = [[0; 32]; 2];
        let mut byte = 0;
        while byte < 64 {
            offsets[byte / 32][byte % 32] =
                (Self::HALVES[byte / 32][byte / 16 % 2] + byte % 16) as u8;
            byte += 1;
        }
        offsets
    };

    /// For each byte of the vectors, the entry of `cycle` for its place within a cell's text.
    const fn repeating(cycle: [u8; 3]) -> [[u8; 32]; 2] {
        let mut bytes = Self::OFFSETS;
        let mut byte = 0;
        while byte < 64 {
            bytes[byte / 32][byte % 32] = cycle[bytes[byte / 32][byte % 32] as usize % STRIDE];
            byte += 1;
        }
        bytes
    }

    /// Takes the bytes that are left of the row.
    #[inline(always)]
    pub fn of_digits(simd: S, len: usize) -> Self {
        Self::new(simd, len, b'0', LARGEST_DIGIT as u8)
    }

    /// The same for the codes that [`squeeze`](super::two_digit::squeeze) makes.
    #[inline(always)]
    pub fn of_codes(simd: S, len: usize) -> Self {
        Self::new(simd, len, FIRST_CODE, HOLE_NUMBER)
    }

    #[inline(always)]
    fn new(simd: S, len: usize, zero: u8, largest: u8) -> Self {
        let anything = u8x32::splat(simd, u8::MAX);
        let mut pattern = Self { expected: [anything; 2], tolerance: [anything; 2] };
        for vector in 0..2 {
            let in_row = u8x32::load_array(simd, Self::OFFSETS[vector])
                .simd_lt(len.min(SIDE * STRIDE) as u8);
            let at_cells =
                u8x32::load_array(simd, const { Self::repeating([u8::MAX, 0, 0]) }[vector]);
            let separators = u8x32::load_array(simd, const { Self::repeating(*b"\0, ") }[vector]);
            pattern.expected[vector] = (at_cells & zero) | separators;
            pattern.tolerance[vector] = in_row.select(at_cells & largest, anything);
        }
        pattern
    }

    /// Gives the cells of `text` in the low byte of each lane, and sets bits in `wrong` if it does not fit the pattern.
    #[inline(always)]
    pub fn read(&self, text: &[u8], wrong: &mut u8x32<S>) -> u16x16<S> {
        let simd = wrong.token();
        if STRIDE == 2 {
            let cells = u8x32::from_slice(simd, text) ^ self.expected[0];
            *wrong |= cells.saturating_sub(self.tolerance[0]);
            return cells.bitcast();
        }
        let mut cells = [u16x16::splat(simd, 0); 2];
        for (vector, [low, high]) in Self::HALVES.into_iter().enumerate() {
            let bytes = u8x16::from_slice(simd, &text[low..][..16])
                .combine(u8x16::from_slice(simd, &text[high..][..16]));
            let bytes = bytes ^ self.expected[vector];
            *wrong |= bytes.saturating_sub(self.tolerance[vector]);
            // The first vector has four cells of each half, and the second the other four.
            let sources = [[0, 3, 6, 9, 0, 0, 0, 0], [0, 0, 0, 0, 4, 7, 10, 13]][vector];
            let sources = u16x16::block_splat(u16x8::load_array(simd, sources)).to_bytes();
            cells[vector] = bytes.swizzle_dyn_within_blocks(sources).bitcast();
        }
        let in_first_vector = (tile::lane_numbers(simd) & 7).simd_lt(4);
        in_first_vector.select(cells[0], cells[1])
    }
}
