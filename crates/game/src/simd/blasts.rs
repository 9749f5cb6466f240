//! The first half of a round with mechanics: what runs and blasts hit, and which special candies
//! the runs make.
//!
//! [`Runs`] finds the runs. [`Hits`] starts from their cells, and adds the blast of a *combination*
//! (a swap of two specials, or of a bomb and a plain candy). It then fires each special that is
//! hit, which may hit more. Only then does the board change, so each cell is hit at most once in a
//! round, and the order of the blasts does not matter. The cells that this empties are filled by
//! [`settling`](super::settling).

use candymill_board::kernel::{Columns, Comparison};
use fearless_simd::prelude::*;

use crate::goal::Objective;
use crate::piece::Piece;
use crate::simd::bitboard::{
    Bitboard, Mask, SwapMasks, around, beside, count, lowest, whole_columns, whole_rows,
};
use crate::simd::pieces::Pieces;

/// Plays a round up to its fall, and returns what it hit. For a move's first round, `swap` is the
/// swap, which must already have been made.
#[inline(always)]
pub fn crush<S: Simd, const PLANES: usize>(
    pieces: &mut Pieces<S, PLANES>,
    runs: Runs<S>,
    makes_specials: bool,
    swap: Option<SwapMasks<S>>,
) -> Hits<S, PLANES> {
    let (hits, swapped) = match swap {
        Some(swap) => (Hits::after_swap(pieces, runs.cells(), swap), swap.both_cells()),
        None => (Hits::after_fall(pieces, runs.cells()), pieces.none()),
    };
    let before = std::mem::replace(pieces, hits.pieces_after());
    if makes_specials {
        runs.make_specials(&before, swapped, pieces);
    }
    hits
}

/// The cells that one round hits. Blasts are not clipped to the board, since nothing off it can
/// change.
pub struct Hits<S: Simd, const PLANES: usize> {
    /// The pieces at the moment when they are hit. A bomb's combination may have turned some into
    /// specials.
    pub pieces: Pieces<S, PLANES>,
    pub all: Bitboard<S>,
    /// The cells that are in a run or are hit by a bomb. Unlike other hits, these also damage the
    /// blockers and chocolate beside them.
    matched: Bitboard<S>,
    /// The specials that a combination has used up, which do not fire.
    spent: Bitboard<S>,
}

impl<S: Simd, const PLANES: usize> Hits<S, PLANES> {
    #[inline(always)]
    pub fn after_swap(
        pieces: &Pieces<S, PLANES>,
        in_runs: Bitboard<S>,
        swap: SwapMasks<S>,
    ) -> Self {
        let mut hits = Self::from_runs(pieces, in_runs);
        // Every blast starts from a special that is swapped or in a run.
        if ((in_runs | swap.both_cells()) & pieces.explosive()).any() {
            hits.add_combination(swap);
            hits.fire_specials();
        }
        hits
    }

    /// Finds the hits of a later round, in which the sparks that wrapped candies left fire too.
    #[inline(always)]
    fn after_fall(pieces: &Pieces<S, PLANES>, in_runs: Bitboard<S>) -> Self {
        let mut hits = Self::from_runs(pieces, in_runs);
        hits.all |= pieces.cells_with(Piece::Spark);
        hits.fire_specials();
        hits
    }

    #[inline(always)]
    fn from_runs(pieces: &Pieces<S, PLANES>, in_runs: Bitboard<S>) -> Self {
        Self { pieces: *pieces, all: in_runs, matched: in_runs, spent: pieces.none() }
    }

    #[inline(always)]
    fn add_matched(&mut self, cells: Bitboard<S>) {
        self.all |= cells;
        self.matched |= cells;
    }

    /// Adds the blast of the two swapped pieces, if they combine.
    #[inline(always)]
    fn add_combination(&mut self, swap: SwapMasks<S>) {
        let pieces = self.pieces;
        let both = swap.both_cells();
        let bombs = both & pieces.cells_with(Piece::Bomb);
        if bombs.any() {
            let partner = both ^ bombs;
            if !partner.any() {
                // Two bombs hit the whole board.
                self.all = !pieces.none();
                self.spent = both;
            } else if (partner & pieces.colored()).any() {
                self.add_bomb_with(bombs, partner);
            }
        } else if !(both & !pieces.explosive()).any() {
            let center = swap.upper_or_left_cell();
            // Two specials: the number of wrapped ones selects a cross, a wide cross or a 5x5.
            self.all |= match count(both & pieces.cells_with(Piece::Wrapped)) {
                0 => whole_rows(center) | whole_columns(center),
                1 => whole_rows(around(center)) | whole_columns(around(center)),
                _ => around(around(center)),
            };
            self.spent = both;
        }
    }

