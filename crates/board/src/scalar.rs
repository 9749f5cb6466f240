//! The scalar reference kernel, which stabilizes a board by visiting one cell at a time.
//!
//! It is the classic in-place solution: mark every candy in a run (three or more in line) by
//! setting its top bit, then compact each column. It is kept simple, because tests compare every
//! SIMD kernel with it.

use crate::{Grid, HOLE, Outcome};

/// The bit that is set on a candy in a run, between [`mark`] and [`fall`]. A [`HOLE`] has only this
/// bit, so `cell > DOOMED` tells a marked candy from a hole.
const DOOMED: u32 = 1 << 31;

/// Crushes runs and lets candies fall until no run is left. With `settle_first`, candies above an
/// empty cell fall before the first round.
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

/// Plays one round, and appends the index of each cell that it removes to `removed`.
pub fn step(grid: &mut Grid, removed: &mut Vec<u32>) {
    if mark(grid) {
        let marked = (0..).zip(&grid.cells).filter(|&(_, &cell)| cell > DOOMED);
        removed.extend(marked.map(|(index, _)| index));
        fall(grid);
    }
}

/// Sets the top bit of every cell that is in a run, and returns whether there was a run.
pub fn mark(grid: &mut Grid) -> bool {
    mark_along(grid, true, true)
}

/// The direction in which a run lies.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// Horizontal runs.
    Rows,
    /// Vertical runs.
    Columns,
}

/// Empties the cells of the runs in one direction only, and returns whether there was such a run.
/// The grader uses this to imitate some wrong solutions.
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
