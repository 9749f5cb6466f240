//! A bit-sliced batch, which stabilizes up to 256 small boards at once.
//!
//! A 9x9 board fills only a third of a vector, and pays for its own branches. In *bit-sliced* form,
//! a vector instead holds one bit of one cell for 256 boards, so that each instruction works on all
//! of them.
//!
//! Boards are added to a [`BitMatrix`] one by one. The matrix stores a board as *patches* of 4 by 4
//! cells, each one 64-bit *word*, and a *summary* word for its counts. Transposing the patches
//! makes a vector for each bit of each cell. The [`kernel`] works on those vectors, and a second
//! transposition brings the boards back.
//!
//! A board must be at most 16 by 16, with cells up to 15 and no holes. Cells off a board are empty,
//! so boards of different sizes can share a batch. Each board then costs as much as the largest.

mod kernel;
#[cfg(test)]
mod tests;

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32, u16x16, u64x4};

use self::kernel::{BitMatrix, PATCH_SIDE, PATCHES, SPARE, SUMMARY};
use crate::cpu::prefetch;
use crate::planes::sixteen_cells;
use crate::tile::{SIDE, Tile, unrolled_while};
use crate::{Cpu, Grid, Outcome, Plane, Planes, vectorized};

/// The number of four-bit cells in a 64-bit word.
const WORD_CELLS: usize = 16;

/// The number of words in a vector, each from a different board.
const LANES: usize = 4;

/// Up to 256 small boards that are stabilized together in bit-sliced form. It allocates only when
/// it is created.
///
/// Push the boards, call [`Self::stabilize`], read the boards and their outcomes, and clear the
/// batch.
pub struct BitSlicedBatch {
    matrix: Box<BitMatrix>,
    /// The rows and columns of each board.
    sizes: [(u8, u8); Self::CAPACITY],
    len: usize,
    /// The most rows of any board since the batch was cleared.
    rows: usize,
    /// The most columns of any board since the batch was cleared.
    cols: usize,
}

impl Default for BitSlicedBatch {
    fn default() -> Self {
        Self { matrix: Box::default(), sizes: [(0, 0); Self::CAPACITY], len: 0, rows: 0, cols: 0 }
    }
}

impl BitSlicedBatch {
    /// The most boards that a batch holds.
    pub const CAPACITY: usize = 256;
    /// The fewest boards for which a batch is faster than stabilizing them one by one. A batch
    /// costs nearly the same however few it holds.
    pub const MIN_WORTHWHILE_LEN: usize = 48;
    /// The largest cell that a board in a batch may have.
    pub const MAX_CELL: u8 = 15;

