//! Reproducible corpora, with boards of a chosen depth.
//!
//! A seed keeps its corpus in every release. Any change to what is drawn here, or in which
//! order, changes boards; golden tests guard against that.

mod chain;
mod corpus;
mod error;
mod filler;
mod maker;
mod no_runs;
mod search;
mod step;

pub use corpus::CorpusSpec;
pub use error::CorpusError;
pub use maker::Maker;
