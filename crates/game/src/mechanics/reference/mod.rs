//! The mechanics in plain scalar code: the oracle for the tuned ones, which must make the same draws.

pub mod legal;
pub mod referee;
pub mod round;
pub mod runs;
pub mod settle;
