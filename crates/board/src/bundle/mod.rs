//! Stabilizes up to 256 small boards at once, each in one bit of every vector.
//!
//! Boards go into a [`Square`] one by one. Transposing that gives a vector for each bit of each cell,
//! the kernel in [`cells`] works on those, and a second transposition brings the boards back.
//!
//! Cells off a board are empty, so boards of different sizes share a bundle. All then cost what the
//! tallest and widest would.

mod bytes;
mod cells;
mod small_board;
mod square;
#[cfg(test)]
mod tests;

use fearless_simd::{prelude::*, u64x4};

pub use self::small_board::SmallBoard;
use self::square::{PATCH_SIDE, PATCHES, SUMMARY, Square};
use super::cpu::Cpu;
use super::outcome::Outcome;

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

    /// Exchanges the cells at two pairs of row and column, in the board that was pushed last.
    #[inline(always)]
    pub fn exchange_in_last(&mut self, a: (usize, usize), b: (usize, usize)) {
        let index = self.len - 1;
        let places = [a, b].map(|(row, col)| {
            let patch = (row / PATCH_SIDE % PATCHES, col / PATCH_SIDE % PATCHES);
            (patch, 4 * (PATCH_SIDE * (col % PATCH_SIDE) + row % PATCH_SIDE))
        });
        let [of_a, of_b] = places.map(|(patch, shift)| self.square.word(patch, index) >> shift);
        let differing = (of_a ^ of_b) & u64::from(Self::LARGEST_CELL);
        for (patch, shift) in places {
            let word = self.square.word(patch, index);
            self.square.set_word(patch, index, word ^ (differing << shift));
        }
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
        // Unused places keep earlier boards. They affect no other, and nearly all are stable.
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

    /// No board has more rows, or more columns.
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
            let mut words = [0; PATCHES];
            for (col, word) in words.iter_mut().enumerate() {
                *word = self.square.word((row, col), index);
            }
            *strip = u64x4::load_array(simd, words).bitcast();
        }
        board
    }

    /// The outcome in every place of the bundle, in order.
    #[inline(always)]
    pub fn outcomes(&self) -> impl Iterator<Item = Outcome> + use<> {
        self.square.words(SUMMARY).into_iter().map(cells::outcome_of_summary)
    }

    /// What stabilizing did to a board.
    #[inline(always)]
    pub fn outcome(&self, index: usize) -> Outcome {
        cells::outcome_of_summary(self.square.word(SUMMARY, index))
    }
}
