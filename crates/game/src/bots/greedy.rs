//! The greedy bot's fast path, which ranks all swaps at once on a board of only candies and holes.
//!
//! On a board without runs, a candy that moves crushes at most seven cells: the one where it lands,
//! two ahead, and two on each side. A [`Landing`] has a bitboard for each of those cells, with a
//! bit for every swap. Adding the bitboards counts the crushed cells of all swaps together, as
//! [`CellNumbers`]. A swap's two candies have different colours, so the cells that they crush never
//! overlap.

use std::ops::Add;

use candymill_board::kernel::{Columns, load, occupied};
use candymill_board::{Plane, Quad};
use fearless_simd::prelude::*;

use crate::goal::GoalProgress;
use crate::simd::bitboard::{Bitboard, Mask, with_color};
use crate::simd::movegen::{Landing, landings};
use crate::swap::SwapSet;

/// The most cells that one candy of a swap can crush.
const MAX_CELLS: u32 = 7;

/// Returns the legal swaps with the most gain (the amount taken off the goal) and, among those, the
/// ones that crush the most candies.
#[inline(always)]
pub fn best_swaps<S: Simd, const PLANES: usize>(
    simd: S,
    quad: &Quad,
    progress: &GoalProgress,
    legal: &SwapSet,
) -> SwapSet {
    let none = Bitboard::empty(simd);
    let planes = load::<S, PLANES>(simd, quad);
    let candies = occupied(simd, &quad[..PLANES]);
    let [up, down, right, left] = landings(none, &planes, candies);
    let crushed = [
        crushed_by(&up, None),
        crushed_by(&down, None),
        crushed_by(&right, None),
        crushed_by(&left, None),
    ];
    // In this and the later pairs, index 0 is the vertical swaps and 1 the horizontal ones.
    let cells = [crushed[0] + crushed[1], crushed[2] + crushed[3]];
    let mut best = load(simd, &legal.planes);

    // If only `total` is needed, ranking by gain is the same as ranking by the cells crushed.
    if progress.needs_colors() || progress.has_jelly() {
        let total = CellNumbers::on(!none, progress.counts.total.min(2 * MAX_CELLS));
        let mut gains = [cells[0].min(total), cells[1].min(total)];
        if progress.needs_colors() {
            let needed = needed_of_each_candy(simd, quad, progress);
            gains[0] =
                gains[0] + (crushed[0].min(needed) + crushed[1].min(numbers_at(needed, 0, 1)));
            gains[1] =
                gains[1] + (crushed[2].min(needed) + crushed[3].min(numbers_at(needed, 1, 0)));
        }
        if progress.has_jelly() {
            let jelly = Some(progress.with_jelly(!none));
            gains[0] = gains[0] + (crushed_by(&up, jelly) + crushed_by(&down, jelly));
            gains[1] = gains[1] + (crushed_by(&right, jelly) + crushed_by(&left, jelly));
        }
        // Each cell of both candies can count three times: for the total, its colour and jelly.
        keep_largest(&mut best, &gains, 3 * 2 * MAX_CELLS);
    }
    keep_largest(&mut best, &cells, 2 * MAX_CELLS);
    SwapSet::new([Plane::from_vector(best[0]), Plane::from_vector(best[1])])
}

/// Returns, for every swap, how many cells the candy of `landing` crushes. With `among`, only those
/// cells are counted.
#[inline(always)]
fn crushed_by<S: Simd>(
    landing: &Landing<Bitboard<S>>,
    among: Option<Bitboard<S>>,
) -> CellNumbers<S> {
    let Landing { direction: (right, up), ahead, near, far } = *landing;
    let across = landing.across();
    let mut crushed =
        [ahead | across, ahead, ahead, near[0] & across, far[0], near[1] & across, far[1]];
    if let Some(among) = among {
        // The offset of each of those cells from where the candy lands: ahead, and to the side.
        const OFFSETS: [(i32, i32); 7] = [(0, 0), (1, 0), (2, 0), (0, 1), (0, 2), (0, -1), (0, -2)];
        for (crushed, (ahead, aside)) in crushed.iter_mut().zip(OFFSETS) {
            let seen = among
                .at((ahead * right) + (aside * up.abs()), (ahead * up) + (aside * right.abs()));
            // A swap's bit is on its lower or left cell, one step short of a landing up or right.
            *crushed &= seen.at(right.max(0), up.max(0));
        }
    }
    CellNumbers::count(crushed)
}

