"""Tests training sets as `datasets` loads them, and `prompt`, `solution` and `score`."""

import re
import subprocess

import datasets
import numpy as np
import pytest

import candymill


@pytest.mark.parametrize("form", ["parquet", "ndjson"])
def test_datasets_loads_the_splits_and_python_has_the_same_text(form, tmp_path):
    # YAML would take the bare name `no` for false, and `no*` would match `no_more` too.
    flags = ["-n", "100", "--split", "no=60,no_more=30,test=10", "--format", form]
    subprocess.run(["candymill", "tasks", *flags, "-o", tmp_path / "set"], check=True)
    splits = datasets.load_dataset(str(tmp_path / "set"), cache_dir=str(tmp_path / "cache"))
    assert splits.num_rows == {"no": 60, "no_more": 30, "test": 10}
    for task in splits["test"]:
        board = task["board"]
        stable, rounds, crushed = candymill.stabilize(board)
        assert task == {
            "id": task["id"],
            "board": board,
            "prompt": [{"role": "user", "content": candymill.prompt(board)}],
            "completion": [{"role": "assistant", "content": candymill.solution(board)}],
            "expected": stable.tolist(),
            "rounds": rounds,
            "crushed": crushed,
            "fingerprint": candymill.fingerprint(board),
        }
        assert candymill.score(board, task["completion"]) == 1


@pytest.mark.parametrize("write", [candymill.prompt, candymill.solution])
def test_the_text_is_for_one_board_of_candies_and_empty_cells(write):
    assert write("[[1,0],[2,3]]") == write(np.array([[1.0, 0.0], [2.0, 3.0]]))
    for board, words in [
        ([[1, -1]], "row 0, column 1: `-1` is neither 0"),
        ([[2**31]], "row 0, column 0: `2147483648` is neither 0"),
        ([[[1]]], "(rows, cols)"),
        ([[]], "no cells"),
    ]:
        with pytest.raises(ValueError, match=re.escape(words)):
            write(board)


def test_a_solution_that_would_be_huge_is_refused():
    [board] = candymill.generate(1, rows=1000, cols=1000, colors=50, rounds=40)
    with pytest.raises(ValueError, match="longer than 64 MiB"):
        candymill.solution(board)


def test_partial_credit_follows_its_formula():
    random = np.random.default_rng(0)
    scores = set()
    for board in candymill.generate(300, rows=5, cols=5, colors=3, rounds=(0, 6)):
        stable = candymill.stabilize(board).boards
        answer = np.where(random.random(board.shape) < random.random() / 2, 9, stable)
        right = (answer == stable).sum()
        lazy = max((stable == board).sum(), (stable == 0).sum())
        partial = 0.5 * (right - lazy) / (25 - lazy) if right > lazy else 0
        score = candymill.score(board, answer)
        assert score == pytest.approx(1 if right == 25 else partial)
        scores.add(score)
    assert len(scores) > 20


def test_lazy_and_unreadable_replies_score_nothing():
    board = [[1, 2, 3], [4, 4, 4]]
    for reply in [board, np.zeros((2, 3)), [[1, 2, 3]], "It is [[0,0,0],[1,2,3]], I think.", None]:
        assert candymill.score(board, reply) == 0
    holed = [[0, 2, 3, 0], [4, 4, 4, 0]]
    assert candymill.score(holed, [[0, -1, -1, 0], [-1, -1, -1, 0]], empty=-1, hole=0) == 0


def test_score_takes_the_options_of_grade():
    assert candymill.score([[4, 4, 4]], "It is [[0,0,0]], I think.", loose=True) == 1
    assert candymill.score([[4, 4, 4]], "[[0,0,0]]", answer_after="</think>") == 0
    assert candymill.score([[1], [0]], [[0], [1]], settle_first=True) == 1
    near = [[0, -1, -1, 0], [-1, 2, 5, 0]]
    assert candymill.score([[0, 2, 3, 0], [4, 4, 4, 0]], near, empty=-1, hole=0) == 0.25
