//! The rules: crush every run of three or more, let candies fall, repeat.
//!
//! [`reference`](mod@reference) is the oracle. The tuned kernels work on bit planes, as
//! `docs/kernel.md` explains. No kernel allocates, and each uses a fixed amount of stack.

mod bits;
mod lanes;
pub mod reference;
#[cfg(test)]
mod tests;
mod words;

use fearless_simd::{Simd, dispatch};

use crate::board::{BAND_ROWS, Planes};
use crate::cpu::Cpu;
use crate::grid::MAX_SIDE;
use words::Words;

const MAX_BANDS: usize = MAX_SIDE / BAND_ROWS;

/// What stabilizing a board did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Rounds that removed something.
    pub rounds: u64,
    /// Candies removed.
    pub crushed: u64,
    /// The board came in with a candy above an empty cell.
    pub floating: bool,
    /// The board had a round and ended empty.
    pub cleared: bool,
}

impl Outcome {
    #[inline(always)]
    fn new(rounds: u64, crushed: u64, ends_empty: bool, floating: bool) -> Self {
        Self { rounds, crushed, floating, cleared: (rounds > 0) & ends_empty }
    }
}

pub fn stabilize(cpu: Cpu, board: &mut Planes, settle_first: bool) -> Outcome {
    // Two dispatches keep the small boards' function free of the large ones' stack frame.
    if board.is_one_tile() {
        dispatch!(cpu.level, simd => stabilize_tile(simd, board, settle_first))
    } else {
        dispatch!(cpu.level, simd => stabilize_words(simd, cpu, board, settle_first))
    }
}

#[inline(always)]
fn stabilize_tile<S: Simd>(simd: S, board: &mut Planes, settle_first: bool) -> Outcome {
    match &mut board.quads[..] {
        // A local copy of one nibble stays in registers.
        [quad] => {
            let mut local = [*quad];
            let outcome = lanes::stabilize(simd, &mut local, settle_first);
            [*quad] = local;
            outcome
        }
        quads => lanes::stabilize(simd, quads, settle_first),
    }
}

/// Each arm is the same code, compiled with what it knows as constants.
#[inline(always)]
fn stabilize_words<S: Simd>(simd: S, cpu: Cpu, board: &mut Planes, settle_first: bool) -> Outcome {
    match (board.bands(), board.nibbles) {
        (1, 1) => Words::<S, 1>::new(simd, cpu, board, 1).stabilize(settle_first),
        (1, nibbles) => Words::<S, 1>::new(simd, cpu, board, nibbles).stabilize(settle_first),
        (_, 1) => Words::<S, MAX_BANDS>::new(simd, cpu, board, 1).stabilize(settle_first),
        (_, nibbles) => {
            Words::<S, MAX_BANDS>::new(simd, cpu, board, nibbles).stabilize(settle_first)
        }
    }
}

pub fn settle(cpu: Cpu, board: &mut Planes) {
    let nibbles = board.nibbles;
    if board.is_one_tile() {
        dispatch!(cpu.level, simd => lanes::settle(simd, &mut board.quads));
    } else {
        dispatch!(cpu.level, simd => Words::<_, MAX_BANDS>::new(simd, cpu, board, nibbles).settle());
    }
}
