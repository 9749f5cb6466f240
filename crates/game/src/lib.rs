//! Match-3 swaps, levels, games and bots, for candymill.
//!
//! A [`Level`] is parsed from JSON or built in Rust. A [`Game`] plays it one move at a time, a
//! [`GameBatch`] steps many games together, and [`Level::play`] lets a [`Bot`] play whole games and
//! sums them in a [`Score`].
//!
//! All of these make their moves through `position`, which is generic over a *rule set*: the code
//! that deals, swaps and crushes on one representation of a board. There are three rule sets, and
//! they must play the same games:
//!
//! - `scalar` applies the rules cell by cell. It is the reference that the others are tested
//!   against.
//! - `simd::plain` plays *plain* levels, which have only candies and holes, on bitboards.
//! - `simd::mechanics` plays levels with *mechanics* (special candies, blockers, locks, chocolate
//!   and ingredients) on bitboards.
//!
//! A seed produces the same games in every release. Any change to which random numbers are drawn
//! here, or in which order, changes those games; golden tests guard against that.

mod batch;
mod bots;
#[cfg(any(test, feature = "internals"))]
pub mod crosscheck;
mod deal;
mod finder;
mod game;
mod goal;
mod level;
mod piece;
mod playthrough;
mod position;
mod saved;
mod scalar;
mod score;
mod simd;
mod swap;
#[cfg(test)]
mod tests;

pub use batch::GameBatch;
pub use bots::{Bot, Player};
pub use finder::{MAX_SWAPS_SIDE, SwapBatch, SwapFinder};
pub use game::Game;
pub use goal::Goal;
pub use level::Level;
pub use level::builder::LevelBuilder;
pub use level::keys::{ExtraKeys, RESULT_KEYS};
pub use level::lint::{LevelWarning, lint_scores};
pub use level::parse::parse_level;
pub use level::validate::{LevelError, MAX_LEVEL_SIDE};
pub use piece::{Cell, Piece, PieceGrid};
pub use playthrough::{MoveEvent, Playthrough};
pub use position::{Move, Refill};
pub use scalar::blasts::{Round, crush};
pub use scalar::{is_legal, is_legal_with_pieces};
pub use score::{Explanation, Losses, Score, Unmet};
pub use swap::Swap;
