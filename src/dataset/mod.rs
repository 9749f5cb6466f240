//! Drives records through a task: from inputs, over the pipeline, to a sink and statistics.

pub mod check;
mod collector;
mod diagnostics;
pub mod generate;
mod grader;
mod job;
mod options;
pub mod pipeline;
pub mod play;
mod process;
mod records;
mod run;
mod shards;
mod sink;
pub mod stabilize;
pub mod swaps;
mod task;
#[cfg(test)]
mod tests;

pub use collector::{Resumed, Totals};
pub use grader::{Grade, Grader, Grading, Verdict, grade};
pub use options::Options;
pub use process::process;
pub use records::Records;
pub use run::run;
pub use shards::{Ending, Folder, run_shards};
pub use sink::{Sink, Warning};
pub use task::Task;
