"""The package's public functions, and the types of their results.

Each function checks its arguments, allocates the arrays for its results, and lets the native module
fill them. Pickled results name this module, so it must keep its name.
"""

import json
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from candymill import _native
from candymill._arguments import (
    MAX_ID,
    BotName,
    bot_arguments,
    check_float,
    check_int,
    level_json,
    number_range,
    reply_json,
)
from candymill._boards import Boards

_MAX_SIDE = 4096

# `ArrayLike` covers JSON text, but not a list of it.
BoardsLike: TypeAlias = ArrayLike | Sequence["BoardsLike"]


class Stabilized(NamedTuple):
    """The result of `stabilize`: the stable boards, and each one's rounds and crushed candies."""

    boards: NDArray[Any]
    rounds: NDArray[np.int32]
    crushed: NDArray[np.int32]


class Swaps(NamedTuple):
    """The result of `swaps`: the rounds and crushed candies for each board and action.

    Both are 0 for an illegal swap.
    """

    rounds: NDArray[np.int32]
    crushed: NDArray[np.int32]


class Grade(NamedTuple):
    """The result of `grade`: the fields that `candymill check --extract --explain` adds."""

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

    `boards` has the shape `(..., rows, cols)`. It may be an array, nested lists, JSON text, or a
    dataframe's column of those. It is not changed, and the stable boards have its shape and type.
    `empty` is the value of an empty cell, and `hole` the value of a cell that is not part of the
    board. Candies fall only after a crush, unless `settle_first` is set. `threads=0` uses all
    cores.

    Raises `ValueError` or `TypeError` for a bad board, with the index of the board and cell.
    """
    given = Boards.many(boards, empty, hole)
    threads = _threads(threads)
    stable = np.empty(given.shape, given.dtype)
    rounds = np.empty(given.leading, np.int32)
    crushed = np.empty(given.leading, np.int32)
    for chunk in given.chunks():
        part = chunk.part_of(stable)
        integers = part if part.dtype == chunk.cells.dtype else np.empty_like(chunk.cells)
        results = integers, chunk.part_of(rounds), chunk.part_of(crushed)
        _native.stabilize(*chunk, results, bool(settle_first), given.marks, threads)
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
    shape = (*given.leading, _action_count(*given.shape[-2:]))
    result = Swaps(np.empty(shape, np.int32), np.empty(shape, np.int32))
    for chunk in given.chunks():
        parts = chunk.part_of(result.rounds), chunk.part_of(result.crushed)
        _native.swaps(*chunk, parts, given.marks, _threads(threads))
    return result


def fingerprint(
    boards: BoardsLike, *, empty: int = 0, hole: int | None = None, threads: int = 0
) -> NDArray[np.str_]:
    """Returns each board's fingerprint, the 32 hex digits of `candymill run --fingerprint`.

    The result has the shape of `boards` without the rows and columns. Boards get the same
    fingerprint if they differ only by renaming colours or by a left-right mirror. The arguments are
    those of `stabilize`.
    """
    given = Boards.many(boards, empty, hole)
    fingerprints = np.empty(given.leading, "U32")
    for chunk in given.chunks():
        digits = chunk.part_of(fingerprints).reshape(-1).view(np.uint32)
        _native.fingerprint(*chunk, digits, given.marks, _threads(threads))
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
    """Returns one board's cascade as `candymill run --trace` writes it, with a dict for each round.

    `removed` is the `[row, col]` of each candy that went, and `board` is the board after the fall.
    As for the command, it is an error if the trace's JSON would be longer than `max_record_bytes`.
    The other arguments are those of `stabilize`, but one board keeps only one thread busy.
    """
    given = Boards(board, empty, hole)
    _threads(threads)
    limit = check_int("max_record_bytes", max_record_bytes, 1, sys.maxsize)
    return _native.trace(given.single(), bool(settle_first), given.marks, limit)


def swap_cells(rows: int, cols: int) -> NDArray[np.int32]:
    """Returns the two cells that each action swaps, as `[row, col, row2, col2]`.

    The vertical swaps come first, and then the horizontal ones.
    """
    rows, cols = check_int("rows", rows, 1, _MAX_SIDE), check_int("cols", cols, 1, _MAX_SIDE)
    cells = np.empty((_action_count(rows, cols), 4), np.int32)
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
    """Returns the boards that `candymill generate` makes, in the shape `(count, rows, cols)`.

    Their ids count from `start`. With `rounds`, each board takes exactly that many rounds. `rounds`
    and `colors` may each be a pair of the lowest and the highest value. With `max_value`, each
    board's colours are drawn from 1 to that value.
    """
    rows, cols = check_int("rows", rows, 1, _MAX_SIDE), check_int("cols", cols, 1, _MAX_SIDE)
    max_count = sys.maxsize // (rows * cols * np.int32().itemsize)
    boards = np.empty((check_int("count", count, high=max_count), rows, cols), np.int32)
    _native.generate(
        boards,
        (check_int("seed", seed, high=MAX_ID), check_int("start", start, high=MAX_ID)),
        number_range("colors", colors),
        None if max_value is None else check_int("max_value", max_value),
        None if rounds is None else number_range("rounds", rounds),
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
    """Lets a bot play a level, and returns the record that `candymill play` writes for it.

    It has the level's own fields, then `bot`, `skill`, `games`, `wins`, `win_rate`,
    `win_interval`, `wins_by_move`, and the sums `moves_made`, `choices`, `rounds`, `crushed` and
    `redeals`. `lookahead` adds `effort`, a level with `mechanics` gains `stuck`, and `explain` adds
    `lost` and `hits`. Any of these that the level already has are dropped, so a result can be
    edited and played again.

    An unknown key is a `ValueError`, unless it holds text or None. Put other data under `meta`.

    `effort` is how often `lookahead` tries each swap, and `skill` the chance that a move is the
    bot's choice and not a random one. A level that seems not to be what was meant gets a warning.
    """
    games = check_int("games", games, 1, MAX_ID)
    name, effort, seed = bot_arguments(bot, effort, seed)
    player = name, effort, check_float("skill", skill)
    text = level_json(level)
    added, messages = _native.play(text, games, player, seed, bool(explain), _threads(threads))
    for message in messages:
        warnings.warn(message, stacklevel=2)
    bot_fields, score = json.loads(added)
    dropped = {*bot_fields, *score, "effort", "stuck", "lost", "hits"}
    return {
        **{key: value for key, value in level.items() if key not in dropped},
        **bot_fields,
        **score,
    }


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
    return _grade_and_score(board, reply, settle_first, (empty, hole), answer_after, loose)[0]


def score(
    board: BoardsLike,
    reply: object,
    *,
    settle_first: bool = False,
    empty: int = 0,
    hole: int | None = None,
    answer_after: str | None = None,
    loose: bool = False,
) -> float:
    """Returns a reward with partial credit for a model's reply. The arguments are those of `grade`.

    A right answer gets 1, and one that is unreadable or has another size gets 0. Any other gets
    half of `(m - b) / (cells - b)`, and at least 0. Here `m` counts its right cells, and `b` those
    of the better of two lazy answers: the input, and an empty board.
    """
    return _grade_and_score(board, reply, settle_first, (empty, hole), answer_after, loose)[1]


def prompt(board: BoardsLike) -> str:
    """Returns the prompt that `candymill tasks` writes for a board of candies and 0s.

    It states the rules, shows the board, and asks for the stable board in answer tags.
    """
    return _native.prompt(Boards(board, 0, None).plain_rows())


def solution(board: BoardsLike) -> str:
    """Returns the worked solution that `candymill tasks` writes for a board of candies and 0s.

    It names each round's runs, shows the board after each fall, and ends in the tagged answer.
    Raises `ValueError` if it would be longer than 64 MiB.
    """
    return _native.solution(Boards(board, 0, None).plain_rows())


def _grade_and_score(
    board: BoardsLike,
    reply: object,
    settle_first: bool,
    marks: tuple[int, int | None],
    answer_after: str | None,
    loose: bool,
) -> tuple[Grade, float]:
    if not isinstance(answer_after, str | None):
        raise TypeError(f"`answer_after` must be text, not {type(answer_after).__name__}")
    given = Boards(board, *marks, needs_empty=False)
    # A reply that was cut inside a character has a lone surrogate.
    text = reply.encode(errors="replace").decode() if isinstance(reply, str) else reply_json(reply)
    cells = given.single().tolist()
    is_text = isinstance(reply, str)
    reading = answer_after, bool(loose)
    fields, reward = _native.grade(cells, text, is_text, reading, bool(settle_first), given.marks)
    return Grade(*fields), reward


def _action_count(rows: int, cols: int) -> int:
    """Returns the number of pairs of neighbouring cells on a board of this size."""
    return max(2 * rows * cols - rows - cols, 0)


def _threads(threads: int) -> int:
    return check_int("threads", threads, high=1024)
