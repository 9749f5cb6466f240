"""A native batch of games, seen as Gymnasium's spaces and arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from candymill import _native
from candymill._arguments import level_text
from candymill._places import shown

Observation = dict[str, NDArray[Any]]


class Games:
    """Every array that it gives is fresh, and has a row for each game."""

    def __init__(self, level: str, seed: int, count: int) -> None:
        self.level, self.seed, self.count = level, seed, count
        self._native = _native.Games(level, seed, count)
        if self._native.has_mechanics():
            raise ValueError('Match3-v0 has plain candies only, so it takes no "mechanics"')
        self.rows, self.cols, self.colors, self.moves, self.actions = self._native.dimensions()

    @classmethod
    def of_level(cls, level: Mapping[str, Any] | None, count: int) -> "Games":
        default = {"rows": 9, "cols": 9, "colors": 6, "moves": 30}
        return cls(level_text(default if level is None else level), 0, count)

    def anew(self, random: np.random.Generator) -> "Games":
        return Games(self.level, int(random.integers(2**63)), self.count)

    def observation_space(self) -> spaces.Space[Any]:
        """For one game. Takes games that have not begun."""
        shape, needed = (self.rows, self.cols), self.observation()["needed"][0]
        return spaces.Dict(
            board=spaces.Box(-1, self.colors, shape, np.int8),
            jelly=spaces.Box(0, 3, shape, np.int8),
            # Gymnasium warns of a range that holds one number.
            needed=spaces.Box(0, np.maximum(needed, 1), dtype=np.int32),
            moves_left=spaces.Box(0, self.moves, (1,), np.int32),
        )

    def step(self, actions: ArrayLike) -> NDArray[np.float64]:
        if np.ma.is_masked(actions):
            raise ValueError("an action is masked")
        given = np.asarray(actions)
        if not np.can_cast(given.dtype, np.int64):
            self._refuse_huge(actions)
        if given.dtype.kind not in "iu":
            raise TypeError(f"an action must be a whole number, not {given.dtype}")
        if given.shape != (self.count,):
            raise ValueError(f"expected one action a game, {self.count} in all, not {given.shape}")
        rewards = np.empty(self.count)
        self._native.step(np.require(given, np.int64, ["C", "A"]), rewards)
        return rewards

    def _refuse_huge(self, actions: ArrayLike) -> None:
        """Names an action that is past `int64`, where it would wrap or pass for a float."""
        for action in np.asarray(actions, object).flat:
            if isinstance(action, int | np.integer) and int(action).bit_length() > 63:
                count = self.actions
                raise ValueError(f"action {shown(action)} is out of range: there are {count}")

    def observation(self) -> Observation:
        board = np.empty((self.count, self.rows, self.cols), np.int8)
        jelly = np.empty_like(board)
        needed = np.empty((self.count, 1 + self.colors), np.int32)
        moves_left = np.empty((self.count, 1), np.int32)
        self._native.write_observation(board, jelly, needed, moves_left)
        return {"board": board, "jelly": jelly, "needed": needed, "moves_left": moves_left}

    def masks(self) -> NDArray[np.int8]:
        masks = np.empty((self.count, self.actions), np.int8)
        self._native.write_masks(masks)
        return masks

    def endings(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Whether each game is over, and whether it is won."""
        over, won = np.zeros(self.count, np.bool_), np.zeros(self.count, np.bool_)
        self._native.write_endings(over, won)
        return over, won
