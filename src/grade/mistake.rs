//! Names the mistake behind a wrong answer, by trying the usual wrong rules.

use candymill_board::scalar::Direction::{self, Columns, Rows};
use candymill_board::{Grid, HOLE, Rounds, Solver, scalar};

/// An answer of the right size has the first of these that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mistake {
    Unchanged,
    StoppedEarly,
    SettleRule,
    RowsFirst,
    ColumnsFirst,
    Invented,
    NotFallen,
    RunLeft,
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

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mistake| mistake.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.wording().0
    }

    /// To follow "the answer". It is a guess: other slips can give the same board.
    pub fn meaning(self) -> String {
        format!("is consistent with {}", self.wording().1)
    }

    fn wording(self) -> (&'static str, &'static str) {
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

/// Keeps its buffers from board to board.
#[derive(Default)]
pub struct Explainer {
    trial: Solver,
    grid: Grid,
}

impl Explainer {
    /// Takes an `answer` of the right size that is not the `stable` board of `input`.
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
        self.trial.load(input);
        self.trial.stabilize(!settle_first);
        if self.trial.grid() == answer {
            return Mistake::SettleRule;
        }
        if self.comes_of_clearing([Rows, Columns], input, answer, settle_first) {
            return Mistake::RowsFirst;
        }
        if self.comes_of_clearing([Columns, Rows], input, answer, settle_first) {
            return Mistake::ColumnsFirst;
        }
        let is_from_input = |col| is_subsequence(candies_of(answer, col), candies_of(input, col));
        if !(0..input.cols).all(is_from_input) {
            return Mistake::Invented;
        }
        if answer.has_floating_candy() && !stable.has_floating_candy() {
            return Mistake::NotFallen;
        }
        self.grid.copy_from(answer);
        if scalar::mark(&mut self.grid) { Mistake::RunLeft } else { Mistake::Other }
    }

    fn is_after_some_round(&mut self, input: &Grid, answer: &Grid, settle_first: bool) -> bool {
        self.trial.load(input);
        let mut rounds = Rounds::new(&mut self.trial, settle_first);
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

    /// Whether the answer comes of removing the runs of one direction before looking at the other.
    fn comes_of_clearing(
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

fn candies_of(grid: &Grid, col: usize) -> impl Iterator<Item = u32> {
    grid.cells[col..].iter().step_by(grid.cols).copied().filter(|cell| (cell & !HOLE) != 0)
}

fn is_subsequence(
    mut part: impl Iterator<Item = u32>,
    mut whole: impl Iterator<Item = u32>,
) -> bool {
    part.all(|candy| whole.any(|other| other == candy))
}
