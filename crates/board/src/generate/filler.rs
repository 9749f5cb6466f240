//! Colours the cells around a cascade, so that they take no part in any of its rounds.
//!
//! Replaying the cascade gives every line of three that ever forms. Cells then get random colours
//! that complete none. A cell with no such colour takes one anyway, and the cells that it
//! then clashes with are coloured again.

use super::chain::{Chain, FILLER, lines_moved_by};
use super::search::{Budget, GaveUp};
use crate::Grid;
use candymill_base::random::Rng;

/// Two cells that a third must not match together, and the third's next such pair.
struct Pair {
    cells: [u32; 2],
    next: u32,
}

/// A colour, and two cells that have it and are in line with a third.
type Clash = (u32, [usize; 2]);

const NO_PAIR: u32 = u32::MAX;

/// Clashing colours that one cell may set off before the attempt is given up.
const MOST_FORCED: usize = 300;

struct Filler<'a> {
    grid: &'a mut Grid,
    in_cascade: Vec<bool>,
    /// For each cell, a list through `pairs` of the lines that form after the first round.
    first_pair: Vec<u32>,
    pairs: Vec<Pair>,
}

/// Fills `grid`, which has the chain's size, or gives up.
pub fn complete(
    chain: &Chain,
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
    for (colors, indices) in chain.columns.iter().zip(&indices) {
        for (&color, &index) in colors.iter().zip(indices) {
            grid.cells[index as usize] = color;
        }
    }
    let in_cascade = grid.cells.iter().map(|&cell| cell != FILLER).collect();
    let mut filler =
        Filler { grid, in_cascade, first_pair: vec![NO_PAIR; rows * cols], pairs: Vec::new() };
    for step in chain.steps.iter().rev() {
        for &(col, height) in step.cells().iter().rev() {
            indices[col].remove(height);
        }
        let known = filler.pairs.len();
        lines_moved_by(step, &indices, |_, line| filler.forbid(line));
        budget.spend(rows + 8 * (filler.pairs.len() - known))?;
    }
    filler.color(colors, random, budget)
}

impl Filler<'_> {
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

    fn color(&mut self, colors: u32, random: &mut Rng, budget: &mut Budget) -> Result<(), GaveUp> {
        let mut waiting = Vec::new();
        let mut clashes = Vec::new();
        let mut banned = Vec::new();
        for first in 0..self.grid.cells.len() {
            if self.grid.cells[first] != FILLER {
                continue;
            }
            waiting.push(first);
            let mut forced = 0;
            while let Some(cell) = waiting.pop() {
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
                if forced == MOST_FORCED {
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
                        waiting.push(rival);
                    }
                }
            }
        }
        Ok(())
    }

    /// Lists the equal pairs that `cell` is ever in line with, and says how many lines there are.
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

    /// The colour with the fewest clashes. Some noise keeps the repairs from going round in circles.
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
