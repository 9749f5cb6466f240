//! Finds the matrix in a reply, compares it with the stable board, and names the mistake.

mod difference;
mod mistake;
pub mod reply;
#[cfg(test)]
mod tests;

pub use difference::{Difference, Reason};
pub use mistake::{Explainer, Mistake};
