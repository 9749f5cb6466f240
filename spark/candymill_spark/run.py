"""The commands `run` and `swaps`, which call the binary once for each split of an input file.

A task does not know how many lines come before its split, so it counts from the split's start and
reports its totals through an accumulator. The driver adds those up to get true line numbers for
warnings and statistics. Rejects need a second pass over the files that have any.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice, pairwise
from pathlib import Path

import pyarrow as pa
from pyspark import Accumulator

from candymill_spark.binary import Reply, call, call_on_split, values_of
from candymill_spark.report import BAD_RECORD, Failure, Json, KeepLatest, eprint, print_warnings
from candymill_spark.storage import ROW_SCHEMA, Batches, Storage, as_line, as_row

# Identifies a split by its file's index and the offset of its first byte.
SplitKey = tuple[int, int]


@dataclass
class Split:
    """The part of a file that one task reads, and what the task found there.

    The line and record numbers in its statistics and warnings count from the split's start.
    """

    key: SplitKey
    lines_before: int = 0
    records_before: int = 0
    lines: int = 0
    boards: int = 0
    rejected: int = 0
    stats: Json | None = None
    warnings: list[Json] = field(default_factory=list)

    def locate(self, location: Json) -> Json:
        """Returns `location` with its line and record counted from the start of the file."""
        before = {"line": self.lines_before, "record": self.records_before}
        return location | {key: location[key] + before[key] for key in before if key in location}

    def text(self, batches: Batches) -> Iterator[bytes]:
        """Yields the split's bytes, and counts its lines on the way."""
        for batch in batches:
            lines = batch["text"].cast(pa.large_binary())
            self.lines += len(lines)
            # Arrow keeps the values end to end, so they need no joining.
            _, offsets, data = lines.buffers()
            bounds = memoryview(offsets).cast("B").cast("q")
            yield data[bounds[lines.offset] : bounds[lines.offset + len(lines)]]


def run(storage: Storage, binary: str, flags: list[str], args: argparse.Namespace) -> None:
    """Runs `run` or `swaps` on the cluster, and writes the results, rejects and statistics."""
    files = storage.check_paths(args, binary)
    command = [args.command, *flags]
    # A run on nothing checks the flags before any task starts.
    stats = list(values_of("stats", call_on_split(binary, command, {}, [])))
    context = storage.spark.sparkContext
    seen: Accumulator[dict[SplitKey, Split]] = context.accumulator({}, KeepLatest())

    def start(batches: Batches) -> Iterator[tuple[Split, Reply]]:
        """Starts the binary on the task's split, and yields both. An empty task yields nothing."""
        if (first := next(batches, None)) is None:
            return
        index, offset = first["file"][0].as_py(), first["start"][0].as_py()
        split = Split((index, offset))
        is_split = first["is_split"][0].as_py()
        piece = {"file": files[index], "is_split": is_split, "mid_file": offset > 0}
        reply = call_on_split(binary, command, piece, split.text(chain([first], batches)))
        yield split, without_line_numbers(reply) if offset > 0 else reply

    def process(batches: Batches) -> Batches:
        for split, reply in start(batches):
            for kind, value in reply:
                if kind == "results":
                    split.boards += value.count(b"\n")
                    yield as_row(value)
                elif kind == "warning":
                    split.warnings.append(value)
                elif kind == "stats":
                    split.stats = value
                elif kind == "reject" and args.skip_bad:
                    split.rejected += 1
                elif kind == "reject":
                    quoted = json.dumps(value["text"][:1000])
                    message = f"{value['file']}: {value['error']}\n  in the record {quoted}"
                    raise Failure(message, BAD_RECORD)
            seen.add({split.key: split})

    lines = storage.read_files(dict(enumerate(files)), binary)
    storage.write_lines(lines.mapInArrow(process, ROW_SCHEMA), args.output)

    splits = [split for _, split in sorted(seen.value.items())]
    for last, split in pairwise(splits):
        if last.key[0] == split.key[0]:
            split.lines_before = last.lines_before + last.lines
            split.records_before = last.records_before + last.boards + last.rejected
    print_warnings(split.locate(warning) for split in splits for warning in split.warnings)
    boards = sum(split.boards for split in splits)
    rejected = sum(split.rejected for split in splits)
    storage.refuse_all_bad(boards, rejected, args.output)
    bad = {split.key: replace(split, stats=None) for split in splits if split.rejected}

    def list_rejects(batches: Batches) -> Batches:
        """Runs a split again to write its rejects, now that the lines before it are counted."""
        for split, reply in start(batches):
            if split.key in bad:
                lines = (
                    as_line(bad[split.key].locate(each)) for each in values_of("reject", reply)
                )
                while block := b"".join(islice(lines, 100)):
                    yield as_row(block)

    if args.rejects:
        bad_files = {index: files[index] for index, _ in bad}
        lines = storage.read_files(bad_files, binary) if bad else lines.limit(0)
        storage.write_lines(lines.mapInArrow(list_rejects, ROW_SCHEMA), args.rejects)
    if args.stats:
        for split in splits:
            if part := split.stats:
                deepest = part["deepest"] and split.locate(part["deepest"])
                stats.append({**part, "deepest": deepest})
        # A split with no good record has no statistics.
        storage.write_file(as_line({**merge(binary, stats), "rejected": rejected}), args.stats)
    done = "Stabilized" if args.command == "run" else "Labelled"
    eprint(f"{done} {boards:,} boards; bad records skipped: {rejected:,}")


def without_line_numbers(reply: Reply) -> Reply:
    """Drops the line number from a failure, since it counts from the start of a later split."""
    try:
        yield from reply
    except Failure as failure:
        message, status = failure.args
        raise Failure(re.sub(r":\d+: (record \d+: )?", ": ", message, count=1), status) from None


def merge(binary: str, parts: list[Json]) -> Json:
    """Merges statistics with `candymill stats`."""
    with tempfile.TemporaryDirectory() as folder:
        for number, part in enumerate(parts):
            Path(folder, f"{number:010}.json").write_bytes(as_line(part))
        merged = values_of("results", call(binary, "stats", "--output=-", folder))
        return dict(json.loads(b"".join(merged)))
