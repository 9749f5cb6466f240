//! Names the likely mistake behind a wrong answer, for `--explain`.
//!
//! The input board is solved again under each of the usual wrong rules, to see whether one of them
//! gives the answer. If none does, the answer is checked for faults that show on the board itself.

use candymill_board::scalar::Direction::{self, Columns, Rows};
use candymill_board::{Grid, HOLE, Rounds, Solver, scalar};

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
    /// The answer comes from removing each round's horizontal runs before looking for vertical
    /// ones.
    RowsFirst,
    /// The answer comes from removing each round's vertical runs before looking for horizontal
    /// ones.
    ColumnsFirst,
    /// The candies of some column are not a subsequence of that column of the input.
    Invented,
    /// The answer has a floating candy, and the stable board has none.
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

    /// Returns the mistake that has this [`name`](Self::name), if there is one.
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

    /// Returns the mistake's name, and the phrase that describes it.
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
        self.grid.copy_from(answer);
        if scalar::mark(&mut self.grid) { Mistake::RunLeft } else { Mistake::Other }
    }

    /// Whether `answer` is the board after one of the rounds of the cascade of `input`.
    fn is_after_some_round(&mut self, input: &Grid, answer: &Grid, settle_first: bool) -> bool {
        self.solver.load(input);
        let mut rounds = Rounds::new(&mut self.solver, settle_first);
        // Only the round that leaves as many candies as the answer has can fit.
        let wanted = answer.candies();
        let mut candies = input.candies();
        while candies > wanted {
            let removed = rounds.step();
            candies -= removed;
            if removed == 0 || candies == wanted {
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
        let wanted = answer.candies();
        while grid.candies() >= wanted {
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
    mut part: impl Iterator<Item = u32>,
    mut whole: impl Iterator<Item = u32>,
) -> bool {
    part.all(|candy| whole.any(|other| other == candy))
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
