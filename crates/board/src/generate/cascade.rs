//! Builds a cascade, the rounds in which a board's runs are crushed, backwards from its last round.
//!
//! A [`Step`] is the runs of candies that one round removes. Each new step is inserted into the
//! columns so that it lifts and splits the runs of the step before. Only the new step can then be
//! crushed, which lets the split runs fall back together. So the new step is played one round
//! earlier. For example, inserting `2 2 2` into the column `1 1 1` makes `1 1 2 2 2 1`.
//!
//! The search is random, and backtracks by undoing the latest steps when no new one fits.

use candymill_base::random::Rng;
use fearless_simd::Simd;

use super::step::{Position, Shape, Step, StepLanes};
use super::{Budget, GaveUp, Target};
use crate::{Cpu, vectorized_up_to_avx2};

/// The placeholder for a cell that the cascade does not need. It is coloured last, and matches
/// nothing until then.
pub(super) const FILLER: u32 = 0;

/// The number of random steps that are drawn in search of one that fits.
const PROPOSALS: usize = 48;

/// The number of dead ends in a row after which the search backtracks further.
const STALLS: usize = 12;

/// The cap on the number of columns that count towards the tries in [`Cascade::add_extra_runs`].
const MAX_EXTRA_RUN_COLS: usize = 64;

/// A cascade under construction: the cells that it needs, and the steps that remove them.
pub(super) struct Cascade {
    target: Target,
    /// The colours in each column, from the bottom up to its highest cell that is not filler.
    pub(super) columns: Vec<Vec<u32>>,
    /// The steps, with the last round first. Any beyond the target's number of rounds are extra
    /// runs of the first round.
    pub(super) steps: Vec<Step>,
    /// The number of cells in `columns`.
    used: usize,
    /// The number of fitting steps that are collected before any is tried. The one that crowds the
    /// board least is tried first.
    candidates_per_step: usize,
}

impl Cascade {
    /// Makes one attempt at a cascade of the target depth. Later attempts pack their steps more
    /// tightly. Fails if backtracking stops helping, or if the budget runs out.
    pub(super) fn build(
        target: Target,
        attempt: usize,
        random: &mut Rng,
        budget: &mut Budget,
    ) -> Result<Self, GaveUp> {
        // This is the percentage of the board that the cascade needs, at three cells a round.
        let crowding = 300 * target.rounds as u64 / target.cells() as u64;
        let candidates_per_step = (1 + crowding as usize / 16 + attempt).min(8);
        let columns = vec![Vec::new(); target.cols];
        let mut cascade = Self { target, columns, steps: Vec::new(), used: 0, candidates_per_step };
        let mut max_reached = 0;
        let mut retreats = 0;
        loop {
            let reached = cascade.advance(random, budget)?;
            if reached == target.rounds {
                cascade.add_extra_runs(random, budget);
                return Ok(cascade);
            }
            if reached > max_reached {
                max_reached = reached;
                retreats = 0;
            }
            retreats += 1;
            if retreats > 4 + max_reached / 8 {
                return Err(GaveUp);
            }
            cascade.undo(2 + random.index(3 * retreats));
        }
    }

