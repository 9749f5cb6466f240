"""Tests the package's functions, mostly by comparing them with the command."""

import dataclasses
import datetime
import enum
import json
import multiprocessing
import re
import signal
import subprocess
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pydantic
import pytest

import candymill

BOARDS = np.random.default_rng(0).integers(0, 5, (3, 20, 6, 7))
LEVEL = {"id": "a", "rows": 6, "cols": 6, "colors": 5, "moves": 9, "goal": {"total": 50}}


def listed(boards):
    return boards.reshape(-1, *boards.shape[-2:]).tolist()


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", ">i4", "i8", "u8", "f2", "f8", object])
def test_any_type_and_strides_give_the_commands_boards(command, dtype):
    expected = command("run", "--settle-first", records=listed(BOARDS))
    typed = BOARDS.astype(dtype)
    for boards in (typed, np.asfortranarray(typed), typed[..., ::-1].copy()[..., ::-1]):
        stable, rounds, crushed = candymill.stabilize(boards, settle_first=True)
        assert (boards == BOARDS).all()
        assert (stable.dtype, stable.shape, rounds.dtype) == (boards.dtype, BOARDS.shape, np.int32)
        results = zip(listed(stable), rounds.flat, crushed.flat, strict=True)
        assert [list(result) for result in results] == [list(r.values()) for r in expected]


def test_holes_and_zero_as_a_colour():
    stable = candymill.stabilize([[4, 5, 6], [-2, -2, 7], [0, 0, 0]], empty=-1, hole=-2)
    assert stable.boards.tolist() == [[-1, -1, -1], [-2, -2, 6], [4, 5, 7]]
    assert stable.crushed == 3


def test_threads_change_nothing_and_the_first_bad_board_is_named():
    boards = candymill.generate(40_000, threads=3).astype("i1")
    assert (boards == candymill.generate(40_000, threads=1)).all()
    one, many = (candymill.stabilize(boards, threads=threads) for threads in (1, 5))
    assert all((a == b).all() for a, b in zip(one, many, strict=True))
    boards[[20_001, 39_000], 1, 2] = -5
    with pytest.raises(ValueError, match=re.escape("board [100, 1], row 1, column 2: `-5`")):
        candymill.stabilize(boards.reshape(200, 200, 9, 9), threads=5)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: candymill.stabilize([[[1, 2], [3, 4]], [[1, 2], [3]]]), "[1, 1] has length 1"),
        (lambda: candymill.stabilize([1, 2, 3]), "(..., rows, cols)"),
        (lambda: candymill.stabilize([[[1, 1.5]]]), "board [0], row 0, column 1: `1.5`"),
        (lambda: candymill.stabilize([[np.nan]]), "`nan`"),
        (lambda: candymill.stabilize([[2**31]]), "too large"),
        (lambda: candymill.stabilize([[2**70]]), "too large"),
        (lambda: candymill.stabilize([[1, None]]), "column 1: `None` is not a number"),
        (lambda: candymill.stabilize([[True]]), "not a number"),
        (lambda: candymill.stabilize(np.ones((2, 0, 3), int)), "no cells"),
        (lambda: candymill.stabilize(np.ones((3, 3), "u1"), empty=-1), "`empty`"),
        (lambda: candymill.stabilize([[1]], hole=0), "`hole` and `empty`"),
        (lambda: candymill.stabilize([[1]], threads=-1), "`threads`"),
        (lambda: candymill.swaps(np.ones((1, 65), int)), "longer than 64"),
        (lambda: candymill.swaps([[-1]]), "`hole`"),
        (lambda: candymill.fingerprint([[[1]], [[-1]]]), "board [1], row 0, column 0: `-1`"),
        (lambda: candymill.fingerprint([[]]), "no cells"),
        (lambda: candymill.trace([[1, -1]]), "row 0, column 1: `-1`"),
        (lambda: candymill.trace([[]]), "no cells"),
        (lambda: candymill.trace([[[1]]]), "(rows, cols)"),
        (lambda: candymill.trace([[1]], threads=-1), "`threads`"),
        (lambda: candymill.generate(0, rounds=28), "lower `rounds`"),
        (lambda: candymill.generate(2, start=2**64 - 1), "`start`"),
        (lambda: candymill.generate(1, colors=(3, 4, 5)), "a pair"),
        (lambda: candymill.play({**LEVEL, "colors": 99}), '"colors"'),
        (lambda: candymill.play(LEVEL, bot="wise"), "`bot`"),
        (lambda: candymill.grade([[-1]], ""), "`hole`"),
        (lambda: candymill.grade([[1]], {1, 2}), "`reply`"),
    ],
)
def test_bad_input_is_named_by_argument_and_place(call, words):
    with pytest.raises((ValueError, TypeError), match=re.escape(words)) as raised:
        call()
    assert "--" not in str(raised.value)


