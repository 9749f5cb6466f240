//! A swap, and the one order of all swaps.

/// An exchange of two cells that share a side.
///
/// Swaps have one order everywhere: the vertical ones in reading order, then the horizontal ones.
/// A swap's place in that order is its *action* number.
///
/// ```
/// # use candymill_game as candymill;
/// use candymill::Swap;
///
/// assert_eq!(Swap::right(0, 1).cells(), [0, 1, 0, 2]);
/// assert_eq!(Swap::right(0, 1).action(2, 3), Some(4));
/// assert_eq!(Swap::all(2, 3).len(), 7);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Swap {
    pub is_horizontal: bool,
    /// Of the upper or left cell.
    pub row: usize,
    pub col: usize,
}

impl Swap {
    /// The cell at `row` and `col` with the one below it.
    pub fn down(row: usize, col: usize) -> Self {
        Self { is_horizontal: false, row, col }
    }

    /// The cell at `row` and `col` with the one to its right.
    pub fn right(row: usize, col: usize) -> Self {
        Self { is_horizontal: true, row, col }
    }

    /// Every swap of a board, legal or not, by action number.
    pub fn all(rows: usize, cols: usize) -> impl ExactSizeIterator<Item = Self> {
        (0..Self::count(rows, cols)).map(move |action| Self::of_action(action, rows, cols))
    }

    /// `[row, col, row2, col2]`, upper or left cell first.
    pub fn cells(self) -> [usize; 4] {
        let (row, col) = self.second();
        [self.row, self.col, row, col]
    }

    /// Its action number on a board of this size, or `None` if it leaves the board.
    pub fn action(self, rows: usize, cols: usize) -> Option<usize> {
        let (last_row, last_col) = self.second();
        if last_row >= rows || last_col >= cols {
            return None;
        }
        Some(if self.is_horizontal {
            (rows - 1) * cols + self.row * (cols - 1) + self.col
        } else {
            self.row * cols + self.col
        })
    }

    pub fn count(rows: usize, cols: usize) -> usize {
        rows.saturating_sub(1) * cols + rows * cols.saturating_sub(1)
    }

    /// Takes an action below [`Self::count`].
    pub fn of_action(action: usize, rows: usize, cols: usize) -> Self {
        match action.checked_sub((rows - 1) * cols) {
            None => Self::down(action / cols, action % cols),
            Some(place) => Self::right(place / (cols - 1), place % (cols - 1)),
        }
    }

    /// The swap that a bit of a plane stands for: that of its left or lower cell.
    #[inline(always)]
    pub fn of_bit(is_horizontal: bool, col: usize, height: usize, rows: usize) -> Self {
        Self { is_horizontal, row: rows - 1 - height - usize::from(!is_horizontal), col }
    }

    pub fn first(self) -> (usize, usize) {
        (self.row, self.col)
    }

    pub fn second(self) -> (usize, usize) {
        let across = usize::from(self.is_horizontal);
        (self.row.saturating_add(1 - across), self.col.saturating_add(across))
    }
}
