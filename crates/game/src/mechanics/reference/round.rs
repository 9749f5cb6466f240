//! A round up to its fall: what is hit, and what becomes of it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::legal::combine;
use super::runs::{new_specials, runs};
use crate::goal::{Part, PartCounts};
use crate::piece::{Cell, Piece};
use crate::piece_grid::{PieceGrid, Place, beside};
use crate::swap::Swap;

/// What a round did.
#[derive(Default)]
pub struct Round {
    /// The cells that a run or a blast hit.
    pub hit: Vec<Place>,
    /// The cells that it changed.
    pub changed: Vec<Place>,
    /// The colour of each loose candy that was hit.
    pub crushed: Vec<u32>,
    /// The cells that lose a layer of jelly, if they have one.
    pub cleared: Vec<Place>,
    pub taken: PartCounts,
}

#[derive(Default)]
struct Hits {
    all: BTreeSet<Place>,
    /// In a run, or hit by a bomb. These reach the blockers and chocolate beside them.
    matched: BTreeSet<Place>,
    /// The specials that a combination has used up, which do not fire.
    spent: Vec<Place>,
}

/// Plays a round without its fall. A move's first round has the swap, which has been made.
pub fn crush(grid: &mut PieceGrid, makes_specials: bool, swap: Option<Swap>) -> Round {
    let runs = runs(grid);
    let swapped = swap.map_or(Vec::new(), |swap| vec![swap.first(), swap.second()]);
    let made = if makes_specials { new_specials(grid, &runs, &swapped) } else { Vec::new() };

    let mut hits = Hits::default();
    hits.add_matched(runs.concat());
    hits.all.extend(grid.find(|cell| cell.piece == Piece::Spark));
    if let [a, b] = swapped[..]
        && combine(grid[a], grid[b])
    {
        hits.add_combination(grid, a, b);
    }
    hits.fire_specials(grid);

    let round = hits.apply(grid);
    for (place, special) in made {
        grid[place] = special;
    }
    round
}

impl Hits {
    fn add_matched(&mut self, places: Vec<Place>) {
        self.all.extend(&places);
        self.matched.extend(places);
    }

    /// Hits the cells for whose distance from `center`, in rows and columns, `reaches` holds.
    fn add_blast(&mut self, grid: &PieceGrid, center: Place, reaches: fn(usize, usize) -> bool) {
        for (row, col) in grid.find(|cell| cell.piece != Piece::Hole) {
            if reaches(row.abs_diff(center.0), col.abs_diff(center.1)) {
                self.all.insert((row, col));
            }
        }
    }

    /// `a` is the upper or left cell.
    fn add_combination(&mut self, grid: &mut PieceGrid, a: Place, b: Place) {
        use Piece::{Bomb, Wrapped};
        let reaches: fn(usize, usize) -> bool = match (grid[a].piece, grid[b].piece) {
            (Bomb, Bomb) => |_, _| true,
            (Bomb, _) => return self.add_bomb_with(grid, a, grid[b]),
            (_, Bomb) => return self.add_bomb_with(grid, b, grid[a]),
            (Wrapped, Wrapped) => |rows, cols| rows <= 2 && cols <= 2,
            (Wrapped, _) | (_, Wrapped) => |rows, cols| rows <= 1 || cols <= 1,
            _ => |rows, cols| rows == 0 || cols == 0,
        };
        self.add_blast(grid, a, reaches);
        self.spent = vec![a, b];
    }

    fn add_bomb_with(&mut self, grid: &mut PieceGrid, bomb: Place, partner: Cell) {
        for place in grid.find(|cell| cell == Cell::plain(partner.color)) {
            grid[place] = partner;
        }
        self.add_matched(grid.find(|cell| cell.color == partner.color));
        self.all.insert(bomb);
        self.spent = vec![bomb];
    }

    fn fire_specials(&mut self, grid: &PieceGrid) {
        let mut waiting = grid.find(|cell| cell.piece.is_special() || cell.piece == Piece::Spark);
        waiting.retain(|place| !self.spent.contains(place));
        while let Some(index) = waiting.iter().position(|place| self.all.contains(place)) {
            let place = waiting.remove(index);
            match grid[place].piece {
                Piece::RowStriped => self.add_blast(grid, place, |rows, _| rows == 0),
                Piece::ColumnStriped => self.add_blast(grid, place, |_, cols| cols == 0),
                Piece::Bomb => {
                    let commonest = commonest_color(grid);
                    self.add_matched(grid.find(|cell| Some(cell.color) == commonest));
                }
                _ => self.add_blast(grid, place, |rows, cols| rows <= 1 && cols <= 1),
            }
        }
    }

    /// Changes each cell that is hit, once.
    fn apply(self, grid: &mut PieceGrid) -> Round {
        let mut round = Round { hit: Vec::from_iter(self.all.clone()), ..Round::default() };
        for place in grid.places() {
            let Cell { piece, color } = grid[place];
            let is_reached = matches!(piece, Piece::Blocker(_) | Piece::Chocolate)
                && beside(place).iter().any(|other| self.matched.contains(other));
            if !is_reached && !self.all.contains(&place) {
                continue;
            }
            grid[place] = match piece {
                Piece::Ingredient | Piece::Wall | Piece::Hole => continue,
                Piece::Locked => Cell::plain(color),
                Piece::Blocker(layers @ 2..) => Cell::colorless(Piece::Blocker(layers - 1)),
                Piece::Wrapped if !self.spent.contains(&place) => Cell::colorless(Piece::Spark),
                _ => Cell::EMPTY,
            };
            round.changed.push(place);
            if let Some(part) = Part::of(piece) {
                round.taken[part] += 1;
            }
            if !matches!(piece, Piece::Locked | Piece::Blocker(_) | Piece::Chocolate) {
                round.cleared.push(place);
                if color > 0 {
                    round.crushed.push(color);
                }
            }
        }
        round
    }
}

/// The lowest of equals, if the board has any candy.
fn commonest_color(grid: &PieceGrid) -> Option<u32> {
    let mut counts = BTreeMap::new();
    for cell in grid.cells.iter().filter(|cell| cell.color > 0) {
        *counts.entry(cell.color).or_insert(0) += 1;
    }
    let (color, _) = counts.into_iter().max_by_key(|&(color, count)| (count, Reverse(color)))?;
    Some(color)
}
