//! A hash of a board that stays the same when its colours are renamed, or when it is mirrored left
//! to right.
//!
//! Colours are numbered from 1 in the order in which they first appear. An empty cell is 0, and a
//! hole is 2^31. A board is encoded as its number of rows, its number of columns and then its cells
//! in reading order, each as four little-endian bytes. Its mirror image is encoded likewise, and
//! the encoding that sorts first is hashed by XXH3-128 with seed 0.
//!
//! Users store fingerprints, so every release must compute the same ones.

use rustc_hash::FxHashMap;
use twox_hash::XxHash3_128;

use crate::{Grid, HOLE};

/// Computes the fingerprints of boards, and keeps its buffers from one board to the next.
#[derive(Default)]
pub struct Fingerprinter {
    /// The number that each colour has been given so far.
    numbers: FxHashMap<u32, u32>,
    /// The encodings of the board and of its mirror image.
    encodings: [Vec<u8>; 2],
}

impl Fingerprinter {
    /// Returns the fingerprint of a board.
    pub fn fingerprint(&mut self, grid: &Grid) -> u128 {
        let [plain, mirrored] = &mut self.encodings;
        encode(grid, grid.cells.iter(), &mut self.numbers, plain);
        encode(
            grid,
            grid.iter_rows().flat_map(|row| row.iter().rev()),
            &mut self.numbers,
            mirrored,
        );
        XxHash3_128::oneshot(plain.min(mirrored))
    }
}

/// Replaces `bytes` with the encoding of a board that has the size of `grid` and these `cells`.
fn encode<'a>(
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
