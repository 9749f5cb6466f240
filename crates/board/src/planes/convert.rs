//! Converts a board between a [`Grid`] and its [`Planes`], a tile of 16 by 16 cells at a time.
//!
//! Loading picks the fewest planes that will do. A board with at most 15 colours, whose largest is
//! from 16 to 65535, is stored as indices into a [`Palette`], in four planes. Any other board takes
//! four planes for each nibble of its largest candy.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x16, u32x16};

use super::tile::{self, SIDE, Tile};
use super::{Plane, Planes};
use crate::{Cpu, Grid, HOLE, vectorized};

/// The number that stands for a hole among four-bit cells, as in [`Planes::store_numbers`].
pub const HOLE_NUMBER: u8 = 16;

impl Planes {
    /// Replaces the board with the one in `grid`, and returns its largest candy.
    pub(crate) fn load(&mut self, cpu: Cpu, grid: &Grid) -> u32 {
        vectorized!(cpu, simd => self.load_with(simd, grid))
    }

    #[inline(always)]
    fn load_with<S: Simd>(&mut self, simd: S, grid: &Grid) -> u32 {
        debug_assert_eq!(grid.cells.len(), grid.rows * grid.cols);
        let mut largest = grid.cells.iter().fold(0, |largest, &cell| cell.max(largest));
        // `HOLE` is larger than any candy, so only a board with holes needs a second pass.
        let has_holes = largest == HOLE;
        if has_holes {
            largest = grid.largest_candy();
        }
        let has_palette =
            (16..=u16::MAX.into()).contains(&largest) && self.load_with_palette(simd, grid);
        if !has_palette {
            self.load_nibbles(simd, grid, largest.max(1).ilog2() as usize / 4 + 1);
        }
        if has_holes {
            self.load_holes(simd, grid);
        }
        largest
    }

