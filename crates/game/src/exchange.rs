//! Makes a swap on bit planes.

use fearless_simd::{prelude::*, u16x16};

use super::legal::Mask;
use super::swap_set::SwapBit;
use candymill_board::tile;

/// A swap as masks, of which one has a bit.
#[derive(Clone, Copy)]
pub struct Exchange<S: Simd> {
    left_cell: u16x16<S>,
    lower_cell: u16x16<S>,
}

impl<S: Simd> Exchange<S> {
    #[inline(always)]
    pub fn new(simd: S, swap: SwapBit) -> Self {
        let (col, height) = swap.col_and_height();
        let in_column = tile::column(simd, col);
        let horizontal_bit = u16::from(swap.is_horizontal()) << height;
        Self {
            left_cell: in_column & horizontal_bit,
            lower_cell: in_column & ((1 << height) ^ horizontal_bit),
        }
    }

    /// The plane after the swap: if the two cells differ in it, both bits flip.
    #[inline(always)]
    pub fn apply(self, plane: u16x16<S>) -> u16x16<S> {
        let across = (plane ^ plane.at(1, 0)) & self.left_cell;
        let upright = (plane ^ plane.at(0, 1)) & self.lower_cell;
        plane ^ (across | across.at(-1, 0) | upright | upright.at(0, -1))
    }

    #[inline(always)]
    pub fn upper_or_left_cell(self) -> u16x16<S> {
        self.left_cell | self.lower_cell.at(0, -1)
    }

    #[inline(always)]
    pub fn both_cells(self) -> u16x16<S> {
        self.upper_or_left_cell() | self.left_cell.at(-1, 0) | self.lower_cell
    }
}
