//! A board as a plain array of cells, and the meaning of the numbers in it.
//!
//! Inside candymill, a cell is 0 if it is empty, [`HOLE`] if it is not part of the board, and
//! otherwise the colour of its candy, from 1 to [`MAX_CANDY`]. Datasets may use other *values* for
//! the same things, such as -1 for an empty cell. [`CellValues`] converts between values and cells.

use candymill_base::error::{Error, Naming, field_name};

/// The most rows, and the most columns, that a board may have.
pub const MAX_SIDE: usize = 4096;

/// The largest candy. It leaves a cell's top bit free for the scalar kernel to mark runs with.
pub const MAX_CANDY: u32 = i32::MAX as u32;

/// The cell for a hole, which is not part of the board. `cell & !HOLE` is 0 for both a hole and an
/// empty cell.
pub const HOLE: u32 = 1 << 31;

/// A board as one number a cell. The scalar reference works on this form, as does all code that
/// visits single cells.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grid {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
    /// The `rows * cols` cells in reading order, with row 0 on top.
    pub cells: Vec<u32>,
}

impl Grid {
    /// Makes this an empty board of the given size.
    #[inline]
    pub fn reset(&mut self, rows: usize, cols: usize) {
        (self.rows, self.cols) = (rows, cols);
        self.cells.clear();
        self.cells.resize(rows * cols, 0);
    }

    /// Makes this a copy of `other`. Unlike the derived `clone_from`, it reuses the allocation.
    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        (self.rows, self.cols) = (other.rows, other.cols);
        self.cells.clone_from(&other.cells);
    }

    /// Iterates over the rows from the top. Panics if the grid has no columns.
    #[inline]
    pub fn iter_rows(&self) -> impl Iterator<Item = &[u32]> {
        self.cells.chunks_exact(self.cols)
    }

    /// Returns a copy of the rows, top row first.
    pub fn to_rows(&self) -> Vec<Vec<u32>> {
        self.iter_rows().map(<[u32]>::to_vec).collect()
    }

    /// Returns the largest candy, or 0 if there is none.
    #[inline(always)]
    pub fn largest_candy(&self) -> u32 {
        self.cells.iter().fold(0, |largest, &cell| largest.max(cell & !HOLE))
    }

    /// Returns the number of holes.
    #[inline(always)]
    pub fn holes(&self) -> usize {
        self.cells.iter().map(|&cell| u32::from(cell == HOLE)).sum::<u32>() as usize
    }

    /// Returns the number of candies.
    #[inline]
    pub fn candies(&self) -> usize {
        self.cells.iter().filter(|&&cell| (cell & !HOLE) != 0).count()
    }

    /// Whether a candy is anywhere above an empty cell.
    pub fn has_floating_candy(&self) -> bool {
        (0..self.cols).any(|col| {
            let column = self.cells[col..].iter().step_by(self.cols);
            column.skip_while(|&&cell| (cell & !HOLE) == 0).any(|&cell| cell == 0)
        })
    }

    /// Exchanges two cells, each given as a row and a column.
    #[inline]
    pub fn exchange(&mut self, a: (usize, usize), b: (usize, usize)) {
        self.cells.swap(a.0 * self.cols + a.1, b.0 * self.cols + b.1);
    }

    /// Returns the row and column of `cells[index]`.
    #[inline]
    pub fn position(&self, index: usize) -> (usize, usize) {
        (index / self.cols, index % self.cols)
    }
}

/// The reason why some rows of numbers are not a valid board. Rows and columns count from 0.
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
    Ragged {
        /// The first row whose length differs.
        row: usize,
        /// The length of that row.
        len: usize,
        /// The length of row 0.
        cols: usize,
    },
    /// A cell is larger than 2147483647.
    #[error("row {row}, column {col}: the cell is larger than the largest candy, {MAX_CANDY}")]
    CellTooLarge {
        /// The cell's row.
        row: usize,
        /// The cell's column.
        col: usize,
    },
}

