//! The classic in-place solution: mark runs by their top bit, then compact each column.

use super::grid::{Grid, HOLE};
use super::outcome::Outcome;

/// Set on a candy that is in a run, between [`mark`] and [`fall`]. Alone, this bit is a [`HOLE`].
pub const DOOMED: u32 = 1 << 31;

pub fn stabilize(grid: &mut Grid, settle_first: bool) -> Outcome {
    let before = grid.candies() as u64;
    let floating = grid.has_floating_candy();
    if settle_first {
        fall(grid);
    }
    let mut rounds = 0;
    while mark(grid) {
        fall(grid);
        rounds += 1;
    }
    let after = grid.candies() as u64;
    Outcome::new(rounds, before - after, after == 0, floating)
}

/// Plays one round, and adds the index of each cell that it removes to `removed`.
pub fn step(grid: &mut Grid, removed: &mut Vec<u32>) {
    if mark(grid) {
        let marked = (0..).zip(&grid.cells).filter(|&(_, &cell)| cell > DOOMED);
        removed.extend(marked.map(|(index, _)| index));
        fall(grid);
    }
}

/// Marks every cell that is in a run, and says whether there was one.
pub fn mark(grid: &mut Grid) -> bool {
    mark_along(grid, true, true)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Rows,
    Columns,
}

/// Empties the cells of the runs in one direction, as some wrong solutions do. Says whether there was one.
pub fn clear_runs(grid: &mut Grid, direction: Direction) -> bool {
    let found = mark_along(grid, direction == Direction::Rows, direction == Direction::Columns);
    grid.cells.iter_mut().filter(|cell| **cell > DOOMED).for_each(|cell| *cell = 0);
    found
}

#[inline(always)]
fn mark_along(grid: &mut Grid, in_rows: bool, in_columns: bool) -> bool {
    let (rows, cols) = (grid.rows, grid.cols);
    let cells = &mut grid.cells[..];
    let mut found = false;
    for row in 0..rows {
        for col in 0..cols {
            let at = row * cols + col;
            let candy = cells[at] & !DOOMED;
            let ways = [(in_rows && col + 2 < cols, 1), (in_columns && row + 2 < rows, cols)];
            for (fits, step) in ways {
                let same = |index: usize| (cells[index] & !DOOMED) == candy;
                if candy != 0 && fits && same(at + step) && same(at + 2 * step) {
                    for index in [at, at + step, at + 2 * step] {
                        cells[index] |= DOOMED;
                    }
                    found = true;
                }
            }
        }
    }
    found
}

/// Removes the marked cells and lets every column fall.
pub fn fall(grid: &mut Grid) {
    let (rows, cols) = (grid.rows, grid.cols);
    let cells = &mut grid.cells[..];
    for col in 0..cols {
        let mut floor = rows;
        for row in (0..rows).rev() {
            if cells[row * cols + col] == HOLE {
                continue;
            }
            let cell = std::mem::take(&mut cells[row * cols + col]);
            if cell != 0 && (cell & DOOMED) == 0 {
                floor -= 1;
                while cells[floor * cols + col] == HOLE {
                    floor -= 1;
                }
                cells[floor * cols + col] = cell;
            }
        }
    }
}
