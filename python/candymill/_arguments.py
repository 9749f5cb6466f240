"""Checks arguments and converts them for the native module, with errors that name the argument."""

import dataclasses
import json
import operator
from collections.abc import Iterable, Mapping
from enum import Enum
from numbers import Number, Real
from typing import Any, Literal, SupportsIndex

from candymill._arrays import abbreviate, to_array

MAX_ID = 2**64 - 1

BotName = Literal["greedy", "lookahead", "random"]


def check_int(name: str, value: SupportsIndex, low: int = 0, high: int = 2**32 - 1) -> int:
    """Returns the argument `name` as an `int`, which must be from `low` to `high`."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` must be a whole number, not {value!r}") from None
    if not low <= number <= high:
        raise ValueError(f"`{name}` must be from {low} to {high}, not {abbreviate(number)}")
    return number


def check_float(name: str, value: float) -> float:
    """Returns the argument `name` as a `float`."""
    if not isinstance(value, Real):
        raise TypeError(f"`{name}` must be a number, not {value!r}")
    return float(value)


def bot_arguments(bot: str, effort: int, seed: int) -> tuple[str, int, int]:
    """Checks the arguments that choose a bot and its seed, and returns them."""
    if not isinstance(bot, str):
        raise TypeError(f"`bot` must be one bot's name, not {bot!r}")
    return bot, check_int("effort", effort, 1, 1000), check_int("seed", seed, high=MAX_ID)


def number_range(name: str, value: int | tuple[int, int]) -> tuple[int, int]:
    """Returns the lowest and highest value of an argument that is one number or a pair."""
    ends = list(value) if isinstance(value, tuple | list) else [value, value]
    if len(ends) != 2:
        raise ValueError(f"`{name}` must be a number or a pair, not {len(ends)} values")
    return check_int(name, ends[0]), check_int(name, ends[1])


def _is_missing(value: object) -> bool:
    """Returns whether `value` is pandas' `NA` or `NaT`, without importing pandas."""
    return type(value).__name__ in ("NAType", "NaTType")


def level_json(level: Mapping[str, Any]) -> str:
    """Returns a level as JSON text. Its values may be arrays or the cells of a dataframe."""

    def plain(value: Any) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        if _is_missing(value):
            return None
        # The user's own fields may hold any object. Unknown keys are accepted if they hold text,
        # so a collection or a number must not become text: its key may be a misspelt setting.
        return [repr(value)] if isinstance(value, Iterable | Number) else repr(value)

    if not isinstance(level, Mapping):
        raise TypeError(f"`level` must be a dict, not {type(level).__name__}")
    board = level.get("board")
    # An empty field of a dataframe may be a NumPy NaN, which is no board.
    if isinstance(board, str | bytes) or getattr(board, "ndim", 0) > 0:
        try:
            level = {**level, "board": to_array(board)[0]}
        except (TypeError, ValueError) as error:
            raise ValueError(f'"board": {error}') from None
    try:
        return json.dumps(level, default=plain)
    except ValueError as error:
        raise ValueError(f"`level` cannot be written as JSON: {error}") from None


def reply_json(reply: object) -> str:
    """Returns a reply as JSON text. It may hold API clients' objects and dataframes' cells."""

    def plain(value: Any) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, Enum):
            return value.value
        if hasattr(value, "model_dump"):
            return value.model_dump(mode="json")
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        # These methods convert Arrow's scalars, polars' lists and arrays. Masked cells become None.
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
