//! The functions on arrays of boards. Each takes C-contiguous arrays, and fills arrays that Python
//! has allocated for the results. The boards are cut into jobs of about a millisecond, which
//! [`threads::run`] spreads over the cores.
//!
//! `marks` is always the pair of the values `empty` and `hole`.

use std::ops::RangeInclusive;

use candymill::{ArrayError, BoardArray, CellValues, Corpus, Integer, Swap};
use numpy::{
    Element, PyArrayDyn, PyArrayMethods, PyReadwriteArrayDyn, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::{cell_values, threads, value_error};

/// The range of the number of cells in one job of `stabilize`. Large jobs are better: with small
/// ones, threads meet in the same new huge page of the results, and each of them then clears a
/// page.
const STABILIZE_CELLS: RangeInclusive<usize> = 1 << 19..=1 << 23;
/// The number of cells in one job of `swaps`.
const SWAPS_CELLS: usize = 1 << 14;
/// The number of cells in one job of `fingerprint`.
const FINGERPRINT_CELLS: usize = 1 << 16;
/// The number of cells in one job of `generate`, for boards that need no search.
const GENERATE_CELLS: usize = 1 << 18;

/// The number of hex digits in a fingerprint.
const DIGITS: usize = 32;

type Counts<'py> = PyReadwriteArrayDyn<'py, i32>;

/// The position of a chunk of boards in the caller's array: the number of the chunk's first board,
/// and the array's shape without its rows and columns. Errors need it to name a board.
type Origin = (usize, Vec<usize>);

/// Calls a generic function with `boards` as an array of its own integer type.
macro_rules! by_type {
    ($boards:ident => $call:expr) => {
        by_type!($boards => $call; u8 i64 i32 i8 u16 i16 u32 u64)
    };
    ($boards:ident => $call:expr; $($integer:ty)*) => {{
        $(if let Ok($boards) = $boards.cast::<PyArrayDyn<$integer>>() {
            return $call;
        })*
        Err(PyTypeError::new_err("boards must hold integers"))
    }};
}

/// An array of shape `(..., rows, cols)`, to be cut into jobs.
struct Boards<'a, T> {
    cells: &'a [T],
    origin: Origin,
    rows: usize,
    cols: usize,
    values: CellValues,
}

impl<'a, T: Integer> Boards<'a, T> {
    fn new(cells: &'a [T], shape: &[usize], origin: Origin, values: CellValues) -> PyResult<Self> {
        let &[.., rows, cols] = shape else {
            return Err(value_error("boards must have the shape (..., rows, cols)"));
        };
        BoardArray::new(cells, rows, cols, values).map_err(value_error)?;
        Ok(Self { cells, origin, rows, cols, values })
    }

