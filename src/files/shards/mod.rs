//! A folder of outputs, one for each input or part of one.

mod claim;
mod clashes;
mod journal;
mod leftovers;
mod names;
mod plan;
mod shard;
mod spool;

pub use clashes::{refuse_clashes, refuse_other_forms};
pub use journal::{Journal, Resumable};
pub use leftovers::leftovers;
pub use plan::Plan;
pub use shard::Shard;
pub use spool::{Place, Spool};
