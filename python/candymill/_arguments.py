"""Turns arguments into what the native part takes, or says what is wrong with them."""

import dataclasses
import json
import operator
from collections.abc import Iterable, Mapping
from enum import Enum
from numbers import Number, Real
from typing import Any, Literal, SupportsIndex

from candymill._places import shown
from candymill._reading import numbers

MAX_ID = 2**64 - 1

BotName = Literal["greedy", "lookahead", "random"]


def whole(name: str, value: SupportsIndex, low: int = 0, high: int = 2**32 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` must be a whole number, not {value!r}") from None
    if not low <= number <= high:
        raise ValueError(f"`{name}` must be from {low} to {high}, not {shown(number)}")
    return number


def real(name: str, value: float) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"`{name}` must be a number, not {value!r}")
    return float(value)


def advice(bot: str, effort: int, seed: int) -> tuple[str, int, int]:
    """The arguments of a `bot_action`."""
    if not isinstance(bot, str):
        raise TypeError(f"`bot` must be one bot's name, not {bot!r}")
    return bot, whole("effort", effort, 1, 1000), whole("seed", seed, high=MAX_ID)


def span(name: str, value: int | tuple[int, int]) -> tuple[int, int]:
    """A number, or a pair of the lowest and the highest."""
    ends = list(value) if isinstance(value, tuple | list) else [value, value]
    if len(ends) != 2:
        raise ValueError(f"`{name}` must be a number or a pair, not {len(ends)} values")
    return whole(name, ends[0]), whole(name, ends[1])


def _is_missing(value: object) -> bool:
    """Whether it is one of pandas' marks for an empty field."""
    return type(value).__name__ in ("NAType", "NaTType")


def level_text(level: Mapping[str, Any]) -> str:
    def plain(value: Any) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        if _is_missing(value):
            return None
        # A field of the user's own may hold anything. A collection or a number must not pass for
        # text there, since its key may be a slip.
        return [repr(value)] if isinstance(value, Iterable | Number) else repr(value)

    if not isinstance(level, Mapping):
        raise TypeError(f"`level` must be a dict, not {type(level).__name__}")
    board = level.get("board")
    # An empty field of a dataframe may be a NumPy NaN, which is no board.
    if isinstance(board, str | bytes) or getattr(board, "ndim", 0) > 0:
        try:
            level = {**level, "board": numbers(board)[0]}
        except (TypeError, ValueError) as error:
            raise ValueError(f'"board": {error}') from None
    try:
        return json.dumps(level, default=plain)
    except ValueError as error:
        raise ValueError(f"`level` cannot be written as JSON: {error}") from None


def reply_json(reply: object) -> str:
    def plain(value: Any) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, Enum):
            return value.value
        if hasattr(value, "model_dump"):
            return value.model_dump(mode="json")
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        # These are for Arrow's scalars, polars' lists, and arrays, whose masked cells become None.
        for method in ("as_py", "to_pylist", "to_list", "tolist"):
            if hasattr(value, method):
                return getattr(value, method)()
        if _is_missing(value):
            return None
        raise TypeError(f"`reply` holds a {type(value).__name__}, which is not JSON")

    try:
        return json.dumps(reply, default=plain)
    except RecursionError:
        raise ValueError("`reply` is nested too deep") from None
