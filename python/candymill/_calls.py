"""The package's functions."""

import json
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from candymill import _native
from candymill._arguments import MAX_ID, BotName, advice, level_text, real, reply_json, span, whole
from candymill._boards import Boards

_MAX_SIDE = 4096

# `ArrayLike` covers JSON text, but not a list of it.
BoardsLike: TypeAlias = ArrayLike | Sequence["BoardsLike"]


class Stabilized(NamedTuple):
    """The stable boards, and for each the rounds that it took and the candies removed."""

    boards: NDArray[Any]
    rounds: NDArray[np.int32]
    crushed: NDArray[np.int32]


class Swaps(NamedTuple):
    """For each board and action, what the swap's cascade does. Both are 0 if it is illegal."""

    rounds: NDArray[np.int32]
    crushed: NDArray[np.int32]


class Grade(NamedTuple):
    """What `candymill check --extract --explain` adds to a record."""

    correct: bool
    reason: str
    detail: str
    mistake: str


def stabilize(
    boards: BoardsLike,
    *,
    settle_first: bool = False,
    empty: int = 0,
    hole: int | None = None,
    threads: int = 0,
) -> Stabilized:
    """Crushes runs and lets candies fall, until no run is left.

    `boards` has the shape `(..., rows, cols)`: an array, nested lists, JSON text, or a dataframe's
    column of those. It is not changed, and the stable boards have its shape and type. `empty` and
    `hole` are the values of an empty cell and of one that is not part of the board. Candies fall
    only after a crush, unless `settle_first` is set. `threads=0` is all cores.
    """
    given = Boards.many(boards, empty, hole)
    threads = _threads(threads)
    stable = np.empty(given.shape, given.dtype)
    rounds = np.empty(given.leading, np.int32)
    crushed = np.empty(given.leading, np.int32)
    for piece in given.pieces():
        part = piece.part_of(stable)
        integers = part if part.dtype == piece.cells.dtype else np.empty_like(piece.cells)
        results = integers, piece.part_of(rounds), piece.part_of(crushed)
        _native.stabilize(*piece, results, bool(settle_first), given.marks, threads)
        if integers is not part:
            part[...] = integers
    return Stabilized(stable, rounds, crushed)


def swaps(
    boards: BoardsLike, *, empty: int = 0, hole: int | None = None, threads: int = 0
) -> Swaps:
    """Stabilizes each board after each of its legal swaps, with no refill.

    Both results have the shape `(..., actions)`; `swap_cells` says what each action is. Sides go
    up to 64. The other arguments are those of `stabilize`.
    """
    given = Boards.many(boards, empty, hole)
    shape = (*given.leading, _actions(*given.shape[-2:]))
    result = Swaps(np.empty(shape, np.int32), np.empty(shape, np.int32))
    for piece in given.pieces():
        parts = piece.part_of(result.rounds), piece.part_of(result.crushed)
        _native.swaps(*piece, parts, given.marks, _threads(threads))
    return result


def fingerprint(
    boards: BoardsLike, *, empty: int = 0, hole: int | None = None, threads: int = 0
) -> NDArray[np.str_]:
    """For each board, the 32 hex digits of `candymill run --fingerprint`, in the leading shape.

    They are equal for boards that differ only in their colours' names or by a left-right mirror.
    The arguments are those of `stabilize`.
    """
    given = Boards.many(boards, empty, hole)
    fingerprints = np.empty(given.leading, "U32")
    for piece in given.pieces():
        digits = piece.part_of(fingerprints).reshape(-1).view(np.uint32)
        _native.fingerprint(*piece, digits, given.marks, _threads(threads))
    return fingerprints


def trace(
    board: BoardsLike,
    *,
    settle_first: bool = False,
    empty: int = 0,
    hole: int | None = None,
    max_record_bytes: int = 64 << 20,
    threads: int = 0,
) -> list[dict[str, list[list[int]]]]:
    """One board's cascade, as `candymill run --trace` writes it: a dict for each round.

    `removed` is the `[row, col]` of each candy that went, and `board` is the board after the fall.
    As for the command, it is an error if the trace's JSON would be longer than `max_record_bytes`.
    The other arguments are those of `stabilize`, but one board keeps only one thread busy.
    """
    given = Boards(board, empty, hole)
    _threads(threads)
    limit = whole("max_record_bytes", max_record_bytes, 1, sys.maxsize)
    return _native.trace(given.single(), bool(settle_first), given.marks, limit)


