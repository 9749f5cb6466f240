//! Calls on arrays of boards. Each takes C-contiguous arrays, and fills those for its results.

use std::ops::RangeInclusive;

use candymill::{ArrayError, BoardArray, CellValues, Corpus, Integer, Swap};
use numpy::{
    Element, PyArrayDyn, PyArrayMethods, PyReadwriteArrayDyn, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::{cell_values, threads, value_error};

/// Cells in a job: about a millisecond's worth. Threads with small jobs of `stabilize` meet in the
/// same new huge page of the results, and each then clears one.
const STABILIZE_CELLS: RangeInclusive<usize> = 1 << 19..=1 << 23;
const SWAPS_CELLS: usize = 1 << 14;
const FINGERPRINT_CELLS: usize = 1 << 16;
const GENERATE_CELLS: usize = 1 << 18;

/// The hex digits of a fingerprint.
const DIGITS: usize = 32;

type Counts<'py> = PyReadwriteArrayDyn<'py, i32>;

/// Where some boards lie in the caller's array: the number of the first, and its leading shape.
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

    /// Works on `count` boards from the `first` on, and names a bad one by its index in the whole array.
    fn with_piece(
        &self,
        first: usize,
        count: usize,
        work: impl FnOnce(BoardArray<'_, T>) -> Result<(), ArrayError>,
    ) -> PyResult<()> {
        let size = self.rows * self.cols;
        let rest = &self.cells[first * size..];
        let piece = &rest[..rest.len().min(count * size)];
        let (start, leading) = &self.origin;
        BoardArray::new(piece, self.rows, self.cols, self.values)
            .and_then(work)
            .map_err(|error| array_error(error, start + first, leading))
    }
}

/// For boards from number `first` on, of an array with that `leading` shape.
pub fn array_error(error: ArrayError, first: usize, leading: &[usize]) -> PyErr {
    match error {
        ArrayError::Cell { board, row, col, cause, .. } => {
            let board = board_name(first + board, leading);
            value_error(format!("{board}row {row}, column {col}: {cause}"))
        }
        other => value_error(other),
    }
}

/// `board [3, 7], `, or nothing for a single board.
fn board_name(mut flat: usize, leading: &[usize]) -> String {
    let mut index = vec![0; leading.len()];
    for (place, len) in index.iter_mut().zip(leading).rev() {
        *place = flat % len;
        flat /= len;
    }
    if index.is_empty() { String::new() } else { format!("board {index:?}, ") }
}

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
        boards.with_piece(job * count, count, |piece| {
            piece.stabilize(settle_first, stable, rounds, crushed)
        })
    })
}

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
        return boards.with_piece(0, boards.cells.len(), |all| all.swaps(&mut [], &mut []));
    }
    let rounds = rounds.as_slice_mut()?.chunks_mut(count * actions);
    let crushed = crushed.as_slice_mut()?.chunks_mut(count * actions);
    let jobs = rounds.zip(crushed).enumerate();
    threads::run(array.py(), threads, jobs, |(job, (rounds, crushed))| {
        boards.with_piece(job * count, count, |piece| piece.swaps(rounds, crushed))
    })
}

/// `digits` are the code points of an array of strings.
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
        boards.with_piece(job * count, count, |piece| piece.fingerprints(&mut fingerprints))?;
        for (digits, fingerprint) in digits.chunks_mut(DIGITS).zip(fingerprints) {
            for (out, digit) in digits.iter_mut().zip(format!("{fingerprint:032x}").chars()) {
                *out = digit.into();
            }
        }
        Ok(())
    })
}

#[pyfunction]
pub fn swap_cells(rows: usize, cols: usize, mut cells: Counts<'_>) -> PyResult<()> {
    for (out, swap) in cells.as_slice_mut()?.chunks_exact_mut(4).zip(Swap::all(rows, cols)) {
        out.copy_from_slice(&swap.cells().map(|number| number as i32));
    }
    Ok(())
}

/// `boards` has the shape `(count, rows, cols)`.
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
        let mut piece = corpus.clone();
        let start = corpus.start.checked_add(first as u64);
        piece.start = start.ok_or_else(|| value_error("`start` is too large"))?;
        piece.count = count as u64;
        piece.fill(cells).map_err(value_error)
    };
    // This checks the settings, also if there is no board to make.
    fill(0, 0, &mut [])?;
    let takes_a_search = rounds.is_some_and(|(_, most)| most > 0);
    let per_job = if takes_a_search { 1 } else { GENERATE_CELLS.div_ceil(rows * cols) };
    let py = boards.py();
    let jobs = boards.as_slice_mut()?.chunks_mut(per_job * rows * cols).enumerate();
    threads::run(py, threads, jobs, |(job, cells)| {
        fill(job * per_job, per_job.min(count - job * per_job), cells)
    })
}
