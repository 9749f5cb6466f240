"""Tests that boards in every form are either read as they were meant, or refused."""

import json
import re
import tracemalloc
from collections import deque

import gymnasium
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from datasets import Dataset

import candymill
import candymill.gym

pytestmark = pytest.mark.filterwarnings("error")

BOARDS = np.random.default_rng(1).integers(1, 4, (5, 4, 6))
LEVEL = {"rows": 4, "cols": 4, "colors": 4, "moves": 3}
CALLS = {
    "stabilize": lambda board, **marks: candymill.stabilize(board, **marks).boards.tolist(),
    "swaps": lambda board, **marks: candymill.swaps(board, **marks).crushed.tolist(),
    "fingerprint": lambda board, **marks: candymill.fingerprint(board, **marks).tolist(),
    "trace": lambda board, **marks: candymill.trace(board, **marks),
    "grade": lambda board, **marks: candymill.grade(board, str(BOARDS[0].tolist()), **marks),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def refused(words):
    return pytest.raises((ValueError, TypeError), match=re.escape(words))


def objects(items):
    """Returns a one-dimensional array of type `object` that holds `items`."""
    return np.fromiter(items, object)


@pytest.fixture(scope="module")
def columns(tmp_path_factory):
    """Returns `BOARDS` in each form in which a table can hand over a column."""
    path = tmp_path_factory.mktemp("tables") / "boards.parquet"
    texts = [json.dumps(board) for board in BOARDS.tolist()]
    pd.DataFrame({"board": BOARDS.tolist(), "text": texts}).to_parquet(path)
    frame = pd.read_parquet(path)
    return [
        frame["board"].set_axis(range(9, 4, -1)),
        frame["board"].to_numpy(),
        frame["board"].tolist(),
        pd.read_parquet(path, dtype_backend="pyarrow")["board"],
        pyarrow.parquet.read_table(path)["board"],
        frame["text"],
        texts,
        np.array(texts),
        [b" " + text.encode() for text in texts],
        [pd.Series(list(board)) for board in BOARDS],
        [pd.DataFrame(board, dtype="Int64") for board in BOARDS],
        deque([texts[0], BOARDS[1], list(BOARDS[2]), BOARDS[3].tolist(), np.ma.array(BOARDS[4])]),
    ]


def test_a_column_is_read_as_its_boards(columns):
    expected = candymill.stabilize(BOARDS).boards
    for column in [*columns, json.dumps(BOARDS.tolist())]:
        stable = candymill.stabilize(column).boards
        assert (stable.tolist(), stable.dtype) == (expected.tolist(), expected.dtype)


@pytest.mark.parametrize("wrap", [lambda column: column, pl.from_arrow], ids=["arrow", "polars"])
def test_an_arrow_column_is_read_without_an_object_for_each_board(wrap):
    boards = candymill.generate(20_000, rows=4, cols=6).astype("i2")
    lists = pa.array([[[0]], None, *boards.tolist()], pa.list_(pa.list_(pa.int16())))[2:]
    by_columns = np.ascontiguousarray(boards.transpose(0, 2, 1)).transpose(0, 2, 1)
    for column in [
        lists,
        pa.chunked_array([lists[:7], lists[7:7], lists[7:]]),
        pa.array(boards.tolist(), pa.list_(pa.list_(pa.int16(), 6), 4)),
        *map(pa.FixedShapeTensorArray.from_numpy_ndarray, [boards, by_columns]),
    ]:
        given = wrap(column)[3:]
        tracemalloc.start()
        stable = candymill.stabilize(given).boards
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert np.array_equal(stable, candymill.stabilize(boards[3:]).boards)
        assert stable.dtype == boards.dtype and peak < 4 * boards.nbytes


@pytest.mark.parametrize("wrap", [pa.array, pl.Series], ids=["arrow", "polars"])
def test_an_arrow_column_that_is_ragged_or_has_a_null_is_refused(wrap):
    for other in [[1], [2, 3, 4]], [[1, 2, 3, 4]], [[1, 2], None], [[1, 2], [3, None]], None:
        with pytest.raises((ValueError, TypeError), match=r"\[1"):
            candymill.stabilize(wrap([[[1, 2], [3, 4]], other]))


@every_call
def test_one_item_of_a_column_is_read_as_its_board(call, columns):
    for column in columns:
        board = column[0] if isinstance(column, list) else next(iter(column))
        board = board.as_py() if isinstance(board, pyarrow.Scalar) else board
        # A Series of rows could as well be a column of flat boards.
        board = list(board) if isinstance(board, pd.Series) else board
        assert call(board) == call(BOARDS[0])


def test_a_levels_board_may_come_from_a_table_too():
    board = [[0, 0, 0, 0], [0, -1, 2, 0], [0, 0, 0, 0], [0, 0, 0, 0]]

    def crushed(board):
        return candymill.play({**LEVEL, "board": board}, games=20)["crushed"]

    for form in (json.dumps(board), objects(np.array(board)), pd.Series(board)):
        assert crushed(form) == crushed(board)
    assert crushed(np.float64("nan")) == crushed(None)
    with refused('"board": row 1, column 1 is masked'):
        crushed(np.ma.masked_equal(board, -1))


@pytest.mark.parametrize(
    "column",
    [
        pd.Series,
        lambda lists: pd.Series(lists).array,
        lambda lists: pd.Series(lists, dtype=pd.ArrowDtype(pa.list_(pa.int64()))),
        pl.Series,
        lambda lists: pl.Series(np.array(lists)),
        pa.array,
        lambda lists: pa.chunked_array([lists]),
        lambda lists: Dataset.from_dict({"board": lists})["board"],
    ],
)
def test_a_column_of_flat_boards_is_not_one_tall_board(column):
    flat = column(BOARDS.reshape(5, -1).tolist())
    for name in ("stabilize", "swaps", "fingerprint"):
        with refused("column of flat lists"):
            CALLS[name](flat)
        # Both of the conversions that the message advises must work.
        as_boards = np.stack(np.asarray(flat)).reshape(-1, 4, 6)
        assert CALLS[name](as_boards) == CALLS[name](BOARDS)
        assert CALLS[name](np.stack(np.asarray(flat))) == CALLS[name](BOARDS.reshape(5, -1))
    assert CALLS["trace"](column(BOARDS[0].tolist())) == CALLS["trace"](BOARDS[0])


def test_stable_boards_keep_the_type_of_their_rows_or_cells():
    assert candymill.stabilize(objects(BOARDS[0].astype("u1"))).boards.dtype == np.uint8
    assert candymill.stabilize(pd.DataFrame(BOARDS[0], dtype=object)).boards.dtype == object
    assert candymill.stabilize(np.empty((0, 2, 3), object)).boards.shape == (0, 2, 3)


def holding_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("boards", "words"),
    [
        (pd.Series([[[1]], None]), "[1] is `None`, but [0] has length 1"),
        (pd.Series(["[[1]]", None]), "[1] is `nan`"),
        (objects([BOARDS[0], BOARDS[0, :3]]), "[1] has length 3, but [0] has length 4"),
        (pd.DataFrame([[1, None]], dtype="Int64"), "column 1: `<NA>` is not a number"),
        (["[[1]]", "[[1,]]"], "board [1]: `[[1,]]` is not valid JSON"),
        ("[" * 100_000, "[[[...` is not valid JSON"),
        (["[1,2,3]", "[4,5,6]"], "board [0]: `[1,2,3]` is not a list of rows"),
        ("boards.ndjson", "`boards.ndjson` is not a board"),
        ([["1", "2"]], "row 0, column 0: `1` is not a number"),
        ("[[1,true]]", "column 1: `True` is not a number"),
        ([BOARDS[0], BOARDS[0] > 0], "board [1], row 0, column 0: `True` is not a number"),
        (np.ones((1, 1), "m8[ns]"), "is not a number"),
        (np.ma.ones((1, 1), "i4,i4"), "is not a number"),
        ([[1, {}]], "column 1: `{}` is not a number"),
        (holding_itself(), "nested more than 32 deep"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_value_that_is_not_a_board_is_named(boards, words):
    with refused(words):
        candymill.stabilize(boards)


@every_call
def test_a_masked_cell_is_refused_wherever_it_is(call):
    masked = np.ma.masked_equal([[1, 2, 3], [1, 9, 9]], 9)
    for board in (masked, masked.astype(object), list(masked), [list(row) for row in masked]):
        with refused("row 1, column 1 is masked"):
            call(board)
    for boards in ([masked.data, masked], objects([masked.data, objects(masked)])):
        with refused("board [1], row 1, column 1 is masked"):
            call(boards)
    assert call(np.ma.masked_equal(BOARDS[0], 9)) == call(BOARDS[0])


@every_call
@pytest.mark.parametrize(("dtype", "hole"), [("u1", -1), (">u2", -2), ("i1", -200), ("u1", -300)])
def test_a_hole_that_wrapped_round_is_refused(call, dtype, hole):
    board = np.array([[1, 2, 3], [1, hole, hole]]).astype(dtype)
    for form in (board, objects(board), [[1, 2, 3], board[1]]):
        with pytest.raises(ValueError, match=r"row 1, column 1: .* makes of `hole`"):
            call(form, hole=hole)
    assert call(BOARDS[0].astype(dtype), hole=hole) == call(BOARDS[0])


@every_call
@pytest.mark.parametrize(
    ("dtype", "name", "value"),
    [
        ("f2", "empty", -2049),
        ("f2", "hole", -2049),
        ("f2", "hole", -70_000),
        ("f4", "empty", -(2**24) - 1),
        ("i1", "empty", -129),
        ("u8", "empty", -1),
    ],
)
def test_a_mark_that_the_type_would_change_is_refused(call, dtype, name, value):
    board = BOARDS[0].astype(dtype)
    with np.errstate(over="ignore"):
        board[0, 0] = np.array(value).astype(dtype)
    for form in (board, [board[0], *BOARDS[0, 1:]]):
        with refused(f"cannot hold `{name}`, {value}"):
            call(form, **{name: value})


def test_a_type_must_hold_empty_before_any_cell_is_empty_but_need_not_hold_hole():
    board = np.full((1, 3), 4, np.float16)
    with refused("cannot hold `empty`"):
        candymill.stabilize(board, empty=-2049)
    assert candymill.stabilize(board, hole=-2049).crushed == 3


def test_marks_that_floats_hold_come_back():
    board = np.array([[-2050, 1, 1, 1]], "f2")
    stable = candymill.stabilize(board, empty=-2048, hole=-2050).boards
    assert stable.tolist() == [[-2050, -2048, -2048, -2048]]


HUGE = [2**63, 2**64 - 1, 2**64, -(2**63) - 1, 10**400, -(10**5000)]
huge_numbers = pytest.mark.parametrize("huge", HUGE, ids=range(len(HUGE)))


@every_call
@huge_numbers
def test_a_huge_cell_or_mark_is_named(call, huge):
    for board in ([[1, huge]], [[1.0, huge]], np.array([[1, huge]], object)):
        with pytest.raises(ValueError, match="row 0, column 1: .* too large"):
            call(board, empty=-1)
    for name in ("empty", "hole"):
        with pytest.raises(ValueError, match=f"`{name}` must be from"):
            call([[1]], **{name: huge})


@every_call
def test_a_huge_unsigned_cell_is_named(call):
    with pytest.raises(ValueError, match="column 1: `18446744073709551615` is too large"):
        call(np.array([[1, 2**64 - 1]], "u8"))


@huge_numbers
def test_any_other_huge_argument_is_named(huge):
    for name in ("count", "rows", "cols", "colors", "max_value", "rounds", "threads"):
        with pytest.raises(ValueError, match=f"`{name}` must be from"):
            candymill.generate(**{"count": 1, name: huge})
    with pytest.raises(ValueError, match='"moves"|`level`'):
        candymill.play({**LEVEL, "moves": huge})
    with pytest.raises(ValueError, match="action (a number|-?\\d{19,}).* is out of range"):
        gymnasium.make_vec("candymill/Match3-v0", 2).step([1, huge])


def test_a_masked_action_is_refused():
    with refused("masked"):
        gymnasium.make_vec("candymill/Match3-v0", 2).step(np.ma.masked_equal([1, 2], 2))


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "i4"])
def test_boards_are_converted_in_chunks(dtype):
    integers = candymill.generate(6000).reshape(60, 100, 9, 9).swapaxes(0, 1)
    boards = integers.astype(dtype)
    tracemalloc.start()
    stabilized = candymill.stabilize(boards)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2.2 * boards.nbytes
    assert all(map(np.array_equal, stabilized, candymill.stabilize(integers.copy())))
    assert all(map(np.array_equal, candymill.swaps(boards), candymill.swaps(integers.copy())))
    assert (candymill.fingerprint(boards) == candymill.fingerprint(integers.copy())).all()


@pytest.mark.parametrize("cell", [-5, 1.5, np.inf, 2.0**31])
def test_a_bad_cell_in_a_later_chunk_is_named(cell):
    boards = np.ones((100, 60, 9, 9), "f4")
    boards[77, 3, 1, 2] = cell
    with refused("board [77, 3], row 1, column 2: "):
        candymill.stabilize(boards)


def test_boards_without_actions_are_converted_in_chunks_too():
    assert candymill.swaps(np.ones((30_000, 1, 1))).rounds.shape == (30_000, 0)
