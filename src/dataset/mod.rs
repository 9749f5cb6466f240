//! Drives records through a task: from inputs, over the scheduler, to a sink and statistics.

mod batch;
pub mod check;
mod collector;
mod corpus_lines;
mod diagnostics;
mod drafts;
pub mod generate;
mod grade;
mod grader;
mod group;
mod options;
pub mod play;
mod process;
mod records;
mod relay;
mod run;
pub mod scheduler;
mod shards;
mod sink;
mod source_field;
pub mod stabilize;
pub mod swaps;
mod task;
#[cfg(test)]
mod tests;
mod work;

pub use collector::{Resumed, Totals};
pub use grade::{Grade, grade, grade_json};
pub use grader::{Grader, Grading, Verdict};
pub use options::Options;
pub use process::process;
pub use records::Records;
pub use run::run;
pub use shards::{Ending, Folder, run_shards};
pub use sink::{Sink, Warning};
pub use task::Task;
