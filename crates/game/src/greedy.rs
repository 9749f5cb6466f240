//! Weighs all swaps of a board of plain candies at once.
//!
//! On a board without runs, a candy that moves crushes at most seven cells: where it lands, two
//! ahead, and two on each side. The masks that find legal swaps say which, so adding them up gives
//! every swap's count as [`Sliced`] numbers. A swap's two candies differ, so their cells do too.

use fearless_simd::{prelude::*, u16x16};

use super::legal::{Landing, Mask, landings};
use super::needs::{Needs, of_color};
use super::sliced::{Sliced, keep_largest};
use super::swap_set::SwapSet;
use candymill_board::bits::{Columns, load, occupied};
use candymill_board::{Plane, Quad};

/// The most that one candy of a swap crushes.
const MOST_CELLS: u32 = 7;

/// The legal swaps with the most gain, and of those the ones that crush the most.
#[inline(always)]
pub fn best_swaps<S: Simd, const PLANES: usize>(
    simd: S,
    quad: &Quad,
    needs: &Needs,
    legal: &SwapSet,
) -> SwapSet {
    let none = u16x16::empty(simd);
    let planes = load::<S, PLANES>(simd, quad);
    let candies = occupied(simd, &quad[..PLANES]);
    let [up, down, right, left] = landings(none, &planes, candies);
    let crushed = [count(&up, None), count(&down, None), count(&right, None), count(&left, None)];
    let cells = [crushed[0] + crushed[1], crushed[2] + crushed[3]];
    let mut best = load(simd, &legal.planes);

    // The gain of `total` alone puts swaps in the order of their cells.
    if needs.has_colors() || needs.has_jelly() {
        let total = Sliced::on(!none, needs.total.min(2 * MOST_CELLS));
        let mut gains = [cells[0].min(total), cells[1].min(total)];
        if needs.has_colors() {
            let needed = needed_of_each_candy(simd, quad, needs);
            gains[0] = gains[0] + (crushed[0].min(needed) + crushed[1].min(at(needed, 0, 1)));
            gains[1] = gains[1] + (crushed[2].min(needed) + crushed[3].min(at(needed, 1, 0)));
        }
        if needs.has_jelly() {
            let jelly = Some(needs.with_jelly(!none));
            gains[0] = gains[0] + (count(&up, jelly) + count(&down, jelly));
            gains[1] = gains[1] + (count(&right, jelly) + count(&left, jelly));
        }
        keep_largest(&mut best, &gains, 3 * 2 * MOST_CELLS);
    }
    keep_largest(&mut best, &cells, 2 * MOST_CELLS);
    SwapSet::new([Plane::of(best[0]), Plane::of(best[1])])
}

/// How many cells a candy crushes, of all or `among` some.
#[inline(always)]
fn count<S: Simd>(landing: &Landing<u16x16<S>>, among: Option<u16x16<S>>) -> Sliced<S> {
    let Landing { direction: (right, up), ahead, near, far } = *landing;
    let across = landing.across();
    let mut crushed =
        [ahead | across, ahead, ahead, near[0] & across, far[0], near[1] & across, far[1]];
    if let Some(among) = among {
        // Each of those cells, from where the candy lands: so far ahead, and so far to the side.
        const PLACES: [(i32, i32); 7] = [(0, 0), (1, 0), (2, 0), (0, 1), (0, 2), (0, -1), (0, -2)];
        for (crushed, (ahead, aside)) in crushed.iter_mut().zip(PLACES) {
            let seen = among
                .at((ahead * right) + (aside * up.abs()), (ahead * up) + (aside * right.abs()));
            *crushed &= seen.at(right.max(0), up.max(0));
        }
    }
    Sliced::count(crushed)
}

/// What the goal still needs of each candy's colour, as far as one candy can crush it.
#[inline(always)]
fn needed_of_each_candy<S: Simd>(simd: S, quad: &Quad, needs: &Needs) -> Sliced<S> {
    let mut needed = Sliced::on(u16x16::empty(simd), 0);
    for color in needs.colors() {
        let cells = of_color(quad, !u16x16::empty(simd), color);
        let of_this = Sliced::on(cells, needs.collect[color - 1].min(MOST_CELLS));
        for (plane, of_this) in needed.0.iter_mut().zip(of_this.0) {
            *plane |= of_this;
        }
    }
    needed
}

#[inline(always)]
fn at<S: Simd>(mut numbers: Sliced<S>, right: i32, up: i32) -> Sliced<S> {
    for plane in &mut numbers.0 {
        *plane = plane.at(right, up);
    }
    numbers
}
