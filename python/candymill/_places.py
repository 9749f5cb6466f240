"""How a message names a cell, and quotes a value."""

import numpy as np

Index = tuple[int, ...]

_MAX_SHOWN = 32


def index_of(number: int, shape: Index) -> Index:
    """The index of an array's item, from its number in reading order."""
    return tuple(map(int, np.unravel_index(number, shape)))


def place(index: Index) -> str:
    if len(index) < 2:
        return f"item {list(index)}" if index else "the argument"
    *board, row, col = index
    return (f"board {board}, " if board else "") + f"row {row}, column {col}"


def shown(value: object) -> str:
    # Python refuses to spell out an `int` of thousands of digits.
    if isinstance(value, int) and abs(value) >= 10**_MAX_SHOWN:
        return f"a number of {value.bit_length()} bits"
    text = str(value)
    return text if len(text) <= _MAX_SHOWN else text[:_MAX_SHOWN] + "..."
