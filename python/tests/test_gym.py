import copy
import json
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import candymill
import candymill.gym

ID = "candymill/Match3-v0"
LEVEL = {
    "board": [[-1, 0, 0, 0, 0], *[[0] * 5] * 4],
    "colors": 4,
    "moves": 8,
    "goal": {"total": 20, "collect": [0, 5], "jelly": [[0] * 5] * 4 + [[0, 0, 2, 0, 0]]},
}


@pytest.mark.filterwarnings("error")
def test_one_game_passes_gymnasiums_checks():
    env = gymnasium.make(ID, level=LEVEL, render_mode="ansi").unwrapped
    check_env(env)
    seen, info = env.reset(seed=1)
    assert (seen["needed"].tolist(), seen["jelly"][4, 2]) == ([20, 0, 5, 0, 0], 2)
    assert (env.action_masks() == (candymill.swaps(seen["board"], hole=-1).rounds > 0)).all()
    assert (info["action_mask"].dtype, env.action_masks().dtype) == (np.int8, np.bool_)
    assert env.render().startswith(" #")


def test_an_illegal_action_costs_a_move_and_one_out_of_range_is_refused():
    env = gymnasium.make(ID, level={**LEVEL, "moves": 1}).unwrapped
    before, _ = env.reset(seed=1)
    for action in (-1, 40):
        with pytest.raises(ValueError, match="out of range"):
            env.step(action)
    for _ in range(2):
        after, *rest, info = env.step(0)
        assert (rest, info["won"], after["moves_left"]) == ([0, True, False], False, [0])
        assert (after["board"] == before["board"]).all()


def test_copies_play_on_alike_and_apart():
    env = gymnasium.make(ID)
    env.reset(seed=2)
    env.step(env.unwrapped.action_masks().argmax())
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    action = env.unwrapped.action_masks().argmax()
    boards = [twin.step(action)[0] for twin in twins]
    assert all((seen["board"] == boards[0]["board"]).all() for seen in boards)
    assert [seen["moves_left"][0] for seen in boards] == [28] * 3


def test_a_batch_pays_the_goal_exactly_and_starts_anew():
    envs = gymnasium.make_vec(ID, 300, level=LEVEL)
    first, info = envs.reset(seed=0)
    gained, was_over, wins = np.zeros(300), np.zeros(300, bool), 0
    for _ in range(30):
        seen, reward, over, truncated, info = envs.step(info["action_mask"].argmax(axis=1))
        assert seen in envs.observation_space and not truncated.any()
        assert (seen["moves_left"][was_over] == 8).all() and not reward[was_over].any()
        assert (envs.action_masks().any(axis=1) | over).all()
        gained = np.where(was_over, 0, gained + reward)
        assert (gained[info["won"]] == 20 + 5 + 2).all()
        was_over, wins = over, wins + info["won"].sum()
    assert wins > 100
    assert (envs.reset(seed=0)[0]["board"] == first["board"]).all()
    assert (envs.reset()[0]["board"] != first["board"]).any()


def test_a_level_with_mechanics_is_refused():
    level = {**LEVEL, "mechanics": {"specials": True}}
    with pytest.raises(ValueError, match="plain candies only"):
        gymnasium.make(ID, level=level)
    with pytest.raises(ValueError, match="plain candies only"):
        gymnasium.make_vec(ID, 2, level=level)


def test_a_stored_game_keeps_its_rules_whatever_its_level_has_under_mechanics():
    env = gymnasium.make(ID, level=LEVEL).unwrapped
    _, info = env.reset(seed=3)
    seen, *_ = env.step(info["action_mask"].argmax())
    state = env.__getstate__()
    level, seed = state["_game"]
    state["_game"] = json.dumps({**json.loads(level), "mechanics": {"specials": "many"}}), seed

    opened = type(env).__new__(type(env))
    opened.__setstate__(state)
    assert np.array_equal(opened._observation()["board"], seen["board"])
