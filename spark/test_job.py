"""Tests the job on a real cluster of two executors, against the binary on one machine."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pyspark
import pytest
from pyspark.sql import SparkSession

import job

BINARY = str(Path(os.environ["CANDYMILL"]).resolve())
SPLIT_BYTES = 50_000
# This level's first game ends, but a later one has a move that passes the limit on rounds.
FAILS_LATE = b'{"rows":16,"cols":16,"colors":3,"weights":[100,1,1],"moves":1}'
CLUSTER = {
    "spark.master": "local-cluster[2,1,1024]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.files.maxPartitionBytes": str(SPLIT_BYTES),
}
os.environ.update(
    SPARK_LOCAL_IP="127.0.0.1",
    SPARK_HOME=str(Path(pyspark.__file__).parent),
    PYSPARK_PYTHON=sys.executable,
)

# A wrapper that stalls the third task to finish its split, until the test has killed its executor.
STALLING_BINARY = """#!/bin/sh
'{binary}' "$@" || exit
case "$*" in *--rejects=/dev/fd/*) ;; *) exit ;; esac
task=1
while ! mkdir '{folder}'/task-$task 2>/dev/null; do task=$((task + 1)); done
[ $task = 3 ] || exit 0
echo $$ > '{folder}/pid' && mv '{folder}/pid' '{folder}/stalled'
for _ in $(seq 600); do [ -e '{folder}/killed' ] && exit 9; sleep 0.1; done
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path


def candymill(*arguments):
    return subprocess.check_output([BINARY, *map(str, arguments), "-q"])


def boards(count, seed=0):
    return candymill("generate", "-n", count, "--seed", seed, "--rows", "3-12", "--colors", "4")


def parts(folder):
    """Returns the content of a finished output folder's part files, in order."""
    assert (folder / "_SUCCESS").exists()
    return b"".join(part.read_bytes() for part in sorted(folder.glob("part-*")))


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def outputs(folder):
    return ["-o", folder / "out", "--stats", folder / "stats", "--rejects", folder / "rejects"]


def assert_as_on_one_machine(folder, *arguments):
    alone = folder / "alone"
    alone.mkdir()
    candymill("run", *arguments, *outputs(alone))
    stats = json.loads((alone / "stats").read_text())
    del stats["run"]
    assert parts(folder / "out") == (alone / "out").read_bytes()
    assert records(parts(folder / "rejects")) == records((alone / "rejects").read_bytes())
    assert json.loads((folder / "stats").read_text()) == stats
    return stats


def assert_same_records(folder, exits, *arguments):
    printed = exits(0, *arguments, "-o", folder / "out", "--rejects", folder / "rejects")
    assert parts(folder / "out") == candymill(*arguments, "--rejects", folder / "alone")
    rejects = records(parts(folder / "rejects"))
    assert rejects == records((folder / "alone").read_bytes())
    return printed, rejects


def ancestors(pid):
    while pid > 1:
        yield pid
        pid = int(subprocess.check_output(["ps", "-o", "ppid=", "-p", str(pid)]))


def is_executor(pid):
    command = subprocess.check_output(["ps", "-ww", "-o", "args=", "-p", str(pid)])
    return b"CoarseGrainedExecutorBackend" in command


def test_a_killed_executor_loses_and_doubles_nothing(folder):
    (folder / "in/a.ndjson").write_bytes(boards(1000) + b"[[1,-1]]\n" + boards(1000, seed=1))
    stalling = folder / "stalling"
    stalling.write_text(STALLING_BINARY.format(binary=BINARY, folder=folder))
    stalling.chmod(0o755)
    command = [Path(sys.executable).with_name("spark-submit"), "--master", CLUSTER["spark.master"]]
    command += [f"--conf={key}={value}" for key, value in CLUSTER.items()]
    command += [job.__file__, "run", "--binary", stalling, folder / "in", *outputs(folder)]

    with (folder / "log").open("w") as log:
        submitted = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 300
        while not (folder / "stalled").exists():
            assert submitted.poll() is None, (folder / "log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.1)
        family = list(ancestors(int((folder / "stalled").read_text())))
        own_family = family[: family.index(submitted.pid)]
        os.kill(next(filter(is_executor, own_family)), signal.SIGKILL)
        (folder / "killed").touch()
        assert submitted.wait(300) == 0, (folder / "log").read_text()
    finally:
        submitted.terminate()

    assert "Command exited with code 137" in (folder / "log").read_text()
    assert len(list(folder.glob("task-*"))) > len(list(folder.glob("out/part-*"))) > 5
    assert assert_as_on_one_machine(folder, folder / "in")["boards"] == 2000


@pytest.fixture(scope="module")
def cluster():
    """Starts one cluster for all the tests below, since starting takes longer than any of them."""
    spark = SparkSession.builder.config(map=CLUSTER).getOrCreate()
    yield spark
    spark.stop()


@pytest.fixture
def exits(cluster, capsys, monkeypatch):
    """Returns a function that runs the job, checks its status and returns its standard error."""
    monkeypatch.setattr(SparkSession, "stop", lambda _: None)

    def submit(status, command, *arguments):
        ended = job.main([command, "--binary", BINARY, *map(str, arguments)])
        printed = capsys.readouterr().err
        assert ended == status, printed
        return printed

    return submit


def test_results_and_statistics_match_one_machine(folder, exits):
    deep = candymill("generate", "-n", 1, "--rounds", 12, "--rows", 30, "--cols", 30)
    deepest = candymill("generate", "-n", 1, "--rounds", 60, "--rows", 30, "--cols", 30)
    kept = '{"id":123456789012345678901234567890,"x":NaN,"é\u2028":1.10,"board":[[1,1,1]]}\n'
    (folder / "in/b").mkdir()
    (folder / "in/a [1].ndjson").write_bytes(b"\xef\xbb\xbf" + boards(100) + kept.encode() + deep)
    (folder / "in/b/crlf.JSONL").write_bytes(
        boards(900, seed=1).replace(b"\n", b"\r\n\n") + deepest
    )
    (folder / "in/b.ndjson.gz").write_bytes(gzip.compress(boards(300, seed=2).rstrip()))
    (folder / "in/c.json").write_text(json.dumps(records(boards(5, seed=3)), indent=1))
    (folder / "in/empty.ndjson").touch()
    (folder / "in/notes.md").write_text("not a dataset")
    candymill("generate", "-n", 3000, "-o", folder / "in/z.ndjson.zst")
    flags = [folder / "in", "--output-field", "stable", "--settle-first"]

    exits(0, "run", *flags, *outputs(folder))

    stats = assert_as_on_one_machine(folder, *flags)
    assert (stats["boards"], stats["deepest"]["line"]) == (4308, 1801)
    assert len(list(folder.glob("out/part-*"))) > 5


def test_bad_records_land_in_the_rejects_with_their_true_line_numbers(folder, exits):
    # Each of these fills whole splits, and would open a document if it came first in an input.
    nested, empty = b"[[[1]]]".ljust(99) + b"\n", b"[]".ljust(99) + b"\n"
    text = boards(400) + nested * 1200 + b'{"tag":"\xff"}\n[[1],[0]]\n' + empty * 600 + boards(9)
    (folder / "in/a.ndjson").write_bytes(boards(10))
    (folder / "in/b.ndjson").write_bytes(text)

    printed = exits(0, "run", folder / "in", *outputs(folder))

    assert assert_as_on_one_machine(folder, folder / "in")["rejected"] == 1801
    assert f"{folder}/in/b.ndjson:1602: a candy floats" in printed


def test_a_bad_record_fails_the_job_with_its_file_and_text(folder, exits):
    (folder / "in/a.ndjson").write_bytes(boards(500) + b"[[1,2],[3]]\n")
    printed = exits(1, "run", folder / "in", "-o", folder / "out", "--stats", folder / "stats")
    assert f"error: {folder}/in/a.ndjson: ragged rows" in printed
    assert "[[1,2],[3]]" in printed
    assert list(folder.iterdir()) == [folder / "in"]


def test_a_dataset_with_no_good_record_fails_even_when_skipping(folder, exits):
    (folder / "in/a.ndjson").write_bytes(boards(500))
    printed = exits(1, "run", folder / "in", "--field", "grid", *outputs(folder))
    assert "every record is bad (500 in all)" in printed
    assert list(folder.iterdir()) == [folder / "in"]


def test_a_document_under_the_largest_split_size_is_not_cut(folder, exits, cluster):
    (folder / "in/a.json").write_text(json.dumps(records(boards(5000)), indent=4))
    assert (folder / "in/a.json").stat().st_size > 5 << 20
    cluster.conf.set("spark.sql.files.maxPartitionBytes", "128m")
    try:
        exits(0, "run", folder / "in", *outputs(folder))
    finally:
        cluster.conf.set("spark.sql.files.maxPartitionBytes", SPLIT_BYTES)
    assert assert_as_on_one_machine(folder, folder / "in")["boards"] == 5000


def test_files_that_a_split_would_spoil_are_read_whole(folder, exits):
    lines = boards(600)
    forms = {
        "pretty.json": "".join(json.dumps(each, indent=1) for each in records(lines)).encode(),
        "typed.json": b"[[1,1,1],\n [1,2,3]]\n" * 5000,
        "glued.json": lines.replace(b"}\n{", b"}{", 1),
        "labels.json": b"board =\n[[1,1,1]]\n" * 5000 + b"[[1]]\n",
        "rows.json": b"board = [[1,1,1],\n[2,3,4]]\n" * 5000,
        "wide.json": lines.decode().encode("utf-16"),
        "packed.json": gzip.compress(lines, compresslevel=0),
    }
    for name, content in forms.items():
        assert len(content) > SPLIT_BYTES
        (folder / "in" / name).write_bytes(content)

    exits(0, "run", folder / "in", *outputs(folder))

    assert_as_on_one_machine(folder, folder / "in")
    assert len(list(folder.glob("out/part-*"))) == len(forms)


def test_a_labelled_record_that_a_split_could_cut_is_refused(folder, exits):
    text = boards(600) + b"board =\n[[1,1,1]]\n"
    (folder / "a.json").write_bytes(text)
    printed = exits(2, "run", folder / "a.json", "-o", folder / "out", "--skip-bad")
    assert f"error: {folder}/a.json: a labelled matrix goes on past its line" in printed
    (folder / "a.json.gz").write_bytes(gzip.compress(text))
    assert_same_records(folder, exits, "run", folder / "a.json.gz")


@pytest.mark.parametrize("flags", [["--prefix", "x_"], ["--replace-fields"]])
@pytest.mark.parametrize("command", ["run", "play"])
def test_a_records_own_field_is_not_lost(folder, exits, command, flags):
    source = folder / "in/a.ndjson"
    source.write_text('{"board":[[0,0,0],[0,0,0],[0,0,0]],"colors":3,"moves":1,"rounds":"mine"}')
    printed = exits(2, command, source, "-o", folder / "out", "--skip-bad")
    assert f'error: {source}:1: the record\'s own "rounds"' in printed
    assert_same_records(folder, exits, command, source, *flags)


def test_a_folder_drops_and_doubles_nothing(folder, exits):
    source, out = folder / "in", ["-o", folder / "out"]
    for name in ("_temporary", "_more"):
        (source / name).mkdir()
    for name in ("a.jsonl", "_more/a.jsonl", "_x.json", "x.csv", "README", "_SUCCESS", ".h"):
        (source / name).write_bytes(boards(1))
    for name in ("a.jsonl.gzip", "b.JSON.GZ", "day2.gz"):
        (source / name).write_bytes(gzip.compress(boards(2)))
    candymill("generate", "-n", 4, "-o", folder / "c.zst")
    (source / "c.json.zstd").symlink_to(folder / "c.zst")
    (source / "link.jsonl").symlink_to("a.jsonl")
    (source / "other.jsonl").hardlink_to(source / "a.jsonl")

    excluded = []
    for name, cause in {
        "_more": "Spark skips",
        "_temporary": "unfinished",
        "_x.json": "Spark skips",
        "a.jsonl.gzip": "look like one file",
        "day2.gz": "looks like data",
        "link.jsonl": "are the same file",
        "other.jsonl": "are the same file",
    }.items():
        printed = exits(2, "run", source, *out, *excluded)
        assert f"{source}/{name} " in printed and cause in printed and "--exclude" in printed
        excluded += ["--exclude", name]
    assert "same file" in exits(2, "play", source, source / "a.jsonl", *out, *excluded)
    assert "input folder" in exits(2, "run", source, "-o", source / "new/out", *excluded)

    assert f"warning: left out {source}/x.csv:" in exits(0, "run", source, *out, *excluded)
    assert parts(folder / "out") == candymill("run", source, *excluded)


@pytest.mark.parametrize(("target", "cause"), [("gone", "no such file"), (".", "folder above")])
def test_a_link_that_leads_to_no_data_fails_the_job(folder, exits, target, cause):
    (folder / "in/a.ndjson").write_bytes(boards(1))
    (folder / "in/b.ndjson").symlink_to(target)
    assert cause in exits(2, "run", folder / "in", "-o", folder / "out")


def test_zero_padding_after_gzip_needs_the_long_ending(folder, exits):
    padded = gzip.compress(boards(3)) + bytes(512)
    for name in ("a.json.gz", "a.json.gzip"):
        (folder / name).write_bytes(padded)
    assert "a.json.gz" in exits(2, "run", folder / "a.json.gz", "-o", folder / "out")
    exits(0, "run", folder / "a.json.gzip", "-o", folder / "out")
    assert parts(folder / "out") == candymill("run", folder / "a.json.gz")


@pytest.mark.parametrize("name", ["mill-1.0", "mill #2 %41 12:30"])
def test_the_binary_can_be_a_link_to_any_name(folder, exits, name):
    shutil.copy(BINARY, folder / name)
    (folder / "link").symlink_to(name)
    exits(0, "generate", "--binary", folder / "link", "-n", 3, "-o", folder / "out")
    assert parts(folder / "out") == candymill("generate", "-n", 3)


@pytest.mark.parametrize(
    "arguments",
    [
        "in -o out",
        "in/12:30.json -o out",
        "at:noon.json -o out",
        "a.json -o at:one",
        "a.json -o out --stats ./at:one",
    ],
)
def test_a_local_name_with_a_colon_is_refused(folder, exits, arguments):
    for name in ("a.json", "in/12:30.json", "at:noon.json"):
        (folder / name).write_bytes(boards(1))
    # The cluster has a working folder of its own, so only the names to be refused stay relative.
    words = [word if word.startswith(("-", "at:")) else folder / word for word in arguments.split()]
    assert "with a colon" in exits(2, "run", *words)
    assert not (folder / "out").exists()


def test_a_colon_in_a_folder_name_does_no_harm(folder, exits):
    (folder / "in/12:30").mkdir()
    (folder / "in/12:30/a.json").write_bytes(boards(1))
    exits(0, "run", f"file://{folder}/in", "-o", folder / "13:00")
    assert parts(folder / "13:00") == candymill("run", folder / "in")


def test_a_record_that_quotes_a_message_hides_no_failure(folder, exits):
    (folder / "in/a.json").write_text('[[[1]], "error: every record is bad", [[2]], [[')
    assert "ends inside" in exits(1, "run", folder / "in", *outputs(folder))


@pytest.mark.parametrize(("ending", "kept"), [("gz", -1000), ("gz", -4), ("gz", 0), ("zst", -1000)])
def test_a_cut_archive_fails_the_job(folder, exits, ending, kept):
    archive = folder / f"in/a.ndjson.{ending}"
    candymill("generate", "-n", 5000, "-o", archive)
    archive.write_bytes(archive.read_bytes()[:kept])
    assert archive.name in exits(2, "run", archive, *outputs(folder))
    assert list(folder.iterdir()) == [folder / "in"]


def test_a_corpus_matches_one_machine_and_can_be_run(folder, exits):
    flags = ["-n", 1001, "--start", 2**63, "--seed", 7, "--rounds", "0-5", "--answers"]
    flags.append("--fingerprint")
    exits(0, "generate", *flags, "--partitions", 5, "-o", folder / "corpus")
    assert parts(folder / "corpus") == candymill("generate", *flags)

    exits(0, "run", folder / "corpus", "--bare", "-o", folder / "out.gz")
    expected = [record["expected"] for record in records(parts(folder / "corpus"))]
    assert records(gzip.decompress(parts(folder / "out.gz"))) == expected


@pytest.mark.parametrize("command", ["run", "swaps"])
def test_empty_hole_and_cols_are_passed_on(folder, exits, command):
    flat = b"[0,1,0, -1,0,2, 3,-2,3]".ljust(99) + b"\n"
    (folder / "in/a.ndjson").write_bytes(flat * 600 + b"\n[1,2]\n" + flat)
    flags = ["--hole", -1, "--empty=-2", "--cols", 3]
    if command == "run":
        flags.append("--fingerprint")
    _, rejects = assert_same_records(folder, exits, command, folder / "in", *flags)
    assert [(each["line"], each["record"]) for each in rejects] == [(602, 601)]


@pytest.mark.parametrize("flags", [[], ["--log", "--bot", "random"]], ids=["scores", "log"])
def test_levels_are_spread_by_count_and_played_as_on_one_machine(folder, exits, flags):
    level = {"rows": 5, "cols": 5, "colors": 4, "moves": 3, "goal": {"total": 12}}
    good, named = (json.dumps(each).encode() for each in (level, {**level, "id": 1, "wins": None}))
    lines = [good, b"", b"[[1]]", good[:-1] + b',"x":"\xff"}', named, b"{", FAILS_LATE, good]
    (folder / "in/a.ndjson").write_bytes(b"\r\n".join(lines))
    document = json.dumps([level, {**level, "colors": [2]}, 7, {**level, "id": None}], indent=1)
    (folder / "in/b.json.gz").write_bytes(gzip.compress(document.encode()))

    printed, rejects = assert_same_records(folder, exits, "play", folder / "in", "-n", 20, *flags)

    assert [each["record"] for each in rejects] == [2, 3, 5, 6, 2, 3]
    assert "Played 5 levels" in printed
    assert len(list(folder.glob("out/part-*"))) >= 5


@pytest.mark.parametrize(
    "flags",
    [["--bot", "greedy,lookahead", "--effort", 2, "--skill", 0.9, "--explain"], ["--log"]],
    ids=["scores", "log"],
)
def test_levels_with_mechanics_are_played_as_on_one_machine(folder, exits, flags):
    pieces = ["..I..", ".-.*.", "L...C", "x.2.#"]
    played = {"specials": True, "pieces": pieces}
    stuck, bad = {"pieces": ["##"]}, {"pieces": ["?"]}
    levels = [{"colors": 4, "moves": 5, "mechanics": each} for each in (stuck, played, bad, played)]
    levels[1] |= {"episode": 3, "stars": 2}
    levels.append({**levels[1], "weight": [1, 2, 2, 2]})
    texts = [json.dumps(level, indent=place % 2 or None) for place, level in enumerate(levels)]
    (folder / "in/a.ndjson").write_text("\n".join(texts))
    flags = [*flags, "--keep", "episode", "--keep", "stars"]

    printed, rejects = assert_same_records(folder, exits, "play", folder / "in", "-n", 20, *flags)

    assert [each["record"] for each in rejects] == [3, 5]
    assert "Played 3 levels" in printed
    assert "a.ndjson:1: 100% of the games got stuck" in printed


def test_a_level_that_fails_in_a_later_game_fails_the_job(folder, exits):
    source, out = folder / "in/a.ndjson", ["-o", folder / "out"]
    source.write_bytes(b"\n" + FAILS_LATE)
    assert records(candymill("play", source, "-n", 1))[0]["games"] == 1
    assert f"error: {source}:2: " in exits(1, "play", source, *out)
    assert "every record is bad (1 in all)" in exits(1, "play", source, *out, "--skip-bad")
    assert list(folder.iterdir()) == [folder / "in"]


def test_a_failing_binary_fails_the_job_with_its_message(folder, exits):
    hopeless = ["--rows", 3000, "--cols", 3000, "--colors", 2, "--rounds", 2000]
    printed = exits(2, "generate", "-n", 1, *hopeless, "-o", folder / "out")
    assert "error: gave up on board 0" in printed
    assert not (folder / "out").exists()


def test_wrong_usage_is_refused_before_any_work(folder, exits):
    for name in ("a.ndjson", "_b.ndjson"):
        (folder / "in" / name).write_bytes(boards(1))
    source, out = folder / "in/a.ndjson", ["-o", folder / "out"]
    assert "--bare" in exits(2, "run", source, *out, "--bare", "--trace")
    assert "no such file" in exits(2, "run", folder / "missing", *out)
    assert "Spark skips" in exits(2, "run", folder / "in/_b.ndjson", *out)
    assert "is taken" in exits(2, "run", source, "-o", folder / "in")
    assert "would hold NDJSON" in exits(2, "generate", "-o", folder / "out.parquet")
    assert "would hold NDJSON" in exits(2, "run", source, *out, "--stats", folder / "s.csv")
    assert r"cannot read \x1b[2J" in exits(2, "run", "\x1b[2J", *out)
    assert "use .gz" in exits(2, "run", source, "-o", folder / "out.zst")
    assert "use .gz" in exits(2, "run", source, "-o", folder / "out.zstd")
    with (folder / "huge.json").open("wb") as sparse:
        sparse.write(b"[{")
        sparse.truncate(2**31)
    assert "over 2 GB" in exits(2, "run", folder / "huge.json", *out)
    assert "at most 27" in exits(2, "generate", "--rounds", 28, *out)
    with pytest.raises(SystemExit, match="2"):
        exits(2, "run", source, *out, "-j", 4)
    assert not (folder / "out").exists()


@pytest.mark.parametrize("is_legacy", [False, True])
def test_spark_sees_the_columns_that_the_command_adds_to_its_parquet(folder, cluster, is_legacy):
    query = "SELECT array(array(1, 2, 3), array(4, 4, 4)) AS board, timestamp '2020-01-02' AS at"
    cluster.conf.set("spark.sql.parquet.writeLegacyFormat", is_legacy)
    cluster.sql(query).write.parquet(str(folder / "table"))
    cluster.conf.unset("spark.sql.parquet.writeLegacyFormat")
    candymill("run", folder / "table", "-o", f"{folder}/out/", "--output-field", "stable")
    [before], [after] = (
        cluster.read.parquet(f"{folder}/{it}").collect() for it in ("table", "out")
    )
    results = {"stable": [[0, 0, 0], [1, 2, 3]], "rounds": 1, "crushed": 3}
    assert after.asDict() == before.asDict() | results
    [record] = records(candymill("run", folder / "table", "--output-field", "stable"))
    assert record == after.asDict() | {"at": record["at"]}
