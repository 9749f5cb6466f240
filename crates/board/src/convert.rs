//! Moves a board between a grid of numbers and its bit planes.

use fearless_simd::{prelude::*, u8x16, u16x16, u32x16};

use super::cpu::Cpu;
use super::grid::{Grid, HOLE};
use super::palette::{Palette, sixteen_cells};
use super::planes::{Plane, Planes};
use super::tile::{self, SIDE, Tile};
use crate::vectorized;

/// What [`Planes::store_numbers`] gives a hole.
pub const HOLE_NUMBER: u8 = 16;

impl Planes {
    /// Becomes the board in `grid` and gives its largest candy.
    pub fn load(&mut self, cpu: Cpu, grid: &Grid) -> u32 {
        vectorized!(cpu, simd => self.load_with(simd, grid))
    }

    #[inline(always)]
    fn load_with<S: Simd>(&mut self, simd: S, grid: &Grid) -> u32 {
        debug_assert_eq!(grid.cells.len(), grid.rows * grid.cols);
        let mut largest = grid.cells.iter().fold(0, |largest, &cell| cell.max(largest));
        let has_holes = largest == HOLE;
        if has_holes {
            largest = grid.largest_candy();
        }
        let is_numbered =
            (16..=u16::MAX.into()).contains(&largest) && self.load_numbered(simd, grid);
        if !is_numbered {
            self.load_nibbles(simd, grid, largest.max(1).ilog2() as usize / 4 + 1);
        }
        if has_holes {
            self.load_holes(simd, grid);
        }
        largest
    }

    /// Says whether the board has few enough colours for a palette.
    #[inline(always)]
    fn load_numbered<S: Simd>(&mut self, simd: S, grid: &Grid) -> bool {
        let Some(palette) = Palette::of(simd, &grid.cells, &mut self.numbers) else { return false };
        self.reshape(grid.rows, grid.cols, 1);
        self.palette = Some(palette);
        tile::for_each(
            grid.rows,
            grid.cols,
            #[inline(always)]
            |tile| {
                let numbers = &self.numbers[tile.left_col..];
                let planes = tile.pack(
                    simd,
                    #[inline(always)]
                    |row| tile::widen_row(simd, &numbers[row * grid.cols..]),
                );
                self.set_tile(simd, tile, 0, planes);
            },
        );
        true
    }