    /// Returns the number of boards.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the batch has no boards.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds a board. Panics if the batch is full.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, board: &SmallBoard<S>) {
        let index = self.len;
        self.sizes[index] = (board.rows as u8, board.cols as u8);
        self.matrix.set_word(SUMMARY, index, kernel::initial_summary(board.rows));
        for (row, strip) in board.strips.iter().enumerate() {
            for (col, word) in strip.bitcast::<u64x4<S>>().to_array().into_iter().enumerate() {
                self.matrix.set_word((row, col), index, word);
            }
        }
        self.len += 1;
        self.rows = self.rows.max(board.rows);
        self.cols = self.cols.max(board.cols);
    }

    /// Exchanges two cells, each given as a row and a column, in the board that was pushed last.
    #[inline(always)]
    pub fn exchange_in_last(&mut self, a: (usize, usize), b: (usize, usize)) {
        let index = self.len - 1;
        let places = [a, b].map(|(row, col)| {
            let patch = (row / PATCH_SIDE % PATCHES, col / PATCH_SIDE % PATCHES);
            (patch, 4 * (PATCH_SIDE * (col % PATCH_SIDE) + row % PATCH_SIDE))
        });
        let [bits_a, bits_b] = places.map(|(patch, shift)| self.matrix.word(patch, index) >> shift);
        let differing = (bits_a ^ bits_b) & u64::from(Self::MAX_CELL);
        for (patch, shift) in places {
            let word = self.matrix.word(patch, index);
            self.matrix.set_word(patch, index, word ^ (differing << shift));
        }
    }

    /// Removes the boards after the first `len`.
    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Removes all boards.
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
        self.rows = 0;
        self.cols = 0;
    }

    /// Stabilizes every board in place. With `settle_first`, candies above an empty cell fall
    /// before the first round.
    #[inline(never)]
    pub fn stabilize(&mut self, cpu: Cpu, settle_first: bool) {
        // Unused slots still hold earlier boards, which affect no other board. They cost little,
        // because nearly all are stable.
        for patch in self.patches_in_use() {
            self.matrix.transpose(cpu, patch);
        }
        let size = self.largest_size();
        kernel::stabilize(cpu, &mut self.matrix, size, settle_first);
        for patch in self.patches_in_use() {
            self.matrix.transpose(cpu, patch);
        }
    }

    /// Returns the patches that any board reaches into, and the one that holds the summaries.
    fn patches_in_use(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let rows = 0..self.rows.div_ceil(PATCH_SIDE);
        let cols = 0..self.cols.div_ceil(PATCH_SIDE);
        rows.flat_map(move |row| cols.clone().map(move |col| (row, col))).chain([SUMMARY])
    }

    /// Returns upper bounds on the rows and on the columns of the boards.
    #[inline]
    pub fn largest_size(&self) -> (usize, usize) {
        (self.rows, self.cols)
    }

    /// Returns the rows and columns of the board at `index`.
    #[inline(always)]
    pub fn size(&self, index: usize) -> (usize, usize) {
        let (rows, cols) = self.sizes[index];
        (rows.into(), cols.into())
    }

    /// Returns a copy of the board at `index`.
    #[inline(always)]
    pub fn board<S: Simd>(&self, simd: S, index: usize) -> SmallBoard<S> {
        let (rows, cols) = self.size(index);
        let mut board = SmallBoard { rows, ..SmallBoard::new(simd, cols) };
        for (row, strip) in board.strips.iter_mut().enumerate() {
            let mut words = [0; PATCHES];
            for (col, word) in words.iter_mut().enumerate() {
                *word = self.matrix.word((row, col), index);
            }
            *strip = u64x4::load_array(simd, words).bitcast();
        }
        board
    }

    /// Returns the outcomes of all 256 slots in order, after stabilizing. Those of unused slots
    /// mean nothing.
    #[inline(always)]
    pub fn outcomes(&self) -> impl Iterator<Item = Outcome> + use<> {
        self.matrix.words(SUMMARY).into_iter().map(kernel::decode_summary)
    }

    /// Returns the outcome of the board at `index`, after stabilizing.
    #[inline(always)]
    pub fn outcome(&self, index: usize) -> Outcome {
        kernel::decode_summary(self.matrix.word(SUMMARY, index))
    }

    /// The number of bytes that must follow the last board in both buffers of
    /// [`Self::stabilize_bytes`], because cells are loaded and stored sixteen at a time.
    pub const BYTE_SLACK: usize = WORD_CELLS;

    /// Stabilizes [`Self::CAPACITY`] boards of one size, which are given as a byte a cell in
    /// reading order, and writes the results to `stable` in the same form. Only their outcomes are
    /// left in the batch.
    ///
    /// Returns false if any byte is over [`Self::MAX_CELL`], even one in the slack. Panics if a
    /// buffer is too short for the boards and [`Self::BYTE_SLACK`].
    ///
    /// This fast path is about a quarter faster than pushing boards one by one. Any sixteen cells
    /// in reading order make a word, which is transposed in a spare patch that no board uses. So a
    /// 9x9 board takes six transpositions each way in place of nine, and needs no rearranging of
    /// its own.
    #[inline(never)]
    pub fn stabilize_bytes(
        &mut self,
        cpu: Cpu,
        (rows, cols): (usize, usize),
        settle_first: bool,
        boards: &[u8],
        stable: &mut [u8],
    ) -> bool {
        self.clear();
        let matrix = &mut *self.matrix;
        let area = rows * cols;
        for first in (0..area).step_by(WORD_CELLS) {
            if !read_words(cpu, &boards[first..], area, matrix) {
                return false;
            }
            prefetch(cpu, prefetch_range(stable, first, area));
            matrix.transpose(cpu, SPARE);
            copy_cells(cpu, matrix, places(first, (rows, cols)));
        }
        // This is `initial_summary` in transposed form: every board has each of these rows.
        for row in 0..rows {
            *matrix.vector_mut(SUMMARY, row) = Plane([u64::MAX; _]);
        }
        kernel::stabilize(cpu, matrix, (rows, cols), settle_first);
        matrix.transpose(cpu, SUMMARY);
        // The words are written last to first, because a board's last word spills into the next
        // board.
        for first in (0..area).step_by(WORD_CELLS).rev() {
            let places = places(first, (rows, cols));
            copy_cells(cpu, matrix, places.map(|(spare, place)| (place, spare)));
            prefetch(cpu, prefetch_range(&boards[Self::CAPACITY * area..], first, area));
            matrix.transpose(cpu, SPARE);
            write_words(cpu, matrix, area, &mut stable[first..]);
        }
        true
    }
}

