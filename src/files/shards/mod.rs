//! A folder of outputs, one for each input or part of one.

mod clashes;
mod journal;
mod names;
mod plan;
mod shard;

pub use journal::{Journal, Log};
pub use plan::Plan;
pub use shard::Shard;
