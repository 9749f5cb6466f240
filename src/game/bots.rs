//! The players that come with the game.

use super::position::{Position, Referee};
use super::swap_set::SwapBit;
use crate::random::Random;

/// How a bot picks its swap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bot {
    /// Evenly among the legal swaps.
    Random,
    /// By what a swap's first round would remove: the most gain towards the goal, then the most
    /// cells, then evenly among the rest.
    #[default]
    Greedy,
}

impl Bot {
    /// Its swap in a game that is not over.
    #[inline(always)]
    pub(super) fn choose<R: Referee>(
        self,
        referee: R,
        position: &Position<R::Board>,
        random: &mut Random,
    ) -> SwapBit {
        match self {
            Self::Random => {
                referee.nth_swap(position.legal(), random.below(position.legal().len()))
            }
            Self::Greedy => referee.greedy_swap(position, random),
        }
    }
}
