"""Gymnasium environments. Importing this registers `candymill/Match3-v0`.

`gymnasium.make(id, level=..)` gives one game, and `gymnasium.make_vec(id, num_envs, level=..)` a
native batch. An action is a swap's number, as in `candymill.swap_cells`; an illegal one changes
nothing and costs a move. The reward is what a move takes off the goal, or the candies that it
crushes if the level has no goal.
"""

import json
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from candymill._arguments import whole
from candymill._games import Games, Observation

__all__ = ["Match3Env", "Match3VectorEnv"]

Info = dict[str, Any]


class Match3Env(gymnasium.Env[Observation, Any]):
    """One game. It can be copied and pickled, so that a search can branch."""

    metadata = {"render_modes": ["ansi"], "render_fps": 4}

    def __init__(self, level: Mapping[str, Any] | None = None, render_mode: str | None = None):
        if render_mode not in (None, "ansi"):
            raise ValueError(f'`render_mode` must be "ansi" or None, not {render_mode!r}')
        self.render_mode = render_mode
        self._game = Games.of_level(level, 1)
        self._played: list[int] = []
        self.observation_space = self._game.observation_space()
        self.action_space = gymnasium.spaces.Discrete(self._game.actions)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._game, self._played = self._game.anew(self.np_random), []
        return self._observation(), self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        reward = 0.0
        # A batch would begin the next game here.
        if not self._is_over():
            reward = float(self._game.step([action])[0])
            self._played.append(int(action))
        return self._observation(), reward, self._is_over(), False, self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal, as MaskablePPO wants it."""
        return self._game.masks().reshape(-1).view(np.bool_)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        seen = self._observation()
        rows = (
            " ".join(f"{'#' if cell < 0 else cell:>2}" for cell in row) for row in seen["board"]
        )
        needs = f"needed {seen['needed'].tolist()}, jelly {seen['jelly'].sum()}"
        return "\n".join([*rows, f"{seen['moves_left'][0]} moves left, {needs}"])

    def _is_over(self) -> bool:
        return bool(self._game.endings()[0][0])

    def _observation(self) -> Observation:
        return {name: arrays[0] for name, arrays in self._game.observation().items()}

    def _info(self) -> Info:
        return {"action_mask": self._game.masks()[0], "won": bool(self._game.endings()[1][0])}

    # A game is stored as its seed and its actions, which give the same game in every release.
    def __getstate__(self) -> dict[str, Any]:
        game = self._game.level, self._game.seed
        return {**self.__dict__, "_game": game, "_played": list(self._played)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        level, seed = state["_game"]
        # In a stored level "mechanics" is the user's own data, whatever its keys mean today.
        fields = {key: it for key, it in json.loads(level).items() if key.lower() != "mechanics"}
        self._game = Games(json.dumps(fields), seed, 1)
        for action in self._played:
            self._game.step([action])


class Match3VectorEnv(VectorEnv[Observation, Any, NDArray[Any]]):
    """Many games of one level. One that has ended spends the next step starting anew."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}

    def __init__(self, num_envs: int = 1, level: Mapping[str, Any] | None = None):
        self.num_envs = whole("num_envs", num_envs, 1)
        self._games = Games.of_level(level, self.num_envs)
        self.single_observation_space = self._games.observation_space()
        self.single_action_space = gymnasium.spaces.Discrete(self._games.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        if options and "reset_mask" in options:
            raise ValueError("`reset_mask` is not supported: games start anew by themselves")
        super().reset(seed=seed)
        self._games = self._games.anew(self.np_random)
        return self._games.observation(), self._info(np.zeros(self.num_envs, np.bool_))

    def step(
        self, actions: Any
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        rewards = self._games.step(actions)
        over, won = self._games.endings()
        return self._games.observation(), rewards, over, np.zeros_like(over), self._info(won)

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal in each game."""
        return self._games.masks().view(np.bool_)

    def _info(self, won: NDArray[np.bool_]) -> Info:
        info = {"action_mask": self._games.masks(), "won": won}
        # Gymnasium's wrappers look under `_name` for the games that have an entry.
        return info | {f"_{name}": np.ones_like(won) for name in info}


gymnasium.register(
    "candymill/Match3-v0",
    entry_point="candymill.gym:Match3Env",
    vector_entry_point="candymill.gym:Match3VectorEnv",
)
