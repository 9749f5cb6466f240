//! Full boards without a run.

use crate::Grid;
use candymill_base::random::Rng;

/// Fills `grid` from the top. One colour will do only if no run fits.
pub fn fill(grid: &mut Grid, colors: u32, random: &mut Rng) {
    let cols = grid.cols;
    let mut banned = vec![0; cols];
    for row in 0..grid.rows {
        let (above, rest) = grid.cells.split_at_mut(row * cols);
        if row >= 2 {
            for (col, banned) in banned.iter_mut().enumerate() {
                *banned = repeated(above[(row - 1) * cols + col], above[(row - 2) * cols + col]);
            }
        }
        let cells = &mut rest[..cols];
        if colors == 2 {
            two_color_row(cells, &banned, random);
            continue;
        }
        for col in 0..cols {
            let from_left = if col < 2 { 0 } else { repeated(cells[col - 1], cells[col - 2]) };
            cells[col] = random.color_except(colors, &[from_left, banned[col]]);
        }
    }
}

/// The colour that would make a run of two neighbours, or 0.
fn repeated(near: u32, far: u32) -> u32 {
    if near == far { near } else { 0 }
}

/// With two colours a cell can have both ruled out, so this looks ahead. The row is laid as
/// streaks of one or two cells. Some way always exists: the opposite of the row above.
fn two_color_row(cells: &mut [u32], banned: &[u32], random: &mut Rng) {
    let other = |color: u32| 3 - color;
    // Whether the rest of the row can be laid, if a streak of some colour starts at a column.
    let mut can_start = vec![[true; 3]; cells.len() + 1];
    let streaks = |can_start: &[[bool; 3]], col: usize, color: u32| {
        [1, 2].map(|len| {
            banned.get(col..col + len).is_some_and(|bans| !bans.contains(&color))
                && can_start[col + len][other(color) as usize]
        })
    };
    for col in (0..cells.len()).rev() {
        for color in [1, 2] {
            can_start[col][color as usize] = streaks(&can_start, col, color).contains(&true);
        }
    }
    let mut one_or_two = |possible: [bool; 2]| {
        if possible == [true; 2] { random.color(2) } else { 1 + u32::from(possible[1]) }
    };
    let mut col = 0;
    let mut color = one_or_two([can_start[0][1], can_start[0][2]]);
    while col < cells.len() {
        let len = one_or_two(streaks(&can_start, col, color)) as usize;
        cells[col..col + len].fill(color);
        col += len;
        color = other(color);
    }
}
