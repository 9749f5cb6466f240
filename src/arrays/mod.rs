//! Boards that lie one after another in a slice of integers, as in a NumPy array.

mod bundled;
mod error;
mod integer;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

pub use error::ArrayError;
pub use integer::Integer;

use self::bundled::Bundled;
use crate::Corpus;
use candymill_base::error::{Error, field_name};
use candymill_base::json::number::CellProblem;
use candymill_board::generate::Maker;
use candymill_board::{
    BoardError, Bundle, CellValues, Fingerprinter, Grid, MAX_SIDE, Outcome, Rounds, Solver,
};
use candymill_game::{MAX_SWAPS_SIDE, Swap, SwapFinder, Trials};

/// Fewer boards seldom have enough swaps for a bundle.
const FEWEST_FOR_TRIALS: usize = 4;

/// Boards of one size, each in reading order. Its methods run on the calling thread, and all but
/// `trace` allocate nothing for a board; to use more cores, make one of these for each piece of the
/// slice.
///
/// ```
/// let cells: [u8; 8] = [1, 1, 1, 2, 3, 4, 4, 4];
/// let (mut stable, mut rounds, mut crushed) = ([0; 8], [0; 2], [0; 2]);
/// let boards = candymill::BoardArray::new(&cells, 1, 4, Default::default())?;
/// boards.stabilize(false, &mut stable, &mut rounds, &mut crushed)?;
/// assert_eq!((stable, crushed), ([0, 0, 0, 2, 3, 0, 0, 0], [3, 3]));
/// # Ok::<(), candymill::ArrayError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BoardArray<'a, T> {
    cells: &'a [T],
    rows: usize,
    cols: usize,
    values: CellValues,
}

impl<'a, T: Integer> BoardArray<'a, T> {
    /// Checks the size and the type. Cells are checked as they are used.
    pub fn new(
        cells: &'a [T],
        rows: usize,
        cols: usize,
        values: CellValues,
    ) -> Result<Self, ArrayError> {
        if rows.min(cols) == 0 {
            return Err(ArrayError::Shape(BoardError::Empty));
        }
        if rows.max(cols) > MAX_SIDE {
            return Err(ArrayError::Shape(BoardError::TooLarge));
        }
        if !cells.len().is_multiple_of(rows * cols) {
            return Err(ArrayError::Length);
        }
        if T::try_from(values.empty).is_err() {
            return Err(ArrayError::EmptyDoesNotFit);
        }
        Ok(Self { cells, rows, cols, values })
    }

    /// Writes the stable boards to `stable`, which is as long as the cells, and a count for each
    /// board to `rounds` and `crushed`.
    pub fn stabilize(
        &self,
        settle_first: bool,
        stable: &mut [T],
        rounds: &mut [i32],
        crushed: &mut [i32],
    ) -> Result<(), ArrayError> {
        let size = self.rows * self.cols;
        let count = self.count();
        if [stable.len(), rounds.len(), crushed.len()] != [self.cells.len(), count, count] {
            return Err(ArrayError::Length);
        }
        let mut solver = Solver::default();
        let mut bundled = None;
        if count >= Bundle::FEWEST_WORTHWHILE {
            bundled = Bundled::new((self.rows, self.cols), self.values, settle_first);
        }
        for first in (0..count).step_by(Bundle::CAPACITY) {
            let stable = &mut stable[first * size..];
            let counts = rounds[first..].iter_mut().zip(&mut crushed[first..]);
            if let Some(bundled) = &mut bundled
                && bundled.stabilize(&self.cells[first * size..], stable)
            {
                bundled.outcomes().zip(counts).for_each(|(outcome, counts)| note(outcome, counts));
                continue;
            }
            let boards = first..first + Bundle::CAPACITY;
            for ((board, counts), stable) in boards.zip(counts).zip(stable.chunks_mut(size)) {
                solver.load_with(|grid| self.read(board, grid))?;
                note(solver.stabilize(settle_first), counts);
                self.write(solver.grid(), stable);
            }
        }
        Ok(())
    }

    /// Writes, for each board and each [action](Swap), what stabilizing the board after that swap
    /// would do, or 0 if it is illegal.
    pub fn swaps(&self, rounds: &mut [i32], crushed: &mut [i32]) -> Result<(), ArrayError> {
        if self.rows.max(self.cols) > MAX_SWAPS_SIDE {
            return Err(ArrayError::TooLargeForSwaps);
        }
        let actions = Swap::count(self.rows, self.cols);
        if [rounds.len(), crushed.len()] != [self.count() * actions; 2] {
            return Err(ArrayError::Length);
        }
        rounds.fill(0);
        crushed.fill(0);
        let mut solver = Solver::default();
        let mut finder = SwapFinder::default();
        let mut trials = (self.count() >= FEWEST_FOR_TRIALS).then(Trials::default);
        // The board of each swap that is in the trials.
        let mut waiting = Vec::new();
        let mut write = |(board, (swap, outcome)): (usize, (Swap, Outcome))| {
            let at = board * actions + swap.action(self.rows, self.cols).unwrap_or(0);
            note(outcome, (&mut rounds[at], &mut crushed[at]));
        };
        for board in 0..self.count() {
            solver.load_with(|grid| self.read(board, grid))?;
            let swaps = finder.list(&mut solver).unwrap_or_default();
            match &mut trials {
                Some(trials) if Trials::can_take(&solver, swaps.len()) => {
                    if !trials.has_room_for(swaps.len()) {
                        waiting.drain(..).zip(trials.finish()).for_each(&mut write);
                    }
                    trials.add(&solver, swaps);
                    waiting.resize(waiting.len() + swaps.len(), board);
                }
                _ => finder.try_listed(&solver).iter().for_each(|&tried| write((board, tried))),
            }
        }
        if let Some(trials) = &mut trials {
            waiting.drain(..).zip(trials.finish()).for_each(write);
        }
        Ok(())
    }

