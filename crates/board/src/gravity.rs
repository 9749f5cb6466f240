//! How the candies of a small board fall: straight down, or through holes.
//!
//! With holes, each column is first packed so that its open cells are adjacent. It then falls as
//! usual, and is spread out again. A cell over `n` holes is packed down by `n`, one binary digit of
//! `n` at a time, so at most four masked shifts do it, and their masks are fixed for the board.

use fearless_simd::{prelude::*, u16x16};

use super::bits::{Columns, squeeze};
use super::planes::{Plane, Quad};

pub trait Gravity {
    fn holes<S: Simd>(&self, simd: S) -> u16x16<S>;

    /// Keeps the candies in `kept`, and lets them fall.
    fn fall<S: Simd>(&self, simd: S, quads: &mut [Quad], kept: u16x16<S>);
}

pub struct NoHoles;

impl Gravity for NoHoles {
    #[inline(always)]
    fn holes<S: Simd>(&self, simd: S) -> u16x16<S> {
        u16x16::empty(simd)
    }

    #[inline(always)]
    fn fall<S: Simd>(&self, simd: S, quads: &mut [Quad], kept: u16x16<S>) {
        squeeze(simd, quads.as_flattened_mut(), kept);
    }
}

#[derive(Clone, Copy, Default)]
pub struct Holes {
    holes: Plane,
    /// The cells that packing moves down by 1, then by 2, 4 and 8.
    moves: [Plane; 4],
    /// How many of `moves` are needed.
    steps: usize,
}

impl Holes {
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

    /// Moves the open cells of each column together, at its bottom.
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
        squeeze(simd, quads.as_flattened_mut(), kept);
        for step in (0..4).rev() {
            if step < self.steps {
                for plane in quads.as_flattened_mut() {
                    plane.set(self.spread(step, plane.get(simd)));
                }
            }
        }
    }
}
