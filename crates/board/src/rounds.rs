//! A cascade, a round at a time.

use std::fmt;

use super::large::Progress;
use super::solver::Solver;

/// Steps through a board's cascade, from [`Board::rounds`](super::Board::rounds). Each item is the
/// row and column of every candy that a round removed, in reading order.
///
/// The board changes as the rounds go by. A round costs the columns that it touches, not the
/// whole board.
///
/// ```
/// # use candymill_board as candymill;
/// let mut board = candymill::Board::from_rows(&[[7], [7], [1], [1], [1], [7]])?;
/// let mut rounds = board.rounds();
/// assert_eq!(rounds.next(), Some(vec![(2, 0), (3, 0), (4, 0)]));
/// assert_eq!(rounds.to_rows(), [[0], [0], [0], [7], [7], [7]]);
/// assert_eq!(rounds.count(), 1);
/// assert_eq!(board.get(5, 0), Some(0));
/// # Ok::<(), candymill::BoardError>(())
/// ```
pub struct Rounds<'a> {
    pub solver: &'a mut Solver,
    progress: Option<Progress>,
    /// Indices in reading order of the cells that the last round removed, in any order.
    removed: Vec<u32>,
}

impl<'a> Rounds<'a> {
    pub fn new(solver: &'a mut Solver, settle_first: bool) -> Self {
        if settle_first {
            solver.settle();
        }
        Self { solver, progress: None, removed: Vec::new() }
    }

    /// Plays a round, and gives the number of candies that it removed: 0 once the board is stable.
    pub fn step(&mut self) -> usize {
        self.removed.clear();
        self.solver.step(&mut self.progress, &mut self.removed);
        self.removed.len()
    }

    /// The row and column of each cell that the last step removed, in reading order.
    pub fn removed(&mut self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.removed.sort_unstable();
        let (_, cols) = self.solver.size();
        self.removed.iter().map(move |&index| (index as usize / cols, index as usize % cols))
    }

    /// The cell at `row` and `col` after the rounds so far, or `None` outside the board.
    pub fn get(&self, row: usize, col: usize) -> Option<u32> {
        self.solver.get(row, col)
    }

    /// The cells after the rounds so far, top row first.
    pub fn to_rows(&self) -> Vec<Vec<u32>> {
        self.solver.to_grid().to_rows()
    }
}

impl Iterator for Rounds<'_> {
    type Item = Vec<(usize, usize)>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.step() == 0 {
            return None;
        }
        Some(self.removed().collect())
    }
}

impl fmt::Debug for Rounds<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rounds({:?})", self.to_rows())
    }
}
