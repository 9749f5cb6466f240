//! The utilities that every crate of candymill shares: the error type, the formatting of messages,
//! seeded random numbers, confidence intervals and a JSON validator.
//!
//! This crate is internal. Use the `candymill` crate, which re-exports what is stable.

pub mod error;
pub mod interval;
pub mod json;
pub mod random;
pub mod text;
