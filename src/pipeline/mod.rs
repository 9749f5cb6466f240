//! Runs a command over a stream of input on all cores, and keeps its output in input order.
//!
//! The [`scheduler`] hands *batches* of work to worker threads, and passes the finished ones in
//! order to a *collector*, which writes them to a [`Sink`]. Each command supplies its own work:
//!
//! - `run`, `check` and `swaps` turn each input record into one output line. They share the
//!   machinery in [`records`], and each is a [`Task`](records::Task): see [`stabilize`], [`check`] and [`swaps`].
//! - [`generate`] has no input, and its batches are ranges of board numbers.
//! - [`play`] reads levels, and its batches are ranges of games.
//!
//! No output, message or count depends on the number of threads. Nothing here prints. When the
//! output is a folder, [`crate::shards`] runs the same tasks.

pub mod check;
pub mod generate;
mod grade;
mod options;
pub mod play;
pub mod records;
pub mod scheduler;
pub mod sink;
pub mod stabilize;
pub mod swaps;
#[cfg(test)]
mod tests;

pub use grade::{Grade, Grader, Grading, Verdict, grade, grade_json};
pub use options::Options;
pub use records::{DynTask, Records, Resumed, Totals, run};
pub use sink::{Sink, Warning};
pub use stabilize::process;
