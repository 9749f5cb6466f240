//! The steps of a cascade: their shapes, how they are drawn at random, and how inserting one lifts
//! the cells above it.
//!
//! The search draws many steps for each one that it keeps. So a step is only one or two runs, and
//! the tests that reject most steps work on those runs without listing their cells.

use std::hint::select_unpredictable;
use std::ops::{Deref, Range};

use candymill_base::random::Rng;
use fearless_simd::prelude::*;
use fearless_simd::{i16x16, mask16x16};

/// The position of a cell: its column, and its height above the bottom row.
pub(super) type Position = (usize, usize);

/// The most cells that a step has: two runs of five.
const MAX_CELLS: usize = 10;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Shape {
    /// One run of three.
    #[default]
    Three,
    /// One run of four or five.
    Long,
    /// Two runs of one colour that share a cell: an L, a T or a cross.
    Crossing,
    /// Two runs of different colours, close together.
    Simultaneous,
}

/// A straight line of cells, which goes up or to the right from `start`.
#[derive(Clone, Copy, Default)]
struct Run {
    start: Position,
    len: usize,
    vertical: bool,
}

impl Run {
    fn cell(self, offset: usize) -> Position {
        let (col, height) = self.start;
        select_unpredictable(self.vertical, (col, height + offset), (col + offset, height))
    }

    fn cols(self) -> Range<usize> {
        self.start.0..self.start.0 + select_unpredictable(self.vertical, 1, self.len)
    }

    fn heights(self) -> Range<usize> {
        self.start.1..self.start.1 + select_unpredictable(self.vertical, self.len, 1)
    }

    fn contains(self, (col, height): Position) -> bool {
        self.cols().contains(&col) && self.heights().contains(&height)
    }

    fn overlaps(self, other: Self) -> bool {
        let meet = |a: Range<usize>, b: Range<usize>| a.start.max(b.start) < a.end.min(b.end);
        meet(self.cols(), other.cols()) & meet(self.heights(), other.heights())
    }

    /// Draws a run that passes through a cell. Returns `None` if it would stick out of the board to
    /// the left or below.
    #[inline(always)]
    fn through(
        (col, height): Position,
        len: usize,
        vertical: bool,
        random: &mut Rng,
    ) -> Option<Self> {
        let back = random.index(len);
        let (left, down) = select_unpredictable(vertical, (0, back), (back, 0));
        Some(Self { start: (col.checked_sub(left)?, height.checked_sub(down)?), len, vertical })
    }

    /// Draws a run whose insertion lifts a cell: its lowest cell in that column is at the same
    /// height or a little lower.
    #[inline(always)]
    fn under((col, height): Position, len: usize, random: &mut Rng) -> Option<Self> {
        let height = height.saturating_sub(random.pick(&[0, 0, 0, 0, 1, 1, 2, 3]));
        let vertical = random.below(2) == 0;
        let back = if vertical { 0 } else { random.index(len) };
        Some(Self { start: (col.checked_sub(back)?, height), len, vertical })
    }
}

/// The one or two runs that a round of the cascade removes. The default step has no cells.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    /// The runs, as they lie just before the round. The second has length 0 if there is only one.
    runs: [Run; 2],
    shape: Shape,
}

impl Step {
    /// Draws a step that lifts some of the cells `to_lift`. The step may not fit the board. Returns
    /// `None` if it sticks out to the left or below, or if runs of two colours overlap.
    #[inline(always)]
    pub(super) fn propose(shape: Shape, to_lift: &[Position], random: &mut Rng) -> Option<Self> {
        let len = |random: &mut Rng| match shape {
            Shape::Three => 3,
            Shape::Long => random.pick(&[4, 4, 5]),
            Shape::Crossing | Shape::Simultaneous => random.pick(&[3, 3, 3, 3, 3, 3, 4, 5]),
        };
        let first = Run::under(random.pick(to_lift), len(random), random)?;
        let second = match shape {
            Shape::Three | Shape::Long => Run::default(),
            Shape::Crossing => {
                let shared = first.cell(random.index(first.len));
                Run::through(shared, len(random), !first.vertical, random)?
            }
            // The second run mostly lies across the top of the first. A wrong solver that lets
            // candies fall after each run breaks the second run, and so is caught.
            Shape::Simultaneous => {
                let (col, height) = first.cell(random.index(first.len));
                let over = (col, height + 1 + random.index(2));
                Run::through(over, len(random), random.below(4) == 0, random)?
            }
        };
        let step = Self { runs: [first, second], shape };
        (!(step.has_two_colors() && first.overlaps(second))).then_some(step)
    }

