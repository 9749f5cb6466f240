//! The outlook of a board on planes.

use fearless_simd::prelude::*;

use super::guide::Guide;
use super::outlook::{Outlook, Surveyor};
use crate::goal::{Part, PartCounts};
use crate::legal::{Landing, Mask, landings};
use crate::mechanics::tuned::cells::{Cells, around, beside, columns_of, count, rows_of};
use crate::mechanics::tuned::pieces::Pieces;
use crate::mechanics::tuned::referee::{PieceBoard, PieceReferee};
use crate::mechanics::tuned::stored::StoredPieces;
use crate::needs::Needs;
use crate::piece::Piece;
use crate::tuned::{TileBoard, TileReferee};
use candymill_board::Plane;
use candymill_board::bits::Columns;

impl<S: Simd, const PLANES: usize> Surveyor for TileReferee<'_, S, PLANES> {
    #[inline(always)]
    fn outlook(self, board: &TileBoard, guide: &Guide) -> Outlook {
        let candies = StoredPieces { colors: board.quad, ..StoredPieces::default() };
        let pieces = Pieces::<S, PLANES>::load(self.simd, &candies);
        outlook(&pieces, &board.needs, PartCounts::default(), guide)
    }

    #[inline(always)]
    fn vectorize(self, work: impl FnOnce()) {
        self.simd.vectorize(work);
    }
}

impl<S: Simd, const PLANES: usize> Surveyor for PieceReferee<'_, S, PLANES> {
    #[inline(always)]
    fn outlook(self, board: &PieceBoard, guide: &Guide) -> Outlook {
        let pieces = Pieces::<S, PLANES>::load(self.simd, &board.pieces);
        outlook(&pieces, &board.needs, board.parts, guide)
    }

    #[inline(always)]
    fn vectorize(self, work: impl FnOnce()) {
        self.simd.vectorize(work);
    }
}

#[inline(always)]
fn outlook<S: Simd, const PLANES: usize>(
    pieces: &Pieces<S, PLANES>,
    needs: &Needs,
    needed: PartCounts,
    guide: &Guide,
) -> Outlook {
    let mut outlook =
        Outlook { total: needs.total, collect: needs.collect, needed, ..Outlook::default() };
    let offers = Offers::of(pieces);
    let in_runs = offers.landings | offers.partners;
    let mut in_reach = in_runs;
    for color in needs.colors() {
        outlook.collect_in_reach[color - 1] = count(offers.partners & pieces.of_color(color));
    }

    if pieces.explosive().any() {
        in_reach |= rows_of(offers.partners & pieces.of(Piece::RowStriped))
            | columns_of(offers.partners & pieces.of(Piece::ColumnStriped))
            | around(offers.partners & pieces.of(Piece::Wrapped));
        outlook.stock[Part::Striped] =
            count(pieces.of(Piece::RowStriped) | pieces.of(Piece::ColumnStriped));
        outlook.stock[Part::Wrapped] = count(pieces.of(Piece::Wrapped));
        outlook.stock[Part::Bombs] = count(pieces.of(Piece::Bomb));
    }
    if guide.makes_specials {
        outlook.on_offer[Part::Striped] = offers.fours.any().into();
        outlook.on_offer[Part::Wrapped] = offers.crossings.any().into();
        outlook.on_offer[Part::Bombs] = offers.fives.any().into();
    }

    let crumbling = beside(in_runs) & (pieces.blockers() | pieces.chocolate);
    let taken = in_reach | crumbling;
    let [ones, twos, fours] = pieces.layers;
    if pieces.obstacles().any() {
        outlook.stock[Part::Blockers] = count(ones) + 2 * count(twos) + 4 * count(fours);
        outlook.stock[Part::Locks] = count(pieces.locked);
        outlook.stock[Part::Chocolate] = count(pieces.chocolate);
        outlook.in_reach[Part::Blockers] = count(taken & pieces.blockers());
        outlook.in_reach[Part::Locks] = count(taken & pieces.locked);
        outlook.in_reach[Part::Chocolate] = count(taken & pieces.chocolate);
    }
    if needs.has_jelly() {
        let simd = taken.token();
        let jelly = needs.with_jelly(!pieces.none());
        outlook.jelly = weigh(needs.jelly[0].get(simd), guide)
            + 2 * weigh(needs.jelly[1].get(simd), guide)
            + weigh(jelly & (ones | pieces.locked | pieces.chocolate), guide)
            + 2 * weigh(jelly & twos, guide)
            + 4 * weigh(jelly & fours, guide);
        outlook.jelly_in_reach = weigh(jelly & taken, guide);
    }

    let ingredients = pieces.of(Piece::Ingredient);
    if ingredients.any() {
        let mut under = ingredients >> 1;
        for distance in [1, 2, 4, 8] {
            under |= under >> distance;
        }
        outlook.stock[Part::Ingredients] = count(ingredients);
        outlook.in_reach[Part::Ingredients] = count(under & in_runs);
        Plane::of(ingredients).for_each_cell(|col, height| {
            outlook.ingredients_way += guide.ways_out[(guide.rows - 1 - height) * guide.cols + col];
        });
    }
    outlook
}

