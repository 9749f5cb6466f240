//! Turns rows of cells into bit planes and back, 16 by 16 cells and four bits of each at a time.
//!
//! Sixteen rows of four-bit cells fit four vectors: the row at height `h` goes to nibble `h / 4`
//! of vector `h % 4`. Swapping "which vector" with "which bit of the nibble" then leaves bit `k`
//! of that row at bit `h` of vector `k`, which is plane `k`. The swap is its own inverse.

use fearless_simd::{mask16x16, prelude::*, u8x16, u16x16};

/// The side of a tile, in cells.
pub const SIDE: usize = 16;

/// Four planes of a tile: a lane is a column, with its bottom cell in bit 0.
pub type TilePlanes<S> = [u16x16<S>; 4];

/// Where a tile lies. Tiles are counted from the bottom left, so only the top and right ones
/// can be partial.
#[derive(Clone, Copy)]
pub struct Tile {
    /// Rows of the board under this tile.
    pub floor: usize,
    pub top_row: usize,
    pub rows: usize,
    pub left_col: usize,
    pub cols: usize,
}

/// The tiles of a board, top to bottom and right to left. In that order a writer may store whole
/// vectors: whatever spills past the end of a row is overwritten later.
#[inline(always)]
pub fn for_each(rows: usize, cols: usize, mut visit: impl FnMut(Tile)) {
    // Compiled on its own, the commonest case sheds the loops, and with them 40% of its time.
    if rows <= SIDE && cols <= SIDE {
        return visit(Tile::whole(rows, cols));
    }
    for_each_of_many(rows, cols, visit);
}

/// The same, for a caller that has its own way with small boards.
#[inline(always)]
pub fn for_each_of_many(rows: usize, cols: usize, mut visit: impl FnMut(Tile)) {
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
    /// The only tile of a small board.
    #[inline(always)]
    pub fn whole(rows: usize, cols: usize) -> Self {
        debug_assert!(rows.max(cols) <= SIDE);
        Self { floor: 0, top_row: 0, rows, left_col: 0, cols }
    }

    /// Builds planes from the four-bit cells that `read` gives for each of the tile's board rows.
    /// Lanes past the board's edge may hold anything.
    #[inline(always)]
    pub fn pack<S: Simd>(self, simd: S, mut read: impl FnMut(usize) -> u16x16<S>) -> TilePlanes<S> {
        let empty = u16x16::splat(simd, 0);
        let mut packed = [empty; 4];
        for row in self.top_row..self.top_row + self.rows {
            // Each row lifts those before it by one.
            let [a, b, c, d] = packed;
            packed = [(d << 4) | read(row), a, b, c];
        }
        let on_board = self.lanes_on_board(simd);
        for vector in &mut packed {
            *vector = on_board.select(*vector, empty);
        }
        transpose(packed)
    }

    /// Gives `visit` the number and the four-bit cells of each of the tile's board rows, from the top.
    #[inline(always)]
    pub fn unpack<S: Simd>(self, planes: TilePlanes<S>, mut visit: impl FnMut(usize, u16x16<S>)) {
        let mut packed = self.raised(planes);
        for row in self.top_row..self.top_row + self.rows {
            let [a, b, c, d] = packed;
            visit(row, d >> 12);
            packed = [d << 4, a, b, c];
        }
    }

    /// The rows of `planes`, with the first at the height of a full tile's.
    #[inline(always)]
    pub fn raised<S: Simd>(self, mut planes: TilePlanes<S>) -> [u16x16<S>; 4] {
        for plane in &mut planes {
            *plane <<= (SIDE - self.rows) as u32;
        }
        transpose(planes)
    }

    #[inline(always)]
    pub fn lanes_on_board<S: Simd>(self, simd: S) -> mask16x16<S> {
        lane_numbers(simd).simd_lt(self.cols as u16)
    }

    /// Whether all of a plane's bits lie on the board.
    pub fn holds<S: Simd>(self, plane: u16x16<S>) -> bool {
        let height = |col: usize| if col < self.cols { self.rows } else { 0 };
        (0..SIDE).all(|col| u32::from(plane[col]) >> height(col) == 0)
    }

    /// The tile's rows from the top.
    #[inline(always)]
    pub fn iter_rows(self) -> impl Iterator<Item = Row> {
        let bottom_row = self.top_row + self.rows - 1;
        (0..self.rows.min(SIDE))
            .rev()
            .map(move |height| Row { number: bottom_row - height, height })
    }
}

/// Visits the numbers of a full tile's rows or columns, for as long as `visit` says. Written out, so
/// that each has constant shifts and indices.
#[inline(always)]
pub fn while_ascending(mut visit: impl FnMut(usize) -> bool) {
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

/// A row of a tile.
#[derive(Clone, Copy)]
pub struct Row {
    /// Counted from the top of the board.
    pub number: usize,
    /// Counted from the tile's floor.
    pub height: usize,
}

/// The first sixteen of `bytes`, a lane each.
#[inline(always)]
pub fn widen_row<S: Simd>(simd: S, bytes: &[u8]) -> u16x16<S> {
    let (left, right) = u8x16::from_slice(simd, &bytes[..SIDE]).widen();
    left.combine(right)
}

#[inline(always)]
pub fn lane_numbers<S: Simd>(simd: S) -> u16x16<S> {
    u16x16::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// All the cells of one column.
#[inline(always)]
pub fn column<S: Simd>(simd: S, col: usize) -> u16x16<S> {
    lane_numbers(simd).simd_eq(col as u16).to_vector().bitcast()
}

#[inline(always)]
pub fn transpose<S: Simd>([a, b, c, d]: [u16x16<S>; 4]) -> [u16x16<S>; 4] {
    let [a, b] = swap_bits(a, b, 1, 0x5555);
    let [c, d] = swap_bits(c, d, 1, 0x5555);
    let [a, c] = swap_bits(a, c, 2, 0x3333);
    let [b, d] = swap_bits(b, d, 2, 0x3333);
    [a, b, c, d]
}

/// Turns rows of 16-bit cells, bottom row first, into the four vectors that [`transpose`] takes for
/// each of their nibbles. It too is its own inverse.
#[inline(always)]
pub fn sort_nibbles<S: Simd>(rows: &mut [u16x16<S>; SIDE]) {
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
