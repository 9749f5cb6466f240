//! A small number for each cell of a tile, one plane for each of its bits.

use std::ops::Add;

use fearless_simd::{prelude::*, u16x16};

use candymill_board::bits::Columns;

const BITS: usize = 6;

/// Lowest bit first. Planes that are known to be empty cost nothing, since all this is inlined.
#[derive(Clone, Copy)]
pub struct Sliced<S: Simd>(pub [u16x16<S>; BITS]);

impl<S: Simd> Sliced<S> {
    /// `number` on the `cells`, and 0 elsewhere.
    #[inline(always)]
    pub fn on(cells: u16x16<S>, number: u32) -> Self {
        debug_assert!(number < 1 << BITS);
        let mut planes = [cells; BITS];
        for (bit, plane) in planes.iter_mut().enumerate() {
            *plane &= (((number >> bit) & 1) as u16).wrapping_neg();
        }
        Self(planes)
    }

    /// How many of the planes have each cell.
    #[inline(always)]
    pub fn count([a, b, c, d, e, f, g]: [u16x16<S>; 7]) -> Self {
        let (first_ones, first_twos) = full_add(a, b, c);
        let (second_ones, second_twos) = full_add(d, e, f);
        let (ones, third_twos) = full_add(first_ones, second_ones, g);
        let (twos, fours) = full_add(first_twos, second_twos, third_twos);
        let none = u16x16::empty(a.token());
        Self([ones, twos, fours, none, none, none])
    }

    #[inline(always)]
    pub fn min(mut self, other: Self) -> Self {
        let mut is_greater = u16x16::empty(self.0[0].token());
        for (own, others) in self.0.into_iter().zip(other.0) {
            is_greater = (own & !others) | (is_greater & !(own ^ others));
        }
        for (own, others) in self.0.iter_mut().zip(other.0) {
            *own = (*own & !is_greater) | (others & is_greater);
        }
        self
    }
}

/// The sums must fit.
impl<S: Simd> Add for Sliced<S> {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        let mut carry = u16x16::empty(self.0[0].token());
        for (own, others) in self.0.iter_mut().zip(other.0) {
            (*own, carry) = full_add(*own, others, carry);
        }
        self
    }
}

/// Keeps, of the cells of two planes together, those with the largest of their `numbers`, none
/// of which is over `most`.
#[inline(always)]
pub fn keep_largest<S: Simd>(cells: &mut [u16x16<S>; 2], numbers: &[Sliced<S>; 2], most: u32) {
    for bit in (0..most.ilog2() as usize + 1).rev() {
        let having = [cells[0] & numbers[0].0[bit], cells[1] & numbers[1].0[bit]];
        // Whether any has the bit cannot be predicted, so this has no branch.
        let all_stay = u16::from((having[0] | having[1]).any()).wrapping_sub(1);
        *cells = [having[0] | (cells[0] & all_stay), having[1] | (cells[1] & all_stay)];
    }
}

/// The sum and the carry.
#[inline(always)]
fn full_add<S: Simd>(a: u16x16<S>, b: u16x16<S>, c: u16x16<S>) -> (u16x16<S>, u16x16<S>) {
    (a ^ b ^ c, (a & b) | ((a ^ b) & c))
}
