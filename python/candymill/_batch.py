"""A native batch of games, seen as Gymnasium's spaces and arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from candymill import _native
from candymill._levels import migrated, parsed
from candymill._places import shown

Observation = dict[str, NDArray[Any]]
Flags = NDArray[np.bool_]

PIECES = ".-|+*L1234567CI#x"
_ALL_NEEDS = 23


class Setup:
    """What stays from one reset to the next.

    Levels-v0 sees pieces and the layout, and Match3-v0 sees neither. A Levels-v0 that 0.2.0 pickled
    sees pieces alone, as its stored spaces and wrappers expect.
    """

    def __init__(
        self, texts: Sequence[str], step_limit: int | None, *, sees_pieces: bool, sees_layout: bool
    ) -> None:
        self.texts = list(texts)
        self.step_limit = step_limit
        self.sees_pieces = sees_pieces
        self.sees_layout = sees_layout
        self.levels = [parsed(text) for text in texts]
        self.colors = max(level.colors() for level in self.levels)

    def deal(self, seeds: int | list[int], first: list[int]) -> "Batch":
        """A game for each of `first`, which are places among the levels.

        The games share one seed, or each has its own.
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
        """For one game."""
        seen = self.deal(0, list(range(len(self.levels)))).observation()
        shape = seen["board"].shape[1:]
        boxes: dict[str, spaces.Space[Any]] = {
            "board": spaces.Box(-1, self.colors, shape, np.int8),
            "jelly": spaces.Box(0, 3, shape, np.int8),
            # Gymnasium warns of a range that holds one number.
            "needed": spaces.Box(0, np.maximum(seen["needed"].max(axis=0), 1), dtype=np.int32),
            "moves_left": spaces.Box(0, int(seen["moves_left"].max()), (1,), np.int32),
        }
        if self.sees_pieces:
            boxes["pieces"] = spaces.Box(0, len(PIECES) - 1, shape, np.int8)
        if self.sees_layout:
            boxes["layout"] = spaces.Box(0, 7, shape, np.int8)
        # A list keeps this order, which flattened observations have.
        return spaces.Dict(list(boxes.items()))


class Endings(NamedTuple):
    over: Flags
    cut_off: Flags
    won: Flags


class Batch:
    """Every array that it gives is fresh, and has a row for each game."""

    def __init__(self, setup: Setup, native: _native.Games) -> None:
        self.setup = setup
        self._native = native
        self.count, self.rows, self.cols, self.actions = native.dimensions()

    # Every later release must open this form, so it is plain data.
    def save(self) -> dict[str, Any]:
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
        setup = Setup(
            saved["levels"] if "is_strict" in saved else list(map(migrated, saved["levels"])),
            saved["step_limit"],
            sees_pieces=saved["sees_pieces"],
            sees_layout=saved.get("sees_layout", False),
        )
        return cls(setup, _native.Games.restore(setup.levels, saved["games"]))

    def branch(self, seed: int) -> "Batch":
        return Batch(self.setup, self._native.branch(seed))

    def step(self, actions: ArrayLike, *, restarts: bool) -> NDArray[np.float64]:
        """Returns the rewards. With `restarts`, a game that has ended starts anew in this step."""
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
        """Names an action that is past `int64`, where it would wrap or pass for a float."""
        for action in np.asarray(actions, object).flat:
            if isinstance(action, int | np.integer) and int(action).bit_length() > 63:
                count = self.actions
                raise ValueError(f"action {shown(action)} is out of range: there are {count}")

    def observation(self) -> Observation:
        sees_pieces = self.setup.sees_pieces
        board = np.empty((self.count, self.rows, self.cols), np.int8)
        jelly = np.empty_like(board)
        needed = np.empty(
            (self.count, _ALL_NEEDS if sees_pieces else 1 + self.setup.colors), np.int32
        )
        moves_left = np.empty((self.count, 1), np.int32)
        self._native.write_observation(board, jelly, moves_left)
        self._native.write_needed(needed, sees_pieces)
        seen: Observation = {
            "board": board,
            "jelly": jelly,
            "needed": needed,
            "moves_left": moves_left,
        }
        if sees_pieces:
            seen["pieces"] = np.empty_like(board)
            self._native.write_pieces(seen["pieces"])
        if self.setup.sees_layout:
            seen["layout"] = self.setup.layouts.take(self._level_places(), axis=0)
        return seen

    def _level_places(self) -> NDArray[np.int64]:
        places = np.empty(self.count, np.int64)
        self._native.write_levels(places)
        return places

    def masks(self) -> NDArray[np.int8]:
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
            info["level"] = self._level_places()
        return info

    def bot_actions(self, bot: str, effort: int, seed: int) -> NDArray[np.int64]:
        actions = np.empty(self.count, np.int64)
        self._native.write_bot_actions(actions, bot, effort, seed)
        return actions
