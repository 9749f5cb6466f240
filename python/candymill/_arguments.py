"""Turns arguments into what the native part takes, or says what is wrong with them."""

import json
import operator
from collections.abc import Mapping, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray


def whole(name: str, value: SupportsIndex, low: int = 0, high: int = 2**32 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` must be a whole number, not {value!r}") from None
    if not low <= number <= high:
        raise ValueError(f"`{name}` must be from {low} to {high}, not {number}")
    return number


def span(name: str, value: int | tuple[int, int]) -> tuple[int, int]:
    """A number, or a pair of the lowest and the highest."""
    ends = list(value) if isinstance(value, tuple | list) else [value, value]
    if len(ends) != 2:
        raise ValueError(f"`{name}` must be a number or a pair, not {value!r}")
    return whole(name, ends[0]), whole(name, ends[1])


def marks(empty: int, hole: int | None) -> tuple[int, int | None]:
    lowest = -(2**31)
    return whole("empty", empty, lowest, 0), None if hole is None else whole(
        "hole", hole, lowest, 0
    )


def level_text(level: Mapping[str, Any]) -> str:
    def plain(value: object) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        # A kept field may be anything, and a level's own fields are refused as text.
        return dict(value) if isinstance(value, Mapping) else repr(value)

    if not isinstance(level, Mapping):
        raise TypeError(f"`level` must be a dict, not {type(level).__name__}")
    return json.dumps(level, default=plain)


def board_array(boards: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(boards)
    except ValueError:
        raise ValueError(_ragged(boards, ()) or "the boards are not all of one size") from None
    if array.ndim < 2:
        raise ValueError(f"boards must have the shape (..., rows, cols), not {array.shape}")
    return array


def integers(boards: NDArray[Any]) -> NDArray[Any]:
    """The same cells as C-contiguous integers of this machine, copied only if they are not."""
    if boards.dtype.kind in "iu":
        if boards.flags.carray and boards.dtype.isnative:
            return boards
        return np.require(boards, boards.dtype.newbyteorder("="), ["C", "A"])
    if boards.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            converted = boards.astype(np.int64, order="C")
        if (wrong := converted != boards).any():
            index = np.unravel_index(wrong.argmax(), boards.shape)
            raise ValueError(f"{_place(index)}: `{boards[index]}` is not a whole number in range")
        return converted
    for index, cell in np.ndenumerate(boards):
        if not isinstance(cell, int | float | np.integer | np.floating) or isinstance(cell, bool):
            raise TypeError(f"{_place(index)}: `{str(cell)[:32]}` is not a number")
        if not -(2**53) < cell < 2**53:
            raise ValueError(f"{_place(index)}: the cell is too large, or not finite")
    return integers(boards.astype(np.float64))


def _place(index: Sequence[SupportsIndex]) -> str:
    *board, row, col = map(operator.index, index)
    return (f"board {board}, " if board else "") + f"row {row}, column {col}"


def _ragged(lists: Any, index: tuple[int, ...]) -> str | None:
    """Names the first item whose shape is not that of the first beside it."""
    shapes = []
    for number, item in enumerate(lists):
        try:
            shapes.append(np.shape(item))
        except ValueError:
            return _ragged(item, (*index, number))
        if shapes[-1] != shapes[0]:
            where, first = [*index, number], [*index, 0]
            return f"ragged boards: {where} has the shape {shapes[-1]}, but {first} has {shapes[0]}"
    return None