/// Returns the bytes to prefetch while the word that starts at cell `first` is converted, or
/// nothing if `bytes` is too short. `area` is the number of cells in a board.
///
/// Prefetching reads memory while the transpositions run, which saves a tenth of the time.
fn prefetch_range(bytes: &[u8], first: usize, area: usize) -> &[u8] {
    let end = (first + WORD_CELLS).min(area);
    bytes.get(BitSlicedBatch::CAPACITY * first..BitSlicedBatch::CAPACITY * end).unwrap_or_default()
}

type RowAndCol = (usize, usize);

/// Returns two positions in the matrix for each cell of the word that starts at cell `first`: where
/// it is in the transposed spare patch, and where it is on the board.
fn places(first: usize, (rows, cols): RowAndCol) -> impl Iterator<Item = (RowAndCol, RowAndCol)> {
    let mut row = first / cols;
    let mut col = first % cols;
    (0..WORD_CELLS.min(rows * cols - first)).map(move |cell| {
        // `read_words` puts cells 0 to 7 in the even nibbles, and 8 to 15 in the odd ones.
        let nibble = 2 * (cell % 8) + cell / 8;
        let spare = (SIDE + nibble % PATCH_SIDE, PATCH_SIDE * SPARE.1 + nibble / PATCH_SIDE);
        let place = (row, col);
        (row, col) = if col + 1 < cols { (row, col + 1) } else { (row + 1, 0) };
        (spare, place)
    })
}

/// Copies the planes of the first cell of each pair to the second.
#[inline(never)]
fn copy_cells(
    cpu: Cpu,
    matrix: &mut BitMatrix,
    pairs: impl Iterator<Item = (RowAndCol, RowAndCol)>,
) {
    vectorized!(cpu, _ => {
        for ((from_row, from_col), (row, col)) in pairs {
            matrix.0[col][row] = matrix.0[from_col][from_row];
        }
    });
}

