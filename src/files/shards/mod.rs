//! A folder of outputs, one for each input or part of one.

mod claim;
mod clashes;
mod journal;
mod leftovers;
mod log;
mod names;
mod plan;
mod shard;

pub use clashes::{refuse_clashes, refuse_other_cuts};
pub use journal::{Author, Journal};
pub use leftovers::leftovers;
pub use log::{Cache, Place};
pub use plan::Plan;
pub use shard::Shard;
