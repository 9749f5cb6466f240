//! The bit-sliced kernel, which stabilizes 256 boards at once, and the bit matrix that it works on.
//!
//! The kernel applies the rules cell by cell, much as the scalar reference does, but each `bool`
//! becomes a mask with a bit for each board. A cell is four such masks, its *planes*, one for each
//! bit of its colour. Two cells are equal in the boards where no plane differs. A gap is closed by
//! selecting the cell above, in the boards that have the gap. A stable board has no runs, so
//! further rounds leave it alone. Boards are aligned at the top and need not have the same height,
//! because nothing under a gap moves.
//!
//! Besides its cells, each board has a 64-bit *summary* in the matrix. Before the kernel runs, the
//! summary says which rows the board has. Afterwards it counts candies and rounds.

use fearless_simd::prelude::*;
use fearless_simd::u64x4;

use crate::kernel::Columns;
use crate::tile::{SIDE, unrolled_while};
use crate::{Cpu, Outcome, Plane, Quad, vectorized};

/// A mask with a bit for each of the 256 boards.
type Boards<S> = u64x4<S>;

/// The number of further cells that a scan must read before it knows whether a cell is in a run.
const LAG: usize = 2;

/// The result of a scan: for each cell, the boards in which it is not in a run. The first [`LAG`]
/// entries mean nothing.
type Spared<S> = [Boards<S>; LAG + SIDE];

/// The number of bits in a count, which is enough for the 256 cells of a board.
const COUNT_BITS: usize = 9;

/// The first bit of the summary's count of candies before stabilizing.
const BEFORE: usize = 0;
/// The first bit of the summary's count of candies after stabilizing.
const AFTER: usize = 16;
/// The first bit of the summary's count of rounds.
const ROUNDS: usize = 32;
/// The bit of the summary that says whether the board came in with a floating candy.
const FLOATING: usize = 48;

/// Returns the summary that a board must have before the kernel runs: a bit for each of its rows.
#[inline(always)]
pub(super) fn initial_summary(rows: usize) -> u64 {
    (1 << rows) - 1
}

/// Decodes the summary that the kernel has left for a board.
#[inline(always)]
pub(super) fn decode_summary(summary: u64) -> Outcome {
    let count = |first_bit: usize| (summary >> first_bit) & ((1 << COUNT_BITS) - 1);
    let crushed = count(BEFORE) - count(AFTER);
    Outcome::new(count(ROUNDS), crushed, count(AFTER) == 0, ((summary >> FLOATING) & 1) != 0)
}

/// Stabilizes every board of a transposed matrix, and writes their summaries. `size` is the most
/// rows and the most columns of any board.
#[inline(never)]
pub(super) fn stabilize(
    cpu: Cpu,
    matrix: &mut BitMatrix,
    size: (usize, usize),
    settle_first: bool,
) {
    vectorized!(cpu, simd => {
        let mut kernel = Kernel::new(simd, matrix, size);
        let before = kernel.count_candies();
        // Candies up to 7 leave the last plane empty, which saves a quarter of loads and stores.
        let rounds = if before.in_last_plane.any() {
            kernel.cascade::<4>(before.floating, settle_first)
        } else {
            kernel.cascade::<3>(before.floating, settle_first)
        };
        let after = kernel.count_candies();
        before.candies.store(matrix, BEFORE);
        after.candies.store(matrix, AFTER);
        rounds.store(matrix, ROUNDS);
        matrix.vector_mut(SUMMARY, FLOATING).set(before.floating);
    });
}

struct CandyCount<S: Simd> {
    candies: Counter<S>,
    /// The boards that have a candy above an empty cell.
    floating: Boards<S>,
    /// The boards that use the fourth plane, because they have a candy over 7.
    in_last_plane: Boards<S>,
}

/// A view of the cells of a transposed matrix, on which the rules are applied.
struct Kernel<'a, S: Simd> {
    simd: S,
    columns: &'a mut [Column; SIDE],
    rows: usize,
    cols: usize,
    /// For each row, the boards that are tall enough to have it.
    has_row: [Boards<S>; SIDE],
}

