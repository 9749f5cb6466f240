//! Cells and the rules on them: crush every run of three or more, let candies fall, repeat.
//!
//! [`Solver`] stabilizes one board at a time, [`Rounds`] steps through its cascade, and a
//! [`Bundle`] stabilizes many small boards at once. Behind them, [`scalar`](mod@scalar) is the
//! oracle, and the tuned kernels work on bit planes, as `docs/kernel.md` explains. Nothing here
//! knows of text or files.

#![allow(missing_docs)]

mod bands;
pub mod bits;
mod bundle;
mod convert;
mod cpu;
mod error;
mod fingerprint;
pub mod generate;
pub mod gravity;
mod grid;
mod kernel;
mod large;
mod outcome;
mod palette;
mod planes;
mod rounds;
pub mod scalar;
pub mod small;
mod solver;
pub mod testing;
#[cfg(test)]
mod tests;
pub mod tile;
mod values;

pub use bundle::{Bundle, SmallBoard};
pub use convert::HOLE_NUMBER;
pub use cpu::Cpu;
pub use error::BoardError;
pub use fingerprint::Fingerprinter;
pub use grid::{Grid, HOLE, MAX_CANDY, MAX_SIDE};
pub use outcome::Outcome;
pub use planes::{Plane, Planes, Quad};
pub use rounds::Rounds;
pub use solver::Engine;
pub use solver::Solver;
pub use values::CellValues;