def test_swaps_match_the_command(command):
    cells, found = candymill.swap_cells(6, 7).tolist(), candymill.swaps(BOARDS[0])
    labelled = command("swaps", records=listed(BOARDS[0]))
    for record, rounds, crushed in zip(labelled, *found, strict=True):
        legal = [[cells[action], rounds[action], crushed[action]] for action in rounds.nonzero()[0]]
        assert legal == [list(swap.values()) for swap in record["swaps"]]


@pytest.mark.parametrize("settle_first", [False, True])
@pytest.mark.parametrize("shape", [(3, 20, 6, 7), (2, 1, 40, 70)])
def test_fingerprints_and_traces_match_the_command(command, shape, settle_first):
    boards = np.random.default_rng(2).integers(-2, 3, shape)
    flags = "--fingerprint --trace --empty -1 --hole -2" + " --settle-first" * settle_first
    records = command("run", *flags.split(), records=listed(boards))
    fingerprints = candymill.fingerprint(boards, empty=-1, hole=-2)
    assert fingerprints.shape == shape[:2]
    for board, fingerprint, record in zip(listed(boards), fingerprints.flat, records, strict=True):
        trace = candymill.trace(board, settle_first=settle_first, empty=-1, hole=-2)
        assert (fingerprint, trace) == (record["fingerprint"], record["trace"])


def test_fingerprints_of_many_boards_one_or_none():
    boards = candymill.generate(3000)
    each = [candymill.fingerprint(board).item() for board in boards]
    assert candymill.fingerprint(boards, threads=3).tolist() == each
    assert candymill.fingerprint(boards[:0]).shape == (0,)


def test_the_version_matches_the_command():
    printed = subprocess.check_output(["candymill", "--version"], text=True)
    assert printed.split()[1] == candymill.__version__


def test_generate_and_play_match_the_command(command):
    flags = "-n 9 --seed 3 --start 7 --cols 8 --colors 4-6 --rounds 2-5 --max-value 2000"
    boards = candymill.generate(
        9, seed=3, start=7, cols=8, colors=(4, 6), rounds=(2, 5), max_value=2000
    )
    assert boards.tolist() == [record["board"] for record in command("generate", *flags.split())]
    played = candymill.play({**LEVEL, "colors": np.int8(5)}, games=9000, bot="random", seed=4)
    assert [played] == command("play", "-n", 9000, "--bot", "random", "--seed", 4, records=[LEVEL])


@pytest.mark.filterwarnings("ignore:the board was dead")
def test_play_accepts_mechanics_as_lists_or_as_a_dataframes_arrays(command):
    mechanics = {
        "specials": True,
        "pieces": ["..I..", ".-...", "L...C", "x.2.#"],
        "exits": [[3, 1]],
    }
    level = {"colors": 4, "moves": 9, "goal": {"ingredients": 1}, "mechanics": mechanics}
    [expected] = command("play", records=[level])
    assert candymill.play(level) == expected
    assert 0 < expected["wins"] < 1000 and "stuck" in expected

    arrays = {key: np.array(value) for key, value in mechanics.items()}
    played = candymill.play({**level, "mechanics": {**arrays, "spawners": None}})
    assert {**played, "mechanics": mechanics} == expected


def test_play_refuses_a_misspelt_key_whatever_type_its_value_has():
    for value in ([1, 3], np.ones(2), range(4), {3}, 3j):
        with pytest.raises(ValueError, match=r'mean "weights".*into "meta"$'):
            candymill.play({**LEVEL, "weight": value})
    own = {"meta": {3}, "made": object(), "mechanics": float("nan")}
    assert candymill.play({**LEVEL, **own}) == {**candymill.play(LEVEL), **own}


def test_play_drops_an_earlier_result():
    level = {**LEVEL, "mechanics": {"specials": True}}
    old = candymill.play(level, games=9, bot="lookahead", effort=2, skill=0.5, explain=True)
    assert (old["bot"], old["effort"], old["skill"]) == ("lookahead", 2, 0.5)
    assert candymill.play({**old, "mechanics": None}) == {
        **candymill.play(LEVEL),
        "mechanics": None,
    }


