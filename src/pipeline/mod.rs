//! Drives records through a task: from inputs, over the scheduler, to a sink and statistics.

pub mod batch;
pub mod check;
pub mod collector;
mod corpus_lines;
pub mod diagnostics;
mod drafts;
pub mod generate;
mod grade;
mod grader;
mod group;
pub mod options;
pub mod play;
mod process;
mod records;
mod relay;
pub mod run;
pub mod scheduler;
pub mod sink;
mod source_field;
pub mod stabilize;
pub mod swaps;
pub mod task;
#[cfg(test)]
mod tests;
pub mod work;

pub use collector::{Resumed, Totals};
pub use grade::{Grade, grade, grade_json};
pub use grader::{Grader, Grading, Verdict};
pub use options::Options;
pub use process::process;
pub use records::Records;
pub use run::run;
pub use sink::{Sink, Warning};
pub use task::Task;
