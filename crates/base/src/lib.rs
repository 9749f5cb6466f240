//! What every layer of candymill shares: errors, wording, random numbers and JSON's syntax.

#![allow(missing_docs)]

pub mod error;
pub mod interval;
pub mod json;
pub mod random;
pub mod shell;
pub mod text;
