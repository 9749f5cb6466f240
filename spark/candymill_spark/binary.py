"""Streams text through the candymill binary that was shipped with the job."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

import pyarrow as pa
from pyspark import SparkFiles, TaskContext

from candymill_spark.report import BAD_RECORD, CANNOT_DO, Failure

ROWS = "value string"

Json = dict[str, Any]

Batches = Iterator[pa.RecordBatch]


class Call:
    """One run of the shipped binary."""

    def __init__(self, binary: str, *arguments: str, source: str = "<stdin>") -> None:
        """`source` is what a failure calls the input."""
        self.source = source
        self.command = [SparkFiles.get(binary), *arguments]
        self.said = ""

    def output(self, text: Iterable[bytes] = (), *files: IO[bytes]) -> Iterator[bytes]:
        """Blocks of whole lines. The binary can reach `files` as /dev/fd/N."""

        def feed(pipe: IO[bytes]) -> None:
            # A binary that stops reading says why in its status.
            with suppress(BrokenPipeError), pipe:
                pipe.writelines(text)

        with tempfile.TemporaryFile() as stderr, ThreadPoolExecutor(1) as feeder:
            child = subprocess.Popen(
                self.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                pass_fds=[file.fileno() for file in files],
            )
            assert child.stdin and child.stdout
            fed = feeder.submit(feed, child.stdin)
            with child.stdout as stdout:
                while block := stdout.read(1 << 20) + stdout.readline():
                    yield block
            status = child.wait()
            fed.result()
            stderr.seek(0)
            self.said = stderr.read().decode(errors="replace")
        message = re.sub(r"(?m)^warning: .*\n|^error: ", "", self.said).strip()
        # Other splits may have good records, so that verdict is the driver's.
        if status != 0 and not re.fullmatch(r"every record is bad \(\d+ in all\)", message):
            message = message or f"the binary ended with status {status}"
            message = message.replace("<stdin>", self.source)
            raise Failure(message, BAD_RECORD if status == BAD_RECORD else CANNOT_DO)

    def warnings(self) -> list[tuple[str, str]]:
        """Each line number, and what was said of it."""
        return re.findall(r"(?m)^warning: <stdin>:(\d+): (.*)", self.said)


def as_rows(blocks: Iterable[bytes]) -> Batches:
    """A block is one row, and Spark's writer gives it back its last line end."""
    for block in blocks:
        yield pa.record_batch({"value": pa.array([block[:-1]], pa.string())})


def thread_flags() -> list[str]:
    task = TaskContext.get()
    return ["--quiet", f"--threads={task.cpus() if task else 1}"]


def compact(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))
