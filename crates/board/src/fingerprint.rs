//! A hash that is blind to the names of a board's colours, and to a left-right mirror.
//!
//! Colours are numbered from 1 in the order in which they first appear; an empty cell is 0, and a
//! hole 2^31. The rows, the columns and then the cells in reading order, each as four little-endian
//! bytes, spell the board. Of that and its mirror image's spelling, the one that sorts first goes
//! through XXH3-128 with seed 0. Every release must give the same.

use rustc_hash::FxHashMap;
use twox_hash::XxHash3_128;

use super::grid::{Grid, HOLE};

/// Keeps its buffers from board to board.
#[derive(Default)]
pub struct Fingerprinter {
    numbers: FxHashMap<u32, u32>,
    spellings: [Vec<u8>; 2],
}

impl Fingerprinter {
    pub fn of(&mut self, grid: &Grid) -> u128 {
        let [plain, mirrored] = &mut self.spellings;
        spell(grid, grid.cells.iter(), &mut self.numbers, plain);
        spell(grid, grid.iter_rows().flat_map(|row| row.iter().rev()), &mut self.numbers, mirrored);
        XxHash3_128::oneshot(plain.min(mirrored))
    }
}

fn spell<'a>(
    grid: &Grid,
    cells: impl Iterator<Item = &'a u32>,
    numbers: &mut FxHashMap<u32, u32>,
    bytes: &mut Vec<u8>,
) {
    numbers.clear();
    bytes.clear();
    bytes.extend([grid.rows as u32, grid.cols as u32].map(u32::to_le_bytes).as_flattened());
    for &cell in cells {
        let next = numbers.len() as u32 + 1;
        let number = if (cell & !HOLE) == 0 { cell } else { *numbers.entry(cell).or_insert(next) };
        bytes.extend(number.to_le_bytes());
    }
}
