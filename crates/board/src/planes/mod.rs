//! A board as bit planes, the form that the SIMD kernels work on.
//!
//! Plane `k` holds bit `k` of every cell. Within a plane, each column is one SIMD lane, with its
//! bottom cell in the lowest bit. A cell's *height* is its distance from the bottom row.
//!
//! Planes come in fours ([`Quad`]), and a board has as many quads as its largest candy has nibbles.
//! A board of few colours with large values uses a palette instead, and one quad is enough. A
//! cell's *number* is what the planes store: its palette index, or else the candy itself.
//!
//! There are two layouts:
//!
//! - A board that fits one [`tile`] of 16 by 16 cells has sixteen 16-bit lanes: `quads[nibble]`.
//! - A larger one has 64-bit lanes, in *groups* of 4 columns and *bands* of 64 rows:
//!   `quads[(group * bands + band) * nibbles + nibble]`. At least one empty group follows
//!   the board, so that every column has neighbours to its right.
//!
//! Every bit that lies off the board, or on a hole, is zero. So the kernels need no masks.

mod convert;
pub mod tile;

use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u16x16, u64x4};

pub use self::convert::HOLE_NUMBER;
use self::convert::Palette;
pub(crate) use self::convert::sixteen_cells;
use self::tile::{SIDE, Tile, TilePlanes};
use crate::{HOLE, MAX_SIDE};

/// The number of columns in a group, which is the number of 64-bit lanes in a vector.
pub(crate) const GROUP_COLS: usize = 4;
/// The number of rows in a band, which is the number of bits in a lane.
pub(crate) const BAND_ROWS: usize = 64;

/// 256 bits of a bit plane, stored so that they load as one SIMD vector.
///
/// For a board of one tile this is a whole plane, or a *bitboard*, a set of cells: bit
/// `16 * col + height` stands for a cell.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(align(32))]
pub struct Plane(pub [u64; GROUP_COLS]);

/// Four planes of the same cells, which hold one nibble of each, lowest bit first.
pub type Quad = [Plane; 4];

impl Plane {
    /// Returns the plane that has the bits of a 256-bit vector.
    #[inline(always)]
    pub fn from_vector<S: Simd, V: Bytes<Bytes = u8x32<S>>>(lanes: V) -> Self {
        Self(lanes.bitcast::<u64x4<S>>().to_array())
    }

    /// Loads the plane as a 256-bit vector with lanes of any width.
    #[inline(always)]
    pub fn get<S: Simd, V: Bytes<Bytes = u8x32<S>>>(&self, simd: S) -> V {
        u64x4::load_array_ref(simd, &self.0).bitcast()
    }

    /// Overwrites the plane with the bits of a 256-bit vector.
    #[inline(always)]
    pub fn set<S: Simd, V: Bytes<Bytes = u8x32<S>>>(&mut self, lanes: V) {
        lanes.bitcast::<u64x4<S>>().store_array(&mut self.0);
    }

    /// Returns the bitboard of the cells for which `is_set` is true. `cells` is a board of at most
    /// 16 by 16, in reading order.
    pub fn from_cells<T: Copy>(cells: &[T], cols: usize, is_set: impl Fn(T) -> bool) -> Self {
        let mut plane = Self::default();
        for (height, row) in cells.rchunks(cols).enumerate() {
            for (col, &cell) in row.iter().enumerate() {
                plane.add_cell(col, height, is_set(cell));
            }
        }
        plane
    }

    /// Returns the bitboard of the given pairs of row and column, on a board of at most 16 by 16
    /// that has `rows` rows.
    #[inline]
    pub fn from_coords(places: &[(usize, usize)], rows: usize) -> Self {
        let mut plane = Self::default();
        for &(row, col) in places {
            plane.add_cell(col, rows - 1 - row, true);
        }
        plane
    }

    #[inline(always)]
    fn add_cell(&mut self, col: usize, height: usize, is_set: bool) {
        self.0[col / 4] |= u64::from(is_set) << ((col % 4) * SIDE + height);
    }

