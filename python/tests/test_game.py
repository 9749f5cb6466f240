"""Tests `Game`, and the bots and warnings of `play`."""

import copy
import json
import pickle
from pathlib import Path

import pytest

import candymill

LINES = (Path(__file__).parents[2] / "data/levels.ndjson").read_text().splitlines()
LEVELS = {level["id"]: level for level in map(json.loads, LINES)}


@pytest.mark.parametrize("name", ["heart", "cocoa", "orchard"])
def test_a_log_replays_through_pickles(command, name):
    level = LEVELS[name]
    flags = ("-n", 3, "--seed", 5, "--bot", "lookahead", "--effort", 1, "--log")
    log = command("play", *flags, records=[level])
    assert {move["game"] for move in log} == {0, 1, 2}
    for move in log:
        if move["move"] == 0:
            game = candymill.Game(level, seed=5, number=move["game"])
        game = pickle.loads(pickle.dumps(game))
        assert game.board.tolist() == move["board"] and not game.over
        assert game.pieces == move.get("pieces", game.pieces)
        action = candymill.swap_cells(*game.board.shape).tolist().index(move["swap"])
        assert action in game.legal() and game.legal() == sorted(game.legal())
        needed = sum(game.needed.values())
        made = game.step(action)
        assert made == (move["rounds"], move["crushed"], needed - sum(game.needed.values()))
        assert (game.won, game.needed.get("jelly", 0)) == (move["won"], game.jelly.sum())


def test_a_copy_gets_the_same_candies_and_a_branch_gets_others():
    def after(game):
        game.step(game.legal()[0])
        return game.board.tobytes()

    game = candymill.Game(LEVELS["fireworks"])
    assert len({after(game.branch(seed)) for seed in range(20)}) > 10
    assert after(game.branch(1)) == after(game.branch(1))
    assert game.moves_left == 20
    assert after(copy.copy(game)) == after(copy.deepcopy(game)) == after(game)


def test_a_pickle_does_not_grow_with_the_game():
    game = candymill.Game({"rows": 9, "cols": 9, "colors": 6, "moves": 5000})
    size = len(pickle.dumps(game))
    while not game.over:
        game.step(game.bot_action())
    assert len(pickle.dumps(game)) < size + 20


def test_an_illegal_action_costs_a_move_and_an_ended_game_stays_as_it_is():
    game = candymill.Game({**LEVELS["two-orders"], "moves": 1})
    assert game.needed == {"collect 1": 28, "collect 2": 28}
    legal = game.legal()
    for action in (-1, 144):
        with pytest.raises(ValueError, match="`action` must be from 0 to 143"):
            game.step(action)
    for action in (min(set(range(144)) - set(legal)), legal[0]):
        assert game.step(action) == (0, 0, 0)
        assert (game.over, game.won, game.moves_left, game.legal()) == (True, False, 0, [])
    with pytest.raises(ValueError, match="over"):
        game.bot_action()


def test_play_has_the_commands_players_explanations_and_warnings(command):
    level = LEVELS["bakery"]
    played = candymill.play(level, games=150, bot="lookahead", effort=2, skill=0.8, explain=True)
    flags = ("-n", 150, "--bot", "lookahead", "--effort", 2, "--skill", 0.8, "--explain")
    assert [played] == command("play", *flags, records=[level])
    with pytest.warns(UserWarning) as caught:
        candymill.play({"board": [[1, 2, 3, 4], [5, 6, 7, 8]] * 2, "colors": 9, "moves": 20})
    first, second = (str(warning.message) for warning in caught)
    assert "is dead" in first and "fresh deals" in second and caught[0].filename == __file__


@pytest.mark.parametrize(
    "wrong",
    [
        {"bot": []},
        {"effort": 0},
        {"effort": 1.5},
        {"skill": 2},
        {"skill": float("nan")},
        {"skill": "1"},
    ],
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises((ValueError, TypeError), match=f"`{next(iter(wrong))}` must be"):
        candymill.play(LEVELS["heart"], **wrong)