impl<'a, S: Simd> Kernel<'a, S> {
    #[inline(always)]
    fn new(simd: S, matrix: &'a mut BitMatrix, (rows, cols): (usize, usize)) -> Self {
        let mut has_row = [Boards::empty(simd); SIDE];
        for (row, boards) in has_row.iter_mut().enumerate() {
            *boards = matrix.vector(SUMMARY, row).get(simd);
        }
        // The limits change nothing, but let the compiler drop the bounds checks.
        Self { simd, columns: &mut matrix.0, rows: rows.min(SIDE), cols: cols.min(SIDE), has_row }
    }

    /// Plays rounds on the first `PLANES` planes until no board has a run, and returns the number
    /// of rounds of each board. `floating` is the boards that have a floating candy.
    #[inline(always)]
    fn cascade<const PLANES: usize>(
        &mut self,
        floating: Boards<S>,
        settle_first: bool,
    ) -> Counter<S> {
        let mut rounds = Counter::new(self.simd);
        let mut by_rows = [[Boards::empty(self.simd); _]; SIDE];
        let mut unsettled = floating;
        let mut falling = if settle_first { floating } else { Boards::empty(self.simd) };
        loop {
            if falling.any() {
                self.settle::<PLANES>(falling);
                unsettled &= !falling;
            }
            let crushed = self.round::<PLANES>(&mut by_rows);
            if !crushed.any() {
                return rounds;
            }
            rounds.increment(crushed);
            // A board's first crush lets its floating candies drop, in every column.
            falling = crushed & unsettled;
        }
    }

    /// Removes every run and closes its gaps. Returns the boards that had a run. `by_rows` is
    /// working space.
    #[inline(always)]
    fn round<const PLANES: usize>(&mut self, by_rows: &mut [Spared<S>; SIDE]) -> Boards<S> {
        let Self { simd, rows, cols, .. } = *self;
        for (row, spared) in by_rows[..rows].iter_mut().enumerate() {
            scan::<S, PLANES>(simd, cols, |col| &self.columns[col][row], spared);
        }
        let mut crushed = Boards::empty(simd);
        let mut by_column = [crushed; _];
        for (col, column) in self.columns[..cols].iter_mut().enumerate() {
            scan::<S, PLANES>(simd, rows, |row| &column[row], &mut by_column);
            // Rows go from the top down, so that each cell is still where the scans saw it.
            unrolled_while(
                #[inline(always)]
                |row| {
                    let spared = by_rows[row][LAG + col] & by_column[LAG + row];
                    let doomed = candies::<S, PLANES>(simd, &column[row]) & !spared;
                    if doomed.any() {
                        close_gap::<S, PLANES>(&mut column[..=row], doomed);
                        crushed |= doomed;
                    }
                    row + 1 < rows
                },
            );
        }
        crushed
    }

    /// Lets every candy fall, in the given boards only.
    #[inline(always)]
    fn settle<const PLANES: usize>(&mut self, boards: Boards<S>) {
        for column in &mut self.columns[..self.cols] {
            let mut has_candy_above = Boards::empty(self.simd);
            for row in 0..self.rows {
                let candies = candies::<S, PLANES>(self.simd, &column[row]);
                let gap = boards & has_candy_above & self.has_row[row] & !candies;
                if gap.any() {
                    close_gap::<S, PLANES>(&mut column[..=row], gap);
                }
                has_candy_above |= candies;
            }
        }
    }

    #[inline(always)]
    fn count_candies(&self) -> CandyCount<S> {
        let none = Boards::empty(self.simd);
        let mut count =
            CandyCount { candies: Counter::new(self.simd), floating: none, in_last_plane: none };
        for column in &self.columns[..self.cols] {
            let mut above = none;
            for (cell, &has_row) in column[..self.rows].iter().zip(&self.has_row) {
                let candies = candies::<S, 4>(self.simd, cell);
                count.candies.increment(candies);
                count.floating |= above & has_row & !candies;
                count.in_last_plane |= cell[3].get::<S, Boards<S>>(self.simd);
                above = candies;
            }
        }
        count
    }
}