    /// Adds steps until there are enough, or until replacing the last few has stopped helping.
    /// Returns the most steps that the cascade had at any time.
    fn advance(&mut self, random: &mut Rng, budget: &mut Budget) -> Result<usize, GaveUp> {
        let mut reached = self.steps.len();
        let mut stalls = 0;
        while reached < self.target.rounds && stalls < STALLS {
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

    /// Adds more runs to the first round, in the filler above the cascade, because the first round
    /// of a random board has several runs too.
    fn add_extra_runs(&mut self, random: &mut Rng, budget: &mut Budget) {
        let Target { rows, cols, .. } = self.target;
        for _ in 0..random.index(cols.min(MAX_EXTRA_RUN_COLS) + 4) {
            let shape = random.pick(&[Shape::Three, Shape::Three, Shape::Three, Shape::Long]);
            let is_free = |&(col, height): &Position| {
                height < rows && self.columns.get(col).is_some_and(|column| height >= column.len())
            };
            let spot = (random.index(cols), random.index(rows + 1));
            if let Some(step) = Step::propose(shape, &[spot], random)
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

    /// Tries to add a step of a random shape, and failing that a plain run of three. Returns
    /// whether it added one.
    fn extend(&mut self, random: &mut Rng, budget: &mut Budget) -> bool {
        let shape = self.choose_shape(random);
        self.try_shape(shape, random, budget)
            || (shape != Shape::Three && self.try_shape(Shape::Three, random, budget))
    }

    /// Returns the number of cells that would be left over if every remaining step were a plain run
    /// of three.
    fn spare_cells(&self) -> usize {
        (self.target.cells() - self.used)
            .saturating_sub(3 * (self.target.rounds - self.steps.len()))
    }

    /// Draws the shape of the next step. Three in four are more than a plain run of three, as far
    /// as the spare cells allow.
    fn choose_shape(&self, random: &mut Rng) -> Shape {
        let remaining = self.target.rounds - self.steps.len();
        let affordable = self.spare_cells().saturating_sub(self.target.cells() / 8);
        if random.index(3 * remaining) >= affordable {
            return Shape::Three;
        }
        random.pick(&[Shape::Three, Shape::Long, Shape::Crossing, Shape::Simultaneous])
    }

    /// Tries to add a step of this shape that splits the runs of the step added last. Returns
    /// whether it added one.
    fn try_shape(&mut self, shape: Shape, random: &mut Rng, budget: &mut Budget) -> bool {
        vectorized_up_to_avx2!(Cpu::best(), simd => self.try_shape_with(simd, shape, random, budget))
    }

    #[inline(always)]
    fn try_shape_with<S: Simd>(
        &mut self,
        simd: S,
        shape: Shape,
        random: &mut Rng,
        budget: &mut Budget,
    ) -> bool {
        // Before the first step, `later` has no cells, and so nothing needs splitting.
        let later = self.steps.last().copied().unwrap_or_default();
        let (to_lift, to_split) = (later.cells(), StepLanes::new(simd, &later));
        let mut candidates = Vec::new();
        for proposal in 1..=PROPOSALS {
            let to_lift =
                if to_lift.is_empty() { &[self.random_position(random)] } else { &*to_lift };
            if let Some(step) = Step::propose(shape, to_lift, random)
                && step.breaks(&to_split)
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

    /// Draws a position for the last round. The cascade cannot use the filler under it, so a
    /// crowded cascade starts low.
    fn random_position(&self, random: &mut Rng) -> Position {
        let Target { rows, cols, .. } = self.target;
        (random.index(cols), random.index(rows) * self.spare_cells() / self.target.cells())
    }

    /// Returns how much a step crowds the board, or `None` if it does not fit. Low steps in short
    /// columns are cheap.
    #[inline(always)]
    fn cost(&self, step: &Step) -> Option<usize> {
        let mut growth = 0;
        let mut heights = 0;
        let mut cells = 0;
        for col in step.cols() {
            let len = self.columns.get(col)?.len();
            let added = step.count(col);
            let grown = (len + added).max(step.heights(col).end);
            if grown > self.target.rows {
                return None;
            }
            cells += added;
            growth += grown - len;
            heights += added * (len + grown);
        }
        if growth > self.spare_cells() + 3 {
            return None;
        }
        let padding = growth - cells;
        Some(heights / cells + 2 * padding + step.lowest_height())
    }

    /// Tries a step in up to three colours, and keeps the first that makes no unintended run.
    /// Returns whether the step was added.
    fn try_colors(&mut self, step: Step, random: &mut Rng, budget: &mut Budget) -> bool {
        let colors = self.target.colors;
        let cells = step.cells();
        let first_tried = random.below(colors);
        for tried in 0..colors.min(3) {
            let color = 1 + (first_tried + tried) % colors;
            let second =
                if step.has_two_colors() { random.color_except(colors, &[color]) } else { color };
            for &(col, height) in cells.iter() {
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

    /// Removes a step's cells from the columns, and any filler that is then left on top.
    fn take_out(&mut self, step: &Step) {
        for &(col, height) in step.cells().iter().rev() {
            self.columns[col].remove(height);
            self.used -= 1;
        }
        for col in step.cols() {
            while self.columns[col].pop_if(|top| *top == FILLER).is_some() {
                self.used -= 1;
            }
        }
    }

    /// Whether the only runs, now that `step` is inserted, are its own and those of other steps of
    /// the same round. It is also false once the budget is spent.
    fn has_only_runs_of(&self, step: &Step, budget: &mut Budget) -> bool {
        // Only the first round has several steps, and they are the last in `steps`.
        let same_round = self.steps.get(self.target.rounds - 1..).unwrap_or_default();
        let is_meant =
            |cells| step.has_all(cells) || same_round.iter().any(|step| step.has_all(cells));
        let mut lines = 0;
        let mut only = true;
        lines_moved_by(
            step,
            &self.columns,
            #[inline(always)]
            |cells, [a, b, c]| {
                lines += 1;
                // Runs are rare, so one branch on all three tests is easy to predict.
                if (a != FILLER) & (a == b) & (b == c) {
                    only &= is_meant(cells);
                }
            },
        );
        budget.spend(20 + lines / 4).is_ok() && only
    }
}

/// Calls `visit` with the positions and contents of every line of three cells that inserting `step`
/// into `columns`, or removing it, can have made.
#[inline]
pub(super) fn lines_moved_by(
    step: &Step,
    columns: &[Vec<u32>],
    mut visit: impl FnMut([Position; 3], [u32; 3]),
) {
    let cols = step.cols();
    let lowest = step.lowest_height();
    let neighbours = columns.windows(3).enumerate();
    for (col, three) in neighbours.take(cols.end).skip(cols.start.saturating_sub(2)) {
        let lines = three[0].iter().zip(&three[1]).zip(&three[2]);
        for (height, ((&a, &b), &c)) in lines.enumerate().skip(lowest) {
            visit([(col, height), (col + 1, height), (col + 2, height)], [a, b, c]);
        }
    }
    for col in cols {
        let heights = step.heights(col);
        let lines = columns[col].array_windows().enumerate();
        for (height, &line) in lines.take(heights.end).skip(heights.start.saturating_sub(2)) {
            visit([(col, height), (col, height + 1), (col, height + 2)], line);
        }
    }
}