    pub(super) fn has_two_colors(&self) -> bool {
        self.shape == Shape::Simultaneous
    }

    pub(super) fn takes_second_color(&self, cell: Position) -> bool {
        self.has_two_colors() && self.runs[1].contains(cell)
    }

    /// Whether all three cells belong to the step.
    #[inline(never)]
    pub(super) fn has_all(&self, cells: [Position; 3]) -> bool {
        cells.into_iter().all(|cell| self.contains(cell))
    }

    fn contains(&self, cell: Position) -> bool {
        self.runs.iter().any(|run| run.contains(cell))
    }

    /// Returns the step's cells, sorted by column and then by height.
    pub(super) fn cells(&self) -> Cells {
        let mut cells = Cells { positions: [(0, 0); MAX_CELLS], len: 0 };
        for col in self.cols() {
            for height in self.heights(col) {
                // Only runs of two colours can have a gap between them.
                if !self.has_two_colors() || self.contains((col, height)) {
                    cells.positions[cells.len] = (col, height);
                    cells.len += 1;
                }
            }
        }
        cells
    }

    /// Returns the columns in which the step has cells.
    #[inline(always)]
    pub(super) fn cols(&self) -> Range<usize> {
        let [first, second] = self.runs.map(Run::cols);
        if second.is_empty() { first } else { hull(first, second) }
    }

    /// Returns the heights from the lowest to the highest cell in one of the step's columns.
    #[inline(always)]
    pub(super) fn heights(&self, col: usize) -> Range<usize> {
        let [first, second] =
            self.runs.map(|run| if run.cols().contains(&col) { run.heights() } else { NOTHING });
        hull(first, second)
    }

    pub(super) fn lowest_height(&self) -> usize {
        let [first, second] = self.runs;
        if second.len == 0 { first.start.1 } else { first.start.1.min(second.start.1) }
    }

    /// Returns the number of cells that the step has in a column.
    #[inline(always)]
    pub(super) fn count(&self, col: usize) -> usize {
        self.runs
            .iter()
            .map(|run| usize::from(run.cols().contains(&col)) * self.thickness(run))
            .sum()
    }

    /// Returns the number of cells that one of the runs adds to each of its columns. A cell that
    /// two runs share counts for the horizontal one.
    #[inline(always)]
    fn thickness(&self, run: &Run) -> usize {
        select_unpredictable(run.vertical, run.len - usize::from(self.shape == Shape::Crossing), 1)
    }

    /// Whether inserting this step splits all runs of `later`, so that no three of their cells stay
    /// in line. Three cells stay in line only if they are lifted equally.
    #[inline(always)]
    pub(super) fn breaks<S: Simd>(&self, later: &StepLanes<S>) -> bool {
        // The runs' heights already allow for any run under them, so the lower one goes in first.
        let [first, second] = self.runs;
        let heights = if second.len == 0 {
            self.lifted(first, later.cols, later.heights)
        } else {
            let (lower, upper) = select_unpredictable(
                first.start.1 <= second.start.1,
                (first, second),
                (second, first),
            );
            self.lifted(upper, later.cols, self.lifted(lower, later.cols, later.heights))
        };
        let lifts = heights - later.heights;
        let in_line =
            lifts.simd_eq(lifts.slide::<1>(lifts)) & lifts.simd_eq(lifts.slide::<2>(lifts));
        !(in_line & later.starts_line).any_true()
    }

