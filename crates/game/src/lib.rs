//! Swaps, levels, games and bots.
//!
//! A seed keeps its games in every release. Any change to what is drawn here, or in which order,
//! changes them; golden tests guard against that. [`position`] has the move loop. Under it,
//! [`reference`](mod@reference) applies the rules in plain scalar code, and [`tuned`] on bit planes.
//! [`mechanics`] has such a pair for the levels with special candies and blockers.

#![allow(missing_docs)]

mod batch;
mod bots;
mod builder;
mod checks;
#[cfg(any(test, feature = "internals"))]
pub mod crosscheck;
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
mod level_keys;
mod level_value;
mod lookahead;
mod mechanics;
mod needs;
mod parse;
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
pub use doubt::LevelWarning;
pub use error::LevelError;
pub use error::LevelProblem;
pub use explanation::{Explanation, Losses, Unmet};
pub use finder::{MAX_SWAPS_SIDE, SwapFinder};
pub use goal::Part;
pub use level::Level;
pub use level_keys::{ExtraKeys, RESULT_KEYS};
pub use mechanics::reference::legal::is_legal as is_legal_with_pieces;
pub use mechanics::reference::round::crush;
pub use mechanics::settings::MechanicsSettings;
pub use parse::parse_level;
pub use piece::{Cell, Piece};
pub use piece_grid::PieceGrid;
pub use reference::is_legal;
pub use review::review_games;
pub use rules::Move;
pub use rules::{MAX_LEVEL_SIDE, Refill, Trace};
pub use score::Score;
pub use settings::{GoalSettings, Settings};
pub use stepped::Game;
pub use swap::Swap;
pub use trials::Trials;
