//! Runs, and the special candies that they make.

use fearless_simd::prelude::*;

use super::cells::{Cells, lowest};
use super::pieces::Pieces;
use crate::legal::Mask;
use crate::piece::Piece;
use candymill_board::bits::{Columns, Comparison};

/// The leftmost of every three equal candies in a row, and the lowest of every three in a column.
#[derive(Clone, Copy)]
pub struct Runs<S: Simd> {
    row_starts: Cells<S>,
    column_starts: Cells<S>,
}

impl<S: Simd> Runs<S> {
    #[inline(always)]
    pub fn of<const PLANES: usize>(pieces: &Pieces<S, PLANES>) -> Self {
        let mut cells = Comparison::new(pieces.none());
        for plane in pieces.colors {
            cells.add(plane, plane.at(0, -1), plane.at(1, 0), plane.at(2, 0));
        }
        let column_starts = cells.stacked().at(0, 1) & cells.stacked().at(0, 2);
        Self { row_starts: cells.row_starts(), column_starts }
    }

    #[inline(always)]
    pub fn cells(self) -> Cells<S> {
        self.in_rows() | self.in_columns()
    }

    /// The cells whose run goes on to their right.
    #[inline(always)]
    fn linked_right(self) -> Cells<S> {
        self.row_starts | self.row_starts.at(-1, 0)
    }

    #[inline(always)]
    fn linked_up(self) -> Cells<S> {
        self.column_starts | self.column_starts.at(0, -1)
    }

    #[inline(always)]
    fn in_rows(self) -> Cells<S> {
        self.linked_right() | self.row_starts.at(-2, 0)
    }

    #[inline(always)]
    fn in_columns(self) -> Cells<S> {
        self.linked_up() | self.column_starts.at(0, -2)
    }

    /// Puts the special of each group on the board `after` the round, over whatever is there.
    #[inline(always)]
    pub fn make_specials<const PLANES: usize>(
        self,
        before: &Pieces<S, PLANES>,
        swapped: Cells<S>,
        after: &mut Pieces<S, PLANES>,
    ) {
        let crossings = self.in_rows() & self.in_columns();
        let fours_in_rows = self.row_starts & self.row_starts.at(1, 0);
        let fours_in_columns = self.column_starts & self.column_starts.at(0, 1);
        let mut waiting = crossings | fours_in_rows | fours_in_columns;
        while waiting.any() {
            let group = self.group_of(lowest(waiting));
            waiting &= !group;
            let place = lowest(narrowed(narrowed(group & before.plain(), swapped), crossings));
            after.clear(place);
            let fives = (fours_in_rows & self.row_starts.at(2, 0))
                | (fours_in_columns & self.column_starts.at(0, 2));
            if (group & fives).any() {
                after.mark(place, Piece::Bomb);
                continue;
            }
            for (plane, color) in after.colors.iter_mut().zip(before.colors) {
                *plane |= color & place;
            }
            if (group & crossings).any() {
                after.mark(place, Piece::Wrapped);
            } else if (group & fours_in_rows).any() {
                after.mark(place, Piece::ColumnStriped);
            } else {
                after.mark(place, Piece::RowStriped);
            }
        }
    }

    /// Floods along the runs from a cell.
    #[inline(always)]
    fn group_of(self, mut group: Cells<S>) -> Cells<S> {
        let right = self.linked_right();
        let up = self.linked_up();
        loop {
            let before = group;
            // Three steps cover a run of four, so most groups take two turns.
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

/// The `preferred` ones of the cells, or all if there are none.
#[inline(always)]
fn narrowed<S: Simd>(cells: Cells<S>, preferred: Cells<S>) -> Cells<S> {
    if (cells & preferred).any() { cells & preferred } else { cells }
}
