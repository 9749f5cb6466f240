//! Falls, slides, and ingredients that leave.

use fearless_simd::prelude::*;

use super::cells::{Cells, count};
use super::level::PieceLevel;
use super::pieces::Pieces;
use crate::legal::Mask;
use crate::piece::Piece;
use crate::refill::{Bounds, Generators};
use crate::rules::Refill;
use crate::tuned::log_candies;
use candymill_board::Plane;
use candymill_board::bits::{Columns, lower};

/// Gives how many ingredients left.
#[inline(always)]
pub fn settle<S: Simd, const PLANES: usize>(
    pieces: &mut Pieces<S, PLANES>,
    level: &PieceLevel,
    bounds: &Bounds,
    refills: &mut Generators,
    mut log: Option<&mut Refill>,
) -> u32 {
    let simd = pieces.none().token();
    let stretches = level.open.get::<S, Cells<S>>(simd) & !pieces.obstacles();
    let fed = under_spawners(level, stretches);
    let mut left = 0;
    loop {
        let empty = fall(pieces, level, stretches);
        if (empty & fed).any() {
            let mut quad = pieces.quad();
            refills.fill::<S, PLANES>(bounds, &mut quad, empty & fed);
            pieces.set_colors(&quad);
            if let Some(log) = &mut log {
                log_candies(&quad, Plane::of(empty & fed), log);
            }
        }
        let empty = empty & !fed;
        if empty.any() && (slide_from(pieces, empty, 1) || slide_from(pieces, empty, -1)) {
            continue;
        }
        let leaving = pieces.of(Piece::Ingredient) & level.exits.get::<S, Cells<S>>(simd);
        if !leaving.any() {
            return left;
        }
        pieces.clear(leaving);
        left += count(leaving);
    }
}

/// The cells that have a spawner at or above them in their stretch.
#[inline(always)]
fn under_spawners<S: Simd>(level: &PieceLevel, stretches: Cells<S>) -> Cells<S> {
    let simd = stretches.token();
    let mut fed = stretches & level.spawners.get::<S, Cells<S>>(simd);
    let mut clear_above = stretches | level.shafts.get::<S, Cells<S>>(simd);
    for distance in [1, 2, 4, 8] {
        fed |= clear_above & (fed >> distance);
        clear_above &= clear_above >> distance;
    }
    fed
}

/// Drops the loose pieces of every stretch, and gives the cells that are then empty.
#[inline(always)]
fn fall<S: Simd, const PLANES: usize>(
    pieces: &mut Pieces<S, PLANES>,
    level: &PieceLevel,
    stretches: Cells<S>,
) -> Cells<S> {
    let mut masks = [stretches, pieces.loose()];
    level.holes.pack_all(&mut masks);
    level.holes.pack_all(&mut pieces.colors);
    level.holes.pack_all(&mut pieces.kinds);
    let [packed_stretches, mut loose] = masks;
    loop {
        // Three gaps a turn, as an upright run leaves: testing after each would mispredict.
        for _ in 0..3 {
            let moving = floating(packed_stretches, loose);
            loose = lower(loose, moving);
            pieces.change_loose_planes(
                #[inline(always)]
                |plane| lower(plane, moving),
            );
        }
        if !floating(packed_stretches, loose).any() {
            break;
        }
    }
    let mut empty = [packed_stretches ^ loose];
    level.holes.spread_all(&mut empty);
    level.holes.spread_all(&mut pieces.colors);
    level.holes.spread_all(&mut pieces.kinds);
    empty[0]
}

/// The loose pieces with an empty cell anywhere under them in their stretch. Adding the empty cells
/// to the stretches starts a carry at each, which clears the pieces' bits up to the stretch's end.
#[inline(always)]
fn floating<S: Simd>(stretches: Cells<S>, loose: Cells<S>) -> Cells<S> {
    loose & !(stretches + (stretches ^ loose))
}

/// Every empty cell takes the loose piece above it and so far to its right. Says whether any did.
#[inline(always)]
fn slide_from<S: Simd, const PLANES: usize>(
    pieces: &mut Pieces<S, PLANES>,
    empty: Cells<S>,
    right: i32,
) -> bool {
    let sliding = pieces.loose() & empty.at(-right, -1);
    if !sliding.any() {
        return false;
    }
    pieces.change_loose_planes(
        #[inline(always)]
        |plane| (plane & !sliding) | (plane & sliding).at(right, 1),
    );
    true
}
