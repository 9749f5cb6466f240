//! Falls, slides, and ingredients that leave.

use crate::piece::{Cell, Piece};
use crate::piece_grid::{PieceGrid, Place, offset};
use crate::rules::Mechanics;

/// Gives how many ingredients left. For each fall, `draw` takes the number of new candies that each
/// column needs, and gives their colours, lowest first.
pub fn settle(
    grid: &mut PieceGrid,
    mechanics: &Mechanics,
    mut draw: impl FnMut(&[usize]) -> Vec<Vec<u8>>,
) -> u32 {
    let mut left = 0;
    loop {
        let fed = Vec::from_iter((0..grid.cols).map(|col| fall(grid, col, &mechanics.spawners)));
        let colors = draw(&Vec::from_iter(fed.iter().map(Vec::len)));
        for (place, color) in std::iter::zip(fed.concat(), colors.concat()) {
            grid[place] = Cell::plain(color.into());
        }
        if slide_from(grid, 1) || slide_from(grid, -1) {
            continue;
        }
        let mut leaving = grid.find(|cell| cell.piece == Piece::Ingredient);
        leaving.retain(|place| mechanics.exits.contains(place));
        if leaving.is_empty() {
            return left;
        }
        for place in leaving {
            grid[place] = Cell::EMPTY;
            left += 1;
        }
    }
}

/// Drops a column's loose pieces. Gives the empty cells that a spawner feeds, lowest first.
fn fall(grid: &mut PieceGrid, col: usize, spawners: &[Place]) -> Vec<Place> {
    let upwards = (0..grid.rows).rev().map(|row| (row, col));
    let column = Vec::from_iter(upwards.filter(|&place| grid[place].piece != Piece::Hole));
    let cuts = |&place: &Place| grid[place] != Cell::EMPTY && !grid[place].is_loose();
    let mut fed = Vec::new();
    for stretch in Vec::from_iter(column.split(cuts)) {
        let cells = stretch.iter().map(|&place| grid[place]);
        let pile = Vec::from_iter(cells.filter(|cell| cell.is_loose()));
        for (height, &place) in stretch.iter().enumerate() {
            grid[place] = pile.get(height).copied().unwrap_or(Cell::EMPTY);
            if height >= pile.len() && stretch[height..].iter().any(|at| spawners.contains(at)) {
                fed.push(place);
            }
        }
    }
    fed
}

/// Every empty cell takes the loose piece above it and so far to its right. Says whether any did.
fn slide_from(grid: &mut PieceGrid, right: isize) -> bool {
    let mut takers = grid.find(|cell| cell == Cell::EMPTY);
    takers.retain(|&place| grid[offset(place, -1, right)].is_loose());
    for &place in &takers {
        grid.exchange(place, offset(place, -1, right));
    }
    !takers.is_empty()
}