/// Returns the boards that have a candy in a cell.
#[inline(always)]
fn candies<S: Simd, const PLANES: usize>(simd: S, cell: &Quad) -> Boards<S> {
    let mut candies = Boards::empty(simd);
    for plane in &cell[..PLANES] {
        candies |= plane.get::<S, Boards<S>>(simd);
    }
    candies
}

/// Writes to `spared`, for each of the `len` cells of a row or column, the boards in which it is
/// not one of three equal cells in line. Empty cells count as equal too, so the caller must mask
/// them out.
#[inline(always)]
fn scan<'a, S: Simd, const PLANES: usize>(
    simd: S,
    len: usize,
    cell: impl Fn(usize) -> &'a Quad,
    spared: &mut Spared<S>,
) {
    let none = Boards::empty(simd);
    let mut before = [none; PLANES];
    let mut differed = !none;
    // These are the boards in which the latest two cells are in no run so far.
    let mut second_last = !none;
    let mut last = !none;
    unrolled_while(
        #[inline(always)]
        |index| {
            let mut differs = none;
            for (before, plane) in before.iter_mut().zip(cell(index)) {
                let plane = plane.get(simd);
                differs |= *before ^ plane;
                *before = plane;
            }
            let ends_no_run = differed | differs;
            spared[index] = second_last & ends_no_run;
            second_last = last & ends_no_run;
            last = ends_no_run;
            differed = differs;
            index + 1 < len
        },
    );
    spared[len] = second_last;
    spared[len + 1] = last;
}

/// Removes the last of `cells` and moves all those above it down by one, in the given boards only.
#[inline(always)]
fn close_gap<S: Simd, const PLANES: usize>(cells: &mut [Quad], boards: Boards<S>) {
    let simd = boards.token();
    let mut above = [Boards::empty(simd); PLANES];
    for cell in cells {
        for (plane, above) in cell.iter_mut().zip(&mut above) {
            let here: Boards<S> = plane.get(simd);
            plane.set(here ^ ((here ^ *above) & boards));
            *above = here;
        }
    }
}

/// A bit-sliced counter for each board: one vector for each binary digit, lowest first.
struct Counter<S: Simd>([Boards<S>; COUNT_BITS]);

impl<S: Simd> Counter<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self([Boards::empty(simd); COUNT_BITS])
    }

    #[inline(always)]
    fn increment(&mut self, boards: Boards<S>) {
        let mut carry = boards;
        for bit in &mut self.0 {
            let sum = *bit ^ carry;
            carry &= *bit;
            *bit = sum;
        }
    }

    /// Writes the counters into the summaries, from bit `first_bit` on.
    #[inline(always)]
    fn store(&self, matrix: &mut BitMatrix, first_bit: usize) {
        for (index, &bit) in self.0.iter().enumerate() {
            matrix.vector_mut(SUMMARY, first_bit + index).set(bit);
        }
    }
}

/// The side of a patch, in cells.
pub(super) const PATCH_SIDE: usize = 4;

/// The number of patches along each side of the largest board.
pub(super) const PATCHES: usize = SIDE / PATCH_SIDE;

/// The planes of a column's sixteen cells from the top, followed by four more cells that belong to
/// an extra row of patches under the boards.
type Column = [Quad; SIDE + PATCH_SIDE];

/// The row and column of a patch, counted in patches.
pub(super) type Patch = (usize, usize);

/// The patch that holds the summary of each board. It lies under the first four columns.
pub(super) const SUMMARY: Patch = (PATCHES, 0);

/// A patch of working space beside [`SUMMARY`], which the kernel leaves alone.
pub(super) const SPARE: Patch = (PATCHES, 1);

/// The storage of a batch: 256 boards of 256 four-bit cells, which can be transposed in place.
///
/// A board is cut into *patches* of 4 by 4 cells, counted from its top left, so that a patch is one
/// 64-bit word. The 64 vectors that hold the planes of a patch's cells have room for 256 such
/// words, and transposing their bits turns one form into the other.
///
/// Before the transposition, board `n` has lane `n % 4` of a patch's vector `n / 4`. Once the patch
/// is transposed, the board has bit `n / 4` of that lane in every vector.
#[derive(Default)]
pub(super) struct BitMatrix(pub(super) [Column; SIDE]);

