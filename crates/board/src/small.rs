//! The kernel for boards up to 16 by 16: a whole plane is one vector of 16-bit columns.
//!
//! Shifting bits moves a plane up or down, and shifting lanes moves it sideways. A scan compares
//! each plane with three shifted copies, which finds every run at once. Cells off the board are
//! zero in every plane, so they count as empty and need no mask. On such boards it is three times as
//! fast as the large kernel.

use fearless_simd::{prelude::*, u16x16};

use super::bits::{Columns, Comparison, occupied};
use super::gravity::Gravity;
use super::outcome::Outcome;
use super::planes::Quad;
use super::tile::SIDE;

#[inline(always)]
pub fn stabilize<S: Simd>(
    simd: S,
    gravity: &impl Gravity,
    quads: &mut [Quad],
    settle_first: bool,
) -> Outcome {
    let at_first: u16x16<S> = occupied(simd, quads.as_flattened());
    if settle_first {
        settle(simd, gravity, quads);
    }
    let mut rounds = 0;
    loop {
        let (candies, doomed) = scan(simd, quads);
        if !doomed.any() {
            let crushed = (at_first.count_ones() - candies.count_ones()).reduce_sum();
            let floating = (at_first | gravity.holes(simd)).floating() & at_first;
            return Outcome::new(rounds, crushed.into(), !candies.any(), floating.any());
        }
        gravity.fall(simd, quads, candies & !doomed);
        rounds += 1;
    }
}

/// Plays one round, and gives the cells that it removed from each column.
#[inline(always)]
pub fn step<S: Simd>(simd: S, gravity: &impl Gravity, quads: &mut [Quad]) -> [u16; SIDE] {
    let (candies, doomed) = scan(simd, quads);
    if doomed.any() {
        gravity.fall(simd, quads, candies & !doomed);
    }
    doomed.to_array()
}

#[inline(always)]
pub fn settle<S: Simd>(simd: S, gravity: &impl Gravity, quads: &mut [Quad]) {
    gravity.fall(simd, quads, occupied(simd, quads.as_flattened()));
}

/// All candies, and those that are in a run.
#[inline(always)]
pub fn scan<S: Simd>(simd: S, quads: &[Quad]) -> (u16x16<S>, u16x16<S>) {
    // `shift_elements_left` is `slide` too, but slow to compile: each call inlines every distance.
    let empty = u16x16::empty(simd);
    let mut cells = Comparison::new(empty);
    for plane in quads.as_flattened() {
        let plane: u16x16<S> = plane.get(simd);
        cells.add(plane, plane << 1, plane.slide::<1>(empty), plane.slide::<2>(empty));
    }
    let starts = cells.row_starts();
    let in_rows = starts | empty.slide::<15>(starts) | empty.slide::<14>(starts);
    let tops = cells.stacked() & (cells.stacked() << 1);
    (cells.candies, in_rows | tops | (tops >> 1) | (tops >> 2))
}