    /// Hits every candy of the colour of the bomb's partner. If the partner is striped or wrapped,
    /// the plain candies of that colour first become copies of it.
    #[inline(always)]
    fn add_bomb_with(&mut self, bomb: Bitboard<S>, partner: Bitboard<S>) {
        let mut same_color = !self.pieces.none();
        for plane in self.pieces.colors {
            same_color &= if (plane & partner).any() { plane } else { !plane };
        }
        let changing = same_color & self.pieces.plain();
        for plane in &mut self.pieces.kinds {
            if (*plane & partner).any() {
                *plane |= changing;
            }
        }
        self.add_matched(same_color);
        self.all |= bomb;
        self.spent = bomb;
    }

    /// Fires all specials that are hit, and repeats until no more are.
    #[inline(always)]
    fn fire_specials(&mut self) {
        let pieces = self.pieces;
        let mut unfired = pieces.explosive() & !self.spent;
        loop {
            let firing = unfired & self.all;
            if !firing.any() {
                return;
            }
            unfired ^= firing;
            self.all |= whole_rows(firing & pieces.cells_with(Piece::RowStriped))
                | whole_columns(firing & pieces.cells_with(Piece::ColumnStriped))
                | around(
                    firing & (pieces.cells_with(Piece::Wrapped) | pieces.cells_with(Piece::Spark)),
                );
            if (firing & pieces.cells_with(Piece::Bomb)).any() {
                self.add_matched(commonest_color_cells(&pieces));
            }
        }
    }

    /// Returns the candies that are removed: those that are hit and are not locked.
    #[inline(always)]
    pub fn crushed(&self) -> Bitboard<S> {
        self.all & self.pieces.colored() & !self.pieces.locked
    }

    /// Returns the cells that lose a layer of jelly, if they have one.
    #[inline(always)]
    pub fn cleared(&self) -> Bitboard<S> {
        self.all & !(self.pieces.obstacles() | self.pieces.cells_with(Piece::Ingredient))
    }

    #[inline(always)]
    pub fn taken(&self, objective: Objective) -> Bitboard<S> {
        let Self { pieces, all, matched, .. } = *self;
        let reached = all | beside(matched);
        match objective {
            Objective::Blockers => reached & pieces.blockers(),
            Objective::Locks => all & pieces.locked,
            Objective::Chocolate => reached & pieces.chocolate,
            Objective::Ingredients => pieces.none(),
            Objective::Striped => {
                all & (pieces.cells_with(Piece::RowStriped)
                    | pieces.cells_with(Piece::ColumnStriped))
            }
            Objective::Wrapped => all & pieces.cells_with(Piece::Wrapped),
            Objective::Bombs => all & pieces.cells_with(Piece::Bomb),
        }
    }

    #[inline(always)]
    fn pieces_after(&self) -> Pieces<S, PLANES> {
        let mut pieces = self.pieces;
        pieces.clear(self.cleared());
        pieces.set_kind(self.taken(Objective::Wrapped) & !self.spent, Piece::Spark);
        pieces.locked ^= self.taken(Objective::Locks);
        pieces.chocolate ^= self.taken(Objective::Chocolate);
        // Subtract 1 from the layers of each damaged blocker, bit by bit.
        let mut borrow = self.taken(Objective::Blockers);
        for bit in &mut pieces.layers {
            *bit ^= borrow;
            borrow &= *bit;
        }
        pieces
    }
}

/// Returns the cells of the commonest colour. In a tie, that is the colour with the lowest number.
#[inline(always)]
fn commonest_color_cells<S: Simd, const PLANES: usize>(pieces: &Pieces<S, PLANES>) -> Bitboard<S> {
    let mut commonest = 1;
    let mut max_count = 0;
    for color in 1..1 << PLANES {
        let candies = count(pieces.with_color(color));
        if candies > max_count {
            commonest = color;
            max_count = candies;
        }
    }
    pieces.with_color(commonest)
}

