"""What both environments do, singly and in a batch."""

from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from candymill._arguments import MAX_ID, BotName, advice, whole
from candymill._batch import Batch, Flags, Observation, Setup
from candymill._render import as_pixels, as_text

Info = dict[str, Any]

_RENDERERS = {"ansi": as_text, "rgb_array": as_pixels}
_METADATA = {"render_modes": list(_RENDERERS), "render_fps": 4}


class _Games:
    """Holds the batch, which a single environment has too."""

    render_mode: str | None

    def _open(self, setup: Setup, count: int, render_mode: str | None) -> None:
        if render_mode not in (None, *_RENDERERS):
            modes = '"ansi", "rgb_array" or None'
            raise ValueError(f"`render_mode` must be {modes}, not {render_mode!r}")
        self.render_mode = render_mode
        self._batch = setup.deal(0, [0] * count)

    def _deal(self, random: np.random.Generator, options: Info | None) -> None:
        setup = self._batch.setup
        count = self._batch.count
        picked = options.get("level") if options and setup.sees_pieces else None
        if picked is None:
            first = random.integers(len(setup.levels), size=count).tolist()
        else:
            places = [picked] * count if np.ndim(picked) == 0 else list(picked)
            if len(places) != count:
                raise ValueError(f"`level` must be one number or {count}, not {len(places)}")
            first = [whole("level", place, high=len(setup.levels) - 1) for place in places]
        self._batch = setup.deal(int(random.integers(2**63)), first)

    def _frames(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        seen = self._batch.observation()
        render = _RENDERERS[self.render_mode]
        return tuple(render(_of_game(seen, game)) for game in range(self._batch.count))

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_batch": self._batch.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _batch=Batch.restore(state["_batch"]))


def _of_game(arrays: Observation, game: int) -> Observation:
    return {name: array[game] for name, array in arrays.items()}


class SingleEnv(_Games, gymnasium.Env[Observation, Any]):
    metadata = _METADATA

    def __init__(self, setup: Setup, render_mode: str | None) -> None:
        self._open(setup, 1, render_mode)
        self.observation_space = setup.observation_space()
        self.action_space = gymnasium.spaces.Discrete(self._batch.actions)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._deal(self.np_random, options)
        return _of_game(self._batch.observation(), 0), self._info(self._batch.endings().won)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        reward = 0.0
        over, cut_off, won = self._batch.endings()
        # A batch would begin the next game here.
        if not (over[0] or cut_off[0]):
            reward = float(self._batch.step([action])[0])
            over, cut_off, won = self._batch.endings()
        seen = _of_game(self._batch.observation(), 0)
        return seen, reward, bool(over[0]), bool(cut_off[0]), self._info(won)

    def action_masks(self) -> Flags:
        """Which actions are legal, as MaskablePPO wants it."""
        return self._batch.masks().reshape(-1).view(np.bool_)

    def bot_action(self, bot: BotName = "greedy", *, effort: int = 8, seed: int = 0) -> int:
        """A bot's choice, or 0 once the game is over. It changes nothing."""
        return int(self._batch.bot_actions(*advice(bot, effort, seed))[0])

    def branch(self, seed: int) -> Self:
        """A copy whose future draws come from `seed`. A plain copy knows the game's own."""
        seed = whole("seed", seed, high=MAX_ID)
        env = object.__new__(type(self))
        env.__dict__.update(self.__dict__, _batch=self._batch.branch(seed))
        env.np_random = np.random.default_rng(seed)
        return env

    def render(self) -> Any:
        frames = self._frames()
        return frames[0] if frames else None

    def _info(self, won: Flags) -> Info:
        info = _of_game(self._batch.info(won), 0)
        return {name: value if value.ndim else value.item() for name, value in info.items()}


class BatchedEnv(_Games, VectorEnv[Observation, Any, NDArray[Any]]):
    metadata = {**_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int, setup: Setup, render_mode: str | None) -> None:
        self.num_envs = whole("num_envs", num_envs, 1)
        self._open(setup, self.num_envs, render_mode)
        self.single_observation_space = setup.observation_space()
        self.single_action_space = gymnasium.spaces.Discrete(self._batch.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        if options and "reset_mask" in options:
            raise ValueError("`reset_mask` is not supported: games start anew by themselves")
        super().reset(seed=seed)
        self._deal(self.np_random, options)
        return self._batch.observation(), self._info(self._batch.endings().won)

    def step(self, actions: Any) -> tuple[Observation, NDArray[Any], Flags, Flags, Info]:
        rewards = self._batch.step(actions)
        over, cut_off, won = self._batch.endings()
        return self._batch.observation(), rewards, over, cut_off, self._info(won)

    def action_masks(self) -> Flags:
        """Which actions are legal in each game."""
        return self._batch.masks().view(np.bool_)

    def bot_action(
        self, bot: BotName = "greedy", *, effort: int = 8, seed: int = 0
    ) -> NDArray[np.int64]:
        """A bot's choice in each game, and 0 in one that is over. It changes nothing."""
        return self._batch.bot_actions(*advice(bot, effort, seed))

    def render(self) -> tuple[Any, ...] | None:
        return self._frames()

    def _info(self, won: Flags) -> Info:
        info = self._batch.info(won)
        # Gymnasium's wrappers look under `_name` for the games that have an entry.
        return info | {f"_{name}": np.ones_like(won) for name in info}
