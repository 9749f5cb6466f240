"""Calls the candymill binary that was shipped with the job. docs/spark.md has the protocol."""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

from pyspark import SparkFiles, TaskContext

from candymill_spark.report import BAD_RECORD, CANNOT_DO, Failure, Json

# The binary's output as pairs of a kind and a value. First comes "results" with each block of whole
# lines, and then each note, a JSON object with one key that the binary wrote to standard error.
Reply = Iterator[tuple[str, Any]]


def call(binary: str, *words: str, text: Iterable[bytes] = (), fds: Sequence[int] = ()) -> Reply:
    """Runs the binary with `text` as its input, and yields its reply.

    `fds` are descriptors that the binary inherits. Raises `Failure` if the binary fails.
    """

    def feed(pipe: IO[bytes]) -> None:
        # A binary that stops reading says why in its status.
        with suppress(BrokenPipeError), pipe:
            pipe.writelines(text)

    command, pipe = [SparkFiles.get(binary), *words], subprocess.PIPE
    with tempfile.TemporaryFile() as stderr, ThreadPoolExecutor(1) as feeder:
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, pass_fds=fds)
        assert child.stdin and child.stdout
        fed = feeder.submit(feed, child.stdin)
        with child.stdout as stdout:
            while block := stdout.read(1 << 20) + stdout.readline():
                yield "results", block
        status = child.wait()
        fed.result()
        stderr.seek(0)
        printed = stderr.readlines()
    notes = [json.loads(line).popitem() for line in printed if line.startswith(b"{")]
    # If all of this task's records are bad, others may have good ones, so the driver decides.
    if status != 0 and "all_bad" not in dict(notes):
        error = b"".join(line for line in printed if not line.startswith(b"{"))
        message = error.decode(errors="replace").removeprefix("error: ").strip()
        message = message or f"the binary ended with status {status}"
        raise Failure(message, BAD_RECORD if status == BAD_RECORD else CANNOT_DO)
    yield from notes


def call_on_split(binary: str, command: list[str], piece: Json, text: Iterable[bytes]) -> Reply:
    """Runs a command on a part of a file, which `piece` describes, and skips bad records.

    The reply ends with a "reject" for each bad record, and for `run` with the "stats".
    """
    with tempfile.TemporaryFile() as rejects, tempfile.TemporaryFile() as stats:
        flags = [f"--spark-piece={json.dumps(piece)}", f"--rejects=/dev/fd/{rejects.fileno()}"]
        if command[0] == "run":
            flags.append(f"--stats=/dev/fd/{stats.fileno()}")
        fds = [rejects.fileno(), stats.fileno()]
        yield from call(binary, *command, *flags, *task_flags(), text=text, fds=fds)
        for kind, file in ("reject", rejects), ("stats", stats):
            file.seek(0)
            yield from ((kind, json.loads(line)) for line in file)


def values_of(wanted: str, reply: Iterable[tuple[str, Any]]) -> Iterator[Any]:
    """Yields the values of one kind from a reply."""
    return (value for kind, value in reply if kind == wanted)


def task_flags() -> list[str]:
    """Returns the flags that keep the binary quiet and within its task's cores."""
    task = TaskContext.get()
    return ["--quiet", f"--threads={task.cpus() if task else 1}"]
