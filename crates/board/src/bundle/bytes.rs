//! Stabilizes a full bundle of boards of one size, straight from a byte a cell and back.
//!
//! Any sixteen cells in reading order make a word here, in a spare patch. A 9x9 board then takes six
//! transpositions each way in place of nine, and no work of its own. That is about a
//! quarter faster than pushing boards one by one.

use fearless_simd::{prelude::*, u8x16, u8x32, u64x4};

use super::square::{PATCH_SIDE, SPARE, SUMMARY, Square};
use super::{Bundle, cells};
use crate::cpu::{Cpu, prefetch};
use crate::planes::Plane;
use crate::tile::SIDE;
use crate::vectorized;

const WORD_CELLS: usize = 16;

/// The boards whose words are in each vector.
const LANES: usize = 4;

impl Bundle {
    /// Bytes that must follow the last board, since cells are loaded and stored by the word.
    pub const BYTE_SLACK: usize = WORD_CELLS;

    /// Takes [`Self::CAPACITY`] boards in reading order, and leaves only their outcomes in the
    /// bundle. Says whether it could: no byte may be over [`Self::LARGEST_CELL`], even in the slack.
    #[inline(never)]
    pub fn stabilize_bytes(
        &mut self,
        cpu: Cpu,
        (rows, cols): (usize, usize),
        settle_first: bool,
        boards: &[u8],
        stable: &mut [u8],
    ) -> bool {
        self.clear();
        let square = &mut *self.square;
        let size = rows * cols;
        for first in (0..size).step_by(WORD_CELLS) {
            if !read_words(cpu, &boards[first..], size, square) {
                return false;
            }
            prefetch(cpu, share(stable, first, size));
            square.transpose(cpu, SPARE);
            copy_cells(cpu, square, places(first, (rows, cols)));
        }
        for row in 0..rows {
            *square.vector_mut(SUMMARY, row) = Plane([u64::MAX; _]);
        }
        cells::stabilize(cpu, square, (rows, cols), settle_first);
        square.transpose(cpu, SUMMARY);
        // Backwards, because a board's last word spills into the next board.
        for first in (0..size).step_by(WORD_CELLS).rev() {
            let places = places(first, (rows, cols));
            copy_cells(cpu, square, places.map(|(spare, place)| (place, spare)));
            prefetch(cpu, share(&boards[Self::CAPACITY * size..], first, size));
            square.transpose(cpu, SPARE);
            write_words(cpu, square, size, &mut stable[first..]);
        }
        true
    }
}

/// The share of a bundle's bytes, if they are there, to fetch along with the word from `first` on.
/// Memory is then read while the transpositions run, which saves a tenth.
fn share(bytes: &[u8], first: usize, size: usize) -> &[u8] {
    let end = (first + WORD_CELLS).min(size);
    bytes.get(Bundle::CAPACITY * first..Bundle::CAPACITY * end).unwrap_or_default()
}

type RowAndCol = (usize, usize);

/// For each cell of the word from the `first` on: where the transposed spare patch has it, and
/// where it belongs.
fn places(first: usize, (rows, cols): RowAndCol) -> impl Iterator<Item = (RowAndCol, RowAndCol)> {
    let mut row = first / cols;
    let mut col = first % cols;
    (0..WORD_CELLS.min(rows * cols - first)).map(move |cell| {
        let nibble = 2 * (cell % 8) + cell / 8;
        let spare = (SIDE + nibble % PATCH_SIDE, PATCH_SIDE * SPARE.1 + nibble / PATCH_SIDE);
        let place = (row, col);
        (row, col) = if col + 1 < cols { (row, col + 1) } else { (row + 1, 0) };
        (spare, place)
    })
}

/// Copies from the first cell of each pair to the second.
#[inline(never)]
fn copy_cells(cpu: Cpu, square: &mut Square, pairs: impl Iterator<Item = (RowAndCol, RowAndCol)>) {
    vectorized!(cpu, _ => {
        for ((from_row, from_col), (row, col)) in pairs {
            square.0[col][row] = square.0[from_col][from_row];
        }
    });
}

/// Makes a word of every `size`th byte and the fifteen after it: eight are its low nibbles, and
/// eight its high ones. Says whether all fit.
#[inline(never)]
fn read_words(cpu: Cpu, bytes: &[u8], size: usize, square: &mut Square) -> bool {
    vectorized!(cpu, simd => {
        // The limit changes nothing, but spares most bounds checks.
        let size = size.min(SIDE * SIDE);
        let mut bits = u64x4::splat(simd, 0);
        for vector in 0..Bundle::CAPACITY / LANES {
            let boards = &bytes[vector * LANES * size..][..(LANES - 1) * size + WORD_CELLS];
            let first_two = two_boards(simd, boards, &boards[size..]);
            let last_two = two_boards(simd, &boards[2 * size..], &boards[3 * size..]);
            let (low, high) = first_two.deinterleave(last_two);
            bits |= first_two | last_two;
            square.vector_mut(SPARE, vector).set(low | (high << 4));
        }
        bits.to_bytes().simd_le(Bundle::LARGEST_CELL).all_true()
    })
}

#[inline(always)]
fn two_boards<S: Simd>(simd: S, one: &[u8], other: &[u8]) -> u64x4<S> {
    let one = u8x16::from_slice(simd, &one[..WORD_CELLS]);
    one.combine(u8x16::from_slice(simd, &other[..WORD_CELLS])).bitcast()
}

#[inline(never)]
fn write_words(cpu: Cpu, square: &Square, size: usize, bytes: &mut [u8]) {
    const LOW_NIBBLES: u64 = 0x0f0f_0f0f_0f0f_0f0f;
    vectorized!(cpu, simd => {
        let size = size.min(SIDE * SIDE);
        for vector in 0..Bundle::CAPACITY / LANES {
            let boards = &mut bytes[vector * LANES * size..][..(LANES - 1) * size + WORD_CELLS];
            let words: u64x4<_> = square.vector(SPARE, vector).get(simd);
            let (first_two, last_two) = (words & LOW_NIBBLES).interleave((words >> 4) & LOW_NIBBLES);
            let (a, b) = first_two.bitcast::<u8x32<_>>().split();
            let (c, d) = last_two.bitcast::<u8x32<_>>().split();
            for (lane, cells) in [a, b, c, d].into_iter().enumerate() {
                cells.store_slice(&mut boards[lane * size..][..WORD_CELLS]);
            }
        }
    });
}
