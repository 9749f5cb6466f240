"""`run` and `swaps`: one call of the binary for each split, then any statistics file."""

import argparse
import json
import os
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyspark import Accumulator

from candymill_spark.binary import ROWS, Batches, Call, Json, as_rows, compact, thread_flags
from candymill_spark.report import BAD_RECORD, Failure, say, say_warnings
from candymill_spark.search import find_files
from candymill_spark.split import KeepLatest, Split, Splits, SplitText, place_splits
from candymill_spark.storage import Storage


@dataclass
class Mill:
    """The tasks of `run` or `swaps`. It travels to the executors."""

    binary: str
    command: str
    flags: list[str]
    files: list[str]
    skip_bad: bool

    def call(self, *flags: str, source: str = "<stdin>") -> Call:
        return Call(self.binary, self.command, *self.flags, *thread_flags(), *flags, source=source)

    def process(self, batches: Batches, seen: Accumulator[Splits]) -> Batches:
        if (first := next(batches, None)) is None:
            return
        text = SplitText(first, batches)
        file = self.files[text.key[0]]
        with tempfile.TemporaryFile() as stats, tempfile.TemporaryFile() as rejects:
            flags = [f"--rejects=/dev/fd/{rejects.fileno()}"]
            if self.command == "run":
                flags.append(f"--stats=/dev/fd/{stats.fileno()}")
            # Only a file's first split can fail at a line, so the number is the file's own.
            call = self.call(*flags, source=file)
            boards = 0
            for block in call.output(text, stats, rejects):
                boards += block.count(b"\n")
                yield from as_rows([block])
            stats.seek(0)
            rejects.seek(0)
            rejected = 0
            for line in islice(rejects, text.primers, None):
                if not self.skip_bad:
                    bad = json.loads(line)
                    quoted = json.dumps(bad["text"][:1000])
                    raise Failure(f"{file}: {bad['error']}\n  in the record {quoted}", BAD_RECORD)
                rejected += 1
            warnings = call.warnings()[text.primers :]
            split = Split(
                text.lines, boards, rejected, json.loads(stats.read() or "null"), warnings
            )
        split.lines_before = split.records_before = -text.primers
        seen.add({text.key: split})

    def list_rejects(self, batches: Batches, splits: Splits) -> Batches:
        """A second pass, because a place in a file is known only once all before it is counted."""
        if (first := next(batches, None)) is None:
            return
        text = SplitText(first, batches)
        if (split := splits.get(text.key)) is None:
            return
        blocks = self.call("--rejects=-", f"--output={os.devnull}").output(text)
        lines = (line for block in blocks for line in block.splitlines())
        located = (
            compact(split.locate(json.loads(line), self.files[text.key[0]]))
            for line in islice(lines, text.primers, None)
        )
        while rows := list(islice(located, 100)):
            yield pa.record_batch({"value": rows})


def run(storage: Storage, binary: str, flags: list[str], args: argparse.Namespace) -> None:
    storage.check_outputs(args.output, args.rejects, args.stats)
    if args.stats:
        storage.check_file_name(args.stats)
    files = find_files(storage, args.inputs)
    mill = Mill(binary, args.command, flags, files, args.skip_bad)
    # A run on nothing checks the flags before any task starts.
    list(mill.call().output())

    seen: Accumulator[Splits] = storage.spark.sparkContext.accumulator({}, KeepLatest())
    lines = storage.read_files(dict(enumerate(files)))
    storage.write_lines(lines.mapInArrow(partial(mill.process, seen=seen), ROWS), args.output)

    splits = place_splits(seen.value)
    say_warnings(
        (f"{files[index]}:{int(line) + split.lines_before}", warning)
        for (index, _), split in splits.items()
        for line, warning in split.warnings
    )
    boards = sum(split.boards for split in splits.values())
    rejected = sum(split.rejected for split in splits.values())
    storage.refuse_all_bad(boards, rejected, args.output)
    if args.rejects:
        bad = {key: replace(split, stats=None) for key, split in splits.items() if split.rejected}
        bad_files = {index: files[index] for index, _ in bad}
        lines = storage.read_files(bad_files) if bad else lines.limit(0)
        rejects = lines.mapInArrow(partial(mill.list_rejects, splits=bad), ROWS)
        storage.write_lines(rejects, args.rejects)
    if args.stats:
        nothing = json.loads(b"".join(mill.call("--stats=-", f"--output={os.devnull}").output()))
        parts = [locate_stats(split, files[index], nothing) for (index, _), split in splits.items()]
        storage.write_file(compact(merge(binary, [nothing, *parts])).encode() + b"\n", args.stats)
    done = "Stabilized" if args.command == "run" else "Labelled"
    say(f"{done} {boards:,} boards; bad records skipped: {rejected:,}")


def locate_stats(split: Split, file: str, nothing: Json) -> Json:
    stats = split.stats or nothing
    deepest = stats["deepest"] and split.locate(stats["deepest"], file)
    return {**stats, "rejected": split.rejected, "deepest": deepest}


def merge(binary: str, parts: list[Json]) -> Json:
    """Through `candymill stats`, a few hundred at a time to keep its command line short."""
    while len(parts) > 1 or "run" in parts[0]:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, str(number)) for number in range(min(len(parts), 500))]
            for path, part in zip(paths, parts, strict=False):
                path.write_text(compact(part))
            merged = Call(binary, "stats", "--output=-", *map(str, paths)).output()
            parts = [json.loads(b"".join(merged)), *parts[len(paths) :]]
    return parts[0]