/// Fills the spare patch with a word for each board, made of the sixteen bytes at each multiple of
/// `area`. The first eight become the word's low nibbles, and the others its high nibbles. Returns
/// whether every byte fits a nibble.
#[inline(never)]
fn read_words(cpu: Cpu, bytes: &[u8], area: usize, matrix: &mut BitMatrix) -> bool {
    vectorized!(cpu, simd => {
        // The limit changes nothing, but lets the compiler drop most bounds checks.
        let area = area.min(SIDE * SIDE);
        let mut bits = u64x4::splat(simd, 0);
        for vector in 0..BitSlicedBatch::CAPACITY / LANES {
            let boards = &bytes[vector * LANES * area..][..(LANES - 1) * area + WORD_CELLS];
            let first_two = two_boards(simd, boards, &boards[area..]);
            let last_two = two_boards(simd, &boards[2 * area..], &boards[3 * area..]);
            let (low, high) = first_two.deinterleave(last_two);
            bits |= first_two | last_two;
            matrix.vector_mut(SPARE, vector).set(low | (high << 4));
        }
        bits.to_bytes().simd_le(BitSlicedBatch::MAX_CELL).all_true()
    })
}

#[inline(always)]
fn two_boards<S: Simd>(simd: S, one: &[u8], other: &[u8]) -> u64x4<S> {
    let one = u8x16::from_slice(simd, &one[..WORD_CELLS]);
    one.combine(u8x16::from_slice(simd, &other[..WORD_CELLS])).bitcast()
}

/// Writes each word of the spare patch as sixteen bytes, at each multiple of `area`. This is the
/// inverse of [`read_words`].
#[inline(never)]
fn write_words(cpu: Cpu, matrix: &BitMatrix, area: usize, bytes: &mut [u8]) {
    const LOW_NIBBLES: u64 = 0x0f0f_0f0f_0f0f_0f0f;
    vectorized!(cpu, simd => {
        let area = area.min(SIDE * SIDE);
        for vector in 0..BitSlicedBatch::CAPACITY / LANES {
            let boards = &mut bytes[vector * LANES * area..][..(LANES - 1) * area + WORD_CELLS];
            let words: u64x4<_> = matrix.vector(SPARE, vector).get(simd);
            let (first_two, last_two) = (words & LOW_NIBBLES).interleave((words >> 4) & LOW_NIBBLES);
            let (a, b) = first_two.bitcast::<u8x32<_>>().split();
            let (c, d) = last_two.bitcast::<u8x32<_>>().split();
            for (lane, cells) in [a, b, c, d].into_iter().enumerate() {
                cells.store_slice(&mut boards[lane * area..][..WORD_CELLS]);
            }
        }
    });
}

/// One board on its way into or out of a bit-sliced batch, held in four vectors. It is at most 16
/// by 16, and no cell is over 15.
#[derive(Clone, Copy)]
pub struct SmallBoard<S: Simd> {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
    /// The cells, with four rows in each vector. A lane is a column, with its top cell in the
    /// lowest nibble.
    strips: [u16x16<S>; PATCHES],
}

impl<S: Simd> SmallBoard<S> {
    /// Returns a board with no rows, ready for [`Self::push_row`].
    #[inline(always)]
    pub fn new(simd: S, cols: usize) -> Self {
        Self { rows: 0, cols, strips: [u16x16::splat(simd, 0); PATCHES] }
    }

    /// Converts a board from bit planes, which must [fit a batch](Planes::fits_batch).
    #[inline(always)]
    pub fn from_planes(simd: S, planes: &Planes) -> Self {
        let tile = Tile::whole(planes.rows, planes.cols);
        let mut board = Self::new(simd, tile.cols);
        tile.unpack(
            planes.tile(simd, tile, 0),
            #[inline(always)]
            |_, cells| board.push_row(cells),
        );
        board
    }

    /// Converts a board from a grid, which must be at most 16 by 16, with no cell over 15 and no
    /// holes.
    #[inline(always)]
    pub fn from_grid(simd: S, grid: &Grid) -> Self {
        let on_board = Tile::whole(grid.rows, grid.cols).lanes_on_board(simd);
        let mut board = Self::new(simd, grid.cols);
        unrolled_while(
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

    /// Returns the cells of a row, one in each lane.
    #[inline(always)]
    pub fn row(&self, row: usize) -> u16x16<S> {
        (self.strips[row / PATCH_SIDE] >> (4 * (row % PATCH_SIDE)) as u32) & 15
    }
}
