//! Builds a cascade backwards: each new step splits the runs of the step before, and is
//! then the only thing on the board that can be crushed.

use super::search::{Budget, GaveUp, Request};
use super::step::{Cell, Shape, Step};
use candymill_base::random::Rng;

/// A cell that the cascade does not need. It is coloured last, and matches nothing until then.
pub const FILLER: u32 = 0;

/// Steps drawn in search of one that fits.
const PROPOSALS: usize = 48;

/// Dead ends in a row after which the trouble is taken to lie further back.
const STALLS: usize = 12;

const MOST_BYSTANDERS: usize = 64;

pub struct Chain {
    request: Request,
    /// Each from the floor up to its highest cell that is not filler.
    pub columns: Vec<Vec<u32>>,
    /// The last round first. Any beyond the number of rounds are part of the first round.
    pub steps: Vec<Step>,
    /// Cells in `columns`.
    used: usize,
    /// Of so many steps that fit, the one that crowds the board least is tried first.
    candidates_per_step: usize,
}

impl Chain {
    /// One try, which backs out of dead ends for a while. Later attempts pack more tightly.
    pub fn build(
        request: Request,
        attempt: usize,
        random: &mut Rng,
        budget: &mut Budget,
    ) -> Result<Self, GaveUp> {
        let crowding = 300 * request.rounds as u64 / request.cells() as u64;
        let candidates_per_step = (1 + crowding as usize / 16 + attempt).min(8);
        let columns = vec![Vec::new(); request.cols];
        let mut chain = Self { request, columns, steps: Vec::new(), used: 0, candidates_per_step };
        let mut most_reached = 0;
        let mut retreats = 0;
        loop {
            let reached = chain.advance(random, budget)?;
            if reached == request.rounds {
                chain.add_bystanders(random, budget);
                return Ok(chain);
            }
            if reached > most_reached {
                most_reached = reached;
                retreats = 0;
            }
            retreats += 1;
            if retreats > 4 + most_reached / 8 {
                return Err(GaveUp);
            }
            chain.undo(2 + random.index(3 * retreats));
        }
    }

    /// Adds steps until there are enough, or until trying others in place of the last few has
    /// stopped helping. Gives the most steps that it had.
    fn advance(&mut self, random: &mut Rng, budget: &mut Budget) -> Result<usize, GaveUp> {
        let mut reached = self.steps.len();
        let mut stalls = 0;
        while reached < self.request.rounds && stalls < STALLS {
            budget.spend(4 * PROPOSALS)?;
            if !self.extend(random, budget) {
                stalls += 1;
                self.undo(1 + usize::from(stalls % 3 == 0));
            } else if self.steps.len() > reached {
                reached = self.steps.len();
                stalls = 0;
            }
        }
        Ok(reached)
    }

    /// Gives the first round more runs, in the filler over the cascade, as random boards have.
    fn add_bystanders(&mut self, random: &mut Rng, budget: &mut Budget) {
        let Request { rows, cols, .. } = self.request;
        for _ in 0..random.index(cols.min(MOST_BYSTANDERS) + 4) {
            let shape = random.pick(&[Shape::Three, Shape::Three, Shape::Three, Shape::Long]);
            let is_free = |&(col, height): &Cell| {
                height < rows && self.columns.get(col).is_some_and(|column| height >= column.len())
            };
            let target = (random.index(cols), random.index(rows + 1));
            if let Some(step) = Step::propose(shape, &[target], random)
                && step.cells().iter().all(is_free)
            {
                self.try_colors(step, random, budget);
            }
        }
    }

    fn undo(&mut self, steps: usize) {
        for _ in 0..steps {
            if let Some(step) = self.steps.pop() {
                self.take_out(&step);
            }
        }
    }

    fn extend(&mut self, random: &mut Rng, budget: &mut Budget) -> bool {
        let shape = self.choose_shape(random);
        self.try_shape(shape, random, budget)
            || (shape != Shape::Three && self.try_shape(Shape::Three, random, budget))
    }

    /// Cells left over if every remaining step were a plain three.
    fn spare_cells(&self) -> usize {
        (self.request.cells() - self.used)
            .saturating_sub(3 * (self.request.rounds - self.steps.len()))
    }

    /// Three steps in four are more than a plain three, as far as the spare cells allow.
    fn choose_shape(&self, random: &mut Rng) -> Shape {
        let remaining = self.request.rounds - self.steps.len();
        let affordable = self.spare_cells().saturating_sub(self.request.cells() / 8);
        if random.index(3 * remaining) >= affordable {
            return Shape::Three;
        }
        random.pick(&[Shape::Three, Shape::Long, Shape::Crossing, Shape::Simultaneous])
    }

