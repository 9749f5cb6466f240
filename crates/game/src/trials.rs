//! Tries the swaps of several small boards together, each in a place of one bundle.

use super::swap::Swap;
use candymill_board::{
    Bundle, Cpu, MAX_CANDY, Outcome, Planes, SmallBoard, Solver, vectorized_up_to_avx2,
};

#[derive(Default)]
pub struct Trials {
    bundle: Bundle,
    swaps: Vec<Swap>,
    cpu: Option<Cpu>,
}

impl Trials {
    /// Whether [`Self::add`] takes the board with so many swaps, at least when it has no others.
    pub fn can_take(board: &Solver, swaps: usize) -> bool {
        let fits = |planes: &Planes| planes.fits_bundle() && swaps <= Bundle::CAPACITY;
        board.planes(MAX_CANDY).is_some_and(|(_, planes)| fits(planes))
    }

    pub fn has_room_for(&self, swaps: usize) -> bool {
        self.swaps.len() + swaps <= Bundle::CAPACITY
    }

    /// Takes a board that it can take and has room for.
    #[inline(never)]
    pub fn add(&mut self, board: &Solver, swaps: &[Swap]) {
        let Some((cpu, planes)) = board.planes(MAX_CANDY) else { return };
        vectorized_up_to_avx2!(cpu, simd => {
            let board = SmallBoard::of_planes(simd, planes);
            for swap in swaps {
                self.bundle.push(&board);
                self.bundle.exchange_in_last(swap.first(), swap.second());
            }
        });
        self.swaps.extend_from_slice(swaps);
        self.cpu = Some(cpu);
    }

    /// Gives what comes of each swap, in the order that they were added, and forgets them.
    pub fn finish(&mut self) -> impl Iterator<Item = (Swap, Outcome)> {
        if let Some(cpu) = self.cpu.take() {
            self.bundle.stabilize(cpu, false);
        }
        let outcomes = self.bundle.outcomes();
        self.bundle.clear();
        self.swaps.drain(..).zip(outcomes)
    }
}
