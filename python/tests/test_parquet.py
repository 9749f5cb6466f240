"""Tests the command on Parquet files of other writers. NDJSON's results are the reference."""

import datetime
import decimal
import json
import subprocess
import uuid

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import ClassLabel, Dataset

BOARDS = [[[1, 2, 3], [4, 4, 4]], [[7], [7], [7], [100]], [[1, 1, 2], [0, 0, 1]]] * 100
MATRIX = pa.list_(pa.list_(pa.int64()))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(flags="", status=0):
    """Runs from `in.parquet` to `out.parquet`, and returns the output, or else the error."""
    arguments = ["candymill", "run", "in.parquet", "-o", "out.parquet", *flags.split()]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else pq.read_table("out.parquet")


def wide_table(boards):
    """Returns `boards` beside a column of each physical type, and of types that only Arrow has."""
    numbers = range(len(boards))
    columns = {
        "id": pa.array(numbers, pa.uint32()),
        "meta": [
            {"tags": ["a", None][: n % 3], "score": n / 7} if n % 5 else None for n in numbers
        ],
        "board": boards,
        "won": [None if n % 4 == 0 else n % 3 == 0 for n in numbers],
        "seen": pa.array(numbers, pa.timestamp("us", "Europe/Paris")),
        "took": pa.array(numbers, pa.duration("ms")),
        "kind": pa.array([f"k{n % 3}" for n in numbers]).dictionary_encode(),
        "price": pa.array([decimal.Decimal(n) for n in numbers], pa.decimal128(30, 2)),
        "share": pa.array(numbers, pa.float32()),
    }
    table = pa.table(columns, metadata={"mine": "kept"})
    return table.cast(table.schema.set(0, table.schema.field(0).with_nullable(False)))


def without_duration(table):
    """Makes `took` a number, since polars cannot read the interval that DuckDB would write."""
    return table.set_column(5, "took", table["took"].cast(pa.int64()))


