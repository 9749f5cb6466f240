//! What a round hits, and what becomes of it.

use fearless_simd::prelude::*;

use super::cells::{Cells, around, beside, columns_of, count, rows_of};
use super::pieces::Pieces;
use super::runs::Runs;
use crate::exchange::Exchange;
use crate::goal::Part;
use crate::piece::Piece;
use candymill_board::bits::Columns;

/// Plays a round without its fall. A move's first round has the swap, which has been made.
#[inline(always)]
pub fn crush<S: Simd, const PLANES: usize>(
    pieces: &mut Pieces<S, PLANES>,
    runs: Runs<S>,
    makes_specials: bool,
    swap: Option<Exchange<S>>,
) -> Hits<S, PLANES> {
    let (hits, swapped) = match swap {
        Some(swap) => (Hits::after_swap(pieces, runs.cells(), swap), swap.both_cells()),
        None => (Hits::after_fall(pieces, runs.cells()), pieces.none()),
    };
    let before = std::mem::replace(pieces, hits.outcome());
    if makes_specials {
        runs.make_specials(&before, swapped, pieces);
    }
    hits
}

/// Blasts are not cut to the board, since nothing off it can change.
pub struct Hits<S: Simd, const PLANES: usize> {
    /// As they are hit: a bomb's partner may have changed some.
    pub pieces: Pieces<S, PLANES>,
    pub all: Cells<S>,
    /// In a run, or hit by a bomb. These reach the blockers and chocolate beside them.
    matched: Cells<S>,
    /// The specials that a combination has used up, which do not fire.
    spent: Cells<S>,
}

impl<S: Simd, const PLANES: usize> Hits<S, PLANES> {
    #[inline(always)]
    pub fn after_swap(pieces: &Pieces<S, PLANES>, in_runs: Cells<S>, swap: Exchange<S>) -> Self {
        let mut hits = Self::of_runs(pieces, in_runs);
        if ((in_runs | swap.both_cells()) & pieces.explosive()).any() {
            hits.add_combination(swap);
            hits.fire_specials();
        }
        hits
    }

    #[inline(always)]
    fn after_fall(pieces: &Pieces<S, PLANES>, in_runs: Cells<S>) -> Self {
        let mut hits = Self::of_runs(pieces, in_runs);
        hits.all |= pieces.of(Piece::Spark);
        hits.fire_specials();
        hits
    }

    #[inline(always)]
    fn of_runs(pieces: &Pieces<S, PLANES>, in_runs: Cells<S>) -> Self {
        Self { pieces: *pieces, all: in_runs, matched: in_runs, spent: pieces.none() }
    }

    #[inline(always)]
    fn add_matched(&mut self, cells: Cells<S>) {
        self.all |= cells;
        self.matched |= cells;
    }

    /// Does nothing unless the swapped pieces combine.
    #[inline(always)]
    fn add_combination(&mut self, swap: Exchange<S>) {
        let pieces = self.pieces;
        let both = swap.both_cells();
        let bombs = both & pieces.of(Piece::Bomb);
        if bombs.any() {
            let partner = both ^ bombs;
            if !partner.any() {
                self.all = !pieces.none();
                self.spent = both;
            } else if (partner & pieces.colored()).any() {
                self.add_bomb_with(bombs, partner);
            }
        } else if !(both & !pieces.explosive()).any() {
            let center = swap.upper_or_left_cell();
            self.all |= match count(both & pieces.of(Piece::Wrapped)) {
                0 => rows_of(center) | columns_of(center),
                1 => rows_of(around(center)) | columns_of(around(center)),
                _ => around(around(center)),
            };
            self.spent = both;
        }
    }

    #[inline(always)]
    fn add_bomb_with(&mut self, bomb: Cells<S>, partner: Cells<S>) {
        let mut of_its_color = !self.pieces.none();
        for plane in self.pieces.colors {
            of_its_color &= if (plane & partner).any() { plane } else { !plane };
        }
        let changing = of_its_color & self.pieces.plain();
        for plane in &mut self.pieces.kinds {
            if (*plane & partner).any() {
                *plane |= changing;
            }
        }
        self.add_matched(of_its_color);
        self.all |= bomb;
        self.spent = bomb;
    }

    /// All that are hit fire at once, again and again.
    #[inline(always)]
    fn fire_specials(&mut self) {
        let pieces = self.pieces;
        let mut waiting = pieces.explosive() & !self.spent;
        loop {
            let firing = waiting & self.all;
            if !firing.any() {
                return;
            }
            waiting ^= firing;
            self.all |= rows_of(firing & pieces.of(Piece::RowStriped))
                | columns_of(firing & pieces.of(Piece::ColumnStriped))
                | around(firing & (pieces.of(Piece::Wrapped) | pieces.of(Piece::Spark)));
            if (firing & pieces.of(Piece::Bomb)).any() {
                self.add_matched(of_commonest_color(&pieces));
            }
        }
    }

    /// The loose candies.
    #[inline(always)]
    pub fn crushed(&self) -> Cells<S> {
        self.all & self.pieces.colored() & !self.pieces.locked
    }

    /// The cells that lose a layer of jelly, if they have one.
    #[inline(always)]
    pub fn cleared(&self) -> Cells<S> {
        self.all & !(self.pieces.obstacles() | self.pieces.of(Piece::Ingredient))
    }

    /// The cells that count for a part of the goal.
    #[inline(always)]
    pub fn taken(&self, part: Part) -> Cells<S> {
        let Self { pieces, all, matched, .. } = *self;
        let reached = all | beside(matched);
        match part {
            Part::Blockers => reached & pieces.blockers(),
            Part::Locks => all & pieces.locked,
            Part::Chocolate => reached & pieces.chocolate,
            Part::Ingredients => pieces.none(),
            Part::Striped => all & (pieces.of(Piece::RowStriped) | pieces.of(Piece::ColumnStriped)),
            Part::Wrapped => all & pieces.of(Piece::Wrapped),
            Part::Bombs => all & pieces.of(Piece::Bomb),
        }
    }

    /// The pieces once each that is hit has changed.
    #[inline(always)]
    fn outcome(&self) -> Pieces<S, PLANES> {
        let mut pieces = self.pieces;
        pieces.clear(self.cleared());
        pieces.mark(self.taken(Part::Wrapped) & !self.spent, Piece::Spark);
        pieces.locked ^= self.taken(Part::Locks);
        pieces.chocolate ^= self.taken(Part::Chocolate);
        let mut borrow = self.taken(Part::Blockers);
        for bit in &mut pieces.layers {
            *bit ^= borrow;
            borrow &= *bit;
        }
        pieces
    }
}

/// The lowest of equals.
#[inline(always)]
fn of_commonest_color<S: Simd, const PLANES: usize>(pieces: &Pieces<S, PLANES>) -> Cells<S> {
    let mut commonest = 1;
    let mut most = 0;
    for color in 1..1 << PLANES {
        let candies = count(pieces.of_color(color));
        if candies > most {
            commonest = color;
            most = candies;
        }
    }
    pieces.of_color(commonest)
}