    /// Returns the number of bits that are set.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// Calls `visit` with the column and height of each set bit of a bitboard, column by column and
    /// from the bottom up.
    #[inline(always)]
    pub fn for_each_cell(&self, mut visit: impl FnMut(usize, usize)) {
        for (word, mut bits) in self.0.into_iter().enumerate() {
            while bits != 0 {
                let bit = bits.trailing_zeros() as usize;
                visit(4 * word + bit / SIDE, bit % SIDE);
                bits &= bits - 1;
            }
        }
    }
}

/// A board of any size as bit planes. Its buffers are reused from one board to the next.
#[derive(Clone, Default)]
pub struct Planes {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
    /// The number of nibbles that are stored for each cell, from 1 to 8.
    pub nibbles: usize,
    /// The planes. For a board of one tile, `quads[n]` holds nibble `n` of every cell. A larger
    /// board is stored by group of columns, then by band of rows, then by nibble.
    pub quads: Vec<Quad>,
    /// The number of holes.
    pub hole_count: usize,
    /// The holes, with one plane for every `nibbles` quads. It is stale while `hole_count` is 0.
    pub(crate) holes: Vec<Plane>,
    /// The candies that the stored numbers stand for, if the numbers are palette indices.
    pub(crate) palette: Option<Palette>,
    /// Scratch space for the palette index of each cell, while a board is loaded.
    numbers: Vec<u8>,
}

impl Planes {
    /// Whether the board is at most 16 by 16, so that each plane is one vector.
    #[inline(always)]
    pub fn is_one_tile(&self) -> bool {
        self.rows <= SIDE && self.cols <= SIDE
    }

    /// Whether a [`BitSlicedBatch`](crate::BitSlicedBatch) can hold the board: it is at most 16 by
    /// 16, stores one nibble a cell, and has no holes.
    #[inline(always)]
    pub fn fits_batch(&self) -> bool {
        self.is_one_tile() && self.nibbles == 1 && self.hole_count == 0
    }

    #[inline(always)]
    pub(crate) fn bands(&self) -> usize {
        self.rows.div_ceil(BAND_ROWS)
    }

    /// Returns the number of groups of 4 columns, without the empty ones after the board.
    #[inline(always)]
    pub(crate) fn groups(&self) -> usize {
        self.cols.div_ceil(GROUP_COLS)
    }

    /// Returns the planes of the holes, or an empty slice if there are no holes.
    #[inline(always)]
    pub(crate) fn holes(&self) -> &[Plane] {
        if self.hole_count > 0 { &self.holes } else { &[] }
    }

