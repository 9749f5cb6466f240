//! Lists a board's legal swaps, and what stabilizing it after each would do.

use fearless_simd::{prelude::*, u16x16};

use super::legal::{WIDE_SIDE, WideMask, legal_swaps};
use super::reference::is_legal;
use super::swap::Swap;
use super::swap_set::SwapSet;
use candymill_board::{MAX_CANDY, Outcome, Plane, Planes, Solver, vectorized_up_to_avx2};

/// The longest side of a board whose swaps are listed: each takes a cascade of its own.
pub const MAX_SWAPS_SIDE: usize = WIDE_SIDE;

/// Keeps its buffers from board to board.
#[derive(Clone, Default)]
pub struct SwapFinder {
    trial: Solver,
    legal: Vec<Swap>,
    found: Vec<(Swap, Outcome)>,
}

impl SwapFinder {
    /// The legal swaps by action number, or `None` if a side is too long. The board stays as it is.
    pub fn find(&mut self, board: &mut Solver) -> Option<&[(Swap, Outcome)]> {
        self.list(board)?;
        Some(self.try_listed(board))
    }

    /// The same, without trying them.
    pub fn list(&mut self, board: &mut Solver) -> Option<&[Swap]> {
        let (rows, cols) = board.size();
        if rows.max(cols) > MAX_SWAPS_SIDE {
            return None;
        }
        self.legal.clear();
        let mut add = |swap| self.legal.push(swap);
        match board.planes(MAX_CANDY) {
            Some((cpu, planes)) if planes.is_one_tile() => {
                vectorized_up_to_avx2!(cpu, simd => of_tile(simd, planes))
                    .for_each(|swap| add(swap.swap(rows)));
            }
            Some((_, planes)) => for_each_of_wide(planes, add),
            None => {
                let grid = board.grid();
                Swap::all(rows, cols).filter(|&swap| is_legal(grid, swap)).for_each(&mut add);
            }
        }
        self.legal.sort_unstable();
        Some(&self.legal)
    }

    /// Tries the swaps that were listed last, one by one.
    pub fn try_listed(&mut self, board: &Solver) -> &[(Swap, Outcome)] {
        self.found.clear();
        for &swap in &self.legal {
            self.trial.copy_from(board);
            self.trial.exchange(swap.first(), swap.second());
            self.found.push((swap, self.trial.stabilize(false)));
        }
        &self.found
    }
}

#[inline(always)]
fn of_tile<S: Simd>(simd: S, board: &Planes) -> SwapSet {
    let none = u16x16::splat(simd, 0);
    let stored = board.quads.as_flattened();
    let mut planes = [none; 32];
    for (plane, stored) in planes.iter_mut().zip(stored) {
        *plane = stored.get(simd);
    }
    let [vertical, horizontal] = legal_swaps(none, &planes[..stored.len()]);
    SwapSet::new([Plane::of(vertical), Plane::of(horizontal)])
}

fn for_each_of_wide(board: &Planes, mut visit: impl FnMut(Swap)) {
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
                visit(Swap::of_bit(is_horizontal, col, bits.trailing_zeros() as usize, board.rows));
                bits &= bits - 1;
            }
        }
    }
}
