//! The rules of Candy Crush on one board or many.
//!
//! A *run* is three or more equal candies in a row or a column. A *round* crushes every run at
//! once, and then lets the candies above the gaps fall. To *stabilize* a board is to play rounds
//! until no run is left, and those rounds are its *cascade*.
//!
//! - [`Grid`] is a board as plain numbers. [`Planes`] is a board as *bit planes*: plane `k` has bit
//!   `k` of every cell, so that one SIMD instruction works on many cells.
//! - [`Solver`] stabilizes one board at a time, and [`Rounds`] steps through its cascade. Both call
//!   a *kernel*, the code that plays the rounds. The SIMD kernels are in [`kernel`], and tests
//!   compare them with the simple one in [`scalar`].
//! - [`BitSlicedBatch`] stabilizes up to 256 small boards at once. They are *bit-sliced*: each bit
//!   of a vector belongs to a different board.
//! - [`Fingerprinter`] hashes boards, and [`generate`] makes new ones.
//!
//! `docs/kernel.md` explains the kernels with examples. This crate reads no text or files.
//!
//! This crate is internal. Use the `candymill` crate, which re-exports what is stable.

mod bitslice;
mod cpu;
mod fingerprint;
pub mod generate;
mod grid;
pub mod kernel;
mod planes;
pub mod scalar;
mod solver;
pub mod testing;
#[cfg(test)]
mod tests;

pub use bitslice::{BitSlicedBatch, SmallBoard};
pub use cpu::Cpu;
pub use fingerprint::Fingerprinter;
pub use grid::{BoardError, CellValues, Grid, HOLE, MAX_CANDY, MAX_SIDE};
pub use planes::{HOLE_NUMBER, Plane, Planes, Quad, tile};
pub use solver::{Engine, Outcome, Rounds, Solver};