    /// Makes this a copy of `other`. Unlike the derived `clone_from`, it reuses the allocations.
    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self) {
        (self.rows, self.cols) = (other.rows, other.cols);
        self.nibbles = other.nibbles;
        self.hole_count = other.hole_count;
        if other.hole_count > 0 {
            self.holes.clone_from(&other.holes);
        }
        self.palette = other.palette;
        self.quads.clone_from(&other.quads);
    }

    /// Makes room for a board without holes or a palette. The caller must then call
    /// [`Self::set_tile`] for every tile and nibble, from the top down.
    #[inline(always)]
    pub fn reshape(&mut self, rows: usize, cols: usize, nibbles: usize) {
        debug_assert!(rows.min(cols) >= 1 && rows.max(cols) <= MAX_SIDE);
        debug_assert!((1..=8).contains(&nibbles));
        (self.rows, self.cols) = (rows, cols);
        self.nibbles = nibbles;
        self.hole_count = 0;
        self.palette = None;
        if self.is_one_tile() {
            return self.quads.resize(nibbles, Quad::default());
        }
        let per_group = self.bands() * nibbles;
        let in_tiles = cols.next_multiple_of(SIDE) / GROUP_COLS * per_group;
        self.quads.resize(in_tiles + per_group, Quad::default());
        self.quads[in_tiles..].fill(Quad::default());
    }

    /// Returns the index in `quads` of one nibble of a cell, for a board of several tiles.
    #[inline(always)]
    fn index(&self, height: usize, col: usize, nibble: usize) -> usize {
        (col / GROUP_COLS * self.bands() + height / BAND_ROWS) * self.nibbles + nibble
    }

    /// Stores one nibble of the cells of a tile. Bits that lie off the board must be zero.
    #[inline(always)]
    pub fn set_tile<S: Simd>(&mut self, simd: S, tile: Tile, nibble: usize, planes: TilePlanes<S>) {
        debug_assert!(planes.iter().all(|&plane| tile.contains(plane)), "bits lie off the board");
        if self.is_one_tile() {
            for (stored, plane) in self.quads[nibble].iter_mut().zip(planes) {
                stored.set(plane);
            }
            return;
        }
        let first = self.index(tile.floor, tile.left_col, nibble);
        let stride = self.bands() * self.nibbles;
        // The top tile of a band is set first, and clears what the previous board left in the band.
        let is_top = tile.top_row == 0 || (tile.floor + SIDE).is_multiple_of(BAND_ROWS);
        let kept = if is_top { 0 } else { u64::MAX };
        for (bit, plane) in planes.into_iter().enumerate() {
            for (group, words) in into_band(tile, plane).into_iter().enumerate() {
                let stored = &mut self.quads[first + group * stride][bit];
                stored.set((stored.get::<S, u64x4<S>>(simd) & kept) | words);
            }
        }
    }

    /// Returns the four planes that hold one nibble of the cells of a tile.
    #[inline(always)]
    pub fn tile<S: Simd>(&self, simd: S, tile: Tile, nibble: usize) -> TilePlanes<S> {
        let mut planes = [u16x16::splat(simd, 0); 4];
        if self.is_one_tile() {
            for (plane, stored) in planes.iter_mut().zip(&self.quads[nibble]) {
                *plane = stored.get(simd);
            }
            return planes;
        }
        let first = self.index(tile.floor, tile.left_col, nibble);
        let stride = self.bands() * self.nibbles;
        for (bit, plane) in planes.iter_mut().enumerate() {
            let mut groups = [u64x4::splat(simd, 0); 4];
            for (group, words) in groups.iter_mut().enumerate() {
                *words = self.quads[first + group * stride][bit].get(simd);
            }
            *plane = out_of_band(tile, groups);
        }
        planes
    }

    /// Records the holes of a tile. It may be called once for each tile after [`Self::reshape`].
    #[inline(always)]
    pub fn add_holes<S: Simd>(&mut self, tile: Tile, holes: u16x16<S>) {
        debug_assert!(tile.contains(holes), "holes lie off the board");
        if holes.simd_eq(0).all_true() {
            return;
        }
        if self.hole_count == 0 {
            self.holes.clear();
            self.holes.resize(self.quads.len() / self.nibbles, Plane::default());
        }
        self.hole_count += Plane::from_vector(holes).count() as usize;
        if self.is_one_tile() {
            return self.holes[0].set(holes);
        }
        for (group, words) in into_band(tile, holes).into_iter().enumerate() {
            let index = self.index_of_holes(tile, group);
            let stored = &mut self.holes[index];
            stored.set(stored.get::<S, u64x4<S>>(holes.token()) | words);
        }
    }

    #[inline(always)]
    fn holes_of_tile<S: Simd>(&self, simd: S, tile: Tile) -> u16x16<S> {
        if self.hole_count == 0 {
            return u16x16::splat(simd, 0);
        }
        if self.is_one_tile() {
            return self.holes[0].get(simd);
        }
        let mut groups = [u64x4::splat(simd, 0); 4];
        for (group, words) in groups.iter_mut().enumerate() {
            *words = self.holes[self.index_of_holes(tile, group)].get(simd);
        }
        out_of_band(tile, groups)
    }

    /// Returns the index in `holes` of one of a tile's four groups, for a board of several tiles.
    #[inline(always)]
    fn index_of_holes(&self, tile: Tile, group: usize) -> usize {
        (tile.left_col / GROUP_COLS + group) * self.bands() + tile.floor / BAND_ROWS
    }

    /// Returns the indices of a cell's first quad, its word in each plane, and its bit in the word.
    #[inline(always)]
    fn locate(&self, (row, col): (usize, usize)) -> (usize, usize, usize) {
        let height = self.rows - 1 - row;
        if self.is_one_tile() {
            (0, col / 4, col % 4 * SIDE + height)
        } else {
            (self.index(height, col, 0), col % GROUP_COLS, height % BAND_ROWS)
        }
    }

    /// Returns the cell at `row` and `col`, which must be on the board.
    #[inline]
    pub(crate) fn cell(&self, row: usize, col: usize) -> u32 {
        let (first, word, bit) = self.locate((row, col));
        if self.hole_count > 0 && (self.holes[first / self.nibbles].0[word] >> bit) & 1 != 0 {
            return HOLE;
        }
        let planes = self.quads[first..][..self.nibbles].as_flattened();
        let bit_of = |plane: &Plane| (plane.0[word] >> bit) as u32 & 1;
        self.candy(planes.iter().rfold(0, |cell, plane| (cell << 1) | bit_of(plane)))
    }

    /// Whether the planes store palette indices instead of the candies themselves.
    #[inline(always)]
    pub fn has_palette(&self) -> bool {
        self.palette.is_some()
    }

    /// Returns the cell that a number in the planes stands for, by looking it up in the palette if
    /// there is one.
    #[inline(always)]
    pub fn candy(&self, number: u32) -> u32 {
        self.palette.as_ref().map_or(number, |palette| palette.candies[number as usize % 16].into())
    }

    /// Exchanges two candies, each given as a row and a column.
    #[inline(always)]
    pub fn exchange(&mut self, a: (usize, usize), b: (usize, usize)) {
        let (quad_a, word_a, bit_a) = self.locate(a);
        let (quad_b, word_b, bit_b) = self.locate(b);
        for nibble in 0..self.nibbles {
            for plane in 0..4 {
                let bits_a = self.quads[quad_a + nibble][plane].0[word_a] >> bit_a;
                let bits_b = self.quads[quad_b + nibble][plane].0[word_b] >> bit_b;
                let differs = (bits_a ^ bits_b) & 1;
                self.quads[quad_a + nibble][plane].0[word_a] ^= differs << bit_a;
                self.quads[quad_b + nibble][plane].0[word_b] ^= differs << bit_b;
            }
        }
    }

    /// Returns one column of one plane, bottom cell lowest. The board must have several tiles, and
    /// at most 64 rows.
    #[inline]
    pub fn column(&self, plane: usize, col: usize) -> u64 {
        debug_assert!(!self.is_one_tile() && self.bands() == 1);
        self.quads[self.index(0, col, plane / 4)][plane % 4].0[col % GROUP_COLS]
    }
}

/// Converts a tile's plane to the layout of large boards: four groups of 64-bit lanes, shifted to
/// the tile's height within its band.
#[inline(always)]
fn into_band<S: Simd>(tile: Tile, plane: u16x16<S>) -> [u64x4<S>; 4] {
    let shift = (tile.floor % BAND_ROWS) as u32;
    let (left, right) = plane.widen();
    let (a, b) = left.widen();
    let (c, d) = right.widen();
    [a << shift, b << shift, c << shift, d << shift]
}

/// Extracts a tile's plane from its four groups. This is the inverse of [`into_band`].
#[inline(always)]
fn out_of_band<S: Simd>(tile: Tile, [a, b, c, d]: [u64x4<S>; 4]) -> u16x16<S> {
    let shift = (tile.floor % BAND_ROWS) as u32;
    (a >> shift).narrow(b >> shift).narrow((c >> shift).narrow(d >> shift))
}
