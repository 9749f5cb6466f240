"""Checks that boards say what their owner meant, and hands them to the native part as integers."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from candymill._arguments import whole
from candymill._places import Index, index_of, place
from candymill._reading import numbers

_LOWEST_MARK = -(2**31)

# A piece's few copies stay small beside the whole, and a large piece keeps all cores busy.
_PIECES = 16
_FEWEST_PIECE_CELLS = 2**12
_MOST_PIECE_CELLS = 2**24

_COLUMN_TYPES = {
    ("datasets", "Column"),
    ("pandas", "ExtensionArray"),
    ("pandas", "Series"),
    ("polars", "Series"),
    ("pyarrow", "Array"),
    ("pyarrow", "ChunkedArray"),
}


class Piece(NamedTuple):
    """Some boards in a row, as C-contiguous integers of this machine."""

    cells: NDArray[Any]
    # The number of its first board, and the leading shape of all: these name a bad board.
    origin: tuple[int, Index]

    def part_of(self, results: NDArray[Any]) -> NDArray[Any]:
        """Its own part of a C-contiguous array that has the boards' leading shape."""
        first, leading = self.origin
        count = math.prod(self.cells.shape[:-2])
        total = math.prod(leading)
        if count == total:
            return results
        return results.reshape(total, *results.shape[len(leading) :])[first : first + count]


class Boards:
    """The `boards`, `empty` and `hole` of a public call.

    With `needs_empty`, their type must be able to hold `empty` even if no cell is empty yet.
    """

    def __init__(
        self, given: object, empty: int, hole: int | None, *, needs_empty: bool = True
    ) -> None:
        empty = whole("empty", empty, _LOWEST_MARK, 0)
        hole = None if hole is None else whole("hole", hole, _LOWEST_MARK, 0)
        self.marks = empty, hole
        self._array, types = numbers(given)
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
        """Reads `boards`, where a column of a table must have a whole board in each item."""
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
        """The cells, for a call that takes one board."""
        if self.leading:
            raise ValueError(f"`board` must have the shape (rows, cols), not {self.shape}")
        cells = self._array
        if not np.can_cast(cells.dtype, np.int64):
            cells = self._exact_int32(cells, 0)
        return np.array(cells, np.int64, order="C")

    def pieces(self) -> Iterator[Piece]:
        """All the boards: in place if the native part can read them so, or else bit by bit."""
        array = self._array
        is_laid_out = array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative
        is_ready = is_laid_out and array.dtype.kind != "f"
        if is_ready or array.size <= _FEWEST_PIECE_CELLS or not self.leading:
            yield self._piece(array, 0)
            return
        count = math.prod(self.leading)
        cells = min(max(array.size // _PIECES, _FEWEST_PIECE_CELLS), _MOST_PIECE_CELLS)
        step = math.ceil(cells / math.prod(self.shape[-2:]))
        for first in range(0, count, step):
            # To reshape and slice would copy all of an array with odd strides.
            index = np.unravel_index(np.arange(first, min(first + step, count)), self.leading)
            yield self._piece(array[index], first)

    def _piece(self, cells: NDArray[Any], first: int) -> Piece:
        if cells.dtype.kind == "f":
            cells = self._exact_int32(cells, first)
        elif not (cells.flags.carray and cells.dtype.isnative):
            cells = np.require(cells, cells.dtype.newbyteorder("="), ["C", "A"])
        return Piece(cells, (first, self.leading))

    def _exact_int32(self, cells: NDArray[Any], first: int) -> NDArray[np.int32]:
        """Takes the boards from number `first` on."""
        with np.errstate(invalid="ignore"):
            converted = cells.astype(np.int32, order="C")
        wrong = converted != cells
        if not wrong.any():
            return converted
        number = int(wrong.argmax())
        where = place(index_of(first * math.prod(self.shape[-2:]) + number, self.shape))
        cell = cells.flat[number]
        is_large = np.isfinite(cell) and abs(float(cell)) >= 2**31
        problem = "too large for a cell" if is_large else "not a whole number"
        raise ValueError(f"{where}: `{cell}` is {problem}")

    def _check_marks(self, dtype: np.dtype[Any]) -> None:
        """Looks for an `empty` or a `hole` that changed when it was stored as `dtype`."""
        empty, hole = self.marks
        if self._first_changed(empty, dtype) is not None:
            raise _cannot_hold("empty", empty, dtype)
        if hole is None or (suspect := self._first_changed(hole, dtype)) is None:
            return
        if dtype.kind == "f":
            raise _cannot_hold("hole", hole, dtype)
        raise ValueError(
            f"{place(suspect)}: `{_stored(hole, dtype)}` is what {dtype.name} makes of `hole`, "
            f"{hole}; keep boards with holes in a signed or wider type, or if it is a candy, "
            "leave `hole` out"
        )

    def _first_changed(self, mark: int, dtype: np.dtype[Any]) -> Index | None:
        """The first cell that is what `dtype` makes of a mark that it cannot hold."""
        stored = _stored(mark, dtype)
        if stored == mark:
            return None
        suspects = self._array == dtype.type(stored)
        return index_of(int(suspects.argmax()), self.shape) if suspects.any() else None


def _is_column(given: object) -> bool:
    """Goes by the names of its classes, so that none of their libraries has to be imported."""
    return any(
        (kind.__module__.partition(".")[0], kind.__name__) in _COLUMN_TYPES
        for kind in type(given).__mro__
    )


def _has_object_cells(given: object, shape: Index) -> bool:
    """Whether each cell is an object of a table, so that the stable boards' cells are too."""
    if getattr(given, "shape", None) != shape:
        return False
    return bool(np.asarray(given).dtype.kind == "O")


def _stored(value: int, dtype: np.dtype[Any]) -> float:
    """What `value` becomes in an array of that type."""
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