/// The values that mark an empty cell and a hole. Every other value from 0 up is a candy.
///
/// A hole is not part of the board: it never moves or matches, runs do not cross it, and candies
/// fall through it. By default 0 is empty, and there are no holes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CellValues {
    /// The value of an empty cell, which is 0 or negative.
    #[doc(hidden)]
    pub empty: i32,
    /// The value of a hole, which is 0 or negative, if boards may have holes.
    #[doc(hidden)]
    pub hole: Option<i32>,
}

impl CellValues {
    /// The values that levels and their games use: 0 is empty, and -1 is a hole.
    #[doc(hidden)]
    pub const FOR_LEVELS: Self = Self { empty: 0, hole: Some(-1) };

    /// Returns the values in which `empty` marks an empty cell, and `hole`, if given, marks a hole.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Request`] if either value is positive, or if the two are equal.
    pub fn new(empty: i32, hole: Option<i32>) -> Result<Self, Error> {
        Self::checked(empty, hole).map_err(|error| error.into_error(field_name))
    }

    /// Does the checks of [`Self::new`], but fails with an error that the caller can word with its
    /// own names for the settings.
    #[doc(hidden)]
    pub fn checked(empty: i32, hole: Option<i32>) -> Result<Self, ValuesError> {
        for (setting, value) in [("empty", empty), ("hole", hole.unwrap_or(0))] {
            if value > 0 {
                return Err(ValuesError::Positive { setting, value });
            }
        }
        if hole == Some(empty) {
            return Err(ValuesError::Same(empty));
        }
        Ok(Self { empty, hole })
    }

    /// Whether values and cells are the same numbers, so that nothing needs converting.
    #[doc(hidden)]
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.empty == 0 && self.hole.is_none()
    }

    /// Returns the number to add to a candy's value to get its cell: 1 if the value 0 is a colour,
    /// and otherwise 0.
    #[doc(hidden)]
    #[inline(always)]
    pub fn offset(self) -> u32 {
        u32::from(self.empty != 0 && self.hole != Some(0))
    }

    /// Returns the largest value that a candy may have.
    #[doc(hidden)]
    #[inline]
    pub fn largest(self) -> u32 {
        MAX_CANDY - self.offset()
    }

    /// Returns the cell that a value stands for, or `None` if it stands for none.
    #[doc(hidden)]
    #[inline(always)]
    pub fn cell(self, value: i32) -> Option<u32> {
        if value == self.empty {
            Some(0)
        } else if Some(value) == self.hole {
            Some(HOLE)
        } else if value as u32 <= self.largest() {
            Some(value as u32 + self.offset())
        } else {
            None
        }
    }

    /// Converts values, which are `i32`s cast to `u32`, into cells in place. Returns whether all
    /// were valid. An invalid one becomes `u32::MAX`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn to_cells(self, values: &mut [u32]) -> bool {
        // The loop has no early exit, so that the compiler can vectorize it.
        let mut all_known = true;
        for value in values {
            let cell = self.cell(*value as i32).unwrap_or(u32::MAX);
            all_known &= cell != u32::MAX;
            *value = cell;
        }
        all_known
    }

    /// Returns the value that stands for a cell. If holes have no value, a hole is written as an
    /// empty cell.
    #[doc(hidden)]
    #[inline(always)]
    pub fn value(self, cell: u32) -> i32 {
        match cell {
            0 => self.empty,
            HOLE => self.hole.unwrap_or(self.empty),
            candy => (candy - self.offset()) as i32,
        }
    }
}

/// The reason why two values cannot mark an empty cell and a hole.
pub enum ValuesError {
    /// The setting `empty` or `hole` has a positive value, which would be a candy.
    Positive { setting: &'static str, value: i32 },
    /// Both settings have this value.
    Same(i32),
}

impl ValuesError {
    /// Converts this into an [`Error::Request`] whose message spells each setting through `name`.
    pub fn into_error(self, name: Naming) -> Error {
        Error::Request(match self {
            Self::Positive { setting, value } => {
                format!("{} must be 0 or negative, not {value}", name(setting))
            }
            Self::Same(value) => {
                format!("{} and {} are both {value}; they must differ", name("hole"), name("empty"))
            }
        })
    }
}
