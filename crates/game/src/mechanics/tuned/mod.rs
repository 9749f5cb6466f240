//! The mechanics on one tile of bit planes.
//!
//! Most rounds have no special, no slide and no ingredient, and skip each with one test.

pub mod cells;
pub mod hits;
pub mod level;
pub mod pieces;
pub mod referee;
pub mod runs;
pub mod settle;
pub mod stored;