/// The sum of the cells' difficulties.
#[inline(always)]
fn weigh<S: Simd>(cells: Cells<S>, guide: &Guide) -> u32 {
    let mut sum = 0;
    if cells.any() {
        for (bit, plane) in guide.difficulty_planes.iter().enumerate() {
            sum += count(cells & plane.get::<S, Cells<S>>(cells.token())) << bit;
        }
    }
    sum
}

/// The runs of all legal swaps together.
struct Offers<S: Simd> {
    /// Where a swapped candy would make a run, and the other candies of that run.
    landings: Cells<S>,
    partners: Cells<S>,
    /// The swaps that would make a run of four or more, two runs, and a run of five.
    fours: Cells<S>,
    crossings: Cells<S>,
    fives: Cells<S>,
}

impl<S: Simd> Offers<S> {
    #[inline(always)]
    fn of<const PLANES: usize>(pieces: &Pieces<S, PLANES>) -> Self {
        let none = pieces.none();
        let mut offers =
            Self { landings: none, partners: none, fours: none, crossings: none, fives: none };
        // Not a loop, so that each direction is a constant.
        let [up, down, right, left] = landings(none, &pieces.colors, pieces.colored());
        offers.add(up, pieces.loose());
        offers.add(down, pieces.loose());
        offers.add(right, pieces.loose());
        offers.add(left, pieces.loose());
        offers
    }

    #[inline(always)]
    fn add(&mut self, landing: Landing<Cells<S>>, loose: Cells<S>) {
        let (right, up) = landing.direction;
        let swaps = loose & loose.at(right.abs(), up.abs());
        let ahead = on_landing_cells(landing.ahead & swaps, landing.direction);
        let across = landing.across() & swaps;
        self.landings |= ahead | on_landing_cells(across, landing.direction);
        self.partners |= ahead.at(-right, -up) | ahead.at(-2 * right, -2 * up);

        let Landing { near, far, .. } = landing;
        for (side, sign) in [(0, -1), (1, 1)] {
            let to_side = (sign * up.abs(), sign * right.abs());
            let near = on_landing_cells(near[side] & across, landing.direction);
            let far = on_landing_cells(far[side] & swaps, landing.direction);
            self.partners |= near.at(to_side.0, to_side.1) | far.at(2 * to_side.0, 2 * to_side.1);
        }
        self.fours |= swaps & ((far[0] & near[1]) | (far[1] & near[0]));
        self.crossings |= landing.ahead & across;
        self.fives |= swaps & far[0] & far[1];
    }
}

/// From the lower or left cells of some swaps, to those that the moving candies land on.
#[inline(always)]
fn on_landing_cells<S: Simd>(swaps: Cells<S>, (right, up): (i32, i32)) -> Cells<S> {
    swaps.at(-right.max(0), -up.max(0))
}
