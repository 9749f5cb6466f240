//! The board that the tuned kernels work on, stored as bit planes.

mod planes;
pub(crate) mod tile;

use std::fmt;

pub(crate) use planes::{BAND_ROWS, GROUP_COLS, Planes, Quad};

use crate::cpu::Cpu;
use crate::grid::{Grid, MAX_CANDY, MAX_SIDE};
use crate::kernel::{self, Outcome};

/// A rectangle of cells, row 0 on top. 0 is an empty cell; 1 to 2147483647 are candies.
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
pub struct Board(pub(crate) Planes);

/// Why some rows are not a [`Board`]. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BoardError {
    /// There are no rows, or no columns.
    #[error("the board has no cells")]
    Empty,
    /// There are more than 4096 rows or columns.
    #[error("the board has a side longer than the limit of {MAX_SIDE}")]
    TooLarge,
    /// A row is not as long as the first.
    #[error("ragged rows: row {row} has length {len}, but row 0 has length {cols}")]
    #[non_exhaustive]
    Ragged {
        /// The first such row.
        row: usize,
        /// Its length.
        len: usize,
        /// The length of row 0.
        cols: usize,
    },
    /// A cell is larger than 2147483647.
    #[error("row {row}, column {col}: the cell is larger than the largest candy, {MAX_CANDY}")]
    #[non_exhaustive]
    CellTooLarge {
        /// The cell's row.
        row: usize,
        /// The cell's column.
        col: usize,
    },
}

impl Board {
    /// Builds a board from its rows, top row first.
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
        let mut planes = Planes::default();
        planes.load(Cpu::best(), grid);
        Self(planes)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.0.cols
    }

    /// The cell at `row` and `col`, or `None` outside the board.
    pub fn get(&self, row: usize, col: usize) -> Option<u32> {
        (row < self.rows() && col < self.cols()).then(|| self.0.cell(row, col))
    }

    /// The cells, top row first.
    pub fn to_rows(&self) -> Vec<Vec<u32>> {
        let mut grid = Grid::default();
        self.0.store(Cpu::best(), &mut grid);
        grid.to_rows()
    }

    /// Crushes runs and lets candies fall until no run is left, in place and without allocating.
    ///
    /// Candies fall only after a crush, so floating candies that form no run stay where they are.
    pub fn stabilize(&mut self) -> Outcome {
        kernel::stabilize(Cpu::best(), &mut self.0, false)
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
        kernel::settle(Cpu::best(), &mut self.0);
    }
}

// By cells, because equal boards can differ in their number of planes.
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
