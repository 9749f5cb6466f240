//! [`BoardArray`], for many boards of one size that lie one after another in a slice of integers,
//! as they do in a NumPy array.
//!
//! Small boards with small values take a fast path, which stabilizes 256 of them at once in a
//! [`BitSlicedBatch`]. The fast path only accepts or declines. Boards that it declines go through a
//! [`Solver`] one by one, and only that route reports a cell that is out of range.

#[cfg(test)]
mod tests;

use std::ops::{BitOr, ControlFlow};

use candymill_base::error::field_name;
use candymill_base::json::CellError;
use candymill_board::tile::SIDE;
use candymill_board::{
    BitSlicedBatch, BoardError, CellValues, Cpu, Fingerprinter, Grid, MAX_SIDE, Outcome, Rounds,
    Solver,
};
use candymill_game::{MAX_SWAPS_SIDE, Swap, SwapBatch, SwapFinder};

/// The fewest boards whose swaps are tried in bit-sliced batches. Fewer boards seldom have enough
/// swaps to make a batch worthwhile.
const MIN_BOARDS_TO_BATCH_SWAPS: usize = 4;

/// A view of a slice as boards of one size, each in reading order.
///
/// Its methods run on the calling thread, and all but `trace` allocate nothing per board. To use
/// more cores, split the slice and make a `BoardArray` for each part.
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
    /// Returns a view of `cells` as boards of `rows` by `cols`, with empty cells and holes marked
    /// as `values` says. The cells themselves are not checked until they are used.
    ///
    /// # Errors
    ///
    /// - [`ArrayError::Shape`] if a side is 0 or longer than 4096.
    /// - [`ArrayError::Length`] if `cells` is not a whole number of boards.
    /// - [`ArrayError::EmptyDoesNotFit`] if `T` cannot hold the value of an empty cell.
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

    /// Stabilizes every board. Writes the stable boards to `stable`, and each board's number of
    /// rounds and of crushed candies to `rounds` and `crushed`. With `settle_first`, candies above
    /// an empty cell fall before the first round.
    ///
    /// # Errors
    ///
    /// - [`ArrayError::Length`] unless `stable` is as long as the cells, and `rounds` and `crushed`
    ///   have an entry for each board.
    /// - [`ArrayError::Cell`] for the first bad cell. The results may then be partly written.
    pub fn stabilize(
        &self,
        settle_first: bool,
        stable: &mut [T],
        rounds: &mut [i32],
        crushed: &mut [i32],
    ) -> Result<(), ArrayError> {
        let area = self.rows * self.cols;
        let count = self.count();
        if [stable.len(), rounds.len(), crushed.len()] != [self.cells.len(), count, count] {
            return Err(ArrayError::Length);
        }
        let mut solver = Solver::default();
        let mut fast_path = None;
        if count >= BitSlicedBatch::MIN_WORTHWHILE_LEN {
            fast_path = BitSlicedPath::new((self.rows, self.cols), self.values, settle_first);
        }
        for first in (0..count).step_by(BitSlicedBatch::CAPACITY) {
            let stable = &mut stable[first * area..];
            let counts = rounds[first..].iter_mut().zip(&mut crushed[first..]);
            if let Some(fast_path) = &mut fast_path
                && fast_path.stabilize(&self.cells[first * area..], stable)
            {
                fast_path
                    .batch
                    .outcomes()
                    .zip(counts)
                    .for_each(|(outcome, counts)| store_outcome(outcome, counts));
                continue;
            }
            let boards = first..first + BitSlicedBatch::CAPACITY;
            for ((board, counts), stable) in boards.zip(counts).zip(stable.chunks_mut(area)) {
                solver.load_with(|grid| self.read_board(board, grid))?;
                store_outcome(solver.stabilize(settle_first), counts);
                self.write_board(solver.grid(), stable);
            }
        }
        Ok(())
    }

    /// Tries every swap of every board. For each board in turn and each *action*, the number of a
    /// [`Swap`], writes the rounds and crushed candies of stabilizing the board after that swap, or
    /// 0 if the swap is illegal.
    ///
    /// # Errors
    ///
    /// - [`ArrayError::TooLargeForSwaps`] if a side is longer than 64.
    /// - [`ArrayError::Length`] unless `rounds` and `crushed` have an entry for each action of each
    ///   board.
    /// - [`ArrayError::Cell`] for the first bad cell. The results may then be partly written.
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
        let mut swap_batch = (self.count() >= MIN_BOARDS_TO_BATCH_SWAPS).then(SwapBatch::default);
        // The index of the board of each swap in `swap_batch`.
        let mut owners = Vec::new();
        let mut write = |(board, (swap, outcome)): (usize, (Swap, Outcome))| {
            let at = board * actions + swap.action(self.rows, self.cols).unwrap_or(0);
            store_outcome(outcome, (&mut rounds[at], &mut crushed[at]));
        };
        for board in 0..self.count() {
            solver.load_with(|grid| self.read_board(board, grid))?;
            let swaps = finder.list(&mut solver).unwrap_or_default();
            match &mut swap_batch {
                Some(swap_batch) if SwapBatch::accepts(&solver, swaps.len()) => {
                    if !swap_batch.has_room_for(swaps.len()) {
                        owners.drain(..).zip(swap_batch.finish()).for_each(&mut write);
                    }
                    swap_batch.add(&solver, swaps);
                    owners.resize(owners.len() + swaps.len(), board);
                }
                _ => finder.try_listed(&solver).iter().for_each(|&tried| write((board, tried))),
            }
        }
        if let Some(swap_batch) = &mut swap_batch {
            owners.drain(..).zip(swap_batch.finish()).for_each(write);
        }
        Ok(())
    }

    /// Writes each board's fingerprint, a hash that ignores its colours' names and a left-right
    /// mirror. Formatted with `{:032x}`, it is what `candymill run --fingerprint` writes.
    ///
    /// # Errors
    ///
    /// - [`ArrayError::Length`] unless `fingerprints` has an entry for each board.
    /// - [`ArrayError::Cell`] for the first bad cell.
    ///
    /// # Examples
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
            self.read_board(board, &mut grid)?;
            *fingerprint = fingerprinter.fingerprint(&grid);
        }
        Ok(())
    }

    /// Steps through the cascade of the board at index `board`, until it ends or `each_round`
    /// breaks.
    ///
    /// `each_round` is called with the row and column of every candy that a round removed, and with
    /// the board after the fall that follows. Both are in reading order.
    ///
    /// # Errors
    ///
    /// - [`ArrayError::Length`] if there is no board at that index.
    /// - [`ArrayError::Cell`] if that board has a bad cell.
    ///
    /// # Examples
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
        solver.load_with(|grid| self.read_board(board, grid))?;
        let mut rounds = Rounds::new(&mut solver, settle_first);
        let mut cells = vec![T::default(); self.rows * self.cols];
        while let Some(removed) = rounds.next() {
            self.write_board(rounds.solver.grid(), &mut cells);
            let flow = each_round(&removed, &cells);
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Writes the cells of `grid` to `values`, in the caller's numbering.
    fn write_board(&self, grid: &Grid, values: &mut [T]) {
        for (value, &cell) in values.iter_mut().zip(&grid.cells) {
            *value = T::wrapping_from(self.values.value(cell));
        }
    }

    fn count(&self) -> usize {
        self.cells.len() / (self.rows * self.cols)
    }

    /// Loads the board at index `board` into `grid`. Fails at its first bad cell.
    fn read_board(&self, board: usize, grid: &mut Grid) -> Result<(), ArrayError> {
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
            CellError::Negative
        } else {
            CellError::TooLarge { largest: self.values.largest() }
        };
        let cause = problem.describe(&value.to_string(), field_name);
        Err(ArrayError::Cell { board, row, col, cause })
    }
}

