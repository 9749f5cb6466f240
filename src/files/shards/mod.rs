//! A folder of outputs, one for each input or part of one.

mod journal;
mod names;
mod plan;

pub use journal::{Journal, Log};
pub use plan::{Plan, Shard, Stamp};
