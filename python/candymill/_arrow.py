"""Views a column of Arrow or polars as a NumPy array, without visiting its cells.

Such a column keeps the cells of all its lists in one buffer. If every list at each level has the
same length, that buffer only needs a shape. This is a fast path: it declines a column that has
nulls, ragged lists or anything but numbers, and `_arrays` then walks that column to say what is
wrong. The columns' own methods do the work, so neither library is imported.
"""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TENSOR = "arrow.fixed_shape_tensor"


def view_column(column: Any) -> NDArray[Any] | None:
    """Returns the column's cells as an array, or `None` to decline. Only chunks are copied."""
    library = type(column).__module__.partition(".")[0]
    if library == "pandas" and hasattr(getattr(column, "dtype", None), "pyarrow_dtype"):
        return view_column(getattr(column, "array", column).__arrow_array__())
    if library == "polars" and hasattr(column, "get_chunks"):
        views = [_view_polars(chunk) for chunk in column.get_chunks() if len(chunk)]
    elif hasattr(column, "null_count") and hasattr(column, "type"):
        views = [_view_arrow(chunk) for chunk in getattr(column, "chunks", [column]) if len(chunk)]
    else:
        return None
    arrays = [view for view in views if view is not None and view.dtype.kind in "iuf"]
    if len(arrays) < len(views) or len({array.shape[1:] for array in arrays}) != 1:
        return None
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _view_arrow(array: Any) -> NDArray[Any] | None:
    shape = [len(array)]
    while not array.null_count:
        if getattr(array.type, "extension_name", None) == _TENSOR:
            if _view_arrow(array.storage) is None:
                return None
            tensors: NDArray[Any] = array.to_numpy_ndarray()
            return tensors.reshape(*shape, *tensors.shape[1:])
        if hasattr(array, "storage"):
            array = array.storage
        elif not hasattr(array.type, "value_field"):
            cells: NDArray[Any] = array.to_numpy(zero_copy_only=False)
            return cells.reshape(shape)
        elif length := _common_length(array.value_lengths().to_numpy()):
            shape.append(length)
            array = array.flatten()
        else:
            break
    return None


def _view_polars(series: Any) -> NDArray[Any] | None:
    shape = [len(series)]
    while not series.null_count():
        if hasattr(series.dtype, "ext_name"):
            stored = _view_polars(series.ext.storage())
            if stored is None or series.dtype.ext_name() != _TENSOR:
                return None if stored is None else stored.reshape(*shape, *stored.shape[1:])
            tensor = json.loads(series.dtype.ext_metadata())
            # A tensor's axes may be stored in another order than the one that they stand for.
            order = tensor.get("permutation") or range(len(tensor["shape"]))
            axes = [*range(len(shape)), *(len(shape) + axis for axis in order)]
            return stored.reshape(*shape, *tensor["shape"]).transpose(axes)
        if not hasattr(series.dtype, "inner"):
            return np.reshape(series.to_numpy(), shape) if series.dtype.is_numeric() else None
        size = getattr(series.dtype, "size", None)
        if not (length := _common_length(series.list.len().to_numpy()) if size is None else size):
            break
        shape.append(length)
        series = series.explode()
    return None


def _common_length(lengths: NDArray[Any]) -> int:
    """Returns the length that all lists have, or 0 if they differ."""
    return int(lengths[0]) if lengths.min() == lengths.max() else 0