    fn try_shape(&mut self, shape: Shape, random: &mut Rng, budget: &mut Budget) -> bool {
        let later = self.steps.last().copied();
        let mut candidates = Vec::new();
        for proposal in 1..=PROPOSALS {
            let step = match &later {
                Some(later) => {
                    Step::propose(shape, later.cells(), random).filter(|step| step.breaks(later))
                }
                None => Step::propose(shape, &[self.anywhere(random)], random),
            };
            if let Some(step) = step
                && let Some(cost) = self.cost(&step)
            {
                candidates.push((cost, step));
            }
            if candidates.len() == self.candidates_per_step || proposal == PROPOSALS {
                candidates.sort_by_key(|&(cost, _)| cost);
                if candidates.drain(..).any(|(_, step)| self.try_colors(step, random, budget)) {
                    return true;
                }
            }
        }
        false
    }

    /// A place for the last round. Filler under it is lost to the cascade, so crowded ones start low.
    fn anywhere(&self, random: &mut Rng) -> Cell {
        let Request { rows, cols, .. } = self.request;
        (random.index(cols), random.index(rows) * self.spare_cells() / self.request.cells())
    }

    /// How much a step crowds the board, or `None` if it does not fit. Low steps in short columns are cheap.
    fn cost(&self, step: &Step) -> Option<usize> {
        let mut growth = 0;
        let mut heights = 0;
        for cells in step.by_column() {
            let (col, top) = cells[cells.len() - 1];
            let len = self.columns.get(col)?.len();
            let grown = (len + cells.len()).max(top + 1);
            if grown > self.request.rows {
                return None;
            }
            growth += grown - len;
            heights += cells.len() * (len + grown);
        }
        if growth > self.spare_cells() + 3 {
            return None;
        }
        let padding = growth - step.cells().len();
        Some(heights / step.cells().len() + 2 * padding + step.lowest())
    }

    fn try_colors(&mut self, step: Step, random: &mut Rng, budget: &mut Budget) -> bool {
        let colors = self.request.colors;
        let first_tried = random.below(colors);
        for tried in 0..colors.min(3) {
            let color = 1 + (first_tried + tried) % colors;
            let second =
                if step.has_two_colors() { random.color_except(colors, &[color]) } else { color };
            for &(col, height) in step.cells() {
                let column = &mut self.columns[col];
                self.used += height.saturating_sub(column.len()) + 1;
                column.resize(column.len().max(height), FILLER);
                let is_second = step.takes_second_color((col, height));
                column.insert(height, if is_second { second } else { color });
            }
            if self.has_only_runs_of(&step, budget) {
                self.steps.push(step);
                return true;
            }
            self.take_out(&step);
        }
        false
    }

    fn take_out(&mut self, step: &Step) {
        for &(col, height) in step.cells().iter().rev() {
            self.columns[col].remove(height);
            self.used -= 1;
        }
        for &(col, _) in step.cells() {
            while self.columns[col].pop_if(|top| *top == FILLER).is_some() {
                self.used -= 1;
            }
        }
    }

    fn has_only_runs_of(&self, step: &Step, budget: &mut Budget) -> bool {
        let same_round = self.steps.get(self.request.rounds - 1..).unwrap_or_default();
        let is_meant = |cells: [Cell; 3]| {
            let has_all = |step: &Step| cells.iter().all(|cell| step.cells().contains(cell));
            same_round.iter().any(has_all) || has_all(step)
        };
        let mut lines = 0;
        let mut only = true;
        lines_moved_by(step, &self.columns, |cells, [a, b, c]| {
            lines += 1;
            only &= a == FILLER || a != b || b != c || is_meant(cells);
        });
        budget.spend(20 + lines / 4).is_ok() && only
    }
}

/// Visits every line of three that putting `step` into `columns`, or taking it out, can have made.
#[inline]
pub fn lines_moved_by(
    step: &Step,
    columns: &[Vec<u32>],
    mut visit: impl FnMut([Cell; 3], [u32; 3]),
) {
    let (left, right) = step.span();
    let lowest = step.lowest();
    let neighbours = columns.windows(3).enumerate();
    for (col, three) in neighbours.take(right + 1).skip(left.saturating_sub(2)) {
        let lines = three[0].iter().zip(&three[1]).zip(&three[2]);
        for (height, ((&a, &b), &c)) in lines.enumerate().skip(lowest) {
            visit([(col, height), (col + 1, height), (col + 2, height)], [a, b, c]);
        }
    }
    for cells in step.by_column() {
        let (col, bottom) = cells[0];
        let (_, top) = cells[cells.len() - 1];
        let lines = columns[col].array_windows().enumerate();
        for (height, &line) in lines.take(top + 1).skip(bottom.saturating_sub(2)) {
            visit([(col, height), (col, height + 1), (col, height + 2)], line);
        }
    }
}
