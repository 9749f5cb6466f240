//! Chooses the tuned kernel for a board's size, and the instructions for this CPU.
//!
//! No kernel allocates, and each uses a fixed amount of stack.

use fearless_simd::Simd;

use super::cpu::Cpu;
use super::gravity::{Holes, NoHoles};
use super::grid::MAX_SIDE;
use super::large::{LargeBoard, Progress};
use super::outcome::Outcome;
use super::planes::{BAND_ROWS, Planes};
use super::small;
use crate::vectorized;

const MAX_BANDS: usize = MAX_SIDE / BAND_ROWS;

pub fn stabilize(cpu: Cpu, board: &mut Planes, settle_first: bool) -> Outcome {
    // Separate dispatches keep the small boards' function free of the large ones' stack frame.
    match (board.is_one_tile(), board.hole_count > 0) {
        (true, false) => vectorized!(cpu, simd => stabilize_small(simd, board, settle_first)),
        (true, true) => vectorized!(cpu, simd => {
            small::stabilize(simd, &holes_of_small(simd, board), &mut board.quads, settle_first)
        }),
        (false, false) => vectorized!(cpu, simd => stabilize_large(simd, cpu, board, settle_first)),
        (false, true) => {
            vectorized!(cpu, simd => stabilize_large_with_holes(simd, cpu, board, settle_first))
        }
    }
}

#[inline(always)]
fn holes_of_small<S: Simd>(simd: S, board: &Planes) -> Holes {
    Holes::new(simd, &board.holes().first().copied().unwrap_or_default())
}

#[inline(always)]
fn stabilize_small<S: Simd>(simd: S, board: &mut Planes, settle_first: bool) -> Outcome {
    match &mut board.quads[..] {
        // A local copy of one nibble stays in registers, which saves a quarter of the time.
        [quad] => {
            let mut local = [*quad];
            let outcome = small::stabilize(simd, &NoHoles, &mut local, settle_first);
            [*quad] = local;
            outcome
        }
        quads => small::stabilize(simd, &NoHoles, quads, settle_first),
    }
}

/// Each arm is the same code, compiled with what it knows as constants. One band nearly halves
/// the time, one nibble saves a quarter, and three planes a sixth of the rest.
#[inline(always)]
fn stabilize_large<S: Simd>(simd: S, cpu: Cpu, board: &mut Planes, settle_first: bool) -> Outcome {
    match (board.bands(), board.nibbles) {
        (1, 1) if board.quads.iter().all(|quad| quad[3].0 == [0; 4]) => {
            LargeBoard::<S, 1>::new(simd, cpu, board, 1)
                .without_last_plane()
                .stabilize(settle_first)
        }
        (1, 1) => LargeBoard::<S, 1>::new(simd, cpu, board, 1).stabilize(settle_first),
        (1, nibbles) => LargeBoard::<S, 1>::new(simd, cpu, board, nibbles).stabilize(settle_first),
        (_, 1) => LargeBoard::<S, MAX_BANDS>::new(simd, cpu, board, 1).stabilize(settle_first),
        (_, nibbles) => {
            LargeBoard::<S, MAX_BANDS>::new(simd, cpu, board, nibbles).stabilize(settle_first)
        }
    }
}

#[inline(always)]
fn stabilize_large_with_holes<S: Simd>(
    simd: S,
    cpu: Cpu,
    board: &mut Planes,
    settle_first: bool,
) -> Outcome {
    match (board.bands(), board.nibbles) {
        (1, 1) => LargeBoard::<S, 1>::with_holes(simd, cpu, board, 1).stabilize(settle_first),
        (_, 1) => {
            LargeBoard::<S, MAX_BANDS>::with_holes(simd, cpu, board, 1).stabilize(settle_first)
        }
        (_, nibbles) => LargeBoard::<S, MAX_BANDS>::with_holes(simd, cpu, board, nibbles)
            .stabilize(settle_first),
    }
}

pub fn settle(cpu: Cpu, board: &mut Planes) {
    let nibbles = board.nibbles;
    if board.is_one_tile() {
        vectorized!(cpu, simd => small::settle(simd, &holes_of_small(simd, board), &mut board.quads));
    } else {
        vectorized!(cpu, simd => LargeBoard::<_, MAX_BANDS>::with_holes(simd, cpu, board, nibbles).settle());
    }
}

/// Plays one round, and adds the index in reading order of each cell that it removes to `removed`.
/// `progress` is `None` before a board's first round.
pub fn step(cpu: Cpu, board: &mut Planes, progress: &mut Option<Progress>, removed: &mut Vec<u32>) {
    let Planes { rows, cols, nibbles, .. } = *board;
    let mut note = |col: usize, floor: usize, mut cells: u64| {
        while cells != 0 {
            let row = rows - 1 - floor - cells.trailing_zeros() as usize;
            removed.push((row * cols + col) as u32);
            cells &= cells - 1;
        }
    };
    if board.is_one_tile() {
        let doomed = vectorized!(cpu, simd => small::step(simd, &holes_of_small(simd, board), &mut board.quads));
        for (col, cells) in doomed.into_iter().enumerate() {
            note(col, 0, cells.into());
        }
    } else {
        vectorized!(cpu, simd => {
            LargeBoard::<_, MAX_BANDS>::with_holes(simd, cpu, board, nibbles).step(progress, &mut note)
        });
    }
}
