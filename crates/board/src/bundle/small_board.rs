//! One board on its way into a bundle or out of it, in four vectors.

use fearless_simd::{prelude::*, u16x16};

use super::square::{PATCH_SIDE, PATCHES};
use crate::grid::Grid;
use crate::palette::sixteen_cells;
use crate::planes::Planes;
use crate::tile::{Tile, while_ascending};

/// A board of up to 16 by 16 cells, none over 15.
#[derive(Clone, Copy)]
pub struct SmallBoard<S: Simd> {
    pub rows: usize,
    pub cols: usize,
    /// Four rows each. A lane is a column, with its top cell in the lowest nibble.
    pub(super) strips: [u16x16<S>; PATCHES],
}

impl<S: Simd> SmallBoard<S> {
    /// A board without rows.
    #[inline(always)]
    pub fn new(simd: S, cols: usize) -> Self {
        Self { rows: 0, cols, strips: [u16x16::splat(simd, 0); PATCHES] }
    }

    /// Takes planes that [fit a bundle](Planes::fits_bundle).
    #[inline(always)]
    pub fn of_planes(simd: S, planes: &Planes) -> Self {
        let tile = Tile::whole(planes.rows, planes.cols);
        let mut board = Self::new(simd, tile.cols);
        tile.unpack(
            planes.tile(simd, tile, 0),
            #[inline(always)]
            |_, cells| board.push_row(cells),
        );
        board
    }

    /// Takes a grid that fits, and has no holes.
    #[inline(always)]
    pub fn of_grid(simd: S, grid: &Grid) -> Self {
        let on_board = Tile::whole(grid.rows, grid.cols).lanes_on_board(simd);
        let mut board = Self::new(simd, grid.cols);
        while_ascending(
            #[inline(always)]
            |row| {
                let (left, right) = sixteen_cells(simd, &grid.cells[row * grid.cols..]).split();
                board.push_row(on_board.select(left.narrow(right), u16x16::splat(simd, 0)));
                row + 1 < grid.rows
            },
        );
        board
    }

    /// Adds a row at the bottom. Lanes past the board's edge must be 0.
    #[inline(always)]
    pub fn push_row(&mut self, cells: u16x16<S>) {
        self.strips[self.rows / PATCH_SIDE] |= cells << (4 * (self.rows % PATCH_SIDE)) as u32;
        self.rows += 1;
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> u16x16<S> {
        (self.strips[row / PATCH_SIDE] >> (4 * (row % PATCH_SIDE)) as u32) & 15
    }
}
