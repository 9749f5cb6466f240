"""The base classes of the Gymnasium environments, for one game and for a batch of games.

Match3-v0 and Levels-v0 differ only in the `Setup` that they pass to these classes.
"""

from collections.abc import Sequence
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from candymill._arguments import MAX_ID, BotName, bot_arguments, check_int
from candymill._batch import Batch, Flags, Observation, Setup
from candymill._render import as_pixels, as_text

Info = dict[str, Any]

_RENDERERS = {"ansi": as_text, "rgb_array": as_pixels}
_METADATA = {"render_modes": list(_RENDERERS), "render_fps": 4}


class _BatchOwner:
    """Holds, renders and pickles an environment's `Batch`. A single game is a batch of one."""

    render_mode: str | None

    def _init_batch(self, setup: Setup, count: int, render_mode: str | None) -> None:
        if render_mode not in (None, *_RENDERERS):
            modes = '"ansi", "rgb_array" or None'
            raise ValueError(f"`render_mode` must be {modes}, not {render_mode!r}")
        self.render_mode = render_mode
        self._batch = setup.deal(0, [0] * count)

    def _picked_levels(self, options: Info | None) -> list[int] | None:
        """Checks the options of `reset`, and returns the level that they pick for each game."""
        setup = self._batch.setup
        count = self._batch.count
        options = options or {}
        for name in options:
            if name == "reset_mask":
                raise ValueError("`reset_mask` is not supported: games start anew by themselves")
            if name != "level" or not setup.sees_pieces:
                known = 'the only one is "level"' if setup.sees_pieces else "Match3-v0 has none"
                raise ValueError(f"unknown reset option {name!r}; {known}")
        picked = options.get("level")
        if picked is None:
            return None
        indices = [picked] * count if np.ndim(picked) == 0 else list(picked)
        if len(indices) != count:
            raise ValueError(f"`level` must be one number or {count}, not {len(indices)}")
        return [check_int("level", index, high=len(setup.levels) - 1) for index in indices]

    def _draw_deal(
        self, random: np.random.Generator, count: int, picked: list[int] | None
    ) -> tuple[int, list[int]]:
        """Draws a seed for `count` games, and their levels unless those were picked."""
        first = picked or random.integers(len(self._batch.setup.levels), size=count).tolist()
        return int(random.integers(2**63)), first

    def _frames(self) -> tuple[Any, ...] | None:
        """Returns a rendering of each game, or None if there is no render mode."""
        if self.render_mode is None:
            return None
        observed = self._batch.observation()
        render = _RENDERERS[self.render_mode]
        return tuple(render(_select_game(observed, game)) for game in range(self._batch.count))

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_batch": self._batch.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _batch=Batch.restore(state["_batch"]))


def _select_game(arrays: Observation, game: int) -> Observation:
    """Returns one game's row of each array."""
    return {name: array[game] for name, array in arrays.items()}


class SingleEnv(_BatchOwner, gymnasium.Env[Observation, Any]):
    """An environment that plays one game at a time."""

    metadata = _METADATA

    def __init__(self, setup: Setup, render_mode: str | None) -> None:
        self._init_batch(setup, 1, render_mode)
        self.observation_space = setup.observation_space()
        self.action_space = gymnasium.spaces.Discrete(self._batch.actions)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        picked = self._picked_levels(options)
        super().reset(seed=seed)
        self._batch = self._batch.setup.deal(*self._draw_deal(self.np_random, 1, picked))
        return _select_game(self._batch.observation(), 0), self._info(self._batch.endings().won)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        reward = 0.0
        over, cut_off, won = self._batch.endings()
        # After the end, any action is ignored, even one that is out of range.
        if not (over[0] or cut_off[0]):
            reward = float(self._batch.step([action], restarts=False)[0])
            over, cut_off, won = self._batch.endings()
        observed = _select_game(self._batch.observation(), 0)
        return observed, reward, bool(over[0]), bool(cut_off[0]), self._info(won)

    def action_masks(self) -> Flags:
        """Returns which actions are legal, in the form that MaskablePPO expects."""
        return self._batch.masks().reshape(-1).view(np.bool_)

    def bot_action(self, bot: BotName = "greedy", *, effort: int = 8, seed: int = 0) -> int:
        """Returns a bot's choice without making it, or 0 once the game is over."""
        return int(self._batch.bot_actions(*bot_arguments(bot, effort, seed))[0])

    def branch(self, seed: int) -> Self:
        """Returns a copy whose future random draws come from `seed`.

        A plain copy would get the same new candies as this game.
        """
        seed = check_int("seed", seed, high=MAX_ID)
        env = object.__new__(type(self))
        env.__dict__.update(self.__dict__, _batch=self._batch.branch(seed))
        env.np_random = np.random.default_rng(seed)
        return env

    def render(self) -> Any:
        frames = self._frames()
        return frames[0] if frames else None

    def _info(self, won: Flags) -> Info:
        info = _select_game(self._batch.info(won), 0)
        return {name: value if value.ndim else value.item() for name, value in info.items()}


