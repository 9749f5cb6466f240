//! A board as plain numbers, for the reference kernel and for code that visits single cells.

/// The most rows, and the most columns, that a board may have.
pub const MAX_SIDE: usize = 4096;

/// The largest candy. It leaves the top bit of a cell free for marking.
pub const MAX_CANDY: u32 = i32::MAX as u32;

/// A cell that is not part of the board. Its candy bits are those of an empty cell.
pub const HOLE: u32 = 1 << 31;

/// Cells in reading order, row 0 on top.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grid {
    pub rows: usize,
    pub cols: usize,
    pub cells: Vec<u32>,
}

impl Grid {
    /// Makes this an empty board of the given size.
    pub fn reset(&mut self, rows: usize, cols: usize) {
        (self.rows, self.cols) = (rows, cols);
        self.cells.clear();
        self.cells.resize(rows * cols, 0);
    }

    /// Like `clone_from`, but sure to reuse the allocation.
    pub fn copy_from(&mut self, other: &Self) {
        (self.rows, self.cols) = (other.rows, other.cols);
        self.cells.clone_from(&other.cells);
    }

    pub fn iter_rows(&self) -> impl Iterator<Item = &[u32]> {
        self.cells.chunks_exact(self.cols)
    }

    pub fn to_rows(&self) -> Vec<Vec<u32>> {
        self.iter_rows().map(<[u32]>::to_vec).collect()
    }

    #[inline(always)]
    pub fn largest_candy(&self) -> u32 {
        self.cells.iter().fold(0, |largest, &cell| largest.max(cell & !HOLE))
    }

    #[inline(always)]
    pub fn holes(&self) -> usize {
        self.cells.iter().map(|&cell| u32::from(cell == HOLE)).sum::<u32>() as usize
    }

    pub fn candies(&self) -> usize {
        self.cells.iter().filter(|&&cell| (cell & !HOLE) != 0).count()
    }

    /// Whether a candy is anywhere above an empty cell.
    pub fn has_floating_candy(&self) -> bool {
        (0..self.cols).any(|col| {
            let column = self.cells[col..].iter().step_by(self.cols);
            column.skip_while(|&&cell| (cell & !HOLE) == 0).any(|&cell| cell == 0)
        })
    }

    /// Exchanges the cells at two pairs of row and column.
    pub fn exchange(&mut self, a: (usize, usize), b: (usize, usize)) {
        self.cells.swap(a.0 * self.cols + a.1, b.0 * self.cols + b.1);
    }

    /// The row and column of `cells[index]`.
    pub fn position(&self, index: usize) -> (usize, usize) {
        (index / self.cols, index % self.cols)
    }
}
