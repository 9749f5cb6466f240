//! Colours cells at random so that they form no unwanted run of three: either the *filler* cells
//! around a planned [`Cascade`], or a whole board that is to be stable from the start.
//!
//! Filler must take no part in any round of the cascade. Replaying the cascade finds every line of
//! three cells that ever forms. Each cell then gets a random colour that completes no run in any of
//! its lines. A cell that has no such colour takes one anyway, and the cells that it then clashes
//! with are coloured again.

use candymill_base::random::Rng;

use super::cascade::{Cascade, FILLER, lines_moved_by};
use super::{Budget, GaveUp};
use crate::Grid;

/// A node in a cell's linked list of the pairs of cells that are in line with it in some round.
struct Pair {
    /// The indices of the two cells. The list's cell must not have the same colour as both.
    cells: [u32; 2],
    /// The index of the next node, or [`NO_PAIR`].
    next: u32,
}

/// A colour that a cell must avoid, and the two cells of that colour that come into line with it.
type Clash = (u32, [usize; 2]);

/// The index that ends a list of [`Pair`]s.
const NO_PAIR: u32 = u32::MAX;

/// The number of times that repairing one cell may force a clashing colour before giving up.
const MAX_FORCED: usize = 300;

struct Painter<'a> {
    grid: &'a mut Grid,
    /// For each cell, whether the cascade has fixed its colour.
    in_cascade: Vec<bool>,
    /// For each cell, the head of its list in `pairs`, which has the lines that form after the
    /// first round.
    first_pair: Vec<u32>,
    pairs: Vec<Pair>,
}

/// Writes the cascade into `grid`, which must have its size, and colours all other cells. Fails if
/// the budget runs out or a clash cannot be repaired.
pub(super) fn around_cascade(
    cascade: &Cascade,
    grid: &mut Grid,
    colors: u32,
    random: &mut Rng,
    budget: &mut Budget,
) -> Result<(), GaveUp> {
    let (rows, cols) = (grid.rows, grid.cols);
    budget.spend(4 * rows * cols)?;
    let mut indices: Vec<Vec<u32>> = (0..cols)
        .map(|col| (0..rows).rev().map(|row| (row * cols + col) as u32).collect())
        .collect();
    grid.cells.fill(FILLER);
    for (colors, indices) in cascade.columns.iter().zip(&indices) {
        for (&color, &index) in colors.iter().zip(indices) {
            grid.cells[index as usize] = color;
        }
    }
    let in_cascade = grid.cells.iter().map(|&cell| cell != FILLER).collect();
    let mut painter =
        Painter { grid, in_cascade, first_pair: vec![NO_PAIR; rows * cols], pairs: Vec::new() };
    for step in cascade.steps.iter().rev() {
        for &(col, height) in step.cells().iter().rev() {
            indices[col].remove(height);
        }
        let known = painter.pairs.len();
        lines_moved_by(step, &indices, |_, line| painter.forbid(line));
        budget.spend(rows + 8 * (painter.pairs.len() - known))?;
    }
    painter.color(colors, random, budget)
}

