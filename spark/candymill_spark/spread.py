"""`generate` and `play`, which spread their work over tasks by count."""

import argparse
from collections.abc import Callable, Iterable, Iterator

from pyspark import Accumulator
from pyspark.sql import DataFrame, SparkSession

from candymill_spark.binary import call, call_on_piece, only, task_flags
from candymill_spark.report import BAD_RECORD, Failure, Json, KeepLatest, say, say_warnings
from candymill_spark.storage import ROWS, Batches, Storage, as_line, as_row

# Levels differ in cost, and a core that is done early should find more to do.
TASKS_PER_CORE = 4
# Gives blocks of lines for the items from the first number up to the second.
Work = Callable[[int, int], Iterable[bytes]]


def spread(spark: SparkSession, count: int, parts: int, work: Work) -> DataFrame:
    def task(batches: Batches) -> Batches:
        for part in (part for batch in batches for part in batch["id"].to_pylist()):
            first, end = (count * edge // parts for edge in (part, part + 1))
            yield from map(as_row, work(first, end) if end > first else [])

    return spark.range(0, parts, 1, parts).mapInArrow(task, ROWS)


def generate(storage: Storage, binary: str, flags: list[str], args: argparse.Namespace) -> None:
    storage.check_paths(args, binary)
    start, count = args.start, args.count
    parts = args.partitions or max(storage.spark.sparkContext.defaultParallelism, count // 10**6)

    def make(first: int, end: int) -> Iterator[bytes]:
        ids = [f"--start={start + first}", f"--count={end - first}"]
        return only("results", call(binary, "generate", *flags, *task_flags(), *ids))

    # Making nothing checks the flags before any task starts.
    list(make(0, 0))
    storage.write_lines(spread(storage.spark, count, parts, make), args.output)
    say(f"Generated {count:,} boards")


def play(storage: Storage, binary: str, flags: list[str], args: argparse.Namespace) -> None:
    files = storage.check_paths(args, binary)
    command = ["play", *flags, f"--games={args.games}"]
    # A run on nothing checks the flags before any task starts.
    list(call(binary, *command))

    def tolerate(bad: Json) -> int:
        if not args.skip_bad:
            raise Failure(f"{bad['file']}:{bad['line']}: {bad['error']}", BAD_RECORD)
        return int(bad["record"])

    # Records are numbered from 1, through all files. One game a level finds them at little cost.
    # That game's results are not kept, so they may differ from any that a level has already.
    trial_command = ["play", *dict.fromkeys([*flags, "--replace-fields"]), "--games=1"]
    sources: list[tuple[str, list[bytes], range]] = []
    good: list[int] = []
    count = 0
    for file in files:
        text = list(storage.read_blocks(file))
        trial = list(call_on_piece(binary, trial_command, {"file": file}, text))
        bad = {count + tolerate(reject) for reject in only("reject", trial)}
        numbers = range(count + 1, count + 1 + sum(only("levels", trial)) + len(bad))
        sources.append((file, text, numbers))
        good += [number for number in numbers if number not in bad]
        count += len(numbers)
    # A bad level goes with a good one, because it may log some moves before it fails.
    edges = [1, *good[1:], count + 1]
    context = storage.spark.sparkContext
    rejects: Accumulator[dict[int, Json]] = context.accumulator({}, KeepLatest())
    warnings: Accumulator[dict[tuple[int, int, str], Json]] = context.accumulator({}, KeepLatest())

    def play_range(first: int, end: int) -> Iterator[bytes]:
        share = {"start": edges[first], "end": edges[end]}
        for file, text, numbers in sources:
            if numbers.start < edges[end] and edges[first] < numbers.stop:
                piece = {"file": file, "levels_before": numbers.start - 1, "only_levels": share}
                for kind, value in call_on_piece(binary, command, piece, text):
                    if kind == "results":
                        yield value
                    elif kind == "reject":
                        rejects.add({numbers[tolerate(value) - 1]: value})
                    elif kind == "warning":
                        warnings.add({(numbers.start, value["line"], value["message"]): value})

    parts = min(args.partitions or TASKS_PER_CORE * context.defaultParallelism, len(edges) - 1)
    storage.write_lines(spread(storage.spark, len(edges) - 1, parts, play_range), args.output)

    say_warnings(warning for _, warning in sorted(warnings.value.items()))
    lines = [as_line(reject) for _, reject in sorted(rejects.value.items())]
    storage.refuse_all_bad(count - len(lines), len(lines), args.output)
    if args.rejects:
        storage.write_lines(spread(storage.spark, len(lines), 1, lambda *_: lines), args.rejects)
    say(f"Played {count - len(lines):,} levels; bad records skipped: {len(lines):,}")
