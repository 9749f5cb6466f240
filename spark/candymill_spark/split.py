"""The piece of a file that one task gets, and its place in that file."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

import pyarrow as pa
from pyspark import AccumulatorParam

from candymill_spark.binary import Batches, Json

# An input's first line decides its framing. This bad record goes before a split that starts in
# mid-file, so that no line there can pass for the opening of a document.
PRIMER = b"#\n"

# A file's index, and the byte that the split starts at.
SplitKey = tuple[int, int]


@dataclass
class Split:
    """What a task saw. Its places count from the split's start, until the driver adds the rest."""

    lines: int
    boards: int
    rejected: int
    stats: Json | None
    warnings: list[tuple[str, str]]
    lines_before: int = 0
    records_before: int = 0

    def locate(self, place: Json, file: str) -> Json:
        line, record = place["line"] + self.lines_before, place["record"] + self.records_before
        return {**place, "file": file, "line": line, "record": record}


Splits = dict[SplitKey, Split]


class KeepLatest(AccumulatorParam[dict[Any, Any]]):
    """A task that runs twice overwrites its own entry."""

    def zero(self, value: dict[Any, Any]) -> dict[Any, Any]:
        return {}

    def addInPlace(self, value1: dict[Any, Any], value2: dict[Any, Any]) -> dict[Any, Any]:
        value1.update(value2)
        return value1


class SplitText:
    """The lines of one split, as the binary's input."""

    def __init__(self, first: pa.RecordBatch, rest: Batches) -> None:
        self.batches = chain([first], rest)
        self.key: SplitKey = (first["file"][0].as_py(), first["start"][0].as_py())
        self.primers = int(self.key[1] > 0)
        self.lines = 0

    def __iter__(self) -> Iterator[bytes]:
        yield PRIMER * self.primers
        for batch in self.batches:
            lines = batch["text"].cast(pa.large_binary())
            self.lines += len(lines)
            # Arrow keeps the values end to end, so they need no joining.
            _, offsets, data = lines.buffers()
            bounds = memoryview(offsets).cast("B").cast("q")
            yield data[bounds[lines.offset] : bounds[lines.offset + len(lines)]]


def place_splits(seen: Splits) -> Splits:
    """Puts the splits in input order, and tells each how much of its file comes before it."""
    splits = dict(sorted(seen.items()))
    for _, keys in groupby(splits, key=lambda key: key[0]):
        lines = records = 0
        for split in map(splits.__getitem__, keys):
            split.lines_before += lines
            split.records_before += records
            lines += split.lines
            records += split.rejected + split.boards
    return splits
