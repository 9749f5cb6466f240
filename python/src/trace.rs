//! One board's cascade, as the lists and dicts that `run --trace` writes.

use std::ops::ControlFlow;

use candymill::BoardArray;
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::array_error;
use crate::{cell_values, value_error};

#[pyfunction]
pub fn trace(
    board: PyReadonlyArray2<'_, i64>,
    settle_first: bool,
    marks: (i32, Option<i32>),
) -> PyResult<Vec<Py<PyDict>>> {
    let [rows, cols] = <[usize; 2]>::try_from(board.shape()).map_err(value_error)?;
    let values = cell_values(marks)?;
    let boards = BoardArray::new(board.as_slice()?, rows, cols, values).map_err(value_error)?;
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
