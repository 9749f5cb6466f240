//! A hash of a board that stays the same when its colours are renamed, or when it is mirrored left
//! to right.
//!
//! Colours are numbered from 1 in the order in which they first appear. An empty cell is 0, and a
//! hole is 2^31. A board is encoded as its number of rows, its number of columns and then its cells
//! in reading order, each as four little-endian bytes. Its mirror image is encoded likewise, and
//! the encoding that sorts first is hashed by XXH3-128 with seed 0.
//!
//! Users store fingerprints, so every release must compute the same ones.
//!
//! The two encodings nearly always differ within a few cells, so only the one that sorts first is
//! written out. A board of at most 16 by 16, with no cell over 15, takes a SIMD fast path in which
//! one byte shuffle numbers 16 cells. Any other board takes the scalar path, which looks each cell
//! up in a table.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x64, u16x16};
use rustc_hash::FxHashMap;
use twox_hash::XxHash3_128;

use crate::tile::{SIDE, lane_numbers, unrolled_while};
use crate::{BitSlicedBatch, Cpu, Grid, HOLE, SmallBoard, vectorized_up_to_avx2};

/// The size of the scalar path's table, which covers LeetCode's colours of up to 2000.
const TABLE_LEN: usize = 2048;

/// The scalar path's table entry for a colour that has not appeared yet.
const UNSEEN: u32 = u32::MAX;

/// Computes the fingerprints of boards, and keeps its buffers from one board to the next.
#[derive(Default)]
pub struct Fingerprinter {
    /// The encoding that is hashed, followed by room for a whole vector.
    encoding: Vec<[u8; 4]>,
    /// The scalar path's numberings of the board and of its mirror image.
    numberings: [Numbering; 2],
}

impl Fingerprinter {
    /// Returns the fingerprint of a board.
    pub fn fingerprint(&mut self, grid: &Grid) -> u128 {
        self.start((grid.rows, grid.cols));
        let is_small = grid.rows.max(grid.cols) <= SIDE
            && grid.cells.iter().fold(0, |bits, cell| bits | cell)
                <= BitSlicedBatch::MAX_CELL.into();
        if is_small {
            vectorized_up_to_avx2!(Cpu::best(), simd => self.encode_small(simd, &SmallBoard::from_grid(simd, grid)));
        } else {
            self.encode_scalar(grid);
        }
        self.finish()
    }

    /// Returns the fingerprint of the board at `index` in a batch.
    pub fn fingerprint_in_batch(&mut self, cpu: Cpu, batch: &BitSlicedBatch, index: usize) -> u128 {
        self.start(batch.size(index));
        vectorized_up_to_avx2!(cpu, simd => self.encode_small(simd, &batch.board(simd, index)));
        self.finish()
    }

    /// Writes a board's size to the encoding, and makes room for its cells.
    #[inline(always)]
    fn start(&mut self, (rows, cols): (usize, usize)) {
        self.encoding.resize(2 + rows * cols + SIDE, [0; 4]);
        self.encoding[..2].copy_from_slice(&[rows as u32, cols as u32].map(u32::to_le_bytes));
    }

    fn finish(&self) -> u128 {
        XxHash3_128::oneshot(self.encoding[..self.encoding.len() - SIDE].as_flattened())
    }

