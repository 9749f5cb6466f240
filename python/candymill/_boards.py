"""Checks the boards of a public call, and passes them to the native module as integers.

The native module reads only C-contiguous integers in the machine's byte order. Any other array is
converted in chunks, so that no copy of the whole is needed. The values of `empty` and `hole` are
called marks here. An array's type may have changed a mark, as `uint8` turns -1 into 255, and such
boards are refused.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from candymill._arguments import check_int
from candymill._arrays import Index, describe_cell, index_of, to_array

_MIN_MARK = -(2**31)
_MAX_CANDY = 2**31 - 1

# An array is cut into about this many chunks, so that the copies of one stay small beside the
# whole, while each is still large enough to keep all cores busy.
_CHUNKS = 16
_MIN_CHUNK_CELLS = 2**12
_MAX_CHUNK_CELLS = 2**24

_COLUMN_TYPES = {
    ("datasets", "Column"),
    ("pandas", "ExtensionArray"),
    ("pandas", "Series"),
    ("polars", "Series"),
    ("pyarrow", "Array"),
    ("pyarrow", "ChunkedArray"),
}


class Chunk(NamedTuple):
    """Consecutive boards, as C-contiguous integers in the machine's byte order."""

    cells: NDArray[Any]
    # The number of the first board, and the whole array's leading shape. Errors need both.
    origin: tuple[int, Index]

    def part_of(self, results: NDArray[Any]) -> NDArray[Any]:
        """Returns this chunk's part of a C-contiguous array with the boards' leading shape."""
        first, leading = self.origin
        count = math.prod(self.cells.shape[:-2])
        total = math.prod(leading)
        if count == total:
            return results
        return results.reshape(total, *results.shape[len(leading) :])[first : first + count]


