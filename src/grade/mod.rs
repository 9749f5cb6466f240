//! Grades an answer to a board by comparing it with the *stable board*: what is left after crushing
//! every *run* of three or more equal candies, round after round.
//!
//! A [`Difference`] is the first way in which the two differ, and a [`Reason`] is the grade that is
//! reported. If the answer is a model's reply in free text, [`reply`] first finds the matrix in it.
//!
//! For `--explain`, an [`Explainer`] names the likely [`Mistake`] behind a wrong answer. It solves
//! the input board again under each of the usual wrong rules, to see whether one of them produces
//! the answer. If none does, it looks for faults that show in the answer itself.

pub mod reply;

use std::fmt;

use candymill_board::scalar::Direction::{self, Columns, Rows};
use candymill_board::{CellValues, Grid, HOLE, Rounds, Solver, scalar};

/// The result of grading one answer, as the field `reason` reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reason {
    /// The answer is the stable board.
    Ok,
    /// The answer has the right size, but at least one wrong cell.
    Cell,
    /// The answer has the wrong number of rows or columns.
    Shape,
    /// The answer cannot be read as a board.
    Unreadable,
    /// The record has no answer.
    Missing,
}

impl Reason {
    /// Returns the name that the output and the statistics use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Cell => "cell",
            Self::Shape => "shape",
            Self::Unreadable => "unreadable",
            Self::Missing => "missing",
        }
    }
}

/// The first way in which an answer differs from the right board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    /// The sizes differ. Each is a number of rows and of columns.
    Shape { given: (usize, usize), right: (usize, usize) },
    /// The first cell that differs, in reading order, with both values as the user writes them.
    Cell { row: usize, col: usize, given: i32, right: i32 },
}

impl Difference {
    /// Returns the first difference between two boards, or `None` if they are equal.
    pub fn between(given: &Grid, right: &Grid, values: CellValues) -> Option<Self> {
        let size = |grid: &Grid| (grid.rows, grid.cols);
        if size(given) != size(right) {
            return Some(Self::Shape { given: size(given), right: size(right) });
        }
        let index = given.cells.iter().zip(&right.cells).position(|(a, b)| a != b)?;
        let (row, col) = right.position(index);
        let value = |grid: &Grid| values.value(grid.cells[index]);
        Some(Self::Cell { row, col, given: value(given), right: value(right) })
    }

    pub fn reason(self) -> Reason {
        match self {
            Self::Shape { .. } => Reason::Shape,
            Self::Cell { .. } => Reason::Cell,
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shape { given, right } => {
                write!(f, "{}x{}, should be {}x{}", given.0, given.1, right.0, right.1)
            }
            Self::Cell { row, col, given, right } => {
                write!(f, "row {row}, column {col}: {given}, should be {right}")
            }
        }
    }
}

/// How much closer a wrong answer comes to the stable board than a lazy answer does. Counting right
/// cells alone would reward a copy of the input, since most cells of most boards never change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PartialCredit {
    /// The answer's right cells, less those of the better lazy answer.
    gained: usize,
    /// The wrong cells of the better lazy answer.
    possible: usize,
}

impl PartialCredit {
    /// Compares three boards of one size. The lazy answers are the input, and a board that is empty
    /// but for its holes.
    pub fn new(input: &Grid, stable: &Grid, answer: &Grid) -> Self {
        let wrong =
            |board: &Grid| board.cells.iter().zip(&stable.cells).filter(|(a, b)| a != b).count();
        let possible = wrong(input).min(stable.candies());
        Self { gained: possible.saturating_sub(wrong(answer)), possible }
    }

    /// Returns a score that is at least 0 and under a half.
    pub fn score(self) -> f64 {
        0.5 * self.gained as f64 / self.possible.max(1) as f64
    }
}

/// The likely cause of a wrong answer that has the right size. An answer gets the first variant
/// that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mistake {
    /// The answer is the input board.
    Unchanged,
    /// The answer is the board after some round other than the last.
    StoppedEarly,
    /// The answer is right under the other `--settle-first` setting.
    SettleRule,
    /// The answer results from removing horizontal runs before looking for vertical ones.
    RowsFirst,
    /// The answer results from removing vertical runs before looking for horizontal ones.
    ColumnsFirst,
    /// The candies of some column are not a subsequence of that column of the input.
    Invented,
    /// The answer has a candy above an empty cell, and the stable board has none.
    NotFallen,
    /// The answer still has a run.
    RunLeft,
    /// None of the other mistakes fits.
    Other,
}

impl Mistake {
    const ALL: [Self; 9] = [
        Self::Unchanged,
        Self::StoppedEarly,
        Self::SettleRule,
        Self::RowsFirst,
        Self::ColumnsFirst,
        Self::Invented,
        Self::NotFallen,
        Self::RunLeft,
        Self::Other,
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mistake| mistake.name() == name)
    }

    /// Returns the name that the output and the statistics use.
    pub fn name(self) -> &'static str {
        self.name_and_phrase().0
    }

    /// Returns a description that completes a sentence starting with "The answer". It is worded as
    /// a guess, because other slips can give the same board.
    pub fn description(self) -> String {
        format!("is consistent with {}", self.name_and_phrase().1)
    }

    fn name_and_phrase(self) -> (&'static str, &'static str) {
        match self {
            Self::Unchanged => ("unchanged", "returning the input board"),
            Self::StoppedEarly => ("stopped_early", "stopping before the last round"),
            Self::SettleRule => ("settle_rule", "the other --settle-first setting"),
            Self::RowsFirst => ("rows_first", "clearing rows before columns"),
            Self::ColumnsFirst => ("columns_first", "clearing columns before rows"),
            Self::Invented => ("invented", "inventing or reordering candies"),
            Self::NotFallen => ("not_fallen", "not letting a candy fall"),
            Self::RunLeft => ("run_left", "overlooking a run"),
            Self::Other => ("other", "none of the usual mistakes"),
        }
    }
}

