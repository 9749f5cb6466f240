//! The kernel for boards up to 16 by 16, where a whole [bit plane](crate::Planes) is one vector of
//! 16-bit columns.
//!
//! Shifting bits moves a plane up or down, and shifting lanes moves it sideways. A [`scan`]
//! compares each plane with three shifted copies, which finds every run of candies at once. Cells
//! off the board are zero in every plane, so they count as empty and need no mask. On small boards
//! this kernel is three times as fast as the one for large boards.
//!
//! Holes, the cells that are not part of the board, are zero in every plane too, so they change
//! only how candies fall. The [`Gravity`] trait lets the kernel be compiled with and without them.

use fearless_simd::prelude::*;
use fearless_simd::u16x16;

use super::{Columns, Comparison, compact, occupied};
use crate::tile::SIDE;
use crate::{Outcome, Plane, Quad};

/// Crushes runs and lets candies fall until no run is left. With `settle_first`, candies above an
/// empty cell fall before the first round.
#[inline(always)]
pub(super) fn stabilize<S: Simd>(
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

/// Plays one round, and returns the cells that it removed from each column.
#[inline(always)]
pub(super) fn step<S: Simd>(simd: S, gravity: &impl Gravity, quads: &mut [Quad]) -> [u16; SIDE] {
    let (candies, doomed) = scan(simd, quads);
    if doomed.any() {
        gravity.fall(simd, quads, candies & !doomed);
    }
    doomed.to_array()
}

#[inline(always)]
pub(super) fn settle<S: Simd>(simd: S, gravity: &impl Gravity, quads: &mut [Quad]) {
    gravity.fall(simd, quads, occupied(simd, quads.as_flattened()));
}

/// Returns two bitboards: all candies, and the candies that are in a run.
#[inline(always)]
pub fn scan<S: Simd>(simd: S, quads: &[Quad]) -> (u16x16<S>, u16x16<S>) {
    // `shift_elements_left` would do what `slide` does, but it is slow to compile, because each
    // call inlines the code for every distance.
    let empty = u16x16::empty(simd);
    let mut cells = Comparison::new(empty);
    for plane in quads.as_flattened() {
        let plane: u16x16<S> = plane.get(simd);
        cells.add(plane, plane << 1, plane.slide::<1>(empty), plane.slide::<2>(empty));
    }
    let starts = cells.row_starts();
    // Sliding in from `empty` by 15 and 14 lanes moves the starts right by one and two columns.
    let in_rows = starts | empty.slide::<15>(starts) | empty.slide::<14>(starts);
    let tops = cells.stacked() & (cells.stacked() << 1);
    (cells.candies, in_rows | tops | (tops >> 1) | (tops >> 2))
}

/// The way in which the candies of a small board fall: straight down, or through holes.
pub trait Gravity {
    /// Returns the bitboard of the holes.
    fn holes<S: Simd>(&self, simd: S) -> u16x16<S>;

    /// Removes the candies that are not in `kept`, and lets the rest fall.
    fn fall<S: Simd>(&self, simd: S, quads: &mut [Quad], kept: u16x16<S>);
}

pub(super) struct NoHoles;

impl Gravity for NoHoles {
    #[inline(always)]
    fn holes<S: Simd>(&self, simd: S) -> u16x16<S> {
        u16x16::empty(simd)
    }

    #[inline(always)]
    fn fall<S: Simd>(&self, simd: S, quads: &mut [Quad], kept: u16x16<S>) {
        compact(simd, quads.as_flattened_mut(), kept);
    }
}

/// The gravity of a board whose candies fall through holes.
///
/// Each column is first *packed*, so that its *open* cells, those that are not holes, are adjacent.
/// The column then falls as usual, and is *spread* out again. A cell over `n` holes is packed down
/// by `n`, one binary digit of `n` at a time. So packing takes at most four masked shifts, and
/// their masks are fixed for the board.
#[derive(Clone, Copy, Default)]
pub struct Holes {
    holes: Plane,
    /// The cells that packing moves down by 1, then by 2, 4 and 8.
    moves: [Plane; 4],
    /// The number of `moves` that are needed. The later ones are empty.
    steps: usize,
}

impl Holes {
    /// Computes the packing masks for a bitboard of holes.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, holes: &Plane) -> Self {
        let mut this = Self { holes: *holes, ..Self::default() };
        let holes: u16x16<S> = holes.get(simd);
        // Each step keeps every second one of the holes, which halves their count under each cell.
        let mut open = !holes;
        let mut counted = holes << 1;
        for step in 0..4 {
            let mut over_odd_count = counted;
            for distance in [1, 2, 4, 8] {
                over_odd_count ^= over_odd_count << distance;
            }
            let moving = over_odd_count & open;
            if moving.any() {
                this.steps = step + 1;
            }
            this.moves[step].set(moving);
            open = (open ^ moving) | (moving >> (1 << step));
            counted &= !over_odd_count;
        }
        this
    }

    /// Does one step of packing, which moves some cells down by `1 << step`.
    #[inline(always)]
    fn pack<S: Simd>(&self, step: usize, plane: u16x16<S>) -> u16x16<S> {
        let moving = plane & self.moves[step].get::<S, u16x16<S>>(plane.token());
        (plane ^ moving) | (moving >> (1 << step))
    }

    #[inline(always)]
    fn spread<S: Simd>(&self, step: usize, plane: u16x16<S>) -> u16x16<S> {
        let moved = plane & (self.moves[step].get::<S, u16x16<S>>(plane.token()) >> (1 << step));
        (plane ^ moved) | (moved << (1 << step))
    }

    /// Moves the open cells of each column together at its bottom, in each of `planes`.
    #[inline(always)]
    pub fn pack_all<S: Simd>(&self, planes: &mut [u16x16<S>]) {
        for step in 0..4 {
            if step < self.steps {
                for plane in &mut *planes {
                    *plane = self.pack(step, *plane);
                }
            }
        }
    }

    /// Moves packed cells back to their places between the holes. This undoes [`Self::pack_all`].
    #[inline(always)]
    pub fn spread_all<S: Simd>(&self, planes: &mut [u16x16<S>]) {
        for step in (0..4).rev() {
            if step < self.steps {
                for plane in &mut *planes {
                    *plane = self.spread(step, *plane);
                }
            }
        }
    }
}

impl Gravity for Holes {
    #[inline(always)]
    fn holes<S: Simd>(&self, simd: S) -> u16x16<S> {
        self.holes.get(simd)
    }

    #[inline(always)]
    fn fall<S: Simd>(&self, simd: S, quads: &mut [Quad], mut kept: u16x16<S>) {
        debug_assert!(!(kept & self.holes(simd)).any(), "a hole holds no candy");
        // Loops of a fixed length are unrolled, which makes each shift a constant.
        for step in 0..4 {
            if step < self.steps {
                kept = self.pack(step, kept);
                for plane in quads.as_flattened_mut() {
                    plane.set(self.pack(step, plane.get(simd)));
                }
            }
        }
        compact(simd, quads.as_flattened_mut(), kept);
        for step in (0..4).rev() {
            if step < self.steps {
                for plane in quads.as_flattened_mut() {
                    plane.set(self.spread(step, plane.get(simd)));
                }
            }
        }
    }
}