    /// Writes the cells of the encoding that sorts first, on the fast path.
    #[inline(always)]
    fn encode_small<S: Simd>(&mut self, simd: S, board: &SmallBoard<S>) {
        let (rows, cols) = (board.rows, board.cols.min(SIDE));
        // Each row is stored as a whole vector. Its spare lanes are 0, and the next row overwrites
        // them.
        let mut cells = [[0; SIDE * SIDE]; 2];
        let mirror = narrow((u16x16::splat(simd, cols as u16) - lane_numbers(simd) - 1) & 15);
        let mut largest = u8x16::splat(simd, 0);
        unrolled_while(
            #[inline(always)]
            |row| {
                let bytes = narrow(board.row(row));
                largest = largest.max(bytes);
                bytes.store_slice(&mut cells[0][row * cols..][..SIDE]);
                let mirrored = bytes.swizzle_dyn_within_blocks(mirror);
                mirrored.store_slice(&mut cells[1][row * cols..][..SIDE]);
                row + 1 < rows
            },
        );
        let largest = largest.reduce_max();
        let tables =
            [number_colors(simd, &cells[0], largest), number_colors(simd, &cells[1], largest)];
        let vectors = [cells[0].as_chunks().0, cells[1].as_chunks().0];
        let mut first = 0;
        for (plain, mirrored) in vectors[0].iter().zip(vectors[1]) {
            let plain = tables[0].swizzle_dyn_within_blocks(u8x16::load_array_ref(simd, plain));
            let mirrored =
                tables[1].swizzle_dyn_within_blocks(u8x16::load_array_ref(simd, mirrored));
            let (less, greater) =
                (plain.simd_lt(mirrored).to_bitmask(), plain.simd_gt(mirrored).to_bitmask());
            if less != greater {
                first = usize::from(greater.trailing_zeros() < less.trailing_zeros());
                break;
            }
        }
        for (encoding, cells) in
            self.encoding[2..].as_chunks_mut::<SIDE>().0.iter_mut().zip(vectors[first])
        {
            let numbers =
                tables[first].swizzle_dyn_within_blocks(u8x16::load_array_ref(simd, cells));
            let (low, high) = numbers.widen();
            let (low, high) = low.combine(high).widen();
            low.combine(high).bitcast::<u8x64<S>>().store_slice(encoding.as_flattened_mut());
        }
    }

    /// Writes the cells of the encoding that sorts first, for any board.
    fn encode_scalar(&mut self, grid: &Grid) {
        self.numberings.iter_mut().for_each(Numbering::clear);
        let [plain, mirrored] = &mut self.numberings;
        let is_mirrored = grid
            .iter_rows()
            .flat_map(|row| row.iter().zip(row.iter().rev()))
            .map(|(&left, &right)| (plain.encode(left), mirrored.encode(right)))
            .find(|(left, right)| left != right)
            .is_some_and(|(left, right)| right < left);
        let encoding = &mut self.encoding[2..];
        if is_mirrored {
            for (encoding, row) in encoding.chunks_mut(grid.cols).zip(grid.iter_rows()) {
                mirrored.encode_all(row.iter().rev(), encoding);
            }
        } else {
            plain.encode_all(grid.cells.iter(), encoding);
        }
    }
}

/// Returns the number of each colour up to `largest`, in the lane of that colour.
///
/// A colour's number is the count of colours that first appear no later than it does. Colours that
/// never appear come last, and so change no other's number.
#[inline(always)]
fn number_colors<S: Simd>(simd: S, cells: &[u8; SIDE * SIDE], largest: u8) -> u8x16<S> {
    // Positions count from 1, so that the empty cell comes before every colour and gets 0.
    let mut positions = [0; SIDE];
    let mut in_lanes = u16x16::splat(simd, 0);
    for color in 1..largest + 1 {
        let mut position = 1;
        for block in cells.as_chunks().0 {
            let found = u8x64::load_array_ref(simd, block).simd_eq(color).to_bitmask();
            position += found.trailing_zeros() as u16;
            if found != 0 {
                break;
            }
        }
        positions[usize::from(color)] = position;
        in_lanes = lane_numbers(simd)
            .simd_eq(u16::from(color))
            .select(u16x16::splat(simd, position), in_lanes);
    }
    let mut counts = u16x16::splat(simd, 0);
    for &position in &positions[1..=usize::from(largest)] {
        // A true lane of a mask is -1.
        counts -= in_lanes.simd_ge(position).to_vector().bitcast::<u16x16<S>>();
    }
    narrow(counts)
}

/// Returns the low byte of each lane.
#[inline(always)]
fn narrow<S: Simd>(lanes: u16x16<S>) -> u8x16<S> {
    let (low, high) = lanes.split();
    low.narrow(high)
}

/// Numbers any colours from 1, in the order in which it is given them.
struct Numbering {
    /// The number of each cell under [`TABLE_LEN`], or [`UNSEEN`]. The empty cell's is always 0.
    table: Box<[u32; TABLE_LEN]>,
    /// The colours that have a number in `table`.
    small: Vec<u32>,
    /// The numbers of the colours that are too large for `table`.
    large: FxHashMap<u32, u32>,
}