/// Finds the [`Mistake`] behind wrong answers, reusing its buffers from board to board.
#[derive(Default)]
pub struct Explainer {
    solver: Solver,
    grid: Grid,
}

impl Explainer {
    /// Returns the first mistake that fits `answer`, which must have the size of `input` and differ
    /// from its `stable` board.
    pub fn explain(
        &mut self,
        input: &Grid,
        stable: &Grid,
        answer: &Grid,
        settle_first: bool,
    ) -> Mistake {
        if answer == input {
            return Mistake::Unchanged;
        }
        if self.is_after_some_round(input, answer, settle_first) {
            return Mistake::StoppedEarly;
        }
        self.solver.load(input);
        self.solver.stabilize(!settle_first);
        if self.solver.grid() == answer {
            return Mistake::SettleRule;
        }
        if self.results_from_clearing([Rows, Columns], input, answer, settle_first) {
            return Mistake::RowsFirst;
        }
        if self.results_from_clearing([Columns, Rows], input, answer, settle_first) {
            return Mistake::ColumnsFirst;
        }
        let is_from_input =
            |col| is_subsequence(column_candies(answer, col), column_candies(input, col));
        if !(0..input.cols).all(is_from_input) {
            return Mistake::Invented;
        }
        if answer.has_floating_candy() && !stable.has_floating_candy() {
            return Mistake::NotFallen;
        }
        // `mark` says whether there is a run. It changes the grid, so it gets a copy.
        self.grid.copy_from(answer);
        if scalar::mark(&mut self.grid) { Mistake::RunLeft } else { Mistake::Other }
    }

    /// Whether `answer` is the board after one of the rounds of the cascade of `input`.
    fn is_after_some_round(&mut self, input: &Grid, answer: &Grid, settle_first: bool) -> bool {
        self.solver.load(input);
        let mut rounds = Rounds::new(&mut self.solver, settle_first);
        // Only the round that leaves as many candies as the answer has can fit.
        let answer_candies = answer.candies();
        let mut candies = input.candies();
        while candies > answer_candies {
            let removed = rounds.step();
            candies -= removed;
            if removed == 0 || candies == answer_candies {
                return removed > 0 && rounds.solver.grid() == answer;
            }
        }
        false
    }

    /// Whether `answer` results from removing, in each round, the runs in the first direction of
    /// `order` before looking for those in the second.
    fn results_from_clearing(
        &mut self,
        order: [Direction; 2],
        input: &Grid,
        answer: &Grid,
        settle_first: bool,
    ) -> bool {
        let grid = &mut self.grid;
        grid.copy_from(input);
        if settle_first {
            scalar::fall(grid);
        }
        let answer_candies = answer.candies();
        // Rounds only remove candies, so a board with fewer than the answer can never become it.
        while grid.candies() >= answer_candies {
            if order.map(|direction| scalar::clear_runs(grid, direction)) == [false; 2] {
                return grid == answer;
            }
            scalar::fall(grid);
        }
        false
    }
}

/// Returns the candies of a column from top to bottom, without its empty cells and holes.
fn column_candies(grid: &Grid, col: usize) -> impl Iterator<Item = u32> {
    grid.cells[col..].iter().step_by(grid.cols).copied().filter(|cell| (cell & !HOLE) != 0)
}

fn is_subsequence(
    mut sought: impl Iterator<Item = u32>,
    mut whole: impl Iterator<Item = u32>,
) -> bool {
    sought.all(|candy| whole.any(|other| other == candy))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mistake_is_named() {
        let grid = |rows: &str| Grid {
            rows: rows.split(' ').count(),
            cols: rows.find(' ').unwrap(),
            cells: rows.chars().filter_map(|cell| cell.to_digit(10)).collect(),
        };
        let cross = "213 111 415";
        let chain = "132 222 131 113";
        for (input, answer, mistake) in [
            (cross, cross, Mistake::Unchanged),
            (chain, "000 132 131 113", Mistake::StoppedEarly),
            ("100 010 001", "000 000 000", Mistake::SettleRule),
            (cross, "000 213 415", Mistake::RowsFirst),
            (cross, "203 101 405", Mistake::ColumnsFirst),
            (cross, "000 403 205", Mistake::Invented),
            (cross, "203 000 405", Mistake::NotFallen),
            (cross, "010 213 415", Mistake::RunLeft),
            (cross, "000 000 405", Mistake::Other),
        ] {
            let mut stable = grid(input);
            scalar::stabilize(&mut stable, false);
            let named = Explainer::default().explain(&grid(input), &stable, &grid(answer), false);
            assert_eq!(named, mistake);
        }
    }
}
