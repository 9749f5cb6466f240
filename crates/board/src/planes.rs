//! How bit planes lie in memory.
//!
//! Plane `k` holds bit `k` of every cell, a column to a lane, with the bottom cell lowest.
//! Planes come in fours ([`Quad`]), as many as the largest candy has nibbles. With a [`Palette`],
//! cells are the numbers of their colours, and one quad will do.
//!
//! - A board that fits one tile has sixteen 16-bit lanes: `quads[nibble]`.
//! - A larger one has 64-bit lanes, in *groups* of 4 columns and *bands* of 64 rows:
//!   `quads[(group * bands + band) * nibbles + nibble]`. At least one empty group follows
//!   the board, so that every column has neighbours to its right.
//!
//! Every bit that lies off the board, or on a hole, is zero. The kernels rely on that in place of masks.

use fearless_simd::{prelude::*, u8x32, u16x16, u64x4};

use super::grid::{HOLE, MAX_SIDE};
use super::palette::Palette;
use super::tile::{SIDE, Tile, TilePlanes};

pub const GROUP_COLS: usize = 4;
pub const BAND_ROWS: usize = 64;

/// One vector's worth of a plane.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(align(32))]
pub struct Plane(pub [u64; GROUP_COLS]);

/// Four planes of the same cells.
pub type Quad = [Plane; 4];

impl Plane {
    #[inline(always)]
    pub fn of<S: Simd, V: Bytes<Bytes = u8x32<S>>>(lanes: V) -> Self {
        Self(lanes.bitcast::<u64x4<S>>().to_array())
    }

    #[inline(always)]
    pub fn get<S: Simd, V: Bytes<Bytes = u8x32<S>>>(&self, simd: S) -> V {
        u64x4::load_array_ref(simd, &self.0).bitcast()
    }

    #[inline(always)]
    pub fn set<S: Simd, V: Bytes<Bytes = u8x32<S>>>(&mut self, lanes: V) {
        lanes.bitcast::<u64x4<S>>().store_array(&mut self.0);
    }

    /// A tile's plane with a bit for each of `cells`, in reading order, that `is_set`.
    pub fn of_cells<T: Copy>(cells: &[T], cols: usize, is_set: impl Fn(T) -> bool) -> Self {
        let mut plane = Self::default();
        for (height, row) in cells.rchunks(cols).enumerate() {
            for (col, &cell) in row.iter().enumerate() {
                plane.add_cell(col, height, is_set(cell));
            }
        }
        plane
    }

    /// The same for some places, each a row and a column, on a board of so many rows.
    pub fn of_places(places: &[(usize, usize)], rows: usize) -> Self {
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

    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// Visits the column and height of each bit of a tile's plane: by column, from the bottom.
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

/// A board's storage, reusable from board to board.
#[derive(Clone, Default)]
pub struct Planes {
    pub rows: usize,
    pub cols: usize,
    pub nibbles: usize,
    pub quads: Vec<Quad>,
    pub hole_count: usize,
    /// One plane in place of each cell's quads. Means nothing while `hole_count` is 0.
    pub(super) holes: Vec<Plane>,
    pub palette: Option<Palette>,
    /// Scratch for loading a board with a palette.
    pub(super) numbers: Vec<u8>,
}

impl Planes {
    #[inline(always)]
    pub fn is_one_tile(&self) -> bool {
        self.rows <= SIDE && self.cols <= SIDE
    }

    #[inline(always)]
    pub fn fits_bundle(&self) -> bool {
        self.is_one_tile() && self.nibbles == 1 && self.hole_count == 0
    }

    #[inline(always)]
    pub fn bands(&self) -> usize {
        self.rows.div_ceil(BAND_ROWS)
    }

    #[inline(always)]
    pub fn groups(&self) -> usize {
        self.cols.div_ceil(GROUP_COLS)
    }

    /// The planes of the holes, or none if there are no holes.
    #[inline(always)]
    pub(super) fn holes(&self) -> &[Plane] {
        if self.hole_count > 0 { &self.holes } else { &[] }
    }

    /// Like `clone_from`, but sure to reuse the allocation.
    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        (self.rows, self.cols) = (other.rows, other.cols);
        self.nibbles = other.nibbles;
        self.hole_count = other.hole_count;
        if other.hole_count > 0 {
            self.holes.clone_from(&other.holes);
        }
        self.palette = other.palette;
        self.quads.clone_from(&other.quads);
    }

    /// Makes room for a board. Every tile must then be set, from the top down.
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
        let group = self.bands() * nibbles;
        let in_tiles = cols.next_multiple_of(SIDE) / GROUP_COLS * group;
        self.quads.resize(in_tiles + group, Quad::default());
        self.quads[in_tiles..].fill(Quad::default());
    }

    /// Where a board of several tiles keeps a nibble of the cell `height` above the floor.
    #[inline(always)]
    fn index(&self, height: usize, col: usize, nibble: usize) -> usize {
        (col / GROUP_COLS * self.bands() + height / BAND_ROWS) * self.nibbles + nibble
    }

