//! The outlook of a board in plain scalar code: the oracle for the tuned one.

use std::collections::BTreeSet;

use super::guide::Guide;
use super::outlook::{Outlook, Surveyor};
use crate::goal::{Goal, Part, PartCounts};
use crate::mechanics::reference::legal::is_legal;
use crate::mechanics::reference::referee::{ScalarPieceReferee, ScalarPieces};
use crate::mechanics::reference::runs::runs;
use crate::piece::Piece;
use crate::piece_grid::{PieceGrid, Place, beside};
use crate::reference::{ScalarBoard, ScalarReferee};
use crate::swap::Swap;

impl Surveyor for ScalarReferee<'_> {
    fn outlook(self, board: &ScalarBoard, guide: &Guide) -> Outlook {
        outlook(&PieceGrid::of_plain(&board.grid), &board.needs, guide)
    }
}

impl Surveyor for ScalarPieceReferee<'_> {
    fn outlook(self, board: &ScalarPieces, guide: &Guide) -> Outlook {
        outlook(&board.grid, &board.needs, guide)
    }
}

fn outlook(grid: &PieceGrid, needs: &Goal, guide: &Guide) -> Outlook {
    let offers = Offers::of(grid);
    let Goal { total, collect, parts: needed, .. } = *needs;
    let mut outlook = Outlook { total, collect, needed, ..Outlook::default() };
    if guide.makes_specials {
        outlook.on_offer = offers.specials;
    }
    for color in offers.partners.iter().map(|&place| grid[place].color as usize) {
        outlook.collect_in_reach[color - 1] += u32::from(collect[color - 1] > 0);
    }
    for (index, place @ (row, col)) in grid.places().enumerate() {
        let piece = grid[place].piece;
        let is_in_reach = offers.reach(grid, place);
        let covers = match piece {
            Piece::Blocker(layers) => layers.into(),
            Piece::Locked | Piece::Chocolate => 1,
            _ => 0,
        };
        if let Some(part) = Part::of(piece) {
            outlook.stock[part] += covers.max(1);
            outlook.in_reach[part] += u32::from(covers > 0 && is_in_reach);
        }
        if needs.jelly[index] > 0 {
            outlook.jelly += (needs.jelly[index] + covers) * guide.difficulty[index];
            outlook.jelly_in_reach += u32::from(is_in_reach) * guide.difficulty[index];
        }
        if piece == Piece::Ingredient {
            outlook.stock[Part::Ingredients] += 1;
            outlook.ingredients_way += guide.ways_out[index];
        }
        let is_under_one = (0..row).any(|above| grid[(above, col)].piece == Piece::Ingredient);
        if is_under_one && offers.in_runs.contains(&place) {
            outlook.in_reach[Part::Ingredients] += 1;
        }
    }
    outlook
}

/// The runs of all legal swaps together.
#[derive(Default)]
struct Offers {
    in_runs: BTreeSet<Place>,
    /// The candies of a run that were not swapped into it.
    partners: BTreeSet<Place>,
    specials: PartCounts,
}

impl Offers {
    fn of(grid: &PieceGrid) -> Self {
        let mut offers = Self::default();
        for swap in Swap::all(grid.rows, grid.cols).filter(|&swap| is_legal(grid, swap)) {
            let mut swapped = grid.clone();
            swapped.exchange(swap.first(), swap.second());
            let runs = runs(&swapped);
            for landing in [swap.first(), swap.second()] {
                let made = Vec::from_iter(runs.iter().filter(|run| run.contains(&landing)));
                offers.specials[Part::Wrapped] |= u32::from(made.len() > 1);
                for run in made {
                    offers.specials[Part::Striped] |= u32::from(run.len() >= 4);
                    offers.specials[Part::Bombs] |= u32::from(run.len() >= 5);
                    offers.in_runs.extend(run);
                    offers.partners.extend(run.iter().filter(|&&place| place != landing));
                }
            }
        }
        offers
    }

    fn reach(&self, grid: &PieceGrid, place @ (row, col): Place) -> bool {
        let blasts_it = |&special: &Place| match grid[special].piece {
            Piece::RowStriped => special.0 == row,
            Piece::ColumnStriped => special.1 == col,
            Piece::Wrapped => special.0.abs_diff(row) <= 1 && special.1.abs_diff(col) <= 1,
            _ => false,
        };
        let crumbles = matches!(grid[place].piece, Piece::Blocker(_) | Piece::Chocolate)
            && beside(place).iter().any(|other| self.in_runs.contains(other));
        self.in_runs.contains(&place) || crumbles || self.partners.iter().any(blasts_it)
    }
}
