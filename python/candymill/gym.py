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
from candymill._arguments import check_int, level_json
from candymill._batch import Observation as Observation
from candymill._batch import Setup
from candymill._envs import BatchedEnv, SingleEnv
from candymill._envs import Info as Info
from candymill._game import migrate_level, parse_level

__all__ = ["LevelsEnv", "LevelsVectorEnv", "Match3Env", "Match3VectorEnv"]

Level = Mapping[str, Any]

_DEFAULT = {"rows": 9, "cols": 9, "colors": 6, "moves": 30}


class Match3Env(SingleEnv):
    """Plays one game of a level with plain candies. It can be copied and pickled."""

    def __init__(
        self,
        level: Level | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
    ) -> None:
        super().__init__(_plain_setup(level, max_episode_steps), render_mode)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(_migrate_state(state) if "_played" in state else state)


class Match3VectorEnv(BatchedEnv):
    """Plays many games of one plain level. An ended game restarts as `autoreset_mode` says."""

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
    """Plays one game of `level`, or of a level that each episode draws from `levels`.

    The levels may have any mechanics. `reset(options={"level": i})` picks the level, and
    `info["level"]` says which one is being played.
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
    """Plays many games of `level` or `levels`, which may have any mechanics.

    An ended game restarts as `autoreset_mode` says, on a newly drawn level.
    """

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
    text = level_json(_DEFAULT if level is None else level)
    if parse_level(text).has_mechanics():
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
        named = {f"`levels[{index}]`": level for index, level in enumerate(levels)}
    if not named:
        raise ValueError("`levels` is empty")
    texts = [_checked_level_json(name, level) for name, level in named.items()]
    return Setup(texts, _step_limit(max_episode_steps), sees_pieces=True, sees_layout=True)


def _checked_level_json(name: str, level: Level) -> str:
    """Returns a level's JSON. Errors and warnings about the level start with `name`."""
    try:
        text = level_json(level)
        # A level that cannot be dealt should fail here, by its name, and not in some later episode.
        _native.Game(parse_level(text), 0, 0)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: {error}") from None
    for message in parse_level(text).warnings():
        warnings.warn(f"{name}: {message}", stacklevel=2)
    return text


def _step_limit(steps: int | None) -> int | None:
    """Returns `max_episode_steps` as a limit or None. Gymnasium passes -1 for no limit."""
    return None if steps in (None, -1) else check_int("max_episode_steps", steps or 0, 1)


def _migrate_state(state: dict[str, Any]) -> dict[str, Any]:
    """Converts an early release's pickled state, a seed and the actions, by replaying them."""
    level, seed = state["_game"]
    texts = [migrate_level(level, reads_mechanics=False)]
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
