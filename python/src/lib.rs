//! The native part of the Python package: it converts arguments, and spreads work over threads.
//! Every rule is the library's. The package's Python files check shapes and hold the docs.

mod arrays;
mod batch;
mod game;
mod play;
mod threads;
mod trace;

use std::ffi::OsString;
use std::fmt::Display;

use candymill::{Board, CellValues, Options};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

// PyO3 puts a class's value inside the Python object without checking that this is aligned enough.
const _: () = assert!(align_of::<(game::Level, game::Game, batch::Games)>() <= 8);

fn value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn cell_values((empty, hole): (i32, Option<i32>)) -> PyResult<CellValues> {
    CellValues::new(empty, hole).map_err(value_error)
}

/// The fields of a Python `Grade`.
type GradeFields = (bool, &'static str, String, &'static str);

/// Returns a reply's grade and its score. `reply` is its text, or else the JSON of any value.
/// `reading` is `answer_after` and `loose`.
#[pyfunction]
fn grade(
    py: Python<'_>,
    board: Vec<Vec<i64>>,
    reply: &str,
    is_text: bool,
    reading: (Option<String>, bool),
    settle_first: bool,
    marks: (i32, Option<i32>),
) -> PyResult<(GradeFields, f64)> {
    let mut options = Options::default();
    options.values = cell_values(marks)?;
    options.settle_first = settle_first;
    (options.answer_after, options.loose) = reading;
    let read = if is_text { candymill::grade } else { candymill::grade_json };
    let grade = py.detach(|| read(&board, reply, &options)).map_err(value_error)?;
    let score = grade.score();
    Ok(((grade.correct, grade.reason, grade.detail, grade.mistake), score))
}

#[pyfunction]
fn prompt(board: Vec<Vec<u32>>) -> PyResult<String> {
    Ok(Board::from_rows(&board).map_err(value_error)?.prompt())
}

#[pyfunction]
fn solution(py: Python<'_>, board: Vec<Vec<u32>>) -> PyResult<String> {
    py.detach(|| Board::from_rows(&board).map_err(value_error)?.solution().map_err(value_error))
}

#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| candymill::command_line(arguments))
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::arrays::{fingerprint, generate, stabilize, swap_cells, swaps};
    #[pymodule_export]
    use super::batch::Games;
    #[pymodule_export]
    use super::game::{Game, Level};
    #[pymodule_export]
    use super::play::play;
    #[pymodule_export]
    use super::trace::trace;
    #[pymodule_export]
    use super::{command, grade, prompt, solution};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