#[derive(Clone, Copy)]
pub struct Runs<S: Simd> {
    /// The leftmost of every three equal candies in a row.
    row_starts: Bitboard<S>,
    /// The lowest of every three equal candies in a column.
    column_starts: Bitboard<S>,
}

impl<S: Simd> Runs<S> {
    #[inline(always)]
    pub fn find<const PLANES: usize>(pieces: &Pieces<S, PLANES>) -> Self {
        let mut cells = Comparison::new(pieces.none());
        for plane in pieces.colors {
            cells.add(plane, plane.at(0, -1), plane.at(1, 0), plane.at(2, 0));
        }
        // `stacked` is the candies that equal the one below them.
        let column_starts = cells.stacked().at(0, 1) & cells.stacked().at(0, 2);
        Self { row_starts: cells.row_starts(), column_starts }
    }

    #[inline(always)]
    pub fn cells(self) -> Bitboard<S> {
        self.in_rows() | self.in_columns()
    }

    /// Returns the cells whose run goes on to their right.
    #[inline(always)]
    fn linked_right(self) -> Bitboard<S> {
        self.row_starts | self.row_starts.at(-1, 0)
    }

    /// Returns the cells whose run goes on above them.
    #[inline(always)]
    fn linked_up(self) -> Bitboard<S> {
        self.column_starts | self.column_starts.at(0, -1)
    }

    #[inline(always)]
    fn in_rows(self) -> Bitboard<S> {
        self.linked_right() | self.row_starts.at(-2, 0)
    }

    #[inline(always)]
    fn in_columns(self) -> Bitboard<S> {
        self.linked_up() | self.column_starts.at(0, -2)
    }

    /// Adds to `after` the special that each group of connected runs makes. The special takes a
    /// cell that had a plain candy `before` the round, preferring a swapped cell, then a crossing,
    /// then the lowest and leftmost.
    #[inline(always)]
    pub fn make_specials<const PLANES: usize>(
        self,
        before: &Pieces<S, PLANES>,
        swapped: Bitboard<S>,
        after: &mut Pieces<S, PLANES>,
    ) {
        let crossings = self.in_rows() & self.in_columns();
        let fours_in_rows = self.row_starts & self.row_starts.at(1, 0);
        let fours_in_columns = self.column_starts & self.column_starts.at(0, 1);
        // A group makes a special only if it has a crossing, or a run of four or more.
        let mut seeds = crossings | fours_in_rows | fours_in_columns;
        while seeds.any() {
            let group = self.flood_group(lowest(seeds));
            seeds &= !group;
            let target = lowest(narrowed(narrowed(group & before.plain(), swapped), crossings));
            after.clear(target);
            let fives = (fours_in_rows & self.row_starts.at(2, 0))
                | (fours_in_columns & self.column_starts.at(0, 2));
            if (group & fives).any() {
                after.set_kind(target, Piece::Bomb);
                continue;
            }
            for (plane, color) in after.colors.iter_mut().zip(before.colors) {
                *plane |= color & target;
            }
            if (group & crossings).any() {
                after.set_kind(target, Piece::Wrapped);
            } else if (group & fours_in_rows).any() {
                after.set_kind(target, Piece::ColumnStriped);
            } else {
                after.set_kind(target, Piece::RowStriped);
            }
        }
    }

    /// Returns all cells that are connected to `group` along runs.
    #[inline(always)]
    fn flood_group(self, mut group: Bitboard<S>) -> Bitboard<S> {
        let right = self.linked_right();
        let up = self.linked_up();
        loop {
            let before = group;
            // Three steps cover a run of four, so most groups need only two iterations.
            for _ in 0..3 {
                group |= (group & right).at(-1, 0) | (group.at(1, 0) & right);
                group |= (group & up).at(0, -1) | (group.at(0, 1) & up);
            }
            if !(group ^ before).any() {
                return group;
            }
        }
    }
}

/// Returns those of `cells` that are `preferred`, or all of them if none is.
#[inline(always)]
fn narrowed<S: Simd>(cells: Bitboard<S>, preferred: Bitboard<S>) -> Bitboard<S> {
    if (cells & preferred).any() { cells & preferred } else { cells }
}
