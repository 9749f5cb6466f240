"""Converts boards in any form (arrays, lists, columns, JSON text) into one array of numbers.

`np.asarray` would drop the masks of arrays in a list, take `True` for 1, and stop at an array of
arrays. So this module descends one level of nesting at a time, and keeps all the items of that
level in a flat list. An item's `number` is its position in that list, and `shape` is the shape of
the levels above it. Together they let an error name the board and cell.
"""

import json
from collections import deque
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from candymill._arrow import view_column

Index = tuple[int, ...]
Types = set[np.dtype[Any]]

# NumPy 1 allows no more dimensions. The limit also stops the descent into a list that holds itself.
_MAX_DIMENSIONS = 32
# A message quotes at most this many characters of a value.
_MAX_SHOWN = 32
_PLAIN = {list, tuple, int, float}
_NESTED = {list, tuple, np.ndarray}


def to_array(boards: object) -> tuple[NDArray[Any], Types]:
    """Returns the boards as an array of integers or floats, and the NumPy types they came in.

    Raises `TypeError` or `ValueError` for ragged boards, masked cells and cells that are not
    numbers.
    """
    if type(boards) is np.ndarray and boards.dtype.kind in "iuf":
        return boards, {boards.dtype}
    if type(boards) not in _PLAIN and (cells := view_column(boards)) is not None:
        return cells, {cells.dtype}
    items: list[Any] = [boards]
    shape: Index = ()
    while len(shape) <= _MAX_DIMENSIONS:
        kinds = set(map(type, items))
        if not kinds <= _PLAIN:
            items = [_unwrap(item, number, shape) for number, item in enumerate(items)]
            kinds = set(map(type, items))
        if kinds.isdisjoint(_NESTED):
            return _from_cells(items, kinds, shape)
        if kinds == {np.ndarray} and len({item.shape for item in items}) == 1:
            return _from_arrays(items, shape)
        shape = (*shape, _common_length(items, kinds, shape))
        items = list(chain.from_iterable(items))
    raise ValueError(f"the boards are nested more than {_MAX_DIMENSIONS} deep")


def _unwrap(item: Any, number: int, shape: Index) -> Any:
    """Returns `item` as a list, as a plain array of numbers, or as a single value."""
    if type(item) is np.ndarray and item.ndim > 0 and item.dtype.kind in "iuf":
        return item
    # Arrow's scalars are cells of a table, and may hold a whole board.
    if hasattr(item, "as_py"):
        item = item.as_py()
    if isinstance(item, bytes):
        item = item.decode(errors="replace")
    if isinstance(item, str):
        return _parse_json(item, number, shape)
    if isinstance(item, list | tuple | deque):
        return list(item)
    if isinstance(item, int | float | np.generic):
        return item
    array = np.asanyarray(item)
    # A mask of records has no `any`, and records are refused below.
    if array.dtype.names is None and np.ma.is_masked(array):
        first = index_of(int(np.ma.getmaskarray(array).argmax()), array.shape)
        where = describe_cell(index_of(number, shape) + first)
        raise ValueError(f"{where} is masked; fill it, as with `.filled(hole)`")
    array = np.asarray(array)
    if array.ndim == 0:
        return item if array[()] is item else _unwrap(array[()], number, shape)
    if array.dtype.kind in "iuf":
        return array
    if array.size == 0:
        return np.empty(array.shape, np.int64)
    if array.dtype.kind in "OSTU":
        return array.tolist()
    raise _not_a_number(array.flat[0], index_of(number, shape) + (0,) * array.ndim)


def _parse_json(text: str, number: int, shape: Index) -> object:
    """Returns the rows that JSON text holds, or the text itself if it does not start a list."""
    # Other text is more likely meant as a cell, and is refused as one.
    if not text.lstrip().startswith("["):
        return text
    try:
        rows = json.loads(text)
    except (ValueError, RecursionError) as error:
        problem = f"is not valid JSON: {error}"
    else:
        # A column of flat lists must not pass for the rows of one board.
        if rows and isinstance(rows[0], list):
            return rows
        problem = "is not a list of rows, such as [[1,2],[3,4]]"
    board = f"board {list(index_of(number, shape))}: " if shape else ""
    raise ValueError(f"{board}`{abbreviate(text)}` {problem}")


def _common_length(items: list[Any], kinds: set[type], shape: Index) -> int:
    """Returns the length that all `items` share, or raises `ValueError` if they are ragged."""
    if kinds <= _NESTED and len(set(map(len, items))) == 1:
        return len(items[0])

    def described(number: int) -> str:
        item = items[number]
        what = f"has length {len(item)}" if type(item) in _NESTED else f"is `{abbreviate(item)}`"
        return f"{list(index_of(number, shape))} {what}"

    lengths = [len(item) if type(item) in _NESTED else None for item in items]
    odd = next(number for number, length in enumerate(lengths) if length != lengths[0])
    raise ValueError(f"ragged boards: {described(odd)}, but {described(0)}")


def _from_arrays(arrays: list[NDArray[Any]], shape: Index) -> tuple[NDArray[Any], Types]:
    """Stacks arrays that all have one shape, and returns the result with their types."""
    joined = np.array(arrays) if shape else arrays[0]
    return joined.reshape(shape + arrays[0].shape), {array.dtype for array in arrays}


def _from_cells(cells: list[Any], kinds: set[type], shape: Index) -> tuple[NDArray[Any], Types]:
    """Returns single cells as an array of `shape`, with the NumPy types among them."""
    if not all(map(_is_number, kinds)):
        number = next(number for number, cell in enumerate(cells) if not _is_number(type(cell)))
        raise _not_a_number(cells[number], index_of(number, shape))
    array = np.array(cells)
    # NumPy falls back on these two types for an `int` that does not fit in `int64`.
    if array.dtype.kind == "O" or array.dtype == np.uint64:
        for number, cell in enumerate(cells):
            if isinstance(cell, int) and cell.bit_length() > 63:
                where = describe_cell(index_of(number, shape))
                raise ValueError(f"{where}: `{abbreviate(cell)}` is too large for a cell")
    return array.reshape(shape), {np.dtype(kind) for kind in kinds if issubclass(kind, np.number)}


def _is_number(kind: type) -> bool:
    is_numeric = issubclass(kind, int | float | np.integer | np.floating)
    return is_numeric and not issubclass(kind, bool | np.timedelta64)


def _not_a_number(value: object, index: Index) -> TypeError:
    wanted = "a number" if len(index) >= 2 else "a board, nor the JSON of one"
    return TypeError(f"{describe_cell(index)}: `{abbreviate(value)}` is not {wanted}")


def index_of(number: int, shape: Index) -> Index:
    """Returns the index of an array's item, given its position in row-major order."""
    return tuple(map(int, np.unravel_index(number, shape)))


def describe_cell(index: Index) -> str:
    """Returns the words for an index in a message, such as `board [3], row 1, column 2`."""
    if len(index) < 2:
        return f"item {list(index)}" if index else "the argument"
    *board, row, col = index
    return (f"board {board}, " if board else "") + f"row {row}, column {col}"


def abbreviate(value: object) -> str:
    """Returns `value` as text that is short enough for a message."""
    # Python refuses to spell out an `int` of thousands of digits.
    if isinstance(value, int) and abs(value) >= 10**_MAX_SHOWN:
        return f"a number of {value.bit_length()} bits"
    text = str(value)
    return text if len(text) <= _MAX_SHOWN else text[:_MAX_SHOWN] + "..."