def swap_cells(rows: int, cols: int) -> NDArray[np.int32]:
    """`[row, col, row2, col2]` for each action: the vertical swaps, then the horizontal ones."""
    rows, cols = whole("rows", rows, 1, _MAX_SIDE), whole("cols", cols, 1, _MAX_SIDE)
    cells = np.empty((_actions(rows, cols), 4), np.int32)
    _native.swap_cells(rows, cols, cells)
    return cells


def generate(
    count: int,
    *,
    seed: int = 0,
    start: int = 0,
    rows: int = 9,
    cols: int = 9,
    colors: int | tuple[int, int] = 6,
    max_value: int | None = None,
    rounds: int | tuple[int, int] | None = None,
    threads: int = 0,
) -> NDArray[np.int32]:
    """The boards of `candymill generate` with ids from `start`, in the shape `(count, rows, cols)`.

    With `rounds`, each takes exactly so many. That and `colors` may be a pair of the lowest and the
    highest. With `max_value`, each board's colours are drawn from 1 to that.
    """
    rows, cols = whole("rows", rows, 1, _MAX_SIDE), whole("cols", cols, 1, _MAX_SIDE)
    most_in_an_array = sys.maxsize // (rows * cols * np.int32().itemsize)
    boards = np.empty((whole("count", count, high=most_in_an_array), rows, cols), np.int32)
    _native.generate(
        boards,
        (whole("seed", seed, high=MAX_ID), whole("start", start, high=MAX_ID)),
        span("colors", colors),
        None if max_value is None else whole("max_value", max_value),
        None if rounds is None else span("rounds", rounds),
        _threads(threads),
    )
    return boards


def play(
    level: Mapping[str, Any],
    *,
    games: int = 1000,
    bot: BotName = "greedy",
    effort: int = 8,
    skill: float = 1.0,
    explain: bool = False,
    seed: int = 0,
    threads: int = 0,
) -> dict[str, Any]:
    """Lets a bot play a level, and gives what `candymill play` writes for it.

    That is the level's own fields, then `bot`, `skill`, `games`, `wins`, `win_rate`,
    `win_interval`, `wins_by_move`, and the sums `moves_made`, `choices`, `rounds`, `crushed` and
    `redeals`. `lookahead` adds `effort`, a level with `mechanics` gains `stuck`, and `explain` adds
    `lost` and `hits`. Any of these that the level already has are dropped, so a result can be
    edited and played again.

    An unknown key is a `ValueError`, unless it holds text or None. Put other data under `meta`.

    `effort` is how often `lookahead` tries each swap, and `skill` the chance that a move is the
    bot's choice and not a random one. A level that seems not to be what was meant gets a warning.
    """
    games = whole("games", games, 1, MAX_ID)
    name, effort, seed = advice(bot, effort, seed)
    player = name, effort, real("skill", skill)
    text = level_text(level)
    added, doubts = _native.play(text, games, player, seed, bool(explain), _threads(threads))
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    who, score = json.loads(added)
    dropped = {*who, *score, "effort", "stuck", "lost", "hits"}
    return {**{key: value for key, value in level.items() if key not in dropped}, **who, **score}


def grade(
    board: BoardsLike,
    reply: object,
    *,
    settle_first: bool = False,
    empty: int = 0,
    hole: int | None = None,
    answer_after: str | None = None,
    loose: bool = False,
) -> Grade:
    """Reads the answer in a model's reply, and compares it with the stable board.

    Once its thinking is dropped, the reply must end in one declared matrix: in answer tags, in a
    LaTeX box, after a label such as "Final answer:", or alone. Any other is `unreadable`. With
    `loose`, its last matrix counts wherever it stands, which is not safe for rewards. With
    `answer_after`, only what follows the last of that text counts.

    `reply` is text, a chat message, a list of messages or of content parts, an API's whole
    response, or a board. Those may be dicts and lists, pydantic models, dataclasses, arrays or the
    cells of a dataframe. A missing value is `unreadable`.
    """
    if not isinstance(answer_after, str | None):
        raise TypeError(f"`answer_after` must be text, not {type(answer_after).__name__}")
    given = Boards(board, empty, hole, needs_empty=False)
    # A reply that was cut inside a character has a lone surrogate.
    text = reply.encode(errors="replace").decode() if isinstance(reply, str) else reply_json(reply)
    cells = given.single().tolist()
    is_text = isinstance(reply, str)
    reading = answer_after, bool(loose)
    return Grade(*_native.grade(cells, text, is_text, reading, bool(settle_first), given.marks))


def _actions(rows: int, cols: int) -> int:
    return max(2 * rows * cols - rows - cols, 0)


def _threads(threads: int) -> int:
    return whole("threads", threads, high=1024)