impl Default for Numbering {
    fn default() -> Self {
        let mut table = Box::new([UNSEEN; TABLE_LEN]);
        table[0] = 0;
        Self { table, small: Vec::new(), large: FxHashMap::default() }
    }
}

impl Numbering {
    fn clear(&mut self) {
        self.small.drain(..).for_each(|color| self.table[color as usize] = UNSEEN);
        self.large.clear();
    }

    /// Returns the encoding of a cell, and numbers its colour if that is new.
    #[inline(always)]
    fn encode(&mut self, cell: u32) -> [u8; 4] {
        let next = || (self.small.len() + self.large.len() + 1) as u32;
        let number = match self.table.get_mut(cell as usize) {
            Some(number) => {
                if *number == UNSEEN {
                    *number = next();
                    self.small.push(cell);
                }
                *number
            }
            None if cell == HOLE => HOLE,
            None => {
                let next = next();
                *self.large.entry(cell).or_insert(next)
            }
        };
        number.to_le_bytes()
    }

    #[inline(always)]
    fn encode_all<'a>(&mut self, cells: impl Iterator<Item = &'a u32>, encoding: &mut [[u8; 4]]) {
        encoding.iter_mut().zip(cells).for_each(|(bytes, &cell)| *bytes = self.encode(cell));
    }
}

#[cfg(test)]
mod tests {
    use candymill_base::random::Rng;

    use super::*;
    use crate::testing::{PALETTES, SIDES, random_grid, with_holes};

    /// Computes a fingerprint as the module's comment defines it.
    fn reference(grid: &Grid) -> u128 {
        let encode = |rows: &[Vec<u32>]| {
            let mut numbers = FxHashMap::default();
            let cells = rows.iter().flatten().map(|&cell| {
                let next = numbers.len() as u32 + 1;
                if cell == 0 || cell == HOLE { cell } else { *numbers.entry(cell).or_insert(next) }
            });
            let size = [grid.rows as u32, grid.cols as u32];
            size.into_iter().chain(cells).flat_map(u32::to_le_bytes).collect::<Vec<_>>()
        };
        let mut rows = grid.to_rows();
        let plain = encode(&rows);
        rows.iter_mut().for_each(|row| row.reverse());
        XxHash3_128::oneshot(&plain.min(encode(&rows)))
    }

    #[test]
    fn both_paths_agree_with_the_reference() {
        let random = &mut Rng::new(0, 0);
        let [nibbles, hundreds] = [0..16, 1700..2400].map(Vec::from_iter);
        let extremes = [0, HOLE, HOLE + 1, u32::MAX, 2047, 2048];
        let palettes = [&PALETTES[..], &[&nibbles, &nibbles, &hundreds, &extremes]].concat();
        let mut fingerprinter = Fingerprinter::default();
        let mut batch = BitSlicedBatch::default();
        for _ in 0..3000 {
            let (rows, cols) = (random.pick(&SIDES[..14]), random.pick(&SIDES[..14]));
            let mut grid = random_grid(rows, cols, random.pick(&palettes), random);
            if random.chance(0.2) {
                grid = with_holes(grid, random);
            }
            // Empty rows make colours appear late, and symmetric rows make the encodings differ
            // late.
            let top = &mut grid.cells[..random.index(rows + 1) * cols];
            match random.below(3) {
                0 => top.fill(0),
                1 => top
                    .chunks_mut(cols)
                    .for_each(|row| (0..cols / 2).for_each(|col| row[col] = row[cols - 1 - col])),
                _ => {}
            }
            let expected = reference(&grid);
            assert_eq!(fingerprinter.fingerprint(&grid), expected, "{grid:?}");
            if rows.max(cols) <= SIDE && grid.cells.iter().all(|&cell| cell < 16) {
                for cpu in Cpu::available() {
                    batch.clear();
                    vectorized_up_to_avx2!(cpu, simd => batch.push(&SmallBoard::from_grid(simd, &grid)));
                    assert_eq!(
                        fingerprinter.fingerprint_in_batch(cpu, &batch, 0),
                        expected,
                        "{grid:?}"
                    );
                }
            }
        }
    }
}