    /// Writes each board's fingerprint, which ignores its colours' names and a left-right mirror.
    /// Formatted with `{:032x}`, it is the one of `candymill run --fingerprint`.
    ///
    /// ```
    /// let cells: [u8; 9] = [1, 1, 2, 5, 7, 7, 1, 2, 1];
    /// let mut fingerprints = [0; 3];
    /// let boards = candymill::BoardArray::new(&cells, 1, 3, Default::default())?;
    /// boards.fingerprints(&mut fingerprints)?;
    /// assert_eq!(fingerprints[0], fingerprints[1]);
    /// assert_ne!(fingerprints[0], fingerprints[2]);
    /// # Ok::<(), candymill::ArrayError>(())
    /// ```
    pub fn fingerprints(&self, fingerprints: &mut [u128]) -> Result<(), ArrayError> {
        if fingerprints.len() != self.count() {
            return Err(ArrayError::Length);
        }
        let mut grid = Grid::default();
        let mut fingerprinter = Fingerprinter::default();
        for (board, fingerprint) in fingerprints.iter_mut().enumerate() {
            self.read(board, &mut grid)?;
            *fingerprint = fingerprinter.of(&grid);
        }
        Ok(())
    }

    /// Steps through the cascade of the board with that number, until it ends or `each_round`
    /// breaks. That gets the row and column of every candy that a round removed, and the board
    /// after their fall, both in reading order.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    ///
    /// let cells: [u8; 6] = [7, 7, 1, 1, 1, 7];
    /// let boards = candymill::BoardArray::new(&cells, 6, 1, Default::default())?;
    /// let first = boards.trace(0, false, |removed, board| {
    ///     ControlFlow::Break((removed.len(), board.to_vec()))
    /// })?;
    /// assert_eq!(first, ControlFlow::Break((3, vec![0, 0, 0, 7, 7, 7])));
    /// # Ok::<(), candymill::ArrayError>(())
    /// ```
    pub fn trace<B>(
        &self,
        board: usize,
        settle_first: bool,
        mut each_round: impl FnMut(&[(usize, usize)], &[T]) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>, ArrayError> {
        if board >= self.count() {
            return Err(ArrayError::Length);
        }
        let mut solver = Solver::default();
        solver.load_with(|grid| self.read(board, grid))?;
        let mut rounds = Rounds::new(&mut solver, settle_first);
        let mut cells = vec![T::default(); self.rows * self.cols];
        while let Some(removed) = rounds.next() {
            self.write(rounds.solver.grid(), &mut cells);
            let flow = each_round(&removed, &cells);
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn write(&self, grid: &Grid, values: &mut [T]) {
        for (value, &cell) in values.iter_mut().zip(&grid.cells) {
            *value = T::wrapping_from(self.values.value(cell));
        }
    }

    fn count(&self) -> usize {
        self.cells.len() / (self.rows * self.cols)
    }

    fn read(&self, board: usize, grid: &mut Grid) -> Result<(), ArrayError> {
        let values = &self.cells[board * self.rows * self.cols..][..self.rows * self.cols];
        let cell =
            |value: T| i32::try_from(value.into()).ok().and_then(|value| self.values.cell(value));
        (grid.rows, grid.cols) = (self.rows, self.cols);
        grid.cells.clear();
        grid.cells.extend(values.iter().map(|&value| cell(value).unwrap_or(u32::MAX)));
        if !grid.cells.contains(&u32::MAX) {
            return Ok(());
        }
        let index = grid.cells.iter().take_while(|&&cell| cell != u32::MAX).count();
        let (row, col) = grid.position(index);
        let value = values[index].into();
        let problem = if value < 0 {
            CellProblem::Negative
        } else {
            CellProblem::TooLarge { largest: self.values.largest() }
        };
        let cause = problem.describe(&value.to_string(), field_name);
        Err(ArrayError::Cell { board, row, col, cause })
    }
}

#[inline]
fn note(outcome: Outcome, (rounds, crushed): (&mut i32, &mut i32)) {
    *rounds = outcome.rounds as i32;
    *crushed = outcome.crushed as i32;
}

impl Corpus {
    /// Writes its `count` boards from `start` on to `cells`, each in reading order, on the calling
    /// thread. `rows` and `cols` must each be one number, and `cells` exactly that long.
    ///
    /// ```
    /// let mut corpus = candymill::Corpus::default();
    /// corpus.count = 2;
    /// let mut cells = [0; 2 * 81];
    /// corpus.fill(&mut cells)?;
    /// assert_eq!(Some(cells[81] as u32), corpus.board(1)?.get(0, 0));
    /// # Ok::<(), candymill::Error>(())
    /// ```
    pub fn fill(&self, cells: &mut [i32]) -> Result<(), Error> {
        self.spec().validate().map_err(|error| error.worded(field_name))?;
        let size = (self.rows.start() * self.cols.start()) as usize;
        let has_one_size =
            self.rows.start() == self.rows.end() && self.cols.start() == self.cols.end();
        if !has_one_size || self.count.checked_mul(size as u64) != Some(cells.len() as u64) {
            return Err(Error::Request(ArrayError::Length.to_string()));
        }
        let mut maker = Maker::default();
        for (number, board) in (0..).zip(cells.chunks_mut(size)) {
            let grid = maker
                .make(&self.spec(), self.start + number)
                .map_err(|error| error.worded(field_name))?;
            for (value, &cell) in board.iter_mut().zip(&grid.cells) {
                *value = cell as i32;
            }
        }
        Ok(())
    }
}