    /// Calls `work` on up to `count` boards, starting at number `first`. An error names the bad
    /// board by its index in the caller's array.
    fn with_range(
        &self,
        first: usize,
        count: usize,
        work: impl FnOnce(BoardArray<'_, T>) -> Result<(), ArrayError>,
    ) -> PyResult<()> {
        let size = self.rows * self.cols;
        let rest = &self.cells[first * size..];
        let part = &rest[..rest.len().min(count * size)];
        let (start, leading) = &self.origin;
        BoardArray::new(part, self.rows, self.cols, self.values)
            .and_then(work)
            .map_err(|error| array_error(error, start + first, leading))
    }
}

/// Converts an error into a `ValueError`. The error's board counts from number `first` of an array
/// whose shape, without its rows and columns, is `leading`.
pub fn array_error(error: ArrayError, first: usize, leading: &[usize]) -> PyErr {
    match error {
        ArrayError::Cell { board, row, col, cause, .. } => {
            let board = board_name(first + board, leading);
            value_error(format!("{board}row {row}, column {col}: {cause}"))
        }
        other => value_error(other),
    }
}

/// Returns the start of a message, such as `board [3, 7], `, or nothing if there is only one board.
fn board_name(mut flat: usize, leading: &[usize]) -> String {
    let mut index = vec![0; leading.len()];
    for (place, len) in index.iter_mut().zip(leading).rev() {
        *place = flat % len;
        flat /= len;
    }
    if index.is_empty() { String::new() } else { format!("board {index:?}, ") }
}

/// Stabilizes each board, and fills `results` with the stable boards, rounds and crushed candies.
#[pyfunction]
pub fn stabilize(
    boards: &Bound<'_, PyUntypedArray>,
    origin: Origin,
    results: (Bound<'_, PyUntypedArray>, Counts<'_>, Counts<'_>),
    settle_first: bool,
    marks: (i32, Option<i32>),
    threads: usize,
) -> PyResult<()> {
    let values = cell_values(marks)?;
    by_type!(boards => stabilize_typed(boards, origin, results, settle_first, values, threads))
}

fn stabilize_typed<T: Integer + Element>(
    array: &Bound<'_, PyArrayDyn<T>>,
    origin: Origin,
    (stable, mut rounds, mut crushed): (Bound<'_, PyUntypedArray>, Counts<'_>, Counts<'_>),
    settle_first: bool,
    values: CellValues,
    threads: usize,
) -> PyResult<()> {
    let cells = array.try_readonly()?;
    let mut stable = stable.cast::<PyArrayDyn<T>>()?.try_readwrite()?;
    let boards = Boards::new(cells.as_slice()?, array.shape(), origin, values)?;
    let job_cells = threads::job_size(boards.cells.len(), threads, STABILIZE_CELLS);
    let count = job_cells.div_ceil(boards.rows * boards.cols);
    let stable = stable.as_slice_mut()?.chunks_mut(count * boards.rows * boards.cols);
    let rounds = rounds.as_slice_mut()?.chunks_mut(count);
    let crushed = crushed.as_slice_mut()?.chunks_mut(count);
    let jobs = stable.zip(rounds.zip(crushed)).enumerate();
    threads::run(array.py(), threads, jobs, |(job, (stable, (rounds, crushed)))| {
        boards.with_range(job * count, count, |part| {
            part.stabilize(settle_first, stable, rounds, crushed)
        })
    })
}

/// Fills `results` with the rounds and crushed candies of each action on each board.
#[pyfunction]
pub fn swaps(
    boards: &Bound<'_, PyUntypedArray>,
    origin: Origin,
    results: (Counts<'_>, Counts<'_>),
    marks: (i32, Option<i32>),
    threads: usize,
) -> PyResult<()> {
    by_type!(boards => swaps_typed(boards, origin, results, cell_values(marks)?, threads))
}

fn swaps_typed<T: Integer + Element>(
    array: &Bound<'_, PyArrayDyn<T>>,
    origin: Origin,
    (mut rounds, mut crushed): (Counts<'_>, Counts<'_>),
    values: CellValues,
    threads: usize,
) -> PyResult<()> {
    let cells = array.try_readonly()?;
    let boards = Boards::new(cells.as_slice()?, array.shape(), origin, values)?;
    let count = SWAPS_CELLS.div_ceil(boards.rows * boards.cols);
    let actions = Swap::all(boards.rows, boards.cols).len();
    if rounds.is_empty() {
        // There is nothing to fill, but the boards may still be bad.
        return boards.with_range(0, boards.cells.len(), |all| all.swaps(&mut [], &mut []));
    }
    let rounds = rounds.as_slice_mut()?.chunks_mut(count * actions);
    let crushed = crushed.as_slice_mut()?.chunks_mut(count * actions);
    let jobs = rounds.zip(crushed).enumerate();
    threads::run(array.py(), threads, jobs, |(job, (rounds, crushed))| {
        boards.with_range(job * count, count, |part| part.swaps(rounds, crushed))
    })
}

/// Writes each board's fingerprint to `digits`, the code points of a NumPy array of strings.
#[pyfunction]
pub fn fingerprint(
    boards: &Bound<'_, PyUntypedArray>,
    origin: Origin,
    digits: PyReadwriteArrayDyn<'_, u32>,
    marks: (i32, Option<i32>),
    threads: usize,
) -> PyResult<()> {
    by_type!(boards => fingerprint_typed(boards, origin, digits, cell_values(marks)?, threads))
}

fn fingerprint_typed<T: Integer + Element>(
    array: &Bound<'_, PyArrayDyn<T>>,
    origin: Origin,
    mut digits: PyReadwriteArrayDyn<'_, u32>,
    values: CellValues,
    threads: usize,
) -> PyResult<()> {
    let cells = array.try_readonly()?;
    let boards = Boards::new(cells.as_slice()?, array.shape(), origin, values)?;
    let count = FINGERPRINT_CELLS.div_ceil(boards.rows * boards.cols);
    let jobs = digits.as_slice_mut()?.chunks_mut(count * DIGITS).enumerate();
    threads::run(array.py(), threads, jobs, |(job, digits)| {
        let mut fingerprints = vec![0; digits.len() / DIGITS];
        boards.with_range(job * count, count, |part| part.fingerprints(&mut fingerprints))?;
        for (digits, fingerprint) in digits.chunks_mut(DIGITS).zip(fingerprints) {
            for (out, digit) in digits.iter_mut().zip(format!("{fingerprint:032x}").chars()) {
                *out = digit.into();
            }
        }
        Ok(())
    })
}

/// Fills `cells` with `[row, col, row2, col2]` for each action.
#[pyfunction]
pub fn swap_cells(rows: usize, cols: usize, mut cells: Counts<'_>) -> PyResult<()> {
    for (out, swap) in cells.as_slice_mut()?.chunks_exact_mut(4).zip(Swap::all(rows, cols)) {
        out.copy_from_slice(&swap.cells().map(|number| number as i32));
    }
    Ok(())
}

/// Fills `boards`, of shape `(count, rows, cols)`. `ids` is the seed and the id of the first board.
#[pyfunction]
pub fn generate(
    mut boards: Counts<'_>,
    ids: (u64, u64),
    colors: (u32, u32),
    max_value: Option<u32>,
    rounds: Option<(u32, u32)>,
    threads: usize,
) -> PyResult<()> {
    let [count, rows, cols] = <[usize; 3]>::try_from(boards.shape()).map_err(value_error)?;
    let side = |len: usize| u32::try_from(len).map(|len| len..=len).map_err(value_error);
    let mut corpus = Corpus::default();
    (corpus.seed, corpus.start) = ids;
    corpus.rows = side(rows)?;
    corpus.cols = side(cols)?;
    corpus.colors = colors.0..=colors.1;
    corpus.max_value = max_value;
    corpus.rounds = rounds.map(|(low, high)| low..=high);
    let fill = |first: usize, count: usize, cells: &mut [i32]| {
        let mut part = corpus.clone();
        let start = corpus.start.checked_add(first as u64);
        part.start = start.ok_or_else(|| value_error("`start` is too large"))?;
        part.count = count as u64;
        part.fill(cells).map_err(value_error)
    };
    // This checks the settings, also if there is no board to make.
    fill(0, 0, &mut [])?;
    let needs_search = rounds.is_some_and(|(_, max)| max > 0);
    let per_job = if needs_search { 1 } else { GENERATE_CELLS.div_ceil(rows * cols) };
    let py = boards.py();
    let jobs = boards.as_slice_mut()?.chunks_mut(per_job * rows * cols).enumerate();
    threads::run(py, threads, jobs, |(job, cells)| {
        fill(job * per_job, per_job.min(count - job * per_job), cells)
    })
}