    #[inline(always)]
    pub fn set_tile<S: Simd>(&mut self, simd: S, tile: Tile, nibble: usize, planes: TilePlanes<S>) {
        debug_assert!(planes.iter().all(|&plane| tile.holds(plane)), "bits lie off the board");
        if self.is_one_tile() {
            for (stored, plane) in self.quads[nibble].iter_mut().zip(planes) {
                stored.set(plane);
            }
            return;
        }
        let first = self.index(tile.floor, tile.left_col, nibble);
        let stride = self.bands() * self.nibbles;
        // The top tile of a band replaces what the last board left there.
        let is_top = tile.top_row == 0 || (tile.floor + SIDE).is_multiple_of(BAND_ROWS);
        let above = if is_top { 0 } else { u64::MAX };
        for (bit, plane) in planes.into_iter().enumerate() {
            for (group, words) in into_band(tile, plane).into_iter().enumerate() {
                let stored = &mut self.quads[first + group * stride][bit];
                stored.set((stored.get::<S, u64x4<S>>(simd) & above) | words);
            }
        }
    }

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

    /// Gives a tile its holes, once after [`Self::reshape`].
    #[inline(always)]
    pub fn add_holes<S: Simd>(&mut self, tile: Tile, holes: u16x16<S>) {
        debug_assert!(tile.holds(holes), "holes lie off the board");
        if holes.simd_eq(0).all_true() {
            return;
        }
        if self.hole_count == 0 {
            self.holes.clear();
            self.holes.resize(self.quads.len() / self.nibbles, Plane::default());
        }
        self.hole_count += Plane::of(holes).count() as usize;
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
    pub fn holes_of_tile<S: Simd>(&self, simd: S, tile: Tile) -> u16x16<S> {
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

    #[inline(always)]
    fn index_of_holes(&self, tile: Tile, group: usize) -> usize {
        (tile.left_col / GROUP_COLS + group) * self.bands() + tile.floor / BAND_ROWS
    }

    /// A cell's first quad, its word in each plane, and its bit in that word.
    #[inline(always)]
    fn locate(&self, (row, col): (usize, usize)) -> (usize, usize, usize) {
        let height = self.rows - 1 - row;
        if self.is_one_tile() {
            (0, col / 4, col % 4 * SIDE + height)
        } else {
            (self.index(height, col, 0), col % GROUP_COLS, height % BAND_ROWS)
        }
    }

    pub fn cell(&self, row: usize, col: usize) -> u32 {
        let (first, word, bit) = self.locate((row, col));
        if self.hole_count > 0 && (self.holes[first / self.nibbles].0[word] >> bit) & 1 != 0 {
            return HOLE;
        }
        let planes = self.quads[first..][..self.nibbles].as_flattened();
        let bit_of = |plane: &Plane| (plane.0[word] >> bit) as u32 & 1;
        self.candy(planes.iter().rfold(0, |cell, plane| (cell << 1) | bit_of(plane)))
    }

    /// The cell that the planes' bits stand for.
    #[inline(always)]
    pub fn candy(&self, number: u32) -> u32 {
        self.palette.as_ref().map_or(number, |palette| palette.candies[number as usize % 16].into())
    }

    /// Exchanges the candies at two pairs of row and column.
    #[inline(always)]
    pub fn exchange(&mut self, a: (usize, usize), b: (usize, usize)) {
        let (quad_a, word_a, bit_a) = self.locate(a);
        let (quad_b, word_b, bit_b) = self.locate(b);
        for nibble in 0..self.nibbles {
            for plane in 0..4 {
                let of_a = self.quads[quad_a + nibble][plane].0[word_a] >> bit_a;
                let of_b = self.quads[quad_b + nibble][plane].0[word_b] >> bit_b;
                let differs = (of_a ^ of_b) & 1;
                self.quads[quad_a + nibble][plane].0[word_a] ^= differs << bit_a;
                self.quads[quad_b + nibble][plane].0[word_b] ^= differs << bit_b;
            }
        }
    }

    /// One column of one plane, for a board of several tiles but one band.
    pub fn column(&self, plane: usize, col: usize) -> u64 {
        debug_assert!(!self.is_one_tile() && self.bands() == 1);
        self.quads[self.index(0, col, plane / 4)][plane % 4].0[col % GROUP_COLS]
    }
}

/// A tile's plane as its four groups, at its height within their band.
#[inline(always)]
fn into_band<S: Simd>(tile: Tile, plane: u16x16<S>) -> [u64x4<S>; 4] {
    let shift = (tile.floor % BAND_ROWS) as u32;
    let (left, right) = plane.widen();
    let (a, b) = left.widen();
    let (c, d) = right.widen();
    [a << shift, b << shift, c << shift, d << shift]
}

#[inline(always)]
fn out_of_band<S: Simd>(tile: Tile, [a, b, c, d]: [u64x4<S>; 4]) -> u16x16<S> {
    let shift = (tile.floor % BAND_ROWS) as u32;
    (a >> shift).narrow(b >> shift).narrow((c >> shift).narrow(d >> shift))
}