impl BitMatrix {
    /// Returns one of a patch's 64 vectors. Each of the patch's four columns has sixteen of them.
    #[inline(always)]
    pub(super) fn vector(&self, (row, col): Patch, vector: usize) -> &Plane {
        let column = &self.0[vector / 16 % 4..][PATCH_SIDE * col];
        &column.as_flattened()[vector % 16..][16 * row]
    }

    #[inline(always)]
    pub(super) fn vector_mut(&mut self, (row, col): Patch, vector: usize) -> &mut Plane {
        let column = &mut self.0[vector / 16 % 4..][PATCH_SIDE * col];
        &mut column.as_flattened_mut()[vector % 16..][16 * row]
    }

    /// Returns one board's word of a patch that is not transposed.
    #[inline(always)]
    pub(super) fn word(&self, patch: Patch, board: usize) -> u64 {
        self.vector(patch, board / 4).0[board % 4]
    }

    /// Returns every board's word of a patch that is not transposed, in order.
    #[inline(always)]
    pub(super) fn words(&self, patch: Patch) -> [u64; 256] {
        let mut words = [[0; 4]; 64];
        for (vector, words) in words.iter_mut().enumerate() {
            *words = self.vector(patch, vector).0;
        }
        *words.as_flattened().first_chunk().expect("64 vectors have 256 words")
    }

    #[inline(always)]
    pub(super) fn set_word(&mut self, patch: Patch, board: usize, word: u64) {
        self.vector_mut(patch, board / 4).0[board % 4] = word;
    }

    /// Converts a patch to bit-sliced form, or back. In each lane, it exchanges bit `i` of vector
    /// `j` with bit `j` of vector `i`.
    #[inline(never)]
    pub(super) fn transpose(&mut self, cpu: Cpu, (row, col): Patch) {
        vectorized!(cpu, simd => {
            // The limits change nothing, but let the compiler drop the bounds checks.
            let patch = (row.min(PATCHES), col.min(PATCHES - 1));
            // Eight vectors at a time stay in registers, so two passes do the six steps.
            for eighth in 0..8 {
                self.transpose_eight::<_, 1>(simd, patch, 8 * eighth);
            }
            for first in 0..8 {
                self.transpose_eight::<_, 8>(simd, patch, first);
            }
        });
    }

    /// Does three of the six steps of a transposition. It loads eight vectors that lie `UNIT`
    /// apart, and transposes their 8 by 8 squares of `UNIT`-bit elements.
    #[inline(always)]
    fn transpose_eight<S: Simd, const UNIT: usize>(&mut self, simd: S, patch: Patch, first: usize) {
        let mut vectors = [u64x4::splat(simd, 0); 8];
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = self.vector(patch, first | (index * UNIT)).get(simd);
        }
        swap_corners::<S, UNIT, 1>(&mut vectors);
        swap_corners::<S, UNIT, 2>(&mut vectors);
        swap_corners::<S, UNIT, 4>(&mut vectors);
        for (index, &vector) in vectors.iter().enumerate() {
            self.vector_mut(patch, first | (index * UNIT)).set(vector);
        }
    }
}

/// Does one step of a transposition. In each square whose side is twice `HALF` elements of `UNIT`
/// bits, it exchanges the two quarters that lie off the diagonal.
#[inline(always)]
fn swap_corners<S: Simd, const UNIT: usize, const HALF: usize>(vectors: &mut [u64x4<S>; 8]) {
    let distance = (UNIT * HALF) as u32;
    // For a distance of 1 this is 0x5555..., for 2 it is 0x3333..., and so on.
    let low_halves = u64::MAX / ((1 << distance) + 1);
    for first in 0..8 {
        if (first & HALF) == 0 {
            let upper = vectors[first];
            let lower = vectors[first | HALF];
            if distance < 16 {
                let differing = ((upper >> distance) ^ lower) & low_halves;
                vectors[first] = upper ^ (differing << distance);
                vectors[first | HALF] = lower ^ differing;
            } else {
                // This is the same exchange, in a form that compiles to blend instructions.
                vectors[first] = (upper & low_halves) | ((lower << distance) & !low_halves);
                vectors[first | HALF] = ((upper >> distance) & low_halves) | (lower & !low_halves);
            }
        }
    }
}
