//! [`Board`], the library's type for a single board.
//!
//! It is a thin public wrapper around a [`Solver`], which stores and stabilizes the cells.

use std::fmt;

use candymill_base::error::Error;
use candymill_board::{BoardError, Grid, MAX_CANDY, MAX_SIDE, Outcome, Rounds, Solver};
use candymill_game::{Swap, SwapFinder};

use crate::training::text;

/// A rectangle of cells, with row 0 on top. A cell is 0 if it is empty, and otherwise a candy from
/// 1 to 2147483647.
///
/// ```
/// use candymill::Board;
///
/// let mut board = Board::from_rows(&[[1, 2, 3], [4, 4, 4]])?;
/// let outcome = board.stabilize();
/// assert_eq!((outcome.rounds, outcome.crushed), (1, 3));
/// assert_eq!(board.to_rows(), [[0, 0, 0], [1, 2, 3]]);
/// # Ok::<(), candymill::BoardError>(())
/// ```
#[derive(Clone)]
pub struct Board(pub(crate) Solver);

impl Board {
    /// Builds a board from its rows, top row first.
    ///
    /// # Errors
    ///
    /// Returns a [`BoardError`] if there are no cells, if a side is longer than 4096, if the rows
    /// differ in length, or if a cell is larger than 2147483647.
    pub fn from_rows<R: AsRef<[u32]>>(rows: &[R]) -> Result<Self, BoardError> {
        let cols = rows.first().map_or(0, |row| row.as_ref().len());
        if rows.len().max(cols) > MAX_SIDE {
            return Err(BoardError::TooLarge);
        }
        let mut grid = Grid { rows: rows.len(), cols, cells: Vec::new() };
        for (row, cells) in rows.iter().map(R::as_ref).enumerate() {
            if cells.len() != cols {
                return Err(BoardError::Ragged { row, len: cells.len(), cols });
            }
            if let Some(col) = cells.iter().position(|&cell| cell > MAX_CANDY) {
                return Err(BoardError::CellTooLarge { row, col });
            }
            grid.cells.extend_from_slice(cells);
        }
        if cols == 0 {
            return Err(BoardError::Empty);
        }
        Ok(Self::from_grid(&grid))
    }

    pub(crate) fn from_grid(grid: &Grid) -> Self {
        let mut solver = Solver::default();
        solver.load(grid);
        Self(solver)
    }

    /// Returns the number of rows.
    pub fn rows(&self) -> usize {
        self.0.size().0
    }

    /// Returns the number of columns.
    pub fn cols(&self) -> usize {
        self.0.size().1
    }

    /// Returns the cell at `row` and `col`, or `None` if that is outside the board.
    pub fn get(&self, row: usize, col: usize) -> Option<u32> {
        self.0.get(row, col)
    }

    /// Returns a copy of the cells, top row first.
    pub fn to_rows(&self) -> Vec<Vec<u32>> {
        self.0.to_grid().to_rows()
    }

    /// Crushes runs of three or more equal candies, and lets candies fall, until no run is left. It
    /// works in place and does not allocate.
    ///
    /// Candies fall only after a crush, so on a board without a run, even those above a gap stay.
    pub fn stabilize(&mut self) -> Outcome {
        self.0.stabilize(false)
    }

    /// Returns an iterator that stabilizes the board one round at a time. See [`Rounds`].
    ///
    /// ```
    /// let mut board = candymill::Board::from_rows(&[[7], [7], [1], [1], [1], [7]])?;
    /// let mut rounds = board.rounds();
    /// assert_eq!(rounds.next(), Some(vec![(2, 0), (3, 0), (4, 0)]));
    /// assert_eq!(rounds.to_rows(), [[0], [0], [0], [7], [7], [7]]);
    /// assert_eq!(rounds.count(), 1);
    /// assert_eq!(board.get(5, 0), Some(0));
    /// # Ok::<(), candymill::BoardError>(())
    /// ```
    pub fn rounds(&mut self) -> Rounds<'_> {
        Rounds::new(&mut self.0, false)
    }

    /// Lets every candy fall, and crushes nothing.
    ///
    /// ```
    /// let mut board = candymill::Board::from_rows(&[[1, 0, 0], [0, 1, 0], [0, 0, 1]])?;
    /// assert_eq!(board.stabilize().rounds, 0);
    /// board.settle();
    /// assert_eq!(board.stabilize().rounds, 1);
    /// # Ok::<(), candymill::BoardError>(())
    /// ```
    pub fn settle(&mut self) {
        self.0.settle();
    }

    /// Returns the prompt that `candymill tasks` writes for this board. It states the rules, shows
    /// the board, and asks a language model for the stable board in answer tags.
    pub fn prompt(&self) -> String {
        text::prompt(&self.0.to_grid())
    }

    /// Returns the worked solution that `candymill tasks` writes for this board. It names each
    /// round's runs, shows the board after each fall, and ends in the tagged answer.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Request`] if the text would be longer than 64 MiB.
    ///
    /// # Examples
    ///
    /// ```
    /// let board = candymill::Board::from_rows(&[[1, 2, 3], [4, 4, 4]])?;
    /// assert!(board.prompt().contains("[1,2,3]\n[4,4,4]\n"));
    /// assert!(board.solution()?.ends_with("<answer>[[0,0,0],[1,2,3]]</answer>"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn solution(&self) -> Result<String, Error> {
        text::solution(&self.0.to_grid())
    }

    /// Returns the legal swaps in the order of their [numbers](Swap), each with the outcome of
    /// stabilizing the board after it. Returns `None` if the board has a side longer than 64.
    ///
    /// A swap is legal if both cells hold candies, of different colours, and afterwards at least
    /// one of the two is in a run.
    ///
    /// ```
    /// let swaps = candymill::Board::from_rows(&[[1, 2, 1], [3, 1, 3]])?.swaps().unwrap();
    /// let (swap, outcome) = swaps[0];
    /// assert_eq!((swaps.len(), swap.cells(), outcome.crushed), (1, [0, 1, 1, 1], 3));
    /// # Ok::<(), candymill::BoardError>(())
    /// ```
    pub fn swaps(&self) -> Option<Vec<(Swap, Outcome)>> {
        SwapFinder::default().find(&mut self.0.clone()).map(<[_]>::to_vec)
    }
}

// Boards are compared by their cells, because a solver can store equal boards in different ways.
impl PartialEq for Board {
    fn eq(&self, other: &Self) -> bool {
        self.to_rows() == other.to_rows()
    }
}

impl Eq for Board {}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Board({:?})", self.to_rows())
    }
}