def test_a_reply_is_graded_as_by_check(command):
    chat = [{"role": "assistant", "content": "\ud83d So [[0,0,0]]"}]
    texts = ["\ud83d <answer>[[0,0,0]]</answer>", "[[4 4 4]]", "[[0]]", "<think>"]
    for reply in [*texts, chat, chat[0], [[0, 4, 0]], None, 7]:
        record = {"board": [[4, 4, 4]], "answer": reply}
        for rule in ("strict", "loose"):
            [checked] = command("check", f"--extract={rule}", "--explain", records=[record])
            grade = candymill.grade(record["board"], reply, loose=rule == "loose")
            assert grade._asdict().items() <= checked.items()


def test_a_reply_may_be_an_array():
    cleared = np.zeros((1, 3))
    assert candymill.grade([[4, 4, 4]], cleared).correct
    assert candymill.grade([[4, 4, 4]], np.ma.masked_equal(cleared, 0)).reason == "unreadable"
    # pandas reads a chat from Parquet in this form.
    chat = np.array([{"role": "assistant", "content": "[[0,0,0]]"}])
    assert candymill.grade([[4, 4, 4]], chat).correct


class Finish(enum.Enum):
    STOP = "stop"
    LENGTH = "length"


@dataclasses.dataclass
class Choice:
    message: object
    finish_reason: Finish


class Message(pydantic.BaseModel):
    role: str = "assistant"
    content: str
    reasoning: str | None = None
    created: datetime.date = datetime.date(2026, 1, 1)


def test_a_reply_may_be_a_clients_object_or_a_tables_cell():
    board, text = [[4, 4, 4]], "<answer>[[0,0,0]]</answer>"
    chat = [{"role": "assistant", "content": text}]
    for reply in (
        Message(content=text),
        {"choices": [Choice(Message(content=text), Finish.STOP)]},
        [{**chat[0], "reasoning": pd.NA, "created": pd.NaT}],
        pl.Series([chat])[0],
        pl.Series([[[0, 0, 0]]])[0],
        pa.array([text])[0],
        pa.array([chat])[0],
    ):
        assert candymill.grade(board, reply).correct, reply
    for reply in (pd.NA, pa.array([None], pa.string())[0], Choice(chat[0], Finish.LENGTH)):
        assert candymill.grade(board, reply).reason == "unreadable"
    for cell in (pl.Series([board])[0], pa.array([board])[0], pa.array([json.dumps(board)])[0]):
        assert candymill.grade(cell, text).correct


def test_only_what_follows_answer_after_counts():
    assert candymill.grade([[1]], "[[2]] So: [[1]]", answer_after="So:").correct
    assert candymill.grade([[1]], "[[1]]", answer_after="So:").reason == "unreadable"
    with pytest.raises(ValueError, match="answer_after"):
        candymill.grade([[1]], "[[1]]", answer_after="")


def test_grade_accepts_a_type_that_cannot_hold_empty():
    assert candymill.grade(np.zeros((1, 3), np.uint8), [[-1, -1, -1]], empty=-1).correct
    with pytest.raises(ValueError, match="cannot hold `empty`"):
        candymill.grade(np.full((1, 3), 255, np.uint8), [[-1, -1, -1]], empty=-1)


def total_crushed(_):
    return candymill.stabilize(np.tile(BOARDS, (500, 1, 1, 1))).crushed.sum()


def test_a_forked_child_can_work():
    expected = total_crushed(0)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(total_crushed, range(2)).get(60) == [expected] * 2


LONG_GAME = {"rows": 16, "cols": 16, "colors": 5, "moves": 10_000}


@pytest.mark.parametrize(
    "call",
    [
        lambda: candymill.generate(10**5, rows=30, cols=30, rounds=200),
        lambda: candymill.play(LEVEL, games=10**12),
        lambda: candymill.play(LONG_GAME, games=1, bot="lookahead", effort=1000),
        lambda: candymill.play(LONG_GAME, games=9, bot="lookahead", effort=1000, explain=True),
    ],
)
def test_a_long_call_lets_other_threads_run_and_stops_at_ctrl_c(call):
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        call()
    signal.signal(signal.SIGINT, earlier)


def test_a_trace_has_the_limit_of_the_command():
    [board] = candymill.generate(1, rows=12, cols=12, max_value=2000, rounds=9)
    board[0, 0] = -10
    trace = candymill.trace(board, hole=-10)
    size = len(json.dumps(trace, separators=(",", ":")))
    assert candymill.trace(board, hole=-10, max_record_bytes=size) == trace
    with pytest.raises(ValueError, match="raise `max_record_bytes`"):
        candymill.trace(board, hole=-10, max_record_bytes=size - 1)
    [deep] = candymill.generate(1, rows=400, cols=400, colors=50, rounds=600)
    with pytest.raises(ValueError, match="longer than 67108864 bytes"):
        candymill.trace(deep)