    #[inline(always)]
    fn load_nibbles<S: Simd>(&mut self, simd: S, grid: &Grid, nibbles: usize) {
        self.reshape(grid.rows, grid.cols, nibbles);
        let zero = u16x16::splat(simd, 0);
        tile::for_each(
            grid.rows,
            grid.cols,
            #[inline(always)]
            |tile| {
                let on_board = tile.lanes_on_board(simd);
                for first in (0..self.nibbles).step_by(4) {
                    let mut rows = [zero; SIDE];
                    for row in tile.iter_rows() {
                        let cells = &grid.cells[row.number * grid.cols + tile.left_col..];
                        let (left, right) =
                            (sixteen_cells(simd, cells) >> (4 * first as u32)).split();
                        rows[row.height] = on_board.select(left.narrow(right), zero);
                    }
                    tile::sort_nibbles(&mut rows);
                    for (nibble, &packed) in (first..self.nibbles).zip(rows.as_chunks().0) {
                        self.set_tile(simd, tile, nibble, tile::transpose(packed));
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn load_holes<S: Simd>(&mut self, simd: S, grid: &Grid) {
        let none = u16x16::splat(simd, 0);
        tile::for_each_of_many(
            grid.rows,
            grid.cols,
            #[inline(always)]
            |tile| {
                let mut holes = none;
                for row in tile.iter_rows() {
                    let cells = &grid.cells[row.number * grid.cols + tile.left_col..];
                    let (left, right) = (sixteen_cells(simd, cells) >> 31).split();
                    holes = (holes << 1) | left.narrow(right);
                }
                self.add_holes(tile, tile.lanes_on_board(simd).select(holes, none));
            },
        );
        // With candies of eight nibbles, the holes' own bit was loaded as the last plane.
        for quad in self.quads.chunks_mut(self.nibbles).filter_map(|quads| quads.get_mut(7)) {
            quad[3] = Plane::default();
        }
    }

    /// Copies the board into `grid`.
    pub fn store(&self, cpu: Cpu, grid: &mut Grid) {
        (grid.rows, grid.cols) = (self.rows, self.cols);
        grid.cells.resize(self.rows * self.cols + SIDE, 0);
        vectorized!(cpu, simd => self.store_with(simd, &mut grid.cells));
        grid.cells.truncate(self.rows * self.cols);
        if self.palette.is_some() {
            grid.cells.iter_mut().for_each(|cell| *cell = self.candy(*cell));
        }
        if self.hole_count > 0 {
            tile::for_each_of_many(self.rows, self.cols, |tile| {
                let holes = vectorized!(cpu, simd => Plane::of(self.holes_of_tile(simd, tile)));
                holes.for_each_cell(|col, height| {
                    let row = tile.top_row + tile.rows - 1 - height;
                    grid.cells[row * self.cols + tile.left_col + col] = HOLE;
                });
            });
        }
    }

    #[inline(always)]
    fn store_with<S: Simd>(&self, simd: S, cells: &mut [u32]) {
        debug_assert!(cells.len() >= self.rows * self.cols + SIDE, "whole vectors are stored");
        let zero = u16x16::splat(simd, 0);
        tile::for_each(
            self.rows,
            self.cols,
            #[inline(always)]
            |tile| {
                let low = self.sixteen_bits(simd, tile, 0);
                let high =
                    if self.nibbles > 4 { Some(self.sixteen_bits(simd, tile, 4)) } else { None };
                for row in tile.iter_rows() {
                    let high = high.as_ref().map_or(zero, |high| high[row.height]);
                    let (left, right) = low[row.height].interleave(high);
                    let joined: u32x16<S> = left.combine(right).bitcast();
                    let start = row.number * self.cols + tile.left_col;
                    joined.store_slice(&mut cells[start..][..SIDE]);
                }
            },
        );
    }

    /// For a board of one quad: leaves `code` of each cell's number in `bytes`, in reading order.
    /// `code` also gets the tile, and a tile's width of slack must follow the cells.
    #[inline(always)]
    pub fn store_numbers<S: Simd>(
        &self,
        simd: S,
        bytes: &mut [u8],
        code: impl Fn(Tile, u16x16<S>) -> u16x16<S>,
    ) {
        debug_assert!(self.nibbles == 1 && bytes.len() >= self.rows * self.cols + SIDE);
        tile::for_each(
            self.rows,
            self.cols,
            #[inline(always)]
            |tile| {
                // The top row's holes are in the top bit.
                let mut holes = self.holes_of_tile(simd, tile) << (SIDE - tile.rows) as u32;
                let bytes = &mut bytes[tile.left_col..];
                tile.unpack(
                    self.tile(simd, tile, 0),
                    #[inline(always)]
                    |row, cells| {
                        let numbers = cells | ((holes >> 15) << HOLE_NUMBER.ilog2());
                        holes <<= 1;
                        let (left, right) = code(tile, numbers).split();
                        let coded: u8x16<S> = left.narrow(right);
                        coded.store_slice(&mut bytes[row * self.cols..][..SIDE]);
                    },
                );
            },
        );
    }

    /// Four nibbles of a tile's cells, from the `first` on, with the bottom row first.
    #[inline(always)]
    fn sixteen_bits<S: Simd>(&self, simd: S, tile: Tile, first: usize) -> [u16x16<S>; SIDE] {
        let mut rows = [u16x16::splat(simd, 0); SIDE];
        for (nibble, packed) in (first..self.nibbles).zip(rows.as_chunks_mut().0) {
            *packed = tile::transpose(self.tile(simd, tile, nibble));
        }
        tile::sort_nibbles(&mut rows);
        rows
    }
}
