//! Refills: fills the empty cells of a board with new candies, directly on its bit planes.
//!
//! Four xoshiro256+ generators run side by side in one vector, and produce for each column a 16-bit
//! number at every step. The colours divide those numbers into ranges, at *bounds* that follow
//! their odds. A column starts at colour 1, and each bound that its number passes flips the bits in
//! which one colour differs from the next. Each step fills the lowest empty cell of every column.

use candymill_base::random::Rng;
use candymill_board::kernel::Columns;
use candymill_board::{Plane, Quad};
use fearless_simd::prelude::*;
use fearless_simd::{i16x16, u64x4};

use crate::goal::MAX_COLORS;
use crate::level::validate::LevelSpec;
use crate::position::Refill;
use crate::simd::bitboard::{Bitboard, number_at};

/// A level's [refill bounds](LevelSpec::refill_bounds), repeated in every lane. SSE2 and AVX2 have
/// only a signed "greater than", so each bound is stored less one, with its top bit flipped.
pub struct RefillBounds {
    /// The bound between each colour and the next. Those beyond the level's colours are never
    /// passed.
    inner: [Plane; MAX_COLORS - 1],
    /// The bound past which a number is rejected and drawn again.
    last: Plane,
}

impl RefillBounds {
    pub fn new(spec: &LevelSpec) -> Self {
        let in_every_lane =
            |number: u16| Plane([u64::from(number ^ 0x8000) * 0x0001_0001_0001_0001; 4]);
        let bounds = spec.refill_bounds();
        let mut inner = [in_every_lane(u16::MAX); MAX_COLORS - 1];
        for (lanes, bound) in inner.iter_mut().zip(&bounds[..bounds.len() - 1]) {
            *lanes = in_every_lane(bound - 1);
        }
        Self { inner, last: in_every_lane(bounds[bounds.len() - 1] - 1) }
    }
}

/// Four xoshiro256+ generators, each of which serves four columns. Each plane holds one word of the
/// state of all four.
#[derive(Clone, Copy)]
pub struct RefillRng([Plane; 4]);

impl RefillRng {
    #[inline(always)]
    pub fn new(random: &mut Rng) -> Self {
        Self::from_states(std::array::from_fn(|_| random.fork_state()))
    }

    #[inline(always)]
    pub fn from_states(states: [[u64; 4]; 4]) -> Self {
        Self(std::array::from_fn(|word| Plane(states.map(|state| state[word]))))
    }

    pub fn states(&self) -> [[u64; 4]; 4] {
        std::array::from_fn(|generator| self.0.map(|word| word.0[generator]))
    }

    /// Advances all four generators, and returns a 16-bit number for each column.
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S) -> i16x16<S> {
        let [a, b, c, d] = &mut self.0;
        let [s0, s1, s2, s3]: [u64x4<S>; 4] = [a.get(simd), b.get(simd), c.get(simd), d.get(simd)];
        let mixed_2 = s2 ^ s0;
        let mixed_3 = s3 ^ s1;
        a.set(s0 ^ mixed_3);
        b.set(s1 ^ mixed_2);
        c.set(mixed_2 ^ (s1 << 17));
        d.set((mixed_3 << 45) | (mixed_3 >> 19));
        (s0 + s3).bitcast()
    }

    /// Fills the `empty` cells of a board that uses `PLANES` planes, each column from below.
    #[inline(always)]
    pub fn fill<S: Simd, const PLANES: usize>(
        &mut self,
        bounds: &RefillBounds,
        quad: &mut Quad,
        mut empty: Bitboard<S>,
    ) {
        let simd = empty.token();
        let none = Bitboard::empty(simd);
        loop {
            let numbers = self.next(simd);
            let lowest_empty = empty & (none - empty);
            let filled = lowest_empty & !has_passed(numbers, &bounds.last);
            // `color` has a mask for each bit of the colour, and starts at 1 in every column.
            let mut color = [!none, none, none, none];
            for lower in 1..(1 << PLANES) - 1 {
                let passed = has_passed(numbers, &bounds.inner[lower - 1]);
                for (bit, plane) in color.iter_mut().enumerate() {
                    if ((lower ^ (lower + 1)) >> bit) & 1 != 0 {
                        *plane ^= passed;
                    }
                }
            }
            for (plane, color) in quad[..PLANES].iter_mut().zip(color) {
                plane.set(plane.get::<S, Bitboard<S>>(simd) | (color & filled));
            }
            empty ^= filled;
            if !empty.any() {
                return;
            }
        }
    }
}

/// Returns all ones in the lanes whose number has passed `bound`, and zeros in the others.
#[inline(always)]
fn has_passed<S: Simd>(numbers: i16x16<S>, bound: &Plane) -> Bitboard<S> {
    numbers.simd_gt(bound.get::<S, i16x16<S>>(numbers.token())).to_vector().bitcast()
}

/// Appends the colours of `cells` to their columns of `log`, lowest first.
#[inline(always)]
pub fn log_candies(quad: &Quad, cells: Plane, log: &mut Refill) {
    cells.for_each_cell(|col, height| log[col].push(number_at(quad, col, height)));
}