impl Painter<'_> {
    /// Records that three cells come into line, and so must not all get the same colour.
    fn forbid(&mut self, [a, b, c]: [u32; 3]) {
        let color = |cell: u32| self.grid.cells[cell as usize];
        for (cell, others) in [(a, [b, c]), (b, [a, c]), (c, [a, b])] {
            let [first, second] = others.map(color);
            if color(cell) == FILLER && (first == second || first == FILLER || second == FILLER) {
                self.pairs.push(Pair { cells: others, next: self.first_pair[cell as usize] });
                self.first_pair[cell as usize] = self.pairs.len() as u32 - 1;
            }
        }
    }

    /// Colours every filler cell in reading order, and repairs clashes as they arise.
    fn color(&mut self, colors: u32, random: &mut Rng, budget: &mut Budget) -> Result<(), GaveUp> {
        let mut uncolored = Vec::new();
        let mut clashes = Vec::new();
        let mut banned = Vec::new();
        for first in 0..self.grid.cells.len() {
            if self.grid.cells[first] != FILLER {
                continue;
            }
            uncolored.push(first);
            let mut forced = 0;
            while let Some(cell) = uncolored.pop() {
                budget.spend(self.find_clashes(cell, &mut clashes) / 2)?;
                banned.clear();
                banned.extend(clashes.iter().map(|&(color, _)| color));
                banned.sort_unstable();
                banned.dedup();
                if banned.len() < colors as usize {
                    self.grid.cells[cell] = random.color_except(colors, &banned);
                    continue;
                }
                forced += 1;
                if forced == MAX_FORCED {
                    return Err(GaveUp);
                }
                let color = self.least_clashing(&banned, &clashes, random).ok_or(GaveUp)?;
                self.grid.cells[cell] = color;
                for &(_, pair) in clashes.iter().filter(|&&(clashing, _)| clashing == color) {
                    let choice = random.index(2);
                    let rival =
                        if self.in_cascade[pair[choice]] { pair[1 - choice] } else { pair[choice] };
                    if pair.iter().all(|&other| self.grid.cells[other] == color) {
                        self.grid.cells[rival] = FILLER;
                        uncolored.push(rival);
                    }
                }
            }
        }
        Ok(())
    }

    /// Replaces `clashes` with the pairs of equal cells that `cell` is ever in line with. Returns
    /// the number of lines that it looked at.
    fn find_clashes(&self, cell: usize, clashes: &mut Vec<Clash>) -> usize {
        clashes.clear();
        let mut lines = 0;
        let mut look = |pair: [usize; 2]| {
            let [first, second] = pair.map(|other| self.grid.cells[other]);
            if first == second && first != FILLER {
                clashes.push((first, pair));
            }
            lines += 1;
        };
        let (row, col) = self.grid.position(cell);
        for (at, len, stride) in [(col, self.grid.cols, 1), (row, self.grid.rows, self.grid.cols)] {
            for back in (0..3).filter(|&back| back <= at && at - back + 2 < len) {
                let start = cell - back * stride;
                look([start + (back + 1) % 3 * stride, start + (back + 2) % 3 * stride]);
            }
        }
        let mut next = self.first_pair[cell];
        while let Some(pair) = self.pairs.get(next as usize) {
            look(pair.cells.map(|other| other as usize));
            next = pair.next;
        }
        lines
    }

    /// Returns the colour with about the fewest clashes, or `None` if each clashes with two cells
    /// of the cascade, which cannot be recoloured. Some noise keeps the repairs from going round in
    /// circles.
    fn least_clashing(&self, colors: &[u32], clashes: &[Clash], random: &mut Rng) -> Option<u32> {
        let pairs_of = |color: u32| {
            clashes.iter().filter(move |&&(clashing, _)| clashing == color).map(|&(_, pair)| pair)
        };
        let movable = colors.iter().copied().filter(|&color| {
            !pairs_of(color).any(|[a, b]| self.in_cascade[a] && self.in_cascade[b])
        });
        movable.min_by_key(|&color| 16 * pairs_of(color).count() + random.index(24))
    }
}

/// Fills `grid` from the top with random colours that form no run. With one colour, the board must
/// be too small for a run.
pub(super) fn without_runs(grid: &mut Grid, colors: u32, random: &mut Rng) {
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

/// Returns the colour that would complete a run with two neighbouring cells, or 0 if they differ.
fn repeated(near: u32, far: u32) -> u32 {
    if near == far { near } else { 0 }
}

/// Fills a row with the colours 1 and 2, so that it has no run and no cell has its `banned` colour.
///
/// With two colours, a cell can have both ruled out, so this looks ahead. The row is laid as
/// streaks of one or two cells. A solution always exists: the opposite of the row above.
fn two_color_row(cells: &mut [u32], banned: &[u32], random: &mut Rng) {
    let other = |color: u32| 3 - color;
    // `can_start[col][color]` says whether the row can be finished if such a streak starts there.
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