class Boards:
    """The checked `boards`, `empty` and `hole` of a public call.

    `leading` is the shape without the rows and columns. With `needs_empty`, the boards' type must
    be able to hold `empty` even if no cell is empty yet.
    """

    def __init__(
        self, given: object, empty: int, hole: int | None, *, needs_empty: bool = True
    ) -> None:
        empty = check_int("empty", empty, _MIN_MARK, 0)
        hole = None if hole is None else check_int("hole", hole, _MIN_MARK, 0)
        self.marks = empty, hole
        self._array, types = to_array(given)
        self.shape = self._array.shape
        if len(self.shape) < 2:
            raise ValueError(f"boards must have the shape (..., rows, cols), not {self.shape}")
        self.leading = self.shape[:-2]
        self.dtype = np.dtype(object) if _has_object_cells(given, self.shape) else self._array.dtype
        if needs_empty and _stored(empty, self._array.dtype) != empty:
            raise _cannot_hold("empty", empty, self._array.dtype)
        for dtype in types:
            self._check_marks(dtype)

    @classmethod
    def many(cls, given: object, empty: int, hole: int | None) -> Self:
        """Reads an argument that may hold many boards. A column needs a board in each item."""
        boards = cls(given, empty, hole)
        if not boards.leading and _is_column(given):
            raise ValueError(
                "`boards` is a column of flat lists, which would be read as one board of "
                f"{boards.shape[0]} rows; if that is meant, pass "
                "`np.stack(np.asarray(column))`, and if each is a board, "
                "add `.reshape(-1, rows, cols)` to that"
            )
        return boards

    def single(self) -> NDArray[np.int64]:
        """Returns the cells for a call that takes exactly one board."""
        if self.leading:
            raise ValueError(f"`board` must have the shape (rows, cols), not {self.shape}")
        cells = self._array
        if not np.can_cast(cells.dtype, np.int64):
            cells = self._exact_int32(cells, 0)
        return np.array(cells, np.int64, order="C")

    def plain_rows(self) -> list[list[int]]:
        """Returns the rows for a call that takes one board, and has no `empty` or `hole`."""
        cells = self.single()
        wrong = (cells < 0) | (cells > _MAX_CANDY)
        if wrong.any():
            index = index_of(int(wrong.argmax()), self.shape)
            raise ValueError(
                f"{describe_cell(index)}: `{cells[index]}` is neither 0, for an empty cell, "
                f"nor a candy from 1 to {_MAX_CANDY}"
            )
        rows: list[list[int]] = cells.tolist()
        return rows

    def chunks(self) -> Iterator[Chunk]:
        """Yields all the boards: uncopied if the native module can read them, or in chunks."""
        array = self._array
        is_laid_out = array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative
        is_ready = is_laid_out and array.dtype.kind != "f"
        if is_ready or array.size <= _MIN_CHUNK_CELLS or not self.leading:
            yield self._chunk(array, 0)
            return
        count = math.prod(self.leading)
        cells = min(max(array.size // _CHUNKS, _MIN_CHUNK_CELLS), _MAX_CHUNK_CELLS)
        step = math.ceil(cells / math.prod(self.shape[-2:]))
        for first in range(0, count, step):
            # Reshaping and slicing would copy the whole of an array that is not contiguous.
            index = np.unravel_index(np.arange(first, min(first + step, count)), self.leading)
            yield self._chunk(array[index], first)

    def _chunk(self, cells: NDArray[Any], first: int) -> Chunk:
        if cells.dtype.kind == "f":
            cells = self._exact_int32(cells, first)
        elif not (cells.flags.carray and cells.dtype.isnative):
            cells = np.require(cells, cells.dtype.newbyteorder("="), ["C", "A"])
        return Chunk(cells, (first, self.leading))

    def _exact_int32(self, cells: NDArray[Any], first: int) -> NDArray[np.int32]:
        """Converts boards to `int32`, and refuses any cell that this would change.

        `first` is the number of the first of these boards in the whole array.
        """
        with np.errstate(invalid="ignore"):
            converted = cells.astype(np.int32, order="C")
        wrong = converted != cells
        if not wrong.any():
            return converted
        number = int(wrong.argmax())
        where = describe_cell(index_of(first * math.prod(self.shape[-2:]) + number, self.shape))
        cell = cells.flat[number]
        is_large = np.isfinite(cell) and abs(float(cell)) >= 2**31
        problem = "too large for a cell" if is_large else "not a whole number"
        raise ValueError(f"{where}: `{cell}` is {problem}")

    def _check_marks(self, dtype: np.dtype[Any]) -> None:
        """Raises `ValueError` if an `empty` or `hole` was changed by storing it as `dtype`."""
        empty, hole = self.marks
        if self._first_changed(empty, dtype) is not None:
            raise _cannot_hold("empty", empty, dtype)
        if hole is None or (suspect := self._first_changed(hole, dtype)) is None:
            return
        if dtype.kind == "f":
            raise _cannot_hold("hole", hole, dtype)
        raise ValueError(
            f"{describe_cell(suspect)}: `{_stored(hole, dtype)}` is what {dtype.name} makes of "
            f"`hole`, {hole}; keep boards with holes in a signed or wider type, or if it is a "
            "candy, leave `hole` out"
        )

    def _first_changed(self, mark: int, dtype: np.dtype[Any]) -> Index | None:
        """Returns the first cell that equals what `dtype` makes of a mark it cannot hold."""
        stored = _stored(mark, dtype)
        if stored == mark:
            return None
        suspects = self._array == dtype.type(stored)
        return index_of(int(suspects.argmax()), self.shape) if suspects.any() else None


def _is_column(given: object) -> bool:
    """Returns whether `given` is a table's column. Class names tell, so nothing is imported."""
    return any(
        (kind.__module__.partition(".")[0], kind.__name__) in _COLUMN_TYPES
        for kind in type(given).__mro__
    )


def _has_object_cells(given: object, shape: Index) -> bool:
    """Returns whether `given` has cells of type `object`, which the stable boards then keep."""
    if getattr(given, "shape", None) != shape:
        return False
    return bool(np.asarray(given).dtype.kind == "O")


def _stored(value: int, dtype: np.dtype[Any]) -> float:
    """Returns what `value` becomes when it is stored in an array of `dtype`."""
    if value == 0:
        return 0
    with np.errstate(over="ignore"):
        stored: float = np.array(value).astype(dtype).item()
    return stored


def _cannot_hold(name: str, value: int, dtype: np.dtype[Any]) -> ValueError:
    return ValueError(
        f"the array's type, {dtype.name}, cannot hold `{name}`, {value}, exactly; "
        "convert it to a signed or wider one"
    )
