"""`generate`: one call of the binary for each range of ids."""

import argparse
from collections.abc import Iterator

from candymill_spark.binary import ROWS, Batches, Call, as_rows, thread_flags
from candymill_spark.report import say
from candymill_spark.storage import Storage


def generate(storage: Storage, binary: str, flags: list[str], args: argparse.Namespace) -> None:
    storage.check_outputs(args.output)
    start, count = args.start, args.count
    parts = args.partitions or max(storage.spark.sparkContext.defaultParallelism, count // 10**6)

    def call(first: int, end: int) -> Iterator[bytes]:
        ids = [f"--start={first}", f"--count={end - first}"]
        return Call(binary, "generate", *flags, *thread_flags(), *ids).output()

    def make(batches: Batches) -> Batches:
        for part in (part for batch in batches for part in batch["id"].to_pylist()):
            first, end = (start + count * edge // parts for edge in (part, part + 1))
            yield from as_rows(call(first, end) if end > first else [])

    # Making nothing checks the flags before any task starts.
    list(call(start, start))
    storage.write_lines(storage.spark.range(0, parts, 1, parts).mapInArrow(make, ROWS), args.output)
    say(f"Generated {count:,} boards")