WRITERS = {
    "pyarrow": lambda table: pq.write_table(table, "in.parquet", row_group_size=70),
    "gzip and plain pages": lambda table: pq.write_table(
        table, "in.parquet", compression="gzip", use_dictionary=False, data_page_version="2.0"
    ),
    "as Spark does": lambda table: pq.write_table(
        table, "in.parquet", flavor="spark", store_schema=False, write_page_checksum=True
    ),
    "polars": lambda table: pl.from_arrow(table).write_parquet("in.parquet"),
    "DuckDB": lambda table: duckdb.from_arrow(without_duration(table)).write_parquet("in.parquet"),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize(
    "bad", [[], [None, [], [[]], [[1], None], [[None]], [[1], [2, 3]], [[-5]]]]
)
def test_other_columns_and_the_metadata_are_kept(write, bad, command):
    boards = [*BOARDS[:100], *bad, *BOARDS[100:]]
    write(wide_table(pa.array(boards, MATRIX)))
    before = pq.read_table("in.parquet")
    after = run("--rejects rejects.ndjson")

    good = [number for number, board in enumerate(boards) if board in BOARDS]
    assert after.select(["board", "rounds", "crushed"]).to_pylist() == command(
        "run", records=BOARDS
    )
    others = [name for name in before.column_names if name != "board"]
    assert after.select(others).to_pylist() == before.select(others).take(good).to_pylist()
    assert after.schema.remove(10).remove(9).equals(before.schema)
    assert after.schema.metadata == before.schema.metadata
    schema = {**pl.read_parquet_schema("in.parquet"), "rounds": pl.Int64, "crushed": pl.Int64}
    assert pl.read_parquet("out.parquet").schema == schema
    assert duckdb.sql("SELECT count(*) FROM 'out.parquet' WHERE rounds = 1").fetchall() == [(200,)]

    command("run", "in.parquet", "--rejects", "as-json.ndjson")
    with open("rejects.ndjson") as ours, open("as-json.ndjson") as reference:
        rejects = list(map(json.loads, ours))
        assert rejects == list(map(json.loads, reference))
    assert [reject["line"] for reject in rejects] == list(range(101, 101 + len(bad)))


@pytest.mark.parametrize(
    "cell", ["int8", "uint8", "int16", "uint32", "int32", "uint64", "float16", "float32", "float64"]
)
def test_a_board_keeps_its_cell_type(cell, command):
    boards = pa.array(BOARDS, MATRIX).cast(pa.large_list(pa.list_(pa.type_for_alias(cell))))
    pq.write_table(pa.table({"doc": pa.StructArray.from_arrays([boards], ["Board"])}), "in.parquet")
    stable = [record["board"] for record in command("run", records=BOARDS)]
    assert run("--field doc.board")["doc"].to_pylist() == [{"Board": board} for board in stable]
    after = run("--field doc.board --output-field stable")
    assert (after["stable"].to_pylist(), after["stable"].type) == (stable, boards.type)


@pytest.mark.parametrize(
    ("cell", "value", "flags", "status", "message"),
    [
        ("uint32", 2**32 - 1, "--hole -1", 1, "row 0, column 0"),
        ("uint64", 2**64 - 1, "--hole -1", 1, "row 0, column 0"),
        ("int64", 2**32 + 1, "", 1, "row 0, column 0"),
        ("float32", 1.5, "", 1, "row 0, column 0"),
        ("float64", float("nan"), "", 1, "row 0, column 0"),
        ("uint8", 1, "--empty -1 --skip-bad", 2, "no board can be written"),
        ("int8", 1, "--empty -200", 2, "no board can be written"),
        ("string", "1", "", 2, "no board can be written"),
    ],
)
def test_no_cell_is_misread_or_miswritten(cell, value, flags, status, message):
    boards = pa.array([[[value] * 3]], pa.list_(pa.list_(pa.type_for_alias(cell))))
    pq.write_table(pa.table({"board": boards}), "in.parquet")
    error = run(flags, status)
    assert "in.parquet:1: " in error and message in error


def test_flat_lists_and_text_are_written_as_they_came():
    flat = [[4, 5, 6, -2, -2, 7, 0, 0, 0], [1, 2], [3, 3, 3]]
    texts = ["board = [[0, 0, 0]]", None, "[1,1,1,2,3,4]"]
    pq.write_table(pa.table({"board": flat, "text": texts}), "in.parquet")
    flags = "--cols 3 --empty -1 --hole -2 --skip-bad"
    assert run(flags)["board"].to_pylist() == [[-1, -1, -1, -2, -2, 6, 4, 5, 7], [-1, -1, -1]]
    assert run(f"{flags} --field text")["text"].to_pylist() == ["[[-1,-1,-1]]", "[-1,-1,-1,2,3,4]"]
    assert "give its width with --cols" in run("", 1)


def test_a_column_of_an_added_name_is_replaced_only_if_nothing_is_lost():
    own = {"rounds": [1.0, None, 0.0], "crushed": pa.array([3, None, 0], pa.int32())}
    pq.write_table(pa.table({**own, "board": BOARDS[:3]}), "in.parquet")
    assert run()["rounds"].to_pylist() == [1, 1, 0]

    own = {"rounds": [None, "mine", None], "trace": [1, 2, 3], "id": [7, 8, 9]}
    pq.write_table(pa.table({**own, "board": BOARDS[:3]}), "in.parquet")
    assert "in.parquet:2: the record's own" in run("--skip-bad", 2)
    assert run("--replace-fields").column_names == ["id", "board", "rounds", "crushed"]
    assert pl.read_parquet("out.parquet")["rounds"].to_list() == [1, 1, 0]


def test_a_row_with_special_candies_is_bad():
    pieces = [None, ["1..", "..."], ["...", "..."]]
    pq.write_table(pa.table({"board": [BOARDS[0]] * 3, "pieces": pieces}), "in.parquet")
    assert run("--skip-bad")["pieces"].to_pylist() == [pieces[0], pieces[2]]


def test_pandas_keeps_its_index_and_forgets_the_type_of_a_replaced_column():
    index = pd.Index(["a", "b"], name="key")
    pd.DataFrame({"board": BOARDS[:2], "crushed": "mine"}, index).to_parquet("in.parquet")
    run("--replace-fields")
    assert pd.read_parquet("out.parquet")["crushed"].to_dict() == {"a": 3, "b": 3}


def test_a_row_loses_nothing_as_json(command):
    key = uuid.UUID(int=2**120 + 5)
    row = {
        "z": [float("inf")],
        "board": [[[1]]],
        "id": pa.array([key.bytes], pa.uuid()),
        "at": [datetime.datetime(2020, 1, 2, 3, 4, 5, 678901)],
        "map": pa.array([[(2, "b"), (1, None)]], pa.map_(pa.int8(), pa.string())),
        "price": [decimal.Decimal(120)],
        "big": pa.array([2**64 - 1], pa.uint64()),
    }
    pq.write_table(pa.table(row), "in.parquet", use_deprecated_int96_timestamps=True)
    [record] = command("run", "in.parquet")
    at = "2020-01-02 03:04:05.678901 +00:00"
    expected = [float("inf"), [[1]], str(key), at, {"2": "b", "1": None}, "120", 2**64 - 1, 0, 0]
    assert list(record.values()) == expected


def test_lists_of_numbers_are_read_as_pyarrow_reads_them(command):
    rows = [None, [], [None], [[]], [[None]], [[-1, None, 2], [], None, [3]], [[4]]] * 3000
    required = pa.list_(pa.field("element", pa.uint8(), nullable=False))
    columns = {
        "board": [[[1]]] * len(rows),
        "deep": [[row, row] for row in rows],
        "floats": pa.array(rows, pa.list_(pa.list_(pa.float32()))),
        "required": pa.array([[], [200, 1], None] * (len(rows) // 3), required),
    }
    columns["in_struct"] = [{"rows": row} for row in rows]
    pq.write_table(pa.table(columns), "in.parquet", data_page_size=1000)
    results = {"rounds": 0, "crushed": 0}
    assert command("run", "in.parquet") == [row | results for row in pa.table(columns).to_pylist()]


@pytest.mark.parametrize(("has_checksums", "offset"), [(True, 0), (False, -4)])
def test_damage_in_a_column_that_is_only_copied_is_found(has_checksums, offset):
    table = pa.table({"note": ["a note"] * 3, "board": BOARDS[:3]})
    pq.write_table(table, "in.parquet", compression="none", write_page_checksum=has_checksums)
    with open("in.parquet", "r+b") as file:
        file.seek(file.read().index(b"a note") + offset)
        file.write(b"A")
    assert "damaged" in run("--skip-bad", 2)


def test_files_whose_types_differ_only_in_their_metadata_are_not_joined():
    def write_duration(path, unit):
        pq.write_table(pa.table({"board": BOARDS[:1], "x": pa.array([5], pa.duration(unit))}), path)

    def write_label(path, names):
        dataset = Dataset.from_dict({"board": BOARDS[:1], "x": [0]})
        dataset.cast_column("x", ClassLabel(names=list(names))).to_parquet(path)

    for write, one, other in (write_duration, "s", "ms"), (write_label, "ab", "ba"):
        write("in.parquet", one)
        write("same.parquet", one)
        write("other.parquet", other)
        assert len(run("same.parquet")) == 2
        assert "the column `x` has another type" in run("same.parquet other.parquet", 2)


def test_an_index_that_pandas_keeps_in_the_metadata_is_not_lost(command):
    frame = pd.DataFrame({"board": [*BOARDS[:2], None]}, pd.RangeIndex(100, 105, 2, name="id"))
    frame.to_parquet("in.parquet", row_group_size=1)
    assert [record["id"] for record in command("run", "in.parquet", "--skip-bad")] == [100, 102]
    assert "in.parquet:3: skipping this row would lose the pandas index" in run("--skip-bad", 2)
    frame[:2].to_parquet("in.parquet")
    frame[:2].to_parquet("more.parquet")
    assert run().to_pandas().index.equals(frame.index[:2])
    assert "the pandas index `id` would be lost" in run("more.parquet", 2)
    pq.write_table(pq.read_table("more.parquet")[1:], "in.parquet")
    assert "id" not in command("run", "in.parquet")[0]


def test_skipping_a_row_does_not_reorder_categories():
    boards, levels, names = [None, *BOARDS[:2]], ["low", "high", "low"], ["low", "high"]
    frame = pd.DataFrame({"board": boards, "x": pd.Categorical(levels, names, ordered=True)})
    frame.to_parquet("in.parquet")
    assert "the order of the categories of `x`" in run("--skip-bad", 2)
    nested = pa.StructArray.from_arrays([pa.array(frame["x"])], ["level"])
    pq.write_table(pa.table({"board": boards, "x": nested}), "in.parquet")
    assert "the order of the categories of `x`" in run("--skip-bad", 2)
    pl.DataFrame({"board": boards, "x": pl.Series(levels, dtype=pl.Enum(names))}).write_parquet(
        "in.parquet"
    )
    run("--skip-bad")
    assert pl.read_parquet("out.parquet")["x"].sort().to_list() == names


def test_an_arrow_schema_that_cannot_be_read_is_not_dropped(command):
    table = pa.table({"board": BOARDS})
    with pq.ParquetWriter("in.parquet", table.schema, store_schema=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"ARROW:schema": "of some later version"})
    assert "its Arrow schema cannot be read; write NDJSON" in run("", 2)
    assert len(command("run", "in.parquet")) == len(BOARDS)


def test_another_compression_is_named():
    pq.write_table(pa.table({"board": BOARDS}), "in.parquet", compression="brotli")
    assert "compressed with Brotli" in run("", 2)


def test_two_columns_of_one_name_are_refused():
    pq.write_table(pa.table([BOARDS[:1], ["a"], ["b"]], ["board", "x", "x"]), "in.parquet")
    assert "two columns are named `x`" in run("", 2)
