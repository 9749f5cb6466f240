//! Converts rows of cells to [bit planes](super::Planes) and back, one *tile* of 16 by 16 cells and
//! one nibble of each cell at a time.
//!
//! Sixteen rows of four-bit cells fit four vectors, in *packed* form: the row at height `h` above
//! the tile's bottom goes to nibble `h / 4` of vector `h % 4`. Swapping "which vector" with "which
//! bit of the nibble" then leaves bit `k` of that row at bit `h` of vector `k`, which is plane `k`.
//! That swap is [`transpose`], and it is its own inverse.

use fearless_simd::prelude::*;
use fearless_simd::{mask16x16, u8x16, u16x16};

/// The side of a tile, in cells.
pub const SIDE: usize = 16;

/// Four planes of a tile: a lane is a column, with its bottom cell in bit 0.
pub type TilePlanes<S> = [u16x16<S>; 4];

/// The position and size of a tile on its board. Tiles are laid from the bottom left, so only those
/// at the top and on the right can be partial.
#[derive(Clone, Copy)]
pub struct Tile {
    /// The number of board rows under this tile.
    pub(crate) floor: usize,
    /// The board row at the top of this tile.
    pub(crate) top_row: usize,
    /// The number of rows in this tile, at most 16.
    pub rows: usize,
    /// The board column at the left of this tile.
    pub left_col: usize,
    /// The number of columns in this tile, at most 16.
    pub cols: usize,
}

/// Calls `visit` with each tile of a board, from top to bottom and from right to left.
///
/// In that order a writer may store whole vectors, because whatever spills past the end of a row is
/// overwritten later.
#[inline(always)]
pub(crate) fn for_each(rows: usize, cols: usize, mut visit: impl FnMut(Tile)) {
    // One tile is the commonest case. Compiling it without the loops saves 40% of its time.
    if rows <= SIDE && cols <= SIDE {
        return visit(Tile::whole(rows, cols));
    }
    for_each_looped(rows, cols, visit);
}

/// Calls `visit` with each tile of a board, from top to bottom and from right to left, without
/// compiling a separate copy of `visit` for boards of one tile. Use it where those boards are
/// handled apart.
#[inline(always)]
pub fn for_each_looped(rows: usize, cols: usize, mut visit: impl FnMut(Tile)) {
    for floor in (0..rows.div_ceil(SIDE)).rev().map(|level| level * SIDE) {
        let height = (rows - floor).min(SIDE);
        let top_row = rows - floor - height;
        for left_col in (0..cols.div_ceil(SIDE)).rev().map(|strip| strip * SIDE) {
            let width = (cols - left_col).min(SIDE);
            visit(Tile { floor, top_row, rows: height, left_col, cols: width });
        }
    }
}

impl Tile {
    /// Returns the only tile of a board of at most 16 by 16.
    #[inline(always)]
    pub fn whole(rows: usize, cols: usize) -> Self {
        debug_assert!(rows.max(cols) <= SIDE);
        Self { floor: 0, top_row: 0, rows, left_col: 0, cols }
    }

    /// Builds the tile's planes from its rows. `read` is called with the number of each board row,
    /// from the top, and returns its four-bit cells. Lanes past the board's edge may hold anything.
    #[inline(always)]
    pub fn pack<S: Simd>(self, simd: S, mut read: impl FnMut(usize) -> u16x16<S>) -> TilePlanes<S> {
        let empty = u16x16::splat(simd, 0);
        let mut packed = [empty; 4];
        for row in self.top_row..self.top_row + self.rows {
            // Each new row goes to height 0, and moves the earlier rows up by one.
            let [a, b, c, d] = packed;
            packed = [(d << 4) | read(row), a, b, c];
        }
        let on_board = self.lanes_on_board(simd);
        for vector in &mut packed {
            *vector = on_board.select(*vector, empty);
        }
        transpose(packed)
    }

    /// Splits the tile's planes into rows. `visit` is called with the number and the four-bit cells
    /// of each board row, from the top.
    #[inline(always)]
    pub fn unpack<S: Simd>(self, planes: TilePlanes<S>, mut visit: impl FnMut(usize, u16x16<S>)) {
        let mut packed = self.top_aligned_rows(planes);
        for row in self.top_row..self.top_row + self.rows {
            let [a, b, c, d] = packed;
            visit(row, d >> 12);
            packed = [d << 4, a, b, c];
        }
    }

