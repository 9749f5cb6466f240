//! Swaps, levels, games and bots.
//!
//! A seed keeps its games in every release. Any change to what is drawn here, or in which order,
//! changes them; golden tests guard against that. [`position`] has the move loop. Under it,
//! [`reference`](mod@reference) applies the rules in plain scalar code, and [`tuned`] on bit planes.
//! [`mechanics`] has such a pair for the levels with special candies and blockers.

mod batch;
mod bots;
mod builder;
mod checks;
mod deal;
mod doubt;
mod error;
mod exchange;
mod explanation;
mod finder;
mod goal;
mod greedy;
mod legal;
mod level;
mod lookahead;
mod mechanics;
mod needs;
mod piece;
mod piece_grid;
mod position;
mod prepared;
mod reference;
mod refill;
mod review;
mod rules;
mod saved;
mod score;
mod settings;
mod sliced;
mod state;
mod stepped;
mod swap;
mod swap_set;
#[cfg(test)]
mod tests;
mod trials;
mod tuned;
mod unpack;

pub use batch::GameBatch;
pub use bots::{Bot, Player};
pub use builder::LevelBuilder;
pub(crate) use doubt::Doubt;
pub use error::LevelError;
pub(crate) use error::LevelProblem;
pub use explanation::{Explanation, Losses, Unmet};
pub(crate) use finder::{MAX_SWAPS_SIDE, SwapFinder};
pub(crate) use goal::Part;
pub use level::Level;
pub(crate) use mechanics::reference::legal::is_legal as is_legal_with_pieces;
pub(crate) use mechanics::reference::round::crush;
pub(crate) use mechanics::settings::MechanicsSettings;
pub(crate) use piece::{Cell, Piece};
pub(crate) use piece_grid::PieceGrid;
pub(crate) use reference::is_legal;
pub(crate) use review::review_games;
pub use rules::Move;
pub(crate) use rules::{MAX_LEVEL_SIDE, Refill, Trace};
pub use score::Score;
pub(crate) use settings::{GoalSettings, Settings};
pub use stepped::Game;
pub use swap::Swap;
pub(crate) use trials::Trials;

use crate::board::{Board, Outcome};

impl Board {
    /// The legal swaps by action number, each with what stabilizing the board after it would do.
    /// A board with a side over 64 gives `None`.
    ///
    /// A swap is legal if both cells hold candies, of different colours, and afterwards at least
    /// one of the two is in a run.
    ///
    /// ```
    /// let swaps = candymill::Board::from_rows(&[[1, 2, 1], [3, 1, 3]])?.swaps().unwrap();
    /// let (swap, outcome) = swaps[0];
    /// assert_eq!((swaps.len(), swap.cells(), outcome.crushed), (1, [0, 1, 1, 1], 3));
    /// # Ok::<(), candymill::BoardError>(())
    /// ```
    pub fn swaps(&self) -> Option<Vec<(Swap, Outcome)>> {
        SwapFinder::default().find(&mut self.0.clone()).map(<[_]>::to_vec)
    }
}