/// Returns, for every cell, how many candies of its colour the goal still needs, capped at
/// [`MAX_CELLS`].
#[inline(always)]
fn needed_of_each_candy<S: Simd>(simd: S, quad: &Quad, progress: &GoalProgress) -> CellNumbers<S> {
    let mut needed = CellNumbers::on(Bitboard::empty(simd), 0);
    for color in progress.colors() {
        let cells = with_color(quad, !Bitboard::empty(simd), color);
        let color_needed =
            CellNumbers::on(cells, progress.counts.collect[color - 1].min(MAX_CELLS));
        for (plane, color_needed) in needed.0.iter_mut().zip(color_needed.0) {
            *plane |= color_needed;
        }
    }
    needed
}

#[inline(always)]
fn numbers_at<S: Simd>(mut numbers: CellNumbers<S>, right: i32, up: i32) -> CellNumbers<S> {
    for plane in &mut numbers.0 {
        *plane = plane.at(right, up);
    }
    numbers
}

/// The bits of each number in [`CellNumbers`], which are enough for the greatest gain of a swap.
const BITS: usize = 6;

/// A small number for each cell, stored as one bitboard for each bit, lowest first. All its methods
/// are inlined, so bitboards that are known to be empty cost nothing.
#[derive(Clone, Copy)]
struct CellNumbers<S: Simd>([Bitboard<S>; BITS]);

impl<S: Simd> CellNumbers<S> {
    /// Returns `number` on `cells`, and 0 elsewhere.
    #[inline(always)]
    fn on(cells: Bitboard<S>, number: u32) -> Self {
        debug_assert!(number < 1 << BITS);
        let mut planes = [cells; BITS];
        for (bit, plane) in planes.iter_mut().enumerate() {
            *plane &= (((number >> bit) & 1) as u16).wrapping_neg();
        }
        Self(planes)
    }

    /// Returns, for each cell, how many of seven bitboards contain it.
    #[inline(always)]
    fn count([a, b, c, d, e, f, g]: [Bitboard<S>; 7]) -> Self {
        let (first_ones, first_twos) = full_add(a, b, c);
        let (second_ones, second_twos) = full_add(d, e, f);
        let (ones, third_twos) = full_add(first_ones, second_ones, g);
        let (twos, fours) = full_add(first_twos, second_twos, third_twos);
        let none = Bitboard::empty(a.token());
        Self([ones, twos, fours, none, none, none])
    }

    #[inline(always)]
    fn min(mut self, other: Self) -> Self {
        let mut is_greater = Bitboard::empty(self.0[0].token());
        for (own, others) in self.0.into_iter().zip(other.0) {
            is_greater = (own & !others) | (is_greater & !(own ^ others));
        }
        for (own, others) in self.0.iter_mut().zip(other.0) {
            *own = (*own & !is_greater) | (others & is_greater);
        }
        self
    }
}

/// Adds the numbers cell by cell. Every sum must fit in [`BITS`] bits.
impl<S: Simd> Add for CellNumbers<S> {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        let mut carry = Bitboard::empty(self.0[0].token());
        for (own, others) in self.0.iter_mut().zip(other.0) {
            (*own, carry) = full_add(*own, others, carry);
        }
        self
    }
}

/// Narrows two sets of cells to those that have the largest number in either set. No number may
/// exceed `max`.
#[inline(always)]
fn keep_largest<S: Simd>(cells: &mut [Bitboard<S>; 2], numbers: &[CellNumbers<S>; 2], max: u32) {
    for bit in (0..max.ilog2() as usize + 1).rev() {
        let having = [cells[0] & numbers[0].0[bit], cells[1] & numbers[1].0[bit]];
        // Whether any cell has the bit cannot be predicted, so this has no branch.
        let all_stay = u16::from((having[0] | having[1]).any()).wrapping_sub(1);
        *cells = [having[0] | (cells[0] & all_stay), having[1] | (cells[1] & all_stay)];
    }
}

#[inline(always)]
fn full_add<S: Simd>(a: Bitboard<S>, b: Bitboard<S>, c: Bitboard<S>) -> (Bitboard<S>, Bitboard<S>) {
    (a ^ b ^ c, (a & b) | ((a ^ b) & c))
}
