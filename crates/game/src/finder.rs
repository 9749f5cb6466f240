//! Lists the legal swaps of a dataset's board, and the outcome of the cascade that each would
//! start.
//!
//! These boards belong to no level: they may be large, may already have runs, and get no new
//! candies. [`SwapFinder`] lists the swaps and tries them one by one. [`SwapBatch`] is the fast
//! path for small boards, and tries many swaps at once in a [`BitSlicedBatch`], where each bit of a
//! vector belongs to a different board.

use candymill_board::{
    BitSlicedBatch, Cpu, MAX_CANDY, Outcome, Plane, Planes, SmallBoard, Solver,
    vectorized_up_to_avx2,
};
use fearless_simd::prelude::*;
use fearless_simd::u16x16;

use crate::scalar::is_legal;
use crate::simd::movegen::{WIDE_SIDE, WideMask, legal_swaps};
use crate::swap::{Swap, SwapSet};

/// The longest side of a board whose swaps can be listed. Each swap costs a cascade of its own.
pub const MAX_SWAPS_SIDE: usize = WIDE_SIDE;

/// Finds and tries the legal swaps of one board after another, reusing its buffers.
#[derive(Clone, Default)]
pub struct SwapFinder {
    /// The copy of the board on which a swap is tried.
    scratch: Solver,
    legal: Vec<Swap>,
    found: Vec<(Swap, Outcome)>,
}

impl SwapFinder {
    /// Returns the legal swaps, ordered by action number, each with the outcome of its cascade.
    /// Returns `None` if a side is longer than [`MAX_SWAPS_SIDE`]. The board's cells do not change.
    pub fn find(&mut self, board: &mut Solver) -> Option<&[(Swap, Outcome)]> {
        self.list(board)?;
        Some(self.try_listed(board))
    }

    /// Returns the legal swaps, ordered by action number, without trying them. Returns `None` if a
    /// side is longer than [`MAX_SWAPS_SIDE`].
    pub fn list(&mut self, board: &mut Solver) -> Option<&[Swap]> {
        let (rows, cols) = board.size();
        if rows.max(cols) > MAX_SWAPS_SIDE {
            return None;
        }
        self.legal.clear();
        let mut add = |swap| self.legal.push(swap);
        match board.planes(MAX_CANDY) {
            Some((cpu, planes)) if planes.is_one_tile() => {
                vectorized_up_to_avx2!(cpu, simd => tile_swaps(simd, planes))
                    .for_each(|swap| add(swap.to_swap(rows)));
            }
            Some((_, planes)) => for_each_wide_swap(planes, add),
            // The board is not stored as bit planes, so test its swaps one by one.
            None => {
                let grid = board.grid();
                Swap::all(rows, cols).filter(|&swap| is_legal(grid, swap)).for_each(&mut add);
            }
        }
        self.legal.sort_unstable();
        Some(&self.legal)
    }

    /// Tries on `board` each swap that [`Self::list`] last returned, and returns the outcomes.
    pub fn try_listed(&mut self, board: &Solver) -> &[(Swap, Outcome)] {
        self.found.clear();
        for &swap in &self.legal {
            self.scratch.copy_from(board);
            self.scratch.exchange(swap.first(), swap.second());
            self.found.push((swap, self.scratch.stabilize(false)));
        }
        &self.found
    }
}

#[inline(always)]
fn tile_swaps<S: Simd>(simd: S, board: &Planes) -> SwapSet {
    let none = u16x16::splat(simd, 0);
    let stored = board.quads.as_flattened();
    // A cell is a `u32`, so a board has at most 32 planes.
    let mut planes = [none; 32];
    for (plane, stored) in planes.iter_mut().zip(stored) {
        *plane = stored.get(simd);
    }
    let [vertical, horizontal] = legal_swaps(none, &planes[..stored.len()]);
    SwapSet::new([Plane::from_vector(vertical), Plane::from_vector(horizontal)])
}

/// Visits the legal swaps of a board that is larger than 16x16.
fn for_each_wide_swap(board: &Planes, mut visit: impl FnMut(Swap)) {
    let none = WideMask([0; WIDE_SIDE]);
    let mut planes = vec![none; 4 * board.nibbles];
    for (index, plane) in planes.iter_mut().enumerate() {
        for (col, column) in plane.0[..board.cols].iter_mut().enumerate() {
            *column = board.column(index, col);
        }
    }
    for (mask, is_horizontal) in legal_swaps(none, &planes).into_iter().zip([false, true]) {
        for (col, mut bits) in mask.0.into_iter().enumerate() {
            while bits != 0 {
                visit(Swap::from_bit(
                    is_horizontal,
                    col,
                    bits.trailing_zeros() as usize,
                    board.rows,
                ));
                bits &= bits - 1;
            }
        }
    }
}

/// Tries the swaps of several small boards together. Each swap gets its own copy of its board, in
/// one lane of a [`BitSlicedBatch`].
#[derive(Default)]
pub struct SwapBatch {
    batch: BitSlicedBatch,
    swaps: Vec<Swap>,
    /// The instruction set of the boards that have been added, or `None` if there are none.
    cpu: Option<Cpu>,
}

impl SwapBatch {
    /// Whether this board, with this many swaps, fits an empty batch.
    pub fn accepts(board: &Solver, swaps: usize) -> bool {
        let fits = |planes: &Planes| planes.fits_batch() && swaps <= BitSlicedBatch::CAPACITY;
        board.planes(MAX_CANDY).is_some_and(|(_, planes)| fits(planes))
    }

    /// Whether that many more swaps fit.
    pub fn has_room_for(&self, swaps: usize) -> bool {
        self.swaps.len() + swaps <= BitSlicedBatch::CAPACITY
    }

    /// Adds a board with its swaps. The caller must first check [`Self::accepts`] and
    /// [`Self::has_room_for`].
    #[inline(never)]
    pub fn add(&mut self, board: &Solver, swaps: &[Swap]) {
        let Some((cpu, planes)) = board.planes(MAX_CANDY) else { return };
        vectorized_up_to_avx2!(cpu, simd => {
            let board = SmallBoard::from_planes(simd, planes);
            for swap in swaps {
                self.batch.push(&board);
                self.batch.exchange_in_last(swap.first(), swap.second());
            }
        });
        self.swaps.extend_from_slice(swaps);
        self.cpu = Some(cpu);
    }

    /// Returns the outcome of each swap, in the order in which they were added, and empties the
    /// batch.
    pub fn finish(&mut self) -> impl Iterator<Item = (Swap, Outcome)> {
        if let Some(cpu) = self.cpu.take() {
            self.batch.stabilize(cpu, false);
        }
        let outcomes = self.batch.outcomes();
        self.batch.clear();
        self.swaps.drain(..).zip(outcomes)
    }
}
