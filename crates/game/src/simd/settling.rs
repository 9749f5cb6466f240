//! The second half of a round with mechanics: pieces fall, new candies enter, pieces slide, and
//! ingredients leave.
//!
//! Walls and obstacles (locks, blockers and chocolate) cut each column into *segments*; holes do
//! not. The other pieces are *loose*, and drop to the bottom of their segment. An empty cell is
//! *fed* a new candy if its segment has a spawner at or above it. Any other empty cell takes a
//! loose piece from diagonally above. These steps repeat until nothing moves.

use candymill_board::Plane;
use candymill_board::kernel::{Columns, lower};
use fearless_simd::prelude::*;

use crate::piece::Piece;
use crate::position::Refill;
use crate::simd::bitboard::{Bitboard, Mask, count};
use crate::simd::mechanics::MechanicsPlanes;
use crate::simd::pieces::Pieces;
use crate::simd::refill::{RefillBounds, RefillRng, log_candies};

/// Settles the board, and returns the number of ingredients that left it. New candies are appended
/// to `log`.
#[inline(always)]
pub fn settle<S: Simd, const PLANES: usize>(
    pieces: &mut Pieces<S, PLANES>,
    level: &MechanicsPlanes,
    bounds: &RefillBounds,
    refills: &mut RefillRng,
    mut log: Option<&mut Refill>,
) -> u32 {
    let simd = pieces.none().token();
    let segments = level.open.get::<S, Bitboard<S>>(simd) & !pieces.obstacles();
    let fed = fed_cells(level, segments);
    let mut exited = 0;
    loop {
        let empty = fall(pieces, level, segments);
        if (empty & fed).any() {
            let mut quad = pieces.quad();
            refills.fill::<S, PLANES>(bounds, &mut quad, empty & fed);
            pieces.set_colors(&quad);
            if let Some(log) = &mut log {
                log_candies(&quad, Plane::from_vector(empty & fed), log);
            }
        }
        let empty = empty & !fed;
        // Slides from the right go first, and after any slide the pieces fall again.
        if empty.any() && (slide_from(pieces, empty, 1) || slide_from(pieces, empty, -1)) {
            continue;
        }
        let leaving =
            pieces.cells_with(Piece::Ingredient) & level.exits.get::<S, Bitboard<S>>(simd);
        if !leaving.any() {
            return exited;
        }
        pieces.clear(leaving);
        exited += count(leaving);
    }
}

#[inline(always)]
fn fed_cells<S: Simd>(level: &MechanicsPlanes, segments: Bitboard<S>) -> Bitboard<S> {
    let simd = segments.token();
    let mut fed = segments & level.spawners.get::<S, Bitboard<S>>(simd);
    let mut clear_above = segments | level.shafts.get::<S, Bitboard<S>>(simd);
    // Flood downwards, doubling the distance, so that four steps cover 16 rows.
    for distance in [1, 2, 4, 8] {
        fed |= clear_above & (fed >> distance);
        clear_above &= clear_above >> distance;
    }
    fed
}

/// Drops the loose pieces of every segment, and returns the cells that are then empty. The holes
/// are squeezed out of the columns for the fall, and put back afterwards.
#[inline(always)]
fn fall<S: Simd, const PLANES: usize>(
    pieces: &mut Pieces<S, PLANES>,
    level: &MechanicsPlanes,
    segments: Bitboard<S>,
) -> Bitboard<S> {
    let mut masks = [segments, pieces.loose()];
    level.holes.pack_all(&mut masks);
    level.holes.pack_all(&mut pieces.colors);
    level.holes.pack_all(&mut pieces.kinds);
    let [packed_segments, mut loose] = masks;
    loop {
        // A vertical run leaves three gaps, so drop three times before testing for the end. A test
        // after each drop would often be mispredicted.
        for _ in 0..3 {
            let moving = floating(packed_segments, loose);
            loose = lower(loose, moving);
            pieces.change_loose_planes(
                #[inline(always)]
                |plane| lower(plane, moving),
            );
        }
        if !floating(packed_segments, loose).any() {
            break;
        }
    }
    let mut empty = [packed_segments ^ loose];
    level.holes.spread_all(&mut empty);
    level.holes.spread_all(&mut pieces.colors);
    level.holes.spread_all(&mut pieces.kinds);
    empty[0]
}

/// Returns the loose pieces that have an empty cell anywhere below them in their segment.
/// `segments ^ loose` is the empty cells. Adding them to `segments` starts a carry at each empty
/// cell, and the carry clears the bit of every piece above it in the segment.
#[inline(always)]
fn floating<S: Simd>(segments: Bitboard<S>, loose: Bitboard<S>) -> Bitboard<S> {
    loose & !(segments + (segments ^ loose))
}

/// Moves into every empty cell the loose piece that is one row above it and `right` columns to its
/// right. Returns whether any piece moved.
#[inline(always)]
fn slide_from<S: Simd, const PLANES: usize>(
    pieces: &mut Pieces<S, PLANES>,
    empty: Bitboard<S>,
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
