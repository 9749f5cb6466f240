"""Makes one array of numbers from boards in any form: arrays, lists, columns and JSON text.

`np.asarray` would drop the masks of arrays in a list, take `True` for 1, and stop at an array of
arrays. So this goes down a level at a time, with all the items of that level in one flat list.
"""

import json
from collections import deque
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from candymill._places import Index, index_of, place, shown

Types = set[np.dtype[Any]]

# NumPy 1 allows no more. It also ends the descent into a list that holds itself.
_MAX_DIMENSIONS = 32
_PLAIN = {list, tuple, int, float}
_NESTED = {list, tuple, np.ndarray}


def numbers(boards: object) -> tuple[NDArray[Any], Types]:
    """An array of integers or floats, and the NumPy types that its cells came in."""
    if type(boards) is np.ndarray and boards.dtype.kind in "iuf":
        return boards, {boards.dtype}
    items: list[Any] = [boards]
    shape: Index = ()
    while len(shape) <= _MAX_DIMENSIONS:
        kinds = set(map(type, items))
        if not kinds <= _PLAIN:
            items = [_opened(item, number, shape) for number, item in enumerate(items)]
            kinds = set(map(type, items))
        if kinds.isdisjoint(_NESTED):
            return _of_cells(items, kinds, shape)
        if kinds == {np.ndarray} and len({item.shape for item in items}) == 1:
            return _of_arrays(items, shape)
        shape = (*shape, _common_length(items, kinds, shape))
        items = list(chain.from_iterable(items))
    raise ValueError(f"the boards are nested more than {_MAX_DIMENSIONS} deep")


def _opened(item: Any, number: int, shape: Index) -> Any:
    """The item as a list, as a plain array of numbers, or as the single value that it is."""
    if type(item) is np.ndarray and item.ndim > 0 and item.dtype.kind in "iuf":
        return item
    # Arrow's scalars are cells of a table, and may hold a whole board.
    if hasattr(item, "as_py"):
        item = item.as_py()
    if isinstance(item, bytes):
        item = item.decode(errors="replace")
    if isinstance(item, str):
        return _parsed(item, number, shape)
    if isinstance(item, list | tuple | deque):
        return list(item)
    if isinstance(item, int | float | np.generic):
        return item
    array = np.asanyarray(item)
    # A mask of records has no `any`, and records are refused below.
    if array.dtype.names is None and np.ma.is_masked(array):
        first = index_of(int(np.ma.getmaskarray(array).argmax()), array.shape)
        where = place(index_of(number, shape) + first)
        raise ValueError(f"{where} is masked; fill it, as with `.filled(hole)`")
    array = np.asarray(array)
    if array.ndim == 0:
        return item if array[()] is item else _opened(array[()], number, shape)
    if array.dtype.kind in "iuf":
        return array
    if array.size == 0:
        return np.empty(array.shape, np.int64)
    if array.dtype.kind in "OSTU":
        return array.tolist()
    raise _not_a_number(array.flat[0], index_of(number, shape) + (0,) * array.ndim)


def _parsed(text: str, number: int, shape: Index) -> object:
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
    raise ValueError(f"{board}`{shown(text)}` {problem}")


def _common_length(items: list[Any], kinds: set[type], shape: Index) -> int:
    if kinds <= _NESTED and len(set(map(len, items))) == 1:
        return len(items[0])

    def described(number: int) -> str:
        item = items[number]
        what = f"has length {len(item)}" if type(item) in _NESTED else f"is `{shown(item)}`"
        return f"{list(index_of(number, shape))} {what}"

    lengths = [len(item) if type(item) in _NESTED else None for item in items]
    odd = next(number for number, length in enumerate(lengths) if length != lengths[0])
    raise ValueError(f"ragged boards: {described(odd)}, but {described(0)}")


def _of_arrays(arrays: list[NDArray[Any]], shape: Index) -> tuple[NDArray[Any], Types]:
    joined = np.array(arrays) if shape else arrays[0]
    return joined.reshape(shape + arrays[0].shape), {array.dtype for array in arrays}


def _of_cells(cells: list[Any], kinds: set[type], shape: Index) -> tuple[NDArray[Any], Types]:
    if not all(map(_is_number, kinds)):
        number = next(number for number, cell in enumerate(cells) if not _is_number(type(cell)))
        raise _not_a_number(cells[number], index_of(number, shape))
    array = np.array(cells)
    # NumPy falls back on these two for an `int` that is past 64 bits with its sign.
    if array.dtype.kind == "O" or array.dtype == np.uint64:
        for number, cell in enumerate(cells):
            if isinstance(cell, int) and cell.bit_length() > 63:
                where = place(index_of(number, shape))
                raise ValueError(f"{where}: `{shown(cell)}` is too large for a cell")
    return array.reshape(shape), {np.dtype(kind) for kind in kinds if issubclass(kind, np.number)}


def _is_number(kind: type) -> bool:
    is_numeric = issubclass(kind, int | float | np.integer | np.floating)
    return is_numeric and not issubclass(kind, bool | np.timedelta64)


def _not_a_number(value: object, index: Index) -> TypeError:
    wanted = "a number" if len(index) >= 2 else "a board, nor the JSON of one"
    return TypeError(f"{place(index)}: `{shown(value)}` is not {wanted}")