    /// Returns the new heights of some cells after one of the step's runs is inserted.
    #[inline(always)]
    fn lifted<S: Simd>(&self, run: Run, cols: i16x16<S>, heights: i16x16<S>) -> i16x16<S> {
        let is_above = cols.simd_ge(run.cols().start as i16)
            & cols.simd_lt(run.cols().end as i16)
            & heights.simd_ge(run.start.1 as i16);
        is_above.select(heights + self.thickness(&run) as i16, heights)
    }
}

/// A list of a step's cells that needs no allocation.
pub(super) struct Cells {
    positions: [Position; MAX_CELLS],
    len: usize,
}

impl Deref for Cells {
    type Target = [Position];

    fn deref(&self) -> &[Position] {
        &self.positions[..self.len]
    }
}

/// The cells of a step's runs, one in each SIMD lane. Each run has eight lanes.
pub(super) struct StepLanes<S: Simd> {
    cols: i16x16<S>,
    heights: i16x16<S>,
    /// The lanes whose cell is followed by two more of its run.
    starts_line: mask16x16<S>,
}

impl<S: Simd> StepLanes<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, step: &Step) -> Self {
        let [mut cols, mut heights, mut cells_left] = [[0; 16]; 3];
        for lane in 0..16 {
            let (run, offset) = (step.runs[lane / 8], lane % 8);
            let (col, height) = run.cell(offset);
            (cols[lane], heights[lane]) = (col as i16, height as i16);
            cells_left[lane] = run.len as i16 - offset as i16;
        }
        Self {
            cols: i16x16::load_array(simd, cols),
            heights: i16x16::load_array(simd, heights),
            starts_line: i16x16::load_array(simd, cells_left).simd_ge(3),
        }
    }
}

/// The empty range that adds nothing to a [`hull`].
const NOTHING: Range<usize> = Range { start: usize::MAX, end: 0 };

/// Returns the smallest range that covers two others.
fn hull(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::{Cpu, MAX_SIDE, vectorized_up_to_avx2};

    fn random_step(to_lift: &[Position], random: &mut Rng) -> Option<Step> {
        let shapes = [Shape::Three, Shape::Long, Shape::Crossing, Shape::Simultaneous];
        Step::propose(random.pick(&shapes), to_lift, random)
    }

    fn cells_of(run: Run) -> Vec<Position> {
        (0..run.len).map(|offset| run.cell(offset)).collect()
    }

    #[test]
    fn working_on_runs_agrees_with_inserting_cells_one_by_one() {
        let random = &mut Rng::new(0, 0);
        for _ in 0..20_000 {
            let spot = [0; 2].map(|_| random.pick(&[0, 1, 2, 7, MAX_SIDE])).into();
            let Some(later) = random_step(&[spot], random) else { continue };
            let Some(step) = random_step(&later.cells(), random) else { continue };

            let cells = BTreeSet::from_iter(step.runs.into_iter().flat_map(cells_of));
            assert!(step.cells().iter().eq(&cells));
            assert_eq!(Some(step.lowest_height()), cells.iter().map(|cell| cell.1).min());
            for col in step.cols() {
                let column = Vec::from_iter(cells.range((col, 0)..(col + 1, 0)).map(|cell| cell.1));
                assert_eq!(step.count(col), column.len());
                assert_eq!(step.heights(col), column[0]..column[column.len() - 1] + 1);
            }

            let lifted = |(col, height): Position| {
                let insert = |height, cell: &Position| {
                    height + usize::from(cell.0 == col && cell.1 <= height)
                };
                (col, cells.iter().fold(height, insert))
            };
            let expected = later.runs.into_iter().all(|run| {
                let moved = Vec::from_iter(cells_of(run).into_iter().map(lifted));
                moved.windows(3).all(|line| line != cells_of(Run { start: line[0], len: 3, ..run }))
            });
            for cpu in Cpu::available() {
                let breaks =
                    vectorized_up_to_avx2!(cpu, simd => step.breaks(&StepLanes::new(simd, &later)));
                assert_eq!(breaks, expected, "{}", cpu.name());
            }
        }
    }
}
