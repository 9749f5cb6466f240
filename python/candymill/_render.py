"""Renders one game's observation as text or as pixels, for the environments' render modes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from candymill._batch import PIECES, Observation

Pixels = NDArray[np.uint8]

# The side of a cell's tile, in pixels.
_SIDE = 32
_PAPER = 0xFFFFFF
_INK = 0x333333
# A cell's background, for 0 to 3 layers of jelly.
_BACKGROUNDS = [0xF3F3F3, 0xFFB8D2, 0xF0609A, 0xA30D4F]
# Okabe and Ito's colours, and a grey. Higher colours use them again, on diamonds instead of discs.
_CANDIES = [0xE69F00, 0x56B4E9, 0x009E73, 0xF0E442, 0x0072B2, 0xD55E00, 0xCC79A7, 0x555555]


def as_text(observed: Observation) -> str:
    """Returns the board as lines of text, followed by the moves left and the goal."""

    def label(color: int, piece: str) -> str:
        if "pieces" not in observed:
            return f"{'#' if color < 0 else color:>2}"
        if piece.isdigit():
            return f" B{piece}"
        return f"{color:>2}{piece.replace('.', ' ')}" if color > 0 else f" {piece} "

    rows = (" ".join(label(color, piece) for color, piece, _ in row) for row in _cells(observed))
    needs = f"needed {observed['needed'].tolist()}, jelly {observed['jelly'].sum()}"
    return "\n".join([*rows, f"{observed['moves_left'][0]} moves left, {needs}"])


def as_pixels(observed: Observation) -> Pixels:
    """Returns the board as an RGB image, with a square tile for each cell."""
    return np.vstack([np.hstack([_tile(*cell) for cell in row]) for row in _cells(observed)])


def _cells(observed: Observation) -> list[list[tuple[int, str, int]]]:
    """Returns each cell's colour, piece and layers of jelly, row by row."""
    pieces = observed.get("pieces", np.where(observed["board"] < 0, PIECES.index("x"), 0))
    rows = np.stack([observed["board"], pieces, observed["jelly"]], axis=-1).tolist()
    return [[(color, PIECES[piece], jelly) for color, piece, jelly in row] for row in rows]


@cache
def _tile(color: int, piece: str, jelly: int) -> Pixels:
    """Draws one cell."""
    # Each pixel's distance from the middle.
    y, x = np.abs(np.mgrid[:_SIDE, :_SIDE] - (_SIDE - 1) / 2)
    square = np.maximum(x, y)
    disc = np.hypot(x, y)
    tile = np.full((_SIDE, _SIDE), _PAPER)
    if piece != "x":
        tile[square < 15] = _BACKGROUNDS[jelly]
    if color > 0:
        candy = disc < 12 if color <= len(_CANDIES) else x + y < 14
        tile[candy] = _CANDIES[(color - 1) % len(_CANDIES)]
    match piece:
        case "-" | "|":
            across = y if piece == "-" else x
            tile[(disc < 12) & (np.abs(across - 4) < 1)] = _PAPER
        case "+":
            tile[np.abs(square - 6) < 1] = _PAPER
        case "L":
            tile[(square < 14) & ((square > 12) | (np.abs(x - y) < 1))] = _INK
        case "*":
            tile[disc < 12] = 0x241C33
            tile[np.abs(disc - 6) < 1] = _PAPER
        case "I":
            tile[disc < 12] = 0xC00020
            tile[disc < 4] = _PAPER
        case "C":
            tile[square < 13] = 0x5B3A24
        case "#":
            tile[square < 15] = 0x8A8A8A
        case _ if piece.isdigit():
            tile[square < 13] = 0xC9D6DF
            for layer in range(int(piece)):
                tile[25 - 3 * layer : 27 - 3 * layer, 8:-8] = _INK
    return np.asarray((tile[..., None] >> [16, 8, 0]) & 0xFF, np.uint8)
