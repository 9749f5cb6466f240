//! The first half of a round, in scalar code: what runs and blasts hit, and which special candies
//! the runs make.
//!
//! The hits start from the runs, and from the *sparks* that wrapped candies left in the round
//! before. A *combination* (a swap of two specials, or of a bomb and a plain candy) adds its blast,
//! and so does every special that is hit. Only then does the board change, so each cell is hit at
//! most once in a round.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::goal::{Objective, ObjectiveCounts};
use crate::piece::{Cell, Coord, Piece, PieceGrid, beside, offset};
use crate::scalar::combine;
use crate::swap::Swap;

/// What one round did to a board.
#[derive(Default)]
pub struct Round {
    pub(crate) hit: Vec<Coord>,
    /// The cells whose contents changed.
    pub changed: Vec<Coord>,
    /// The colour of each candy that was removed.
    pub crushed: Vec<u32>,
    /// The cells that lose a layer of jelly, if they have one.
    pub(crate) cleared: Vec<Coord>,
    /// The pieces that count towards each objective.
    pub(crate) taken: ObjectiveCounts,
}

#[derive(Default)]
struct Hits {
    all: BTreeSet<Coord>,
    /// The cells that are in a run or are hit by a bomb. Unlike other hits, these also damage the
    /// blockers and chocolate beside them.
    matched: BTreeSet<Coord>,
    /// The specials that a combination has used up, which do not fire.
    spent: Vec<Coord>,
}

/// Plays a round up to its fall, and returns what it did. For a move's first round, `swap` is the
/// swap, which must already have been made.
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
    for (coord, special) in made {
        grid[coord] = special;
    }
    round
}

impl Hits {
    fn add_matched(&mut self, coords: Vec<Coord>) {
        self.all.extend(&coords);
        self.matched.extend(coords);
    }

    /// Hits each cell for which `reaches(rows_apart, cols_apart)` is true, measured from `center`.
    fn add_blast(&mut self, grid: &PieceGrid, center: Coord, reaches: fn(usize, usize) -> bool) {
        for (row, col) in grid.find(|cell| cell.piece != Piece::Hole) {
            if reaches(row.abs_diff(center.0), col.abs_diff(center.1)) {
                self.all.insert((row, col));
            }
        }
    }

