"""Wraps a native batch of games, and presents it as Gymnasium's spaces and arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from candymill import _native
from candymill._arrays import abbreviate
from candymill._game import migrate_level, parse_level

Observation = dict[str, NDArray[Any]]
Flags = NDArray[np.bool_]

# The symbol of each piece, at the index that stands for it in observations.
PIECES = ".-|+*L1234567CI#x"
# The length of `needed` in Levels-v0: the total, 15 colours, and 7 kinds of piece.
_GOAL_PARTS = 23


class Setup:
    """The levels and settings of an environment, which stay the same from one reset to the next.

    `sees_pieces` and `sees_layout` say whether observations have those entries. Levels-v0 has both,
    and Match3-v0 has neither. A Levels-v0 that 0.2.0 pickled has only the pieces, as its stored
    spaces and wrappers expect.
    """

    def __init__(
        self, texts: Sequence[str], step_limit: int | None, *, sees_pieces: bool, sees_layout: bool
    ) -> None:
        self.texts = list(texts)
        self.step_limit = step_limit
        self.sees_pieces = sees_pieces
        self.sees_layout = sees_layout
        self.levels = [parse_level(text) for text in texts]
        self.colors = max(level.colors() for level in self.levels)

    def deal(self, seeds: int | list[int], first: list[int]) -> "Batch":
        """Starts a batch with a game for each entry of `first`, the index of its first level.

        `seeds` is one seed that the games share, or a list with a seed for each game.
        """
        return Batch(self, _native.Games(self.levels, seeds, first, self.step_limit))

    @cached_property
    def layouts(self) -> NDArray[np.int8]:
        """Each level's spawners and exits, padded with zeros to the size of the largest."""
        each = [np.array(level.layout(), np.int8) for level in self.levels]
        padded = np.zeros((len(each), *np.max([layout.shape for layout in each], axis=0)), np.int8)
        for into, layout in zip(padded, each, strict=True):
            into[: len(layout), : layout.shape[1]] = layout
        return padded

    def observation_space(self) -> spaces.Space[Any]:
        """Returns the observation space of one game, which fits every level."""
        observed = self.deal(0, list(range(len(self.levels)))).observation()
        shape = observed["board"].shape[1:]
        boxes: dict[str, spaces.Space[Any]] = {
            "board": spaces.Box(-1, self.colors, shape, np.int8),
            "jelly": spaces.Box(0, 3, shape, np.int8),
            # Gymnasium warns of a range that holds one number.
            "needed": spaces.Box(0, np.maximum(observed["needed"].max(axis=0), 1), dtype=np.int32),
            "moves_left": spaces.Box(0, int(observed["moves_left"].max()), (1,), np.int32),
        }
        if self.sees_pieces:
            boxes["pieces"] = spaces.Box(0, len(PIECES) - 1, shape, np.int8)
        if self.sees_layout:
            boxes["layout"] = spaces.Box(0, 7, shape, np.int8)
        # A list keeps this order, which flattened observations have.
        return spaces.Dict(list(boxes.items()))


class Endings(NamedTuple):
    """For each game, whether it is over, was cut off by the step limit, and was won."""

    over: Flags
    cut_off: Flags
    won: Flags


class Batch:
    """Games that step together. Every array that it returns is new, with a row for each game."""

    def __init__(self, setup: Setup, native: _native.Games) -> None:
        self.setup = setup
        self._native = native
        self.count, self.rows, self.cols, self.actions = native.dimensions()

    def save(self) -> dict[str, Any]:
        """Returns the state for a pickle. Every later release must open it, so it is plain data."""
        return {
            "levels": self.setup.texts,
            "sees_pieces": self.setup.sees_pieces,
            "sees_layout": self.setup.sees_layout,
            "is_strict": True,
            "step_limit": self.setup.step_limit,
            "games": self._native.save(),
        }

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> "Batch":
        """Rebuilds a batch from what `save` returned, in this release or an earlier one."""
        setup = Setup(
            saved["levels"] if "is_strict" in saved else list(map(migrate_level, saved["levels"])),
            saved["step_limit"],
            sees_pieces=saved["sees_pieces"],
            sees_layout=saved.get("sees_layout", False),
        )
        return cls(setup, _native.Games.restore(setup.levels, saved["games"]))

    def branch(self, seed: int) -> "Batch":
        return Batch(self.setup, self._native.branch(seed))

    def step(self, actions: ArrayLike, *, restarts: bool) -> NDArray[np.float64]:
        """Makes one action in each game, and returns the rewards.

        With `restarts`, a game that has ended spends this step on starting anew.
        """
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
        self._native.step(np.require(given, np.int64, ["C", "A"]), rewards, restarts)
        return rewards

    def restart_ended(self) -> None:
        self._native.restart_ended()

    def _refuse_huge(self, actions: ArrayLike) -> None:
        """Refuses an action that does not fit in `int64`, which would wrap or become a float."""
        for action in np.asarray(actions, object).flat:
            if isinstance(action, int | np.integer) and int(action).bit_length() > 63:
                count = self.actions
                raise ValueError(f"action {abbreviate(action)} is out of range: there are {count}")

    def observation(self) -> Observation:
        sees_pieces = self.setup.sees_pieces
        board = np.empty((self.count, self.rows, self.cols), np.int8)
        jelly = np.empty_like(board)
        needed = np.empty(
            (self.count, _GOAL_PARTS if sees_pieces else 1 + self.setup.colors), np.int32
        )
        moves_left = np.empty((self.count, 1), np.int32)
        self._native.write_observation(board, jelly, moves_left)
        self._native.write_needed(needed)
        observed: Observation = {
            "board": board,
            "jelly": jelly,
            "needed": needed,
            "moves_left": moves_left,
        }
        if sees_pieces:
            observed["pieces"] = np.empty_like(board)
            self._native.write_pieces(observed["pieces"])
        if self.setup.sees_layout:
            observed["layout"] = self.setup.layouts.take(self._level_indices(), axis=0)
        return observed

    def _level_indices(self) -> NDArray[np.int64]:
        indices = np.empty(self.count, np.int64)
        self._native.write_levels(indices)
        return indices

    def masks(self) -> NDArray[np.int8]:
        """Returns 1 for each game's legal actions, and 0 for its others."""
        masks = np.empty((self.count, self.actions), np.int8)
        self._native.write_masks(masks)
        return masks

    def endings(self) -> Endings:
        endings = Endings(*(np.zeros(self.count, np.bool_) for _ in Endings._fields))
        self._native.write_endings(*endings)
        return endings

    def info(self, won: Flags) -> dict[str, NDArray[Any]]:
        info: dict[str, NDArray[Any]] = {"action_mask": self.masks(), "won": won}
        if self.setup.sees_pieces:
            info["level"] = self._level_indices()
        return info

    def bot_actions(self, bot: str, effort: int, seed: int) -> NDArray[np.int64]:
        actions = np.empty(self.count, np.int64)
        self._native.write_bot_actions(actions, bot, effort, seed)
        return actions
