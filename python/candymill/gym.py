"""Gymnasium environments. Importing this registers `candymill/Match3-v0` and `candymill/Levels-v0`.

`gymnasium.make(id, level=..)` gives one game, and `gymnasium.make_vec(id, num_envs, level=..)` a
native batch. An action is a swap's number, as in `candymill.swap_cells`; an illegal one changes
nothing and costs a move. The reward is what a move takes off the goal, or the candies that it
crushes if the level has no goal.
"""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium
from gymnasium.vector import AutoresetMode

from candymill import _native
from candymill._arguments import level_text, whole
from candymill._batch import Observation as Observation
from candymill._batch import Setup
from candymill._envs import BatchedEnv, SingleEnv
from candymill._envs import Info as Info
from candymill._levels import migrated, parsed

__all__ = ["LevelsEnv", "LevelsVectorEnv", "Match3Env", "Match3VectorEnv"]

Level = Mapping[str, Any]

_DEFAULT = {"rows": 9, "cols": 9, "colors": 6, "moves": 30}


class Match3Env(SingleEnv):
    """One game of plain candies. It can be copied and pickled."""

    def __init__(
        self,
        level: Level | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
    ) -> None:
        super().__init__(_plain_setup(level, max_episode_steps), render_mode)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(_replayed(state) if "_played" in state else state)


class Match3VectorEnv(BatchedEnv):
    """Many games of one plain level. One that has ended starts anew as `autoreset_mode` says."""

    def __init__(
        self,
        num_envs: int = 1,
        level: Level | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        setup = _plain_setup(level, max_episode_steps)
        super().__init__(num_envs, setup, render_mode, autoreset_mode)


class LevelsEnv(SingleEnv):
    """One game of `level`, or of one that each episode draws from `levels`, with any mechanics.

    `reset(options={"level": i})` picks the level, and `info["level"]` tells it.
    """

    def __init__(
        self,
        level: Level | None = None,
        levels: Iterable[Level] | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
    ) -> None:
        super().__init__(_setup(level, levels, max_episode_steps), render_mode)


class LevelsVectorEnv(BatchedEnv):
    """Many such games. One that has ended starts anew as `autoreset_mode` says, on a new draw."""

    def __init__(
        self,
        num_envs: int = 1,
        level: Level | None = None,
        levels: Iterable[Level] | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        setup = _setup(level, levels, max_episode_steps)
        super().__init__(num_envs, setup, render_mode, autoreset_mode)


def _plain_setup(level: Level | None, max_episode_steps: int | None) -> Setup:
    text = level_text(_DEFAULT if level is None else level)
    if parsed(text).has_mechanics():
        raise ValueError('Match3-v0 has plain candies only; candymill/Levels-v0 takes "mechanics"')
    return Setup([text], _step_limit(max_episode_steps), sees_pieces=False, sees_layout=False)


def _setup(
    level: Level | None, levels: Iterable[Level] | None, max_episode_steps: int | None
) -> Setup:
    if levels is None:
        if isinstance(level, list | tuple):
            raise TypeError("`level` must be a dict; `levels` takes a list")
        named = {"`level`": _DEFAULT if level is None else level}
    elif level is not None:
        raise ValueError("give `level` or `levels`, not both")
    elif isinstance(levels, Mapping | str):
        raise TypeError(f"`levels` must be a list of dicts, not a {type(levels).__name__}")
    else:
        named = {f"`levels[{place}]`": level for place, level in enumerate(levels)}
    if not named:
        raise ValueError("`levels` is empty")
    texts = [_checked(name, level) for name, level in named.items()]
    return Setup(texts, _step_limit(max_episode_steps), sees_pieces=True, sees_layout=True)


def _checked(name: str, level: Level) -> str:
    try:
        text = level_text(level)
        # A level that cannot be dealt should fail here, by its name, and not in some later episode.
        _native.Game(parsed(text), 0, 0)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: {error}") from None
    for doubt in parsed(text).warnings():
        warnings.warn(f"{name}: {doubt}", stacklevel=2)
    return text


def _step_limit(steps: int | None) -> int | None:
    """Gymnasium has -1 for no limit."""
    return None if steps in (None, -1) else whole("max_episode_steps", steps or 0, 1)


def _replayed(state: dict[str, Any]) -> dict[str, Any]:
    """Today's state for that of earlier releases, which stored a seed and the actions."""
    level, seed = state["_game"]
    texts = [migrated(level, reads_mechanics=False)]
    batch = Setup(texts, None, sees_pieces=False, sees_layout=False).deal(seed, [0])
    for action in state["_played"]:
        batch.step([action], restarts=True)
    kept = {name: value for name, value in state.items() if name not in ("_game", "_played")}
    return {**kept, "_batch": batch.save()}


for _name in ("Match3", "Levels"):
    gymnasium.register(
        f"candymill/{_name}-v0",
        entry_point=f"candymill.gym:{_name}Env",
        vector_entry_point=f"candymill.gym:{_name}VectorEnv",
    )
