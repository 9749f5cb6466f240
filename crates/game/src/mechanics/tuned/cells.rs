//! Sets of cells, and the shapes that blasts make of them.

use fearless_simd::{prelude::*, u16x16};

use crate::legal::Mask;
use candymill_board::Plane;
use candymill_board::tile::{SIDE, column};

/// A bit for each cell. A lane is a column, bottom cell lowest.
pub type Cells<S> = u16x16<S>;

#[inline(always)]
pub fn count<S: Simd>(cells: Cells<S>) -> u32 {
    Plane::of(cells).count()
}

/// The cells that share a side with one of these.
#[inline(always)]
pub fn beside<S: Simd>(cells: Cells<S>) -> Cells<S> {
    cells.at(-1, 0) | cells.at(1, 0) | cells.at(0, -1) | cells.at(0, 1)
}

/// The 3x3 around each.
#[inline(always)]
pub fn around<S: Simd>(cells: Cells<S>) -> Cells<S> {
    let wide = cells | cells.at(-1, 0) | cells.at(1, 0);
    wide | wide.at(0, -1) | wide.at(0, 1)
}

#[inline(always)]
pub fn rows_of<S: Simd>(cells: Cells<S>) -> Cells<S> {
    Cells::splat(cells.token(), heights(cells))
}

#[inline(always)]
pub fn columns_of<S: Simd>(cells: Cells<S>) -> Cells<S> {
    !cells.simd_eq(0).to_vector().bitcast::<Cells<S>>()
}

/// The lowest of some cells, and of those the leftmost.
#[inline(always)]
pub fn lowest<S: Simd>(cells: Cells<S>) -> Cells<S> {
    let heights = heights(cells);
    let in_row = cells & (heights & heights.wrapping_neg());
    let col = (!in_row.simd_eq(0).to_bitmask()).trailing_zeros();
    in_row & column(cells.token(), col as usize)
}

/// One cell, by the number of its bit in a plane.
#[inline(always)]
pub fn cell<S: Simd>(simd: S, bit: usize) -> Cells<S> {
    column(simd, bit / SIDE) & (1 << (bit % SIDE))
}

/// A bit for each height at which there is one of the cells.
#[inline(always)]
fn heights<S: Simd>(cells: Cells<S>) -> u16 {
    let [a, b, c, d] = Plane::of(cells).0;
    let four_columns = a | b | c | d;
    let two_columns = four_columns | (four_columns >> 32);
    (two_columns | (two_columns >> 16)) as u16
}
