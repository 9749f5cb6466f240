//! A hash that is blind to the names of a board's colours, and to a left-right mirror.
//!
//! Colours are numbered from 1 in the order in which they first appear; an empty cell is 0, and a
//! hole 2^31. The rows, the columns and then the cells in reading order, each as four little-endian
//! bytes, go through XXH3-128 with seed 0. The fingerprint is the smaller of the hashes of the board
//! and of its mirror image. Every release must give the same.

use rustc_hash::FxHashMap;
use twox_hash::XxHash3_128;

use super::grid::{Grid, HOLE};

/// Keeps its buffers from board to board.
#[derive(Default)]
pub struct Fingerprinter {
    numbers: FxHashMap<u32, u32>,
    bytes: Vec<u8>,
}

impl Fingerprinter {
    pub fn of(&mut self, grid: &Grid) -> u128 {
        let as_it_is = self.hash(grid, grid.cells.iter());
        as_it_is.min(self.hash(grid, grid.iter_rows().flat_map(|row| row.iter().rev())))
    }

    fn hash<'a>(&mut self, grid: &Grid, cells: impl Iterator<Item = &'a u32>) -> u128 {
        self.numbers.clear();
        self.bytes.clear();
        self.bytes
            .extend([grid.rows as u32, grid.cols as u32].map(u32::to_le_bytes).as_flattened());
        for &cell in cells {
            let next = self.numbers.len() as u32 + 1;
            let number =
                if cell & !HOLE == 0 { cell } else { *self.numbers.entry(cell).or_insert(next) };
            self.bytes.extend(number.to_le_bytes());
        }
        XxHash3_128::oneshot(&self.bytes)
    }
}
