//! `candymill.trace`: one board's cascade, as the lists and dicts that `run --trace` writes.

use std::ops::ControlFlow;

use candymill::BoardArray;
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::array_error;
use crate::{cell_values, value_error};

/// Returns a dict for each round. Fails if the trace's JSON would be longer than `limit` bytes.
#[pyfunction]
pub fn trace(
    board: PyReadonlyArray2<'_, i64>,
    settle_first: bool,
    marks: (i32, Option<i32>),
    limit: usize,
) -> PyResult<Vec<Py<PyDict>>> {
    let [rows, cols] = <[usize; 2]>::try_from(board.shape()).map_err(value_error)?;
    let values = cell_values(marks)?;
    let boards = BoardArray::new(board.as_slice()?, rows, cols, values).map_err(value_error)?;
    // The rounds are measured first, since their lists take many times the memory of their text.
    let mut len = "[".len();
    let measured = board.py().detach(|| {
        boards.trace(0, settle_first, |removed, cells| {
            len += text_len(removed, cells, rows);
            if len > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    });
    if measured.map_err(|error| array_error(error, 0, &[]))?.is_break() {
        return Err(value_error(format!(
            "as JSON, the trace is longer than {limit} bytes; raise `max_record_bytes` to allow it"
        )));
    }
    let mut steps = Vec::new();
    let ended = board.py().detach(|| {
        boards.trace(0, settle_first, |removed, cells| {
            match Python::attach(|py| step(py, removed, cells, cols)) {
                Ok(step) => steps.push(step),
                Err(error) => return ControlFlow::Break(error),
            }
            ControlFlow::Continue(())
        })
    });
    match ended.map_err(|error| array_error(error, 0, &[]))? {
        ControlFlow::Continue(()) => Ok(steps),
        ControlFlow::Break(error) => Err(error),
    }
}

/// Returns the length of a round in the text of `run --trace`, with the comma or bracket after it.
fn text_len(removed: &[(usize, usize)], cells: &[i64], rows: usize) -> usize {
    // Each number and each inner list has one mark after it: a comma, or its own list's bracket.
    let marked_len = |number: i64| {
        let digits = number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1;
        usize::from(number < 0) + digits + ",".len()
    };
    let coords = removed.iter().flat_map(|&(row, col)| [row as i64, col as i64]);
    let numbers: usize = coords.chain(cells.iter().copied()).map(marked_len).sum();
    r#"{"removed":[,"board":[},"#.len() + (removed.len() + rows) * "[,".len() + numbers
}

/// Returns one round as a dict of `removed` and `board`. Fails at Ctrl-C.
fn step(
    py: Python<'_>,
    removed: &[(usize, usize)],
    cells: &[i64],
    cols: usize,
) -> PyResult<Py<PyDict>> {
    py.check_signals()?;
    let step = PyDict::new(py);
    step.set_item("removed", Vec::from_iter(removed.iter().map(|&(row, col)| [row, col])))?;
    step.set_item("board", Vec::from_iter(cells.chunks(cols)))?;
    Ok(step.unbind())
}