    /// Returns the rows of `planes` in packed form, shifted up so that the top row is at height 15,
    /// as in a full tile.
    #[inline(always)]
    pub fn top_aligned_rows<S: Simd>(self, mut planes: TilePlanes<S>) -> [u16x16<S>; 4] {
        for plane in &mut planes {
            *plane <<= (SIDE - self.rows) as u32;
        }
        transpose(planes)
    }

    /// Returns the mask of the lanes whose columns are on the board.
    #[inline(always)]
    pub fn lanes_on_board<S: Simd>(self, simd: S) -> mask16x16<S> {
        lane_numbers(simd).simd_lt(self.cols as u16)
    }

    /// Whether all of a plane's bits lie on the board.
    pub(super) fn contains<S: Simd>(self, plane: u16x16<S>) -> bool {
        let height = |col: usize| if col < self.cols { self.rows } else { 0 };
        (0..SIDE).all(|col| u32::from(plane[col]) >> height(col) == 0)
    }

    /// Iterates over the tile's rows from the top.
    #[inline(always)]
    pub(super) fn iter_rows(self) -> impl Iterator<Item = Row> {
        let bottom_row = self.top_row + self.rows - 1;
        (0..self.rows.min(SIDE))
            .rev()
            .map(move |height| Row { number: bottom_row - height, height })
    }
}

/// Calls `visit` with 0, 1 and so on up to 15, until it returns false. The loop is unrolled, so
/// that each call has constant shifts and indices.
#[inline(always)]
pub fn unrolled_while(mut visit: impl FnMut(usize) -> bool) {
    macro_rules! rows {
        ($($row:literal)*) => {$(
            if !visit($row) {
                return;
            }
        )*};
    }
    rows!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14);
    visit(15);
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    /// The row's number on the board, counted from the top.
    pub number: usize,
    /// The row's height above the bottom of the tile.
    pub height: usize,
}

/// Loads the first sixteen of `bytes`, each into a 16-bit lane. Panics if there are fewer.
#[inline(always)]
pub fn widen_row<S: Simd>(simd: S, bytes: &[u8]) -> u16x16<S> {
    let (left, right) = u8x16::from_slice(simd, &bytes[..SIDE]).widen();
    left.combine(right)
}

/// Returns the vector whose lanes hold their own numbers, 0 to 15.
#[inline(always)]
pub fn lane_numbers<S: Simd>(simd: S) -> u16x16<S> {
    u16x16::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// Returns the bitboard of all sixteen cells of one column.
#[inline(always)]
pub fn column<S: Simd>(simd: S, col: usize) -> u16x16<S> {
    lane_numbers(simd).simd_eq(col as u16).to_vector().bitcast()
}

/// Converts sixteen packed rows of four-bit cells into four bit planes, or the planes back into
/// packed rows.
#[inline(always)]
pub fn transpose<S: Simd>([a, b, c, d]: [u16x16<S>; 4]) -> [u16x16<S>; 4] {
    let [a, b] = swap_bits(a, b, 1, 0x5555);
    let [c, d] = swap_bits(c, d, 1, 0x5555);
    let [a, c] = swap_bits(a, c, 2, 0x3333);
    let [b, d] = swap_bits(b, d, 2, 0x3333);
    [a, b, c, d]
}

/// Converts sixteen rows of 16-bit cells, bottom row first, into packed form: four vectors for each
/// nibble, as [`transpose`] takes them. It is its own inverse.
#[inline(always)]
pub(super) fn sort_nibbles<S: Simd>(rows: &mut [u16x16<S>; SIDE]) {
    for first in 0..4 {
        let [a, b] = swap_bits(rows[first], rows[first + 4], 4, 0x0f0f);
        let [c, d] = swap_bits(rows[first + 8], rows[first + 12], 4, 0x0f0f);
        [rows[first], rows[first + 8]] = swap_bits(a, c, 8, 0x00ff);
        [rows[first + 4], rows[first + 12]] = swap_bits(b, d, 8, 0x00ff);
    }
}

/// Swaps the bits of `b` under `mask` with the bits of `a` that lie `distance` higher.
#[inline(always)]
fn swap_bits<S: Simd>(a: u16x16<S>, b: u16x16<S>, distance: u32, mask: u16) -> [u16x16<S>; 2] {
    let differing = ((a >> distance) ^ b) & mask;
    [a ^ (differing << distance), b ^ differing]
}
