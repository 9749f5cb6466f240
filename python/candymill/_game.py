"""`Game`, which plays a level one move at a time, and the parsing of levels for it."""

import json
import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from candymill import _native
from candymill._arguments import MAX_ID, BotName, bot_arguments, check_int, level_json

# The keys that meant something in 0.2.0. These lists must not grow with later releases.
_OLD_KEYS = ("rows", "cols", "colors", "moves", "board", "weights", "goal", "mechanics")
_OLD_MECHANICS = [
    "specials",
    "pieces",
    "spawners",
    "ingredient_spawners",
    "exits",
    "max_ingredients",
]


class Move(NamedTuple):
    """The result of `Game.step`.

    `gain` is how much the move took off the goal, or `crushed` if the level has no goal.
    """

    rounds: int
    crushed: int
    gain: int


class Game:
    """Plays a level one move at a time.

    With the same `seed` and game `number`, it gets the same candies as `play`. A game can be copied
    and pickled. A copy gets the same new candies as the original will, so a search that must not
    see the future uses `branch`.
    """

    def __init__(self, level: Mapping[str, Any], seed: int = 0, number: int = 0) -> None:
        seed = check_int("seed", seed, high=MAX_ID)
        number = check_int("number", number, high=MAX_ID)
        self._level = level_json(level)
        self._native = _native.Game(parse_level(self._level), seed, number)
        for message in parse_level(self._level).warnings():
            warnings.warn(message, stacklevel=2)

    @property
    def board(self) -> NDArray[np.int8]:
        """A new array of the colours. Holes are -1, and other cells without a colour are 0."""
        return np.array(self._native.board(), np.int8)

    @property
    def pieces(self) -> list[str]:
        """The pieces in a level's notation: a string for each row, a character for each cell."""
        return self._native.pieces()

    @property
    def jelly(self) -> NDArray[np.int8]:
        """A new array of the layers of jelly that are left on each cell."""
        return np.array(self._native.jelly(), np.int8)

    @property
    def needed(self) -> dict[str, int]:
        """What is left of each part of the goal, under names such as `total` and `collect 2`."""
        return dict(self._native.needed())

    @property
    def moves_left(self) -> int:
        """The number of moves that are left until the level's limit."""
        return self._native.moves_left()

    @property
    def won(self) -> bool:
        """Whether the level has a goal, and it is met."""
        return self._native.is_won()

    @property
    def over(self) -> bool:
        """Whether the game is won, out of moves or stuck."""
        return self._native.is_over()

    def legal(self) -> list[int]:
        """Returns the legal actions in ascending order, or none once the game is over.

        `swap_cells` says which cells each action swaps.
        """
        return [] if self.over else self._native.legal()

    def step(self, action: SupportsIndex) -> Move:
        """Makes a swap. An illegal one only costs a move. After the end, nothing happens."""
        return Move(
            *self._native.step(check_int("action", action, high=self._native.actions() - 1))
        )

    def branch(self, seed: int) -> Self:
        """Returns a copy of the game whose future random draws come from `seed`."""
        return self._with_native(self._native.branch(check_int("seed", seed, high=MAX_ID)))

    def bot_action(self, bot: BotName = "greedy", *, effort: int = 8, seed: int = 0) -> int:
        """Returns the action that a bot would choose, without making it.

        The choice depends only on the position and `seed`. Raises `ValueError` if the game is over.
        """
        action = self._native.bot_action(*bot_arguments(bot, effort, seed))
        if action is None:
            raise ValueError("the game is over, so a bot has no action")
        return action

    def __repr__(self) -> str:
        return f"<Game: moves_left={self.moves_left}, needed={self.needed}, won={self.won}>"

    def _with_native(self, native: _native.Game) -> Self:
        """Returns a copy of this object that wraps another native game."""
        game = object.__new__(type(self))
        game.__dict__.update(self.__dict__, _native=native)
        return game

    def __copy__(self) -> Self:
        return self._with_native(self._native.copy())

    # Every later release must be able to open this state, so its keys must not change.
    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_native": self._native.save(), "_is_strict": True}

    def __setstate__(self, state: dict[str, Any]) -> None:
        level = state["_level"] if "_is_strict" in state else migrate_level(state["_level"])
        native = _native.Game.restore(parse_level(level), state["_native"])
        self.__dict__.update(state, _level=level, _native=native)


# Pickles then refer to these classes by their public names, which never change.
Game.__module__ = Move.__module__ = "candymill"


@lru_cache(maxsize=1024)
def parse_level(text: str) -> _native.Level:
    """Parses a level's JSON.

    The result is cached, because a level holds the tables that `lookahead` builds for it, and every
    unpickled or copied game asks for its level again.
    """
    return _native.Level(text)


def migrate_level(text: str, *, reads_mechanics: bool = True) -> str:
    """Rewrites a level from a pickle of 0.2.0 or before, without the fields that were ignored then.

    A key in another letter case counted only if the exact one was missing. `mechanics` counted only
    from 0.2.0 on, and only if it set one of its own keys.
    """
    given = json.loads(text)
    any_case = {key.lower(): value for key, value in given.items() if key.isascii()}
    level = {key: given.get(key, any_case.get(key)) for key in _OLD_KEYS}
    mechanics = level["mechanics"] if isinstance(level["mechanics"], dict) else {}
    values = (json.dumps(mechanics.get(key)) for key in _OLD_MECHANICS)
    if not reads_mechanics or all(value in ("null", "NaN") for value in values):
        del level["mechanics"]
    return json.dumps(level)
