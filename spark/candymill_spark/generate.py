"""`generate`: one call of the binary for each range of ids."""

import argparse
from collections.abc import Iterator

from candymill_spark.binary import Call, thread_flags
from candymill_spark.report import say
from candymill_spark.spread import spread
from candymill_spark.storage import Storage


def generate(storage: Storage, binary: str, flags: list[str], args: argparse.Namespace) -> None:
    storage.check_outputs(args.output)
    start, count = args.start, args.count
    parts = args.partitions or max(storage.spark.sparkContext.defaultParallelism, count // 10**6)

    def call(first: int, end: int) -> Iterator[bytes]:
        ids = [f"--start={start + first}", f"--count={end - first}"]
        return Call(binary, "generate", *flags, *thread_flags(), *ids).output()

    # Making nothing checks the flags before any task starts.
    list(call(0, 0))
    storage.write_lines(spread(storage.spark, count, parts, call), args.output)
    say(f"Generated {count:,} boards")