    /// Adds the blast of two swapped pieces that combine. `a` is the upper or left cell.
    fn add_combination(&mut self, grid: &mut PieceGrid, a: Coord, b: Coord) {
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

    /// Hits every candy of the colour of the bomb's partner. The plain candies of that colour first
    /// become copies of the partner.
    fn add_bomb_with(&mut self, grid: &mut PieceGrid, bomb: Coord, partner: Cell) {
        for coord in grid.find(|cell| cell == Cell::plain(partner.color)) {
            grid[coord] = partner;
        }
        self.add_matched(grid.find(|cell| cell.color == partner.color));
        self.all.insert(bomb);
        self.spent = vec![bomb];
    }

    fn fire_specials(&mut self, grid: &PieceGrid) {
        let mut unfired = grid.find(|cell| cell.piece.is_special() || cell.piece == Piece::Spark);
        unfired.retain(|coord| !self.spent.contains(coord));
        while let Some(index) = unfired.iter().position(|coord| self.all.contains(coord)) {
            let coord = unfired.remove(index);
            match grid[coord].piece {
                Piece::RowStriped => self.add_blast(grid, coord, |rows, _| rows == 0),
                Piece::ColumnStriped => self.add_blast(grid, coord, |_, cols| cols == 0),
                Piece::Bomb => {
                    let commonest = commonest_color(grid);
                    self.add_matched(grid.find(|cell| Some(cell.color) == commonest));
                }
                _ => self.add_blast(grid, coord, |rows, cols| rows <= 1 && cols <= 1),
            }
        }
    }

    /// Changes each cell that is hit, once, and returns what that did.
    fn apply(self, grid: &mut PieceGrid) -> Round {
        let mut round = Round { hit: Vec::from_iter(self.all.clone()), ..Round::default() };
        for coord in grid.coords() {
            let Cell { piece, color } = grid[coord];
            let is_reached = matches!(piece, Piece::Blocker(_) | Piece::Chocolate)
                && beside(coord).iter().any(|other| self.matched.contains(other));
            if !is_reached && !self.all.contains(&coord) {
                continue;
            }
            grid[coord] = match piece {
                Piece::Ingredient | Piece::Wall | Piece::Hole => continue,
                Piece::Locked => Cell::plain(color),
                Piece::Blocker(layers @ 2..) => Cell::colorless(Piece::Blocker(layers - 1)),
                Piece::Wrapped if !self.spent.contains(&coord) => Cell::colorless(Piece::Spark),
                _ => Cell::EMPTY,
            };
            round.changed.push(coord);
            if let Some(objective) = Objective::for_piece(piece) {
                round.taken[objective] += 1;
            }
            if !matches!(piece, Piece::Locked | Piece::Blocker(_) | Piece::Chocolate) {
                round.cleared.push(coord);
                if color > 0 {
                    round.crushed.push(color);
                }
            }
        }
        round
    }
}

/// Returns the commonest colour, and the one with the lowest number in a tie. Returns `None` if the
/// board has no candy.
fn commonest_color(grid: &PieceGrid) -> Option<u32> {
    let colors = || grid.cells.iter().map(|cell| cell.color).filter(|&color| color > 0);
    colors().max_by_key(|&color| (colors().filter(|&other| other == color).count(), Reverse(color)))
}

/// The cells of a run, from the top or from the left.
pub type Run = Vec<Coord>;

/// Returns every run at its full length. Runs go by colour, whatever the pieces are.
pub fn runs(grid: &PieceGrid) -> Vec<Run> {
    let mut runs = Vec::new();
    for first in grid.find(|cell| cell.color > 0) {
        for (down, right) in [(0, 1), (1, 0)] {
            let is_alike = |coord: &Coord| grid[*coord].color == grid[first].color;
            // Count each run once, from its first cell. Cells off the board have no colour.
            if is_alike(&offset(first, -down, -right)) {
                continue;
            }
            let line =
                (0..).map(|step| offset(first, step * down, step * right)).take_while(is_alike);
            if line.clone().count() >= 3 {
                runs.push(line.collect());
            }
        }
    }
    runs
}

/// Returns the special candy of each group of runs that makes one, with the cell that it takes.
fn new_specials(grid: &PieceGrid, runs: &[Run], swapped: &[Coord]) -> Vec<(Coord, Cell)> {
    let mut made = Vec::new();
    for group in groups(runs) {
        let Some(piece) = special_for(&group) else { continue };
        let coords = group.iter().copied().flatten().copied();
        let preference = |&coord: &Coord| {
            let (row, col) = coord;
            let runs_through = group.iter().filter(|run| run.contains(&coord)).count();
            // Prefer a swapped cell, then a crossing, then the lowest and leftmost.
            (swapped.contains(&coord), runs_through, row, Reverse(col))
        };
        if let Some(coord) = coords.filter(|&coord| grid[coord].is_plain()).max_by_key(preference) {
            let color = if piece.has_color() { grid[coord].color } else { 0 };
            made.push((coord, Cell { piece, color }));
        }
    }
    made
}

/// Joins the runs that share a cell into groups.
fn groups(runs: &[Run]) -> Vec<Vec<&Run>> {
    let mut groups: Vec<Vec<&Run>> = Vec::new();
    for run in runs {
        let shares_a_cell =
            |group: &mut Vec<&Run>| group.iter().copied().flatten().any(|at| run.contains(at));
        let joined = groups.extract_if(.., shares_a_cell).flatten().chain([run]).collect();
        groups.push(joined);
    }
    groups
}

fn special_for(group: &[&Run]) -> Option<Piece> {
    let run = group[0];
    let is_in_a_row = run[0].0 == run[1].0;
    if group.iter().any(|run| run.len() >= 5) {
        Some(Piece::Bomb)
    } else if group.len() >= 2 {
        Some(Piece::Wrapped)
    } else if run.len() == 4 {
        Some(if is_in_a_row { Piece::ColumnStriped } else { Piece::RowStriped })
    } else {
        None
    }
}
