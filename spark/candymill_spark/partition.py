"""The commands `generate` and `play`, which give each task a range of boards or levels."""

import argparse
from collections.abc import Callable, Iterable, Iterator

from pyspark import Accumulator
from pyspark.sql import DataFrame, SparkSession

from candymill_spark.binary import call, call_on_split, task_flags, values_of
from candymill_spark.report import BAD_RECORD, Failure, Json, KeepLatest, eprint, print_warnings
from candymill_spark.storage import ROW_SCHEMA, Batches, Storage, as_line, as_row

# Levels differ in cost, and a core that is done early should find more to do.
TASKS_PER_CORE = 4
# A function that returns blocks of output lines for the items from `first` up to `end`.
Work = Callable[[int, int], Iterable[bytes]]


def distribute(spark: SparkSession, count: int, parts: int, work: Work) -> DataFrame:
    """Divides `count` items evenly among `parts` tasks, and returns the rows that `work` makes."""

    def task(batches: Batches) -> Batches:
        for part in (part for batch in batches for part in batch["id"].to_pylist()):
            first, end = (count * edge // parts for edge in (part, part + 1))
            yield from map(as_row, work(first, end) if end > first else [])

    return spark.range(0, parts, 1, parts).mapInArrow(task, ROW_SCHEMA)


def generate(storage: Storage, binary: str, flags: list[str], args: argparse.Namespace) -> None:
    """Runs `generate` on the cluster, with a range of ids for each task."""
    storage.check_paths(args, binary)
    start, count = args.start, args.count
    parts = args.partitions or max(storage.spark.sparkContext.defaultParallelism, count // 10**6)

    def make(first: int, end: int) -> Iterator[bytes]:
        ids = [f"--start={start + first}", f"--count={end - first}"]
        return values_of("results", call(binary, "generate", *flags, *task_flags(), *ids))

    # Making nothing checks the flags before any task starts.
    list(make(0, 0))
    storage.write_lines(distribute(storage.spark, count, parts, make), args.output)
    eprint(f"Generated {count:,} boards")


def play(storage: Storage, binary: str, flags: list[str], args: argparse.Namespace) -> None:
    """Runs `play` on the cluster. The driver reads the levels, and each task plays a range."""
    files = storage.check_paths(args, binary)
    command = ["play", *flags, f"--games={args.games}"]
    # A run on nothing checks the flags before any task starts.
    list(call(binary, *command))

    def skip_or_fail(bad: Json) -> int:
        """Returns a bad record's number if bad records are skipped, or else fails the job."""
        if not args.skip_bad:
            raise Failure(f"{bad['file']}:{bad['line']}: {bad['error']}", BAD_RECORD)
        return int(bad["record"])

    # Records are numbered from 1 across all files. Playing one game of each level counts them and
    # finds the bad ones cheaply. Those results are dropped, so they may replace a level's own.
    probe_command = ["play", *dict.fromkeys([*flags, "--replace-fields"]), "--games=1"]
    sources: list[tuple[str, list[bytes], range]] = []
    good: list[int] = []
    count = 0
    for file in files:
        text = list(storage.read_blocks(file))
        probe = list(call_on_split(binary, probe_command, {"file": file}, text))
        bad = {count + skip_or_fail(reject) for reject in values_of("reject", probe)}
        numbers = range(count + 1, count + 1 + sum(values_of("levels", probe)) + len(bad))
        sources.append((file, text, numbers))
        good += [number for number in numbers if number not in bad]
        count += len(numbers)
    # Each bad level joins the range of a good one, because it may log some moves before it fails.
    edges = [1, *good[1:], count + 1]
    context = storage.spark.sparkContext
    rejects: Accumulator[dict[int, Json]] = context.accumulator({}, KeepLatest())
    warnings: Accumulator[dict[tuple[int, int, str], Json]] = context.accumulator({}, KeepLatest())

    def play_range(first: int, end: int) -> Iterator[bytes]:
        share = {"start": edges[first], "end": edges[end]}
        for file, text, numbers in sources:
            if numbers.start < edges[end] and edges[first] < numbers.stop:
                piece = {"file": file, "levels_before": numbers.start - 1, "only_levels": share}
                for kind, value in call_on_split(binary, command, piece, text):
                    if kind == "results":
                        yield value
                    elif kind == "reject":
                        rejects.add({numbers[skip_or_fail(value) - 1]: value})
                    elif kind == "warning":
                        warnings.add({(numbers.start, value["line"], value["message"]): value})

    parts = min(args.partitions or TASKS_PER_CORE * context.defaultParallelism, len(edges) - 1)
    storage.write_lines(distribute(storage.spark, len(edges) - 1, parts, play_range), args.output)

    print_warnings(warning for _, warning in sorted(warnings.value.items()))
    lines = [as_line(reject) for _, reject in sorted(rejects.value.items())]
    storage.refuse_all_bad(count - len(lines), len(lines), args.output)
    if args.rejects:
        storage.write_lines(
            distribute(storage.spark, len(lines), 1, lambda *_: lines), args.rejects
        )
    eprint(f"Played {count - len(lines):,} levels; bad records skipped: {len(lines):,}")