#[inline]
fn store_outcome(outcome: Outcome, (rounds, crushed): (&mut i32, &mut i32)) {
    *rounds = outcome.rounds as i32;
    *crushed = outcome.crushed as i32;
}

/// An error in the boards of a [`BoardArray`], or in the slices for its results.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArrayError {
    /// The boards have no cells, or a side longer than 4096.
    #[error(transparent)]
    Shape(BoardError),
    /// A slice does not have the length that the boards call for.
    #[error("a slice's length does not fit the number of boards and their size")]
    Length,
    /// The cells' type cannot hold the value of an empty cell.
    #[error(
        "the array's type cannot hold the value of `empty`; convert it to a signed or wider one"
    )]
    EmptyDoesNotFit,
    /// The boards have a side longer than 64, which is the limit for listing swaps.
    #[error("the boards have a side longer than {MAX_SWAPS_SIDE}, the limit for listing swaps")]
    TooLargeForSwaps,
    /// A cell is not a candy, an empty cell or a hole. The board, row and column count from 0.
    #[error("board {board}, row {row}, column {col}: {cause}")]
    #[non_exhaustive]
    Cell {
        /// The index of the first board with such a cell.
        board: usize,
        /// The cell's row.
        row: usize,
        /// The cell's column.
        col: usize,
        /// A description of what is wrong with the cell.
        cause: String,
    },
}

