//! Stabilizes up to 256 small boards at once, each in one bit of every vector.
//!
//! Boards go into a [`Square`] one by one. Transposing that gives a vector for each bit of each cell,
//! the kernel in [`cells`] works on those, and a second transposition brings the boards back.
//!
//! Cells off a board are empty, so boards of different sizes share a bundle. All then cost what the
//! tallest and widest would.

mod bytes;
mod cells;
mod square;
#[cfg(test)]
mod tests;

use fearless_simd::{prelude::*, u16x16, u64x4};

use self::square::{PATCH_SIDE, PATCHES, SUMMARY, Square};
use super::cpu::Cpu;
use super::outcome::Outcome;

/// A board of up to 16 by 16 cells, none over [`Bundle::LARGEST_CELL`].
#[derive(Clone, Copy)]
pub struct SmallBoard<S: Simd> {
    pub rows: usize,
    pub cols: usize,
    /// Four rows each. A lane is a column, with its top cell in the lowest nibble.
    strips: [u16x16<S>; PATCHES],
}

impl<S: Simd> SmallBoard<S> {
    /// A board without rows.
    #[inline(always)]
    pub fn new(simd: S, cols: usize) -> Self {
        Self { rows: 0, cols, strips: [u16x16::splat(simd, 0); PATCHES] }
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

/// Boards that wait to be stabilized together. It allocates only when it is made.
pub struct Bundle {
    square: Box<Square>,
    sizes: [(u8, u8); Self::CAPACITY],
    len: usize,
    rows: usize,
    cols: usize,
}

impl Default for Bundle {
    fn default() -> Self {
        Self { square: Box::default(), sizes: [(0, 0); Self::CAPACITY], len: 0, rows: 0, cols: 0 }
    }
}

impl Bundle {
    pub const CAPACITY: usize = 256;
    /// A bundle costs nearly the same however few boards it holds, so fewer are quicker one by one.
    pub const FEWEST_WORTHWHILE: usize = 48;
    pub const LARGEST_CELL: u8 = 15;

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn push<S: Simd>(&mut self, board: &SmallBoard<S>) {
        let index = self.len;
        self.sizes[index] = (board.rows as u8, board.cols as u8);
        self.square.set_word(SUMMARY, index, cells::summary_of_rows(board.rows));
        for (row, strip) in board.strips.iter().enumerate() {
            for (col, word) in strip.bitcast::<u64x4<S>>().to_array().into_iter().enumerate() {
                self.square.set_word((row, col), index, word);
            }
        }
        self.len += 1;
        self.rows = self.rows.max(board.rows);
        self.cols = self.cols.max(board.cols);
    }

    /// Forgets the boards after the first `len`.
    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn clear(&mut self) {
        self.len = 0;
        self.rows = 0;
        self.cols = 0;
    }

    #[inline(never)]
    pub fn stabilize(&mut self, cpu: Cpu, settle_first: bool) {
        // Earlier boards are still in the unused places. They are stable, so they cost no round.
        for patch in self.patches_in_use() {
            self.square.transpose(cpu, patch);
        }
        let size = self.largest_size();
        cells::stabilize(cpu, &mut self.square, size, settle_first);
        for patch in self.patches_in_use() {
            self.square.transpose(cpu, patch);
        }
    }

    fn patches_in_use(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let rows = 0..self.rows.div_ceil(PATCH_SIDE);
        let cols = 0..self.cols.div_ceil(PATCH_SIDE);
        rows.flat_map(move |row| cols.clone().map(move |col| (row, col))).chain([SUMMARY])
    }

    /// The most rows and the most columns of any board.
    pub fn largest_size(&self) -> (usize, usize) {
        (self.rows, self.cols)
    }

    /// A board's rows and columns.
    #[inline(always)]
    pub fn size(&self, index: usize) -> (usize, usize) {
        let (rows, cols) = self.sizes[index];
        (rows.into(), cols.into())
    }

    #[inline(always)]
    pub fn board<S: Simd>(&self, simd: S, index: usize) -> SmallBoard<S> {
        let (rows, cols) = self.size(index);
        let mut board = SmallBoard { rows, ..SmallBoard::new(simd, cols) };
        for (row, strip) in board.strips.iter_mut().enumerate() {
            if row * PATCH_SIDE < rows {
                let mut words = [0; PATCHES];
                for (col, word) in words.iter_mut().enumerate() {
                    *word = self.square.word((row, col), index);
                }
                *strip = u64x4::load_array(simd, words).bitcast();
            }
        }
        board
    }

    /// The outcome in every place of the bundle, in order.
    #[inline(always)]
    pub fn outcomes(&self) -> impl Iterator<Item = Outcome> {
        self.square.words(SUMMARY).into_iter().map(cells::outcome_of_summary)
    }

    /// What stabilizing did to a board.
    #[inline(always)]
    pub fn outcome(&self, index: usize) -> Outcome {
        cells::outcome_of_summary(self.square.word(SUMMARY, index))
    }
}
