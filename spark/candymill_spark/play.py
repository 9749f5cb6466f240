"""`play`: one call of the binary for each range of levels."""

import argparse
import json
import tempfile
from collections.abc import Iterator

from pyspark import Accumulator

from candymill_spark.binary import Call, Json, compact, thread_flags
from candymill_spark.levels import Levels
from candymill_spark.report import BAD_RECORD, Failure, say, say_warnings
from candymill_spark.search import find_files
from candymill_spark.split import KeepLatest
from candymill_spark.spread import spread
from candymill_spark.storage import Storage

# Levels differ in cost, and a core that is done early should find more to do.
TASKS_PER_CORE = 4


def play(storage: Storage, binary: str, flags: list[str], args: argparse.Namespace) -> None:
    storage.check_outputs(args.output, args.rejects)
    files = find_files(storage, args.inputs)
    command = ["play", *flags, f"--games={args.games}"]
    # A run on nothing checks the flags before any task starts.
    list(Call(binary, *command).output())
    levels = Levels()
    for file in files:
        levels.read(storage, file, binary, flags)
    if levels.bad and not args.skip_bad:
        raise blame(levels.bad[min(levels.bad)])

    context = storage.spark.sparkContext
    playable = list(levels.playable.items())
    failed: Accumulator[dict[int, Json]] = context.accumulator({}, KeepLatest())

    def play_range(first: int, end: int) -> Iterator[bytes]:
        share = dict(playable[first:end])
        numbers = range(1, max(share) + 1) if "--log" in flags else list(share)
        # The log numbers levels by their place, so a bad record stands in for each of the others.
        texts = (share[number]["text"] if number in share else "{}" for number in numbers)
        with tempfile.TemporaryFile() as rejects:
            call = Call(binary, *command, *thread_flags(), f"--rejects=/dev/fd/{rejects.fileno()}")
            # An array, because a level may span lines.
            yield from call.output([f"[{','.join(texts)}]".encode()], rejects)
            rejects.seek(0)
            for reject in map(json.loads, rejects):
                if (number := numbers[reject["record"] - 1]) in share:
                    bad = {**share[number], "error": reject["error"]}
                    if not args.skip_bad:
                        raise blame(bad)
                    failed.add({number: bad})

    parts = min(args.partitions or TASKS_PER_CORE * context.defaultParallelism, len(playable))
    storage.write_lines(spread(storage.spark, len(playable), parts or 1, play_range), args.output)

    say_warnings(levels.warnings)
    rejected = [each for _, each in sorted((failed.value | levels.bad).items())]
    played = levels.count - len(rejected)
    storage.refuse_all_bad(played, len(rejected), args.output)
    if args.rejects:
        lines = [compact(each).encode() + b"\n" for each in rejected]
        storage.write_lines(spread(storage.spark, len(lines), 1, lambda *_: lines), args.rejects)
    say(f"Played {played:,} levels; bad records skipped: {len(rejected):,}")


def blame(bad: Json) -> Failure:
    return Failure(f"{bad['file']}:{bad['line']}: {bad['error']}", BAD_RECORD)
