"""One game, a move at a time."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from candymill import _native
from candymill._arguments import MAX_ID, BotName, advice, level_text, whole
from candymill._levels import migrated, parsed


class Move(NamedTuple):
    """What a move did. `gain` is what it took off the goal, or `crushed` if there is none."""

    rounds: int
    crushed: int
    gain: int


class Game:
    """Game `number` of `seed`, as `play` deals it.

    It can be copied and pickled. A copy gets the same new candies as the game will, so a search
    that is to be honest uses `branch`.
    """

    def __init__(self, level: Mapping[str, Any], seed: int = 0, number: int = 0) -> None:
        seed = whole("seed", seed, high=MAX_ID)
        number = whole("number", number, high=MAX_ID)
        self._level = level_text(level)
        self._native = _native.Game(parsed(self._level), seed, number)
        for doubt in parsed(self._level).warnings():
            warnings.warn(doubt, stacklevel=2)

    @property
    def board(self) -> NDArray[np.int8]:
        """The colours, in a fresh array. Holes are -1, and other cells without a colour are 0."""
        return np.array(self._native.board(), np.int8)

    @property
    def pieces(self) -> list[str]:
        """A string for each row, and a character for each cell, as a level gives them."""
        return self._native.pieces()

    @property
    def jelly(self) -> NDArray[np.int8]:
        """The layers that are left, in a fresh array."""
        return np.array(self._native.jelly(), np.int8)

    @property
    def needed(self) -> dict[str, int]:
        """What is left of each part of the goal, under names such as `total` and `collect 2`."""
        return dict(self._native.needed())

    @property
    def moves_left(self) -> int:
        """Moves until the limit."""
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
        """The legal actions, ascending, as `swap_cells` numbers them. An ended game has none."""
        return [] if self.over else self._native.legal()

    def step(self, action: SupportsIndex) -> Move:
        """Makes a swap. An illegal one only costs a move; after the end, nothing happens."""
        return Move(*self._native.step(whole("action", action, high=self._native.actions() - 1)))

    def branch(self, seed: int) -> Self:
        """A copy whose future draws come from `seed`."""
        return self._around(self._native.branch(whole("seed", seed, high=MAX_ID)))

    def bot_action(self, bot: BotName = "greedy", *, effort: int = 8, seed: int = 0) -> int:
        """A bot's choice, which depends on the position and `seed` alone. It changes nothing."""
        action = self._native.bot_action(*advice(bot, effort, seed))
        if action is None:
            raise ValueError("the game is over, so a bot has no action")
        return action

    def __repr__(self) -> str:
        return f"<Game: moves_left={self.moves_left}, needed={self.needed}, won={self.won}>"

    def _around(self, native: _native.Game) -> Self:
        game = object.__new__(type(self))
        game.__dict__.update(self.__dict__, _native=native)
        return game

    def __copy__(self) -> Self:
        return self._around(self._native.copy())

    # Every later release must open this state.
    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_native": self._native.save(), "_is_strict": True}

    def __setstate__(self, state: dict[str, Any]) -> None:
        level = state["_level"] if "_is_strict" in state else migrated(state["_level"])
        native = _native.Game.restore(parsed(level), state["_native"])
        self.__dict__.update(state, _level=level, _native=native)


# Pickles then name them by their public place.
Game.__module__ = Move.__module__ = "candymill"
