"""Tests the Gymnasium environments, for one game and for a batch."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import candymill
import candymill.gym

ID = "candymill/Match3-v0"
LEVELS_ID = "candymill/Levels-v0"
LEVEL = {
    "board": [[-1, 0, 0, 0, 0], *[[0] * 5] * 4],
    "colors": 4,
    "moves": 8,
    "goal": {"total": 20, "collect": [0, 5], "jelly": [[0] * 5] * 4 + [[0, 0, 2, 0, 0]]},
}
PANTRY = {
    "colors": 5,
    "moves": 7,
    "goal": {"blockers": 3, "ingredients": 1},
    "mechanics": {"max_ingredients": 1, "pieces": ["..I..x", "-....+", "*.L..|", "#C2..7"]},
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


def test_copies_get_the_same_candies_and_share_no_state():
    env = gymnasium.make(ID)
    env.reset(seed=2)
    env.step(env.unwrapped.action_masks().argmax())
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    action = env.unwrapped.action_masks().argmax()
    boards = [twin.step(action)[0] for twin in twins]
    assert all((seen["board"] == boards[0]["board"]).all() for seen in boards)
    assert [seen["moves_left"][0] for seen in boards] == [28] * 3


def test_a_won_games_rewards_add_up_to_its_goal_and_ended_games_restart():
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
    with pytest.raises(ValueError, match="Levels-v0"):
        gymnasium.make(ID, level=level)
    with pytest.raises(ValueError, match="Levels-v0"):
        gymnasium.make_vec(ID, 2, level=level)


@pytest.mark.filterwarnings("error")
def test_many_levels_pass_gymnasiums_checks_and_are_padded():
    env = gymnasium.make(LEVELS_ID, levels=[LEVEL, PANTRY]).unwrapped
    check_env(env)
    assert {env.reset(seed=seed)[1]["level"] for seed in range(20)} == {0, 1}

    seen, info = env.reset(seed=1, options={"level": 1})
    pieces = ["".join(".-|+*L1234567CI#x"[piece] for piece in row) for row in seen["pieces"]]
    assert pieces == [*PANTRY["mechanics"]["pieces"], "xxxxxx"]
    assert (seen["board"][4] == -1).all() and info["level"] == 1
    assert seen["needed"].tolist() == [0] * 16 + [3, 0, 0, 1, 0, 0, 0]

    seen, info = env.reset(seed=1, options={"level": 0})
    assert (seen["board"][:, 5] == -1).all() and seen["jelly"][4, 2] == 2
    assert (env.action_masks() == (candymill.swaps(seen["board"], hole=-1).rounds > 0)).all()


def test_a_batch_draws_a_level_for_each_episode():
    envs = gymnasium.make_vec(LEVELS_ID, 400, levels=[LEVEL, PANTRY])
    assert (envs.reset(seed=0, options={"level": 1})[1]["level"] == 1).all()
    for _ in range(12):
        seen, _, _, _, info = envs.step(envs.bot_action("random"))
        assert seen in envs.observation_space
        assert ((seen["board"][:, 4] == -1).all(axis=1) == (info["level"] == 1)).all()
    assert 0.4 < info["level"].mean() < 0.6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"levels": []}, "empty"),
        ({"levels": LEVEL}, "list of dicts"),
        ({"level": [LEVEL]}, "`levels` takes"),
        ({"levels": [LEVEL], "level": LEVEL}, "not both"),
        ({"levels": [LEVEL, {**LEVEL, "colors": 1}]}, r'levels\[1\]`: "colors"'),
        ({"levels": [{"rows": 2, "cols": 2, "colors": 3, "moves": 1}]}, r"levels\[0\]`: 1,000"),
        ({"levels": [{**LEVEL, "weight": [1]}]}, r'levels\[0\]`: .* mean "weights"'),
        ({"autoreset_mode": AutoresetMode.DISABLED}, "SAME_STEP"),
        ({"render_mode": "film"}, "render_mode"),
        ({"max_episode_steps": 0}, "max_episode_steps"),
    ],
)
def test_wrong_arguments_are_named(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        candymill.gym.LevelsVectorEnv(2, **arguments)


def test_a_suspicious_level_and_a_wrong_level_option_are_named():
    with pytest.warns(UserWarning, match=r"levels\[1\]`: the goal cannot be met"):
        envs = gymnasium.make_vec(LEVELS_ID, 2, levels=[LEVEL, {**PANTRY, "goal": {"locks": 9}}])
    assert envs.reset(options={"level": [1, 0]})[1]["level"].tolist() == [1, 0]
    for level in (2, -1, [0]):
        with pytest.raises(ValueError, match="`level` must be"):
            envs.reset(options={"level": level})


@pytest.mark.parametrize("name", [ID, LEVELS_ID])
def test_a_branch_has_another_future_and_leaves_its_game_alone(name):
    env = gymnasium.make(name).unwrapped
    env.reset(seed=0)
    untouched = copy.deepcopy(env)
    action = env.bot_action("lookahead", effort=2)

    def after(env):
        return env.step(action)[0]["board"].tobytes(), env.reset()[0]["board"].tobytes()

    assert len({after(env.branch(seed))[0] for seed in range(20)}) > 10
    assert after(env.branch(3)) == after(env.branch(3))
    assert after(env) == after(untouched)


@pytest.mark.parametrize("name", [ID, LEVELS_ID])
@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_batch_is_truncated_renders_and_pickles(name, mode):
    envs = gymnasium.make_vec(name, 3, mode, render_mode="rgb_array", max_episode_steps=2)
    envs.reset(seed=0)
    for left, is_cut_off in [(29, False), (28, True), (30, False)]:
        # Gymnasium's own batch holds functions that do not pickle.
        twin = copy.deepcopy(envs) if mode == "sync" else pickle.loads(pickle.dumps(envs))
        seen, _, over, cut_off, _ = envs.step(np.arange(3))
        assert (seen["board"] == twin.step(np.arange(3))[0]["board"]).all()
        assert (seen["moves_left"] == left).all() and not over.any()
        assert (cut_off == is_cut_off).all()
    frames = envs.render()
    assert [(frame.shape, frame.dtype) for frame in frames] == [((288, 288, 3), np.uint8)] * 3


def test_every_piece_and_layer_of_jelly_looks_different():
    level = {
        "board": [[1, 1, 0, 1, 1, 0, 1, 9, 0], [0] * 9, [2, 2, 3, 2, 2, 3, 3, 4, 3]],
        "colors": 15,
        "moves": 1,
        "goal": {"jelly": [[0] * 9, [0] * 9, [0, 1, 0, 2, 3, 0, 0, 0, 0]]},
        "mechanics": {"pieces": [".-*|+CL.I", "1234567#x", "........."]},
    }
    env = gymnasium.make(LEVELS_ID, level=level, render_mode="rgb_array")
    env.reset(seed=0)
    tiles = [tile.tobytes() for row in np.vsplit(env.render(), 3) for tile in np.hsplit(row, 9)]
    assert len(set(tiles[:23])) == 23

    env = gymnasium.make(LEVELS_ID, level=level, render_mode="ansi")
    env.reset(seed=0)
    assert " ".join(env.render().split()).startswith("1 1- * 1| 1+ C 1L 9 I B1 B2")


def test_the_layout_follows_each_games_level():
    mechanics = {"pieces": ["x..", "...", "...", "..."], "exits": [[0, 2], [3, 0]]}
    small = {"colors": 3, "moves": 1, "mechanics": {**mechanics, "ingredient_spawners": [[0, 1]]}}
    layouts = np.zeros((2, 5, 5))
    layouts[0, 0, 1:], layouts[0, 1, 0], layouts[0, 4] = 3, 3, 4
    layouts[1, :4, :3] = [[0, 3, 5], [1, 0, 0], [0, 0, 0], [4, 0, 0]]
    envs = gymnasium.make_vec(LEVELS_ID, 20, levels=[LEVEL, small])
    envs.reset(seed=0)
    for _ in range(4):
        seen, *_, info = envs.step(envs.bot_action())
        assert (seen["layout"] == layouts[info["level"]]).all() and seen["layout"].dtype == np.int8
        seen["layout"].fill(0)
        envs = pickle.loads(pickle.dumps(envs))


def test_an_unknown_reset_option_is_refused():
    for name, option in [(ID, "level"), (LEVELS_ID, "levle"), (LEVELS_ID, "reset_mask")]:
        for env in (gymnasium.make(name), gymnasium.make_vec(name, 2)):
            with pytest.raises(ValueError, match=option):
                env.reset(options={option: 0})


def test_same_step_with_a_list_of_seeds_gives_what_gymnasiums_own_batch_does():
    arguments = {"levels": [LEVEL, PANTRY], "max_episode_steps": 7}
    mode = {"autoreset_mode": AutoresetMode.SAME_STEP}
    ours = gymnasium.make_vec(LEVELS_ID, 30, **arguments, **mode)
    theirs = gymnasium.make_vec(LEVELS_ID, 30, "sync", mode, **arguments)
    np.testing.assert_equal(ours.reset(seed=np.arange(30)), theirs.reset(seed=list(range(30))))

    def select_game(tree, game):
        if isinstance(tree, dict):
            return {name: select_game(branch, game) for name, branch in tree.items()}
        return tree[game]

    # Only a game's first episode is the same in both.
    running, wins = set(range(30)), 0
    for _ in range(7):
        actions = ours.bot_action()
        (seen, *flags, info), (_, *their_flags, their_info) = (
            ours.step(actions),
            theirs.step(actions),
        )
        ended = flags[1] | flags[2]
        assert ("final_obs" in info) == ended.any() and not info["won"].any()
        assert np.isin(seen["moves_left"][ended], [7, 8]).all()
        for game in running:
            np.testing.assert_equal([it[game] for it in flags], [it[game] for it in their_flags])
            for name in ("final_obs", "_final_obs", "final_info", "_final_info") * int(ended[game]):
                np.testing.assert_equal(
                    select_game(info[name], game), select_game(their_info[name], game)
                )
        wins += ended.any() and info["final_info"]["won"].sum()
        running -= set(np.flatnonzero(ended))
    assert wins > 0 and not running


def test_a_game_with_its_own_seed_does_not_depend_on_the_rest_of_its_batch():
    def last_boards(seeds):
        envs = gymnasium.make_vec(LEVELS_ID, len(seeds), levels=[LEVEL, PANTRY])
        envs.reset(seed=seeds)
        for _ in range(40):
            envs = pickle.loads(pickle.dumps(envs))
            seen = envs.step(envs.action_masks().argmax(axis=1))[0]
        return [board.tobytes() for board in [*seen["board"], envs.reset()[0]["board"]]]

    assert last_boards([None, 6, 5])[2] == last_boards([5])[0] != last_boards([6])[0]
    assert last_boards([1, 2]) == last_boards([1, 2])
    with pytest.raises(ValueError, match="one number or 2, not 1"):
        gymnasium.make_vec(ID, 2).reset(seed=[1])