    /// Loads the candies as palette indices. Returns false, and loads nothing, if there are too
    /// many colours.
    #[inline(always)]
    fn load_with_palette<S: Simd>(&mut self, simd: S, grid: &Grid) -> bool {
        let Some(palette) = Palette::build(simd, &grid.cells, &mut self.numbers) else {
            return false;
        };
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

    /// Loads the lowest `nibbles` nibbles of every cell.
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
        tile::for_each_looped(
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
        // With eight nibbles, the top bit of `HOLE` was loaded too, but a hole must be all zeros.
        for quad in self.quads.chunks_mut(self.nibbles).filter_map(|quads| quads.get_mut(7)) {
            quad[3] = Plane::default();
        }
    }

    pub(crate) fn store(&self, cpu: Cpu, grid: &mut Grid) {
        (grid.rows, grid.cols) = (self.rows, self.cols);
        grid.cells.resize(self.rows * self.cols + SIDE, 0);
        vectorized!(cpu, simd => self.store_with(simd, &mut grid.cells));
        grid.cells.truncate(self.rows * self.cols);
        if self.palette.is_some() {
            grid.cells.iter_mut().for_each(|cell| *cell = self.candy(*cell));
        }
        if self.hole_count > 0 {
            tile::for_each_looped(self.rows, self.cols, |tile| {
                let holes =
                    vectorized!(cpu, simd => Plane::from_vector(self.holes_of_tile(simd, tile)));
                holes.for_each_cell(|col, height| {
                    let row = tile.top_row + tile.rows - 1 - height;
                    grid.cells[row * self.cols + tile.left_col + col] = HOLE;
                });
            });
        }
    }

    /// Writes the stored number of each cell to `cells`, which must have room for 16 more.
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

    /// Writes a byte for each cell to `bytes`, in reading order. The board must have one nibble a
    /// cell, and `bytes` must have room for 16 more.
    ///
    /// `code` is called with a tile and the stored numbers of one of its rows, in which a hole is
    /// [`HOLE_NUMBER`]. It returns the bytes for that row, one in each lane.
    #[inline(always)]
    pub fn store_numbers<S: Simd>(
        &self,
        simd: S,
        bytes: &mut [u8],
        code: impl Fn(Tile, u16x16<S>) -> u16x16<S>,
    ) {
        let Self { rows, cols, .. } = *self;
        debug_assert!(self.nibbles == 1 && bytes.len() >= rows * cols + SIDE);
        tile::for_each(
            rows,
            cols,
            #[inline(always)]
            |tile| {
                // The shift puts the holes of the tile's top row in the top bit of each lane.
                let mut holes = self.holes_of_tile(simd, tile) << (SIDE - tile.rows) as u32;
                let bytes = &mut bytes[tile.left_col..];
                tile.unpack(
                    self.tile(simd, tile, 0),
                    #[inline(always)]
                    |row, cells| {
                        let numbers = cells | ((holes >> 15) << HOLE_NUMBER.ilog2());
                        holes <<= 1;
                        let (left, right) = code(tile, numbers).split();
                        let coded: u8x16<S> = left.relaxed_narrow(right);
                        coded.store_slice(&mut bytes[row * cols..][..SIDE]);
                    },
                );
            },
        );
    }

    /// Returns four nibbles of each cell of a tile, from nibble `first` on, as a vector for each
    /// row with the bottom row first.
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

/// A table from four-bit indices to candies, which lets a board of up to 15 colours with large
/// values take only four planes.
///
/// It is one of three fast paths for cells of several digits. The others, which decode and encode
/// such cells, are in the root crate. Together they speed up `candymill run` by about 30%.
#[derive(Clone, Copy)]
pub(crate) struct Palette {
    /// The candy that each index stands for. Index 0 is the empty cell.
    pub(super) candies: [u16; 16],
    /// The number of colours, which is also the highest index in use.
    pub(crate) colors: usize,
}

impl Palette {
    /// Builds the palette of `cells`, and writes each cell's index to `numbers`, with at least 16
    /// spare bytes after the last. Returns `None` if there are more than 15 colours. Only the low
    /// 16 bits of a cell count, so a hole gets index 0.
    ///
    /// Sixteen cells at a time are compared with each colour so far. A candy that matches none is a
    /// new colour, which is rare after the first few cells.
    #[inline(always)]
    fn build<S: Simd>(simd: S, cells: &[u32], numbers: &mut Vec<u8>) -> Option<Self> {
        let mut palette = Self { candies: [0; 16], colors: 0 };
        let mut in_every_lane = [u16x16::splat(simd, 0); 16];
        if numbers.len() < cells.len() + 2 * SIDE {
            numbers.resize(cells.len() + 2 * SIDE, 0);
        }
        let (blocks, _) = numbers.as_chunks_mut::<SIDE>();
        for (start, numbers) in (0..cells.len()).step_by(SIDE).zip(blocks) {
            let (left, right) = sixteen_cells(simd, &cells[start..]).split();
            let candies: u16x16<S> = left.narrow(right);
            loop {
                // A true lane of a mask is -1, so the count drops by one for each colour after
                // the cell's own, and ends at the cell's index.
                let mut found = candies.simd_eq(0);
                let mut count = u16x16::splat(simd, palette.colors as u16);
                for &candy in &in_every_lane[..palette.colors] {
                    count += found.to_vector().bitcast::<u16x16<S>>();
                    found |= candies.simd_eq(candy);
                }
                if found.all_true() {
                    let (left, right) = count.split();
                    let bytes: u8x16<S> = left.narrow(right);
                    bytes.store_array(numbers);
                    break;
                }
                let new = candies[(!found.to_bitmask()).trailing_zeros() as usize];
                in_every_lane[palette.colors] = u16x16::splat(simd, new);
                palette.colors += 1;
                *palette.candies.get_mut(palette.colors)? = new;
            }
        }
        Some(palette)
    }
}

/// Loads the first sixteen of `cells` into a vector, with zeros for any that are missing.
#[inline(always)]
pub(crate) fn sixteen_cells<S: Simd>(simd: S, cells: &[u32]) -> u32x16<S> {
    if let Some(whole) = cells.first_chunk() {
        return u32x16::load_array_ref(simd, whole);
    }
    let mut padded = [0; SIDE];
    padded[..cells.len()].copy_from_slice(cells);
    u32x16::load_array(simd, padded)
}
