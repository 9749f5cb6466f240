"""Tests that the pickles of earlier releases still open, and play on as they did then.

Never change the files in `stored/`.
"""

import pickle
from pathlib import Path

import candymill
import candymill.gym


def unpickle(name):
    return pickle.loads((Path(__file__).parent / "stored" / name).read_bytes())


def test_an_environment_that_stored_its_actions():
    # Its level has a "mechanics" that was then the user's own data, and is a bad one now.
    env = pickle.loads(pickle.dumps(unpickle("match3-0.1.pickle")))
    seen = env.step(env.action_masks().argmax())[0]
    assert seen["board"][:2].tolist() == [[2, 4, 2, 4, 2, 2], [4, 2, 1, 2, 2, 1]]
    assert (seen["needed"][0], seen["moves_left"][0]) == (58, 8)
    assert env.reset()[0]["board"][0].tolist() == [3, 3, 1, 4, 4, 2]


def test_games_play_on_to_the_same_endings():
    endings = []
    for game in unpickle("games-0.2.pickle"):
        crushed = 0
        while not game.over:
            crushed += game.step(game.legal()[0]).crushed
        endings.append((crushed, *game.needed.values()))
    assert endings == [(48, 5), (21, 4, 6), (125, 2)]


def test_a_batch_of_two_levels_with_a_step_limit():
    envs = unpickle("levels-0.2.pickle")
    steps = [envs.step(envs.action_masks().argmax(axis=1)) for _ in range(12)]
    assert [step[1].sum() for step in steps] == [4, 0, 5, 3, 7, 3, 3, 3, 5, 0, 8, 3]
    assert steps[-1][0]["board"].sum(axis=(1, 2)).tolist() == [76, 67]
    assert steps[-1][0] in envs.observation_space


def test_levels_with_keys_that_are_refused_now_or_read_in_another_way():
    *games, envs = pickle.loads(pickle.dumps(unpickle("stray-keys-0.2.pickle")))
    crushed = [sum(game.step(game.legal()[0]).crushed for _ in range(6)) for game in games]
    assert crushed == [55, 55, 55, 27]
    assert sum(envs.step(envs.action_masks().argmax(axis=1))[1].sum() for _ in range(30)) == 832


def test_a_new_pickle_keeps_the_mechanics_that_an_old_one_ignored():
    level = {"colors": 4, "moves": 9, "mechanics": {"Pieces": ["1....", ".....", "....."]}}
    assert pickle.loads(pickle.dumps(candymill.Game(level))).pieces[0] == "1...."
    env = pickle.loads(pickle.dumps(candymill.gym.LevelsEnv(level)))
    assert env.reset()[0]["pieces"][0, 0] == 6