/// A type that the cells of a [`BoardArray`] may have: `u8` to `u64`, or `i8` to `i64`. The trait
/// is sealed, so no other type can implement it.
pub trait Integer: Sealed {}

/// The operations behind [`Integer`]. Other crates cannot name this trait, so cannot implement it.
pub trait Sealed: Copy + Default + Ord + Into<i128> + TryFrom<i32> + BitOr<Output = Self> {
    /// Converts `value` as an `as` cast does, dropping any bits that do not fit.
    fn wrapping_from(value: i32) -> Self;

    /// Returns this value plus `offset`, wrapping on overflow.
    fn with_offset(self, offset: u8) -> Self;

    /// Returns the two slices as bytes if this type is `u8`, and otherwise `None`.
    fn as_byte_slices<'a>(_: &'a [Self], _: &'a mut [Self]) -> Option<(&'a [u8], &'a mut [u8])> {
        None
    }
}

macro_rules! integers {
    ($($integer:ty { $($own_methods:item)* })*) => {$(
        impl Integer for $integer {}

        impl Sealed for $integer {
            #[inline(always)]
            fn wrapping_from(value: i32) -> Self {
                value as Self
            }

            #[inline(always)]
            fn with_offset(self, offset: u8) -> Self {
                self.wrapping_add(offset as Self)
            }

            $($own_methods)*
        }
    )*};
}

integers! {
    u8 {
        fn as_byte_slices<'a>(from: &'a [u8], to: &'a mut [u8]) -> Option<(&'a [u8], &'a mut [u8])> {
            Some((from, to))
        }
    }
    i8 {} u16 {} i16 {} u32 {} i32 {} u64 {} i64 {}
}

/// The fast path of [`BoardArray::stabilize`], which passes small boards through a bit-sliced batch
/// as one byte per cell.
pub struct BitSlicedPath {
    size: (usize, usize),
    /// The amount that is added to a value to get its cell.
    offset: u8,
    settle_first: bool,
    pub batch: BitSlicedBatch,
    /// Space for a batch of boards followed by their stable boards. It is used when the caller's
    /// cells are not bytes, or are too few to be read in place.
    bytes: Vec<u8>,
}

impl BitSlicedPath {
    /// Returns `None` unless the boards fit a bit-sliced batch, and one offset turns every value
    /// into its cell. One does if the empty value is 0, or is -1 while 0 is a colour.
    pub fn new(size: (usize, usize), values: CellValues, settle_first: bool) -> Option<Self> {
        let offset = values.offset() as u8;
        if size.0.max(size.1) > SIDE || i32::from(offset) != -values.empty {
            return None;
        }
        Some(Self {
            size,
            offset,
            settle_first,
            batch: BitSlicedBatch::default(),
            bytes: Vec::new(),
        })
    }

    /// Stabilizes as many of the first `boards` as a batch holds, and writes them to `stable`.
    /// Returns `false` to decline, if a cell is too large for a batch. The rest of `stable` may be
    /// overwritten with anything.
    pub fn stabilize<T: Integer>(&mut self, boards: &[T], stable: &mut [T]) -> bool {
        let Self { size, offset, settle_first, ref mut batch, ref mut bytes } = *self;
        let cells = BitSlicedBatch::CAPACITY * size.0 * size.1;
        let padded_len = cells + BitSlicedBatch::BYTE_SLACK;
        if let Some((boards, stable)) = T::as_byte_slices(boards, stable)
            && boards.len() >= padded_len
        {
            debug_assert_eq!(offset, 0, "bytes have no negative value for an empty cell");
            return batch.stabilize_bytes(Cpu::best(), size, settle_first, boards, stable);
        }
        let boards = &boards[..boards.len().min(cells)];
        bytes.resize(2 * padded_len, 0);
        let (before, after) = bytes.split_at_mut(padded_len);
        before[boards.len()..].fill(0);
        let fits = narrow(boards, offset, before)
            && batch.stabilize_bytes(Cpu::best(), size, settle_first, before, after);
        if fits {
            for (value, &cell) in stable.iter_mut().zip(&after[..cells]) {
                *value = T::wrapping_from(i32::from(cell) - i32::from(offset));
            }
        }
        fits
    }
}

/// Converts `values` to cells of one byte by adding `offset`, and returns whether they all fit.
fn narrow<T: Integer>(values: &[T], offset: u8, cells: &mut [u8]) -> bool {
    // The loop has no early exit, so that the compiler vectorizes it.
    let mut bits = T::default();
    for (byte, &value) in cells.iter_mut().zip(values) {
        let cell = value.with_offset(offset);
        bits = bits | cell;
        *byte = cell.into() as u8;
    }
    u8::try_from(bits.into()).is_ok()
}
