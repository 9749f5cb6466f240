//! Timing, for `candymill bench` and the criterion benchmarks.

pub mod files;
pub mod games;
pub mod report;
mod stages;
mod threads;
mod workload;

pub use stages::{Stage, rates};
#[cfg(feature = "internals")]
pub use stages::{time_pipeline, time_stages};
pub use threads::on_threads;
pub use workload::{BuiltIn, Workload};