class BatchedEnv(_BatchOwner, VectorEnv[Observation, Any, NDArray[Any]]):
    """A vector environment that steps all of its games in one native call."""

    metadata = {**_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int,
        setup: Setup,
        render_mode: str | None,
        autoreset_mode: AutoresetMode | str,
    ) -> None:
        mode = AutoresetMode(autoreset_mode)
        if mode is AutoresetMode.DISABLED:
            raise ValueError("`autoreset_mode` must be NEXT_STEP or SAME_STEP, not DISABLED")
        self.metadata = {**self.metadata, "autoreset_mode": mode}
        self.num_envs = check_int("num_envs", num_envs, 1)
        self._init_batch(setup, self.num_envs, render_mode)
        self.single_observation_space = setup.observation_space()
        self.single_action_space = gymnasium.spaces.Discrete(self._batch.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        picked = self._picked_levels(options)
        if isinstance(seed, Sequence | np.ndarray):
            self._batch = self._deal_with_own_seeds(seed, picked)
        else:
            super().reset(seed=seed)
            self._batch = self._batch.setup.deal(
                *self._draw_deal(self.np_random, self.num_envs, picked)
            )
        return self._batch.observation(), self._info(self._batch.endings().won)

    def _deal_with_own_seeds(self, seeds: Sequence[int | None], picked: list[int] | None) -> Batch:
        """Deals each game as a single environment with its seed would."""
        if len(seeds) != self.num_envs:
            raise ValueError(f"`seed` must be one number or {self.num_envs}, not {len(seeds)}")
        checked = [seed if seed is None else check_int("seed", seed, high=2**128) for seed in seeds]
        randoms = [self.np_random if it is None else np.random.default_rng(it) for it in checked]
        deals = [
            self._draw_deal(random, 1, picked and [picked[game]])
            for game, random in enumerate(randoms)
        ]
        # A later reset without a seed has to follow from these seeds too.
        self.np_random = np.random.default_rng([seed for seed, _ in deals])
        return self._batch.setup.deal([seed for seed, _ in deals], [first[0] for _, first in deals])

    def step(self, actions: Any) -> tuple[Observation, NDArray[Any], Flags, Flags, Info]:
        is_same_step = self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
        rewards = self._batch.step(actions, restarts=not is_same_step)
        over, cut_off, won = self._batch.endings()
        final: Info = {}
        if is_same_step and (ended := over | cut_off).any():
            final = self._final_info(ended, won)
            self._batch.restart_ended()
            won = won & ~ended
        return self._batch.observation(), rewards, over, cut_off, self._info(won) | final

    def _final_info(self, ended: Flags, won: Flags) -> Info:
        """Returns the last observation and info of each ended game, in Gymnasium's form."""
        observed = self._batch.observation()
        observations = np.full(self.num_envs, None, object)
        for game in np.flatnonzero(ended):
            # A view would keep the whole batch's arrays alive in a replay buffer.
            observations[game] = {name: array[game].copy() for name, array in observed.items()}
        info = self._batch.info(won)
        for array in info.values():
            array[~ended] = 0
        return _with_masks(
            {"final_obs": observations, "final_info": _with_masks(info, ended)}, ended
        )

    def action_masks(self) -> Flags:
        """Returns which actions are legal in each game."""
        return self._batch.masks().view(np.bool_)

    def bot_action(
        self, bot: BotName = "greedy", *, effort: int = 8, seed: int = 0
    ) -> NDArray[np.int64]:
        """Returns a bot's choice in each game without making it, or 0 for a game that is over."""
        return self._batch.bot_actions(*bot_arguments(bot, effort, seed))

    def render(self) -> tuple[Any, ...] | None:
        return self._frames()

    def _info(self, won: Flags) -> Info:
        return _with_masks(self._batch.info(won), np.ones_like(won))


def _with_masks(info: Info, games: Flags) -> Info:
    """Adds a `_name` for each entry, which tells Gymnasium's wrappers the games that have it."""
    return info | {f"_{name}": games.copy() for name in info}
