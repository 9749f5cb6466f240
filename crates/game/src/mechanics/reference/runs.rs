//! Runs, and the special candies that they make.

use std::cmp::Reverse;

use crate::piece::{Cell, Piece};
use crate::piece_grid::{PieceGrid, Place, offset};

/// Its places, from the top or the left.
pub type Run = Vec<Place>;

/// Each run at its full length. Runs go by colour, whatever the piece.
pub fn runs(grid: &PieceGrid) -> Vec<Run> {
    let mut runs = Vec::new();
    for first in grid.find(|cell| cell.color > 0) {
        for (down, right) in [(0, 1), (1, 0)] {
            let is_alike = |place: &Place| grid[*place].color == grid[first].color;
            if is_alike(&offset(first, -down, -right)) {
                continue;
            }
            let line = (0..).map(|far| offset(first, far * down, far * right)).take_while(is_alike);
            if line.clone().count() >= 3 {
                runs.push(line.collect());
            }
        }
    }
    runs
}

/// The special candy of each group of runs that makes one, and the place that it takes.
pub fn new_specials(grid: &PieceGrid, runs: &[Run], swapped: &[Place]) -> Vec<(Place, Cell)> {
    let mut made = Vec::new();
    for group in groups(runs) {
        let Some(piece) = special_of(&group) else { continue };
        let places = group.iter().copied().flatten().copied();
        let preference = |&place: &Place| {
            let (row, col) = place;
            let runs_through = group.iter().filter(|run| run.contains(&place)).count();
            (swapped.contains(&place), runs_through, row, Reverse(col))
        };
        if let Some(place) = places.filter(|&place| grid[place].is_plain()).max_by_key(preference) {
            let color = if piece.has_color() { grid[place].color } else { 0 };
            made.push((place, Cell { piece, color }));
        }
    }
    made
}

/// Runs that share a cell form a group.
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

fn special_of(group: &[&Run]) -> Option<Piece> {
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
