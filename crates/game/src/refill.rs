//! Fills the empty cells of a tile with new candies, on planes.
//!
//! Four xoshiro256+ generators run side by side in one vector, which gives each column a 16-bit
//! number at every step. Comparing it with the colours' bounds gives the colour's bits directly:
//! passing a bound flips the bits in which that colour differs from the next.

use fearless_simd::{i16x16, prelude::*, u16x16, u64x4};

use super::goal::MAX_COLORS;
use super::rules::Rules;
use candymill_base::random::Rng;
use candymill_board::bits::Columns;
use candymill_board::{Plane, Quad};

/// The [bounds](Rules::refill_bounds) of a level, less one, as signed numbers in every lane.
pub struct Bounds {
    /// Between each colour and the next. Those that the level does not have are never passed.
    inner: [Plane; MAX_COLORS - 1],
    last: Plane,
}

impl Bounds {
    pub fn new(rules: &Rules) -> Self {
        let in_every_lane =
            |number: u16| Plane([u64::from(number ^ 0x8000) * 0x0001_0001_0001_0001; 4]);
        let bounds = rules.refill_bounds();
        let mut inner = [in_every_lane(u16::MAX); MAX_COLORS - 1];
        for (lanes, bound) in inner.iter_mut().zip(&bounds[..bounds.len() - 1]) {
            *lanes = in_every_lane(bound - 1);
        }
        Self { inner, last: in_every_lane(bounds[bounds.len() - 1] - 1) }
    }
}

/// The four words of state, each for all four generators.
#[derive(Clone, Copy)]
pub struct Generators([Plane; 4]);

impl Generators {
    #[inline(always)]
    pub fn new(random: &mut Rng) -> Self {
        Self::of_states(std::array::from_fn(|_| random.new_state()))
    }

    #[inline(always)]
    pub fn of_states(states: [[u64; 4]; 4]) -> Self {
        Self(std::array::from_fn(|word| Plane(states.map(|state| state[word]))))
    }

    pub fn states(&self) -> [[u64; 4]; 4] {
        std::array::from_fn(|generator| self.0.map(|word| word.0[generator]))
    }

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
        bounds: &Bounds,
        quad: &mut Quad,
        mut empty: u16x16<S>,
    ) {
        let simd = empty.token();
        let none = u16x16::empty(simd);
        loop {
            let numbers = self.next(simd);
            let lowest_empty = empty & (none - empty);
            let filled = lowest_empty & !above(numbers, &bounds.last);
            // Colour 1, to begin with.
            let mut color = [!none, none, none, none];
            for lower in 1..(1 << PLANES) - 1 {
                let passed = above(numbers, &bounds.inner[lower - 1]);
                for (bit, plane) in color.iter_mut().enumerate() {
                    if ((lower ^ (lower + 1)) >> bit) & 1 != 0 {
                        *plane ^= passed;
                    }
                }
            }
            for (plane, color) in quad[..PLANES].iter_mut().zip(color) {
                plane.set(plane.get::<S, u16x16<S>>(simd) | (color & filled));
            }
            empty ^= filled;
            if !empty.any() {
                return;
            }
        }
    }
}

/// All ones in the lanes whose number has passed a bound.
#[inline(always)]
fn above<S: Simd>(numbers: i16x16<S>, bound: &Plane) -> u16x16<S> {
    numbers.simd_gt(bound.get::<S, i16x16<S>>(numbers.token())).to_vector().bitcast()
}
