//! Bitboards: sets of cells with one bit for each cell, and the operations on them.
//!
//! A [`Bitboard`] is a vector of sixteen 16-bit lanes. Each lane is a column, and its lowest bit is
//! the bottom cell, so a cell is addressed by its column and its *height*. Looking at a neighbour
//! above or below is a shift within the lanes, and looking sideways is a slide of the lanes. In
//! memory, a bitboard is stored as a [`Plane`].

use std::ops::{BitAnd, BitOr, BitXor, Not};

use candymill_board::tile::{SIDE, column};
use candymill_board::{Grid, HOLE, Plane, Quad};
use fearless_simd::prelude::*;
use fearless_simd::u16x16;

use crate::swap::SwapBit;

/// A set of cells of a board of up to 16x16, in vector registers.
pub type Bitboard<S> = u16x16<S>;

/// A set of cells with one bit for each, of any size that [`movegen`](super::movegen) supports.
/// Bits off the board are 0.
pub trait Mask:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    /// Returns the mask in which each cell has the bit of the cell `right` columns to its right and
    /// `up` rows above it. Both offsets must be from -2 to 2.
    fn at(self, right: i32, up: i32) -> Self;
}

impl<S: Simd> Mask for Bitboard<S> {
    #[inline(always)]
    fn at(self, right: i32, up: i32) -> Self {
        let none = Bitboard::splat(self.token(), 0);
        // `a.slide::<N>(b)` is the 16 lanes from lane N of `a` followed by `b`.
        let moved = match right {
            -2 => none.slide::<14>(self),
            -1 => none.slide::<15>(self),
            0 => self,
            1 => self.slide::<1>(none),
            _ => self.slide::<2>(none),
        };
        if up >= 0 { moved >> up as u32 } else { moved << up.unsigned_abs() }
    }
}

#[inline(always)]
pub fn count<S: Simd>(cells: Bitboard<S>) -> u32 {
    Plane::from_vector(cells).count()
}

/// Returns the cells that share a side with one of `cells`.
#[inline(always)]
pub fn beside<S: Simd>(cells: Bitboard<S>) -> Bitboard<S> {
    cells.at(-1, 0) | cells.at(1, 0) | cells.at(0, -1) | cells.at(0, 1)
}

/// Returns the 3x3 squares that are centred on `cells`.
#[inline(always)]
pub fn around<S: Simd>(cells: Bitboard<S>) -> Bitboard<S> {
    let wide = cells | cells.at(-1, 0) | cells.at(1, 0);
    wide | wide.at(0, -1) | wide.at(0, 1)
}

#[inline(always)]
pub fn whole_rows<S: Simd>(cells: Bitboard<S>) -> Bitboard<S> {
    Bitboard::splat(cells.token(), heights(cells))
}

#[inline(always)]
pub fn whole_columns<S: Simd>(cells: Bitboard<S>) -> Bitboard<S> {
    !cells.simd_eq(0).to_vector().bitcast::<Bitboard<S>>()
}

/// Returns the lowest of `cells`, and the leftmost if several are equally low.
#[inline(always)]
pub fn lowest<S: Simd>(cells: Bitboard<S>) -> Bitboard<S> {
    let heights = heights(cells);
    // `x & -x` keeps the lowest set bit of `x`.
    let in_row = cells & (heights & heights.wrapping_neg());
    let col = (!in_row.simd_eq(0).to_bitmask()).trailing_zeros();
    in_row & column(cells.token(), col as usize)
}

/// Returns the set of one cell, given the index of its bit in a plane.
#[inline(always)]
pub fn cell<S: Simd>(simd: S, bit: usize) -> Bitboard<S> {
    column(simd, bit / SIDE) & (1 << (bit % SIDE))
}

/// Returns a bit for each height at which the set has a cell.
#[inline(always)]
fn heights<S: Simd>(cells: Bitboard<S>) -> u16 {
    let [a, b, c, d] = Plane::from_vector(cells).0;
    let four_columns = a | b | c | d;
    let two_columns = four_columns | (four_columns >> 32);
    (two_columns | (two_columns >> 16)) as u16
}

/// Returns those of `cells` that have `color`. `quad` is the four bit planes of the colours.
#[inline(always)]
pub fn with_color<S: Simd>(quad: &Quad, mut cells: Bitboard<S>, color: usize) -> Bitboard<S> {
    for (bit, plane) in quad.iter().enumerate() {
        // All ones if `color` lacks this bit, so that the XOR inverts the plane.
        let invert = ((color >> bit) & 1).wrapping_sub(1) as u16;
        cells &= plane.get::<S, Bitboard<S>>(cells.token()) ^ invert;
    }
    cells
}

/// Returns one cell's number, reading one bit from each of `planes`, lowest bit first.
#[inline]
pub fn number_at(planes: &[Plane], col: usize, height: usize) -> u8 {
    let bit = |plane: &Plane| (plane.0[col / 4] >> (col % 4 * SIDE + height)) as u8 & 1;
    planes.iter().rfold(0, |number, plane| (number << 1) | bit(plane))
}

/// Writes the colours in `quad` to a grid that already has the level's size and holes.
pub fn store_colors(quad: &Quad, grid: &mut Grid) {
    for (height, cells) in grid.cells.rchunks_mut(grid.cols).enumerate() {
        for (col, cell) in cells.iter_mut().enumerate() {
            if *cell != HOLE {
                *cell = number_at(quad, col, height).into();
            }
        }
    }
}

/// A swap in the form that is applied to bit planes without a branch. Exactly one of the two masks
/// has a bit.
#[derive(Clone, Copy)]
pub struct SwapMasks<S: Simd> {
    /// The left cell of a horizontal swap.
    left_cell: Bitboard<S>,
    /// The lower cell of a vertical swap.
    lower_cell: Bitboard<S>,
}

impl<S: Simd> SwapMasks<S> {
    #[inline(always)]
    pub fn new(simd: S, swap: SwapBit) -> Self {
        let (col, height) = swap.col_and_height();
        let in_column = column(simd, col);
        let horizontal_bit = u16::from(swap.is_horizontal()) << height;
        Self {
            left_cell: in_column & horizontal_bit,
            lower_cell: in_column & ((1 << height) ^ horizontal_bit),
        }
    }

    /// Returns `plane` after the swap: if the two cells differ in it, both bits flip.
    #[inline(always)]
    pub fn apply(self, plane: Bitboard<S>) -> Bitboard<S> {
        let across = (plane ^ plane.at(1, 0)) & self.left_cell;
        let upright = (plane ^ plane.at(0, 1)) & self.lower_cell;
        plane ^ (across | across.at(-1, 0) | upright | upright.at(0, -1))
    }

    #[inline(always)]
    pub fn upper_or_left_cell(self) -> Bitboard<S> {
        self.left_cell | self.lower_cell.at(0, -1)
    }

    #[inline(always)]
    pub fn both_cells(self) -> Bitboard<S> {
        self.upper_or_left_cell() | self.left_cell.at(-1, 0) | self.lower_cell
    }
}
