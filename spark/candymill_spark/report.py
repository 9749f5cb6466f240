"""Errors, warnings and results on their way from the tasks to the driver and the user."""

import json
import re
import sys
from collections.abc import Iterable
from itertools import islice
from typing import Any

from pyspark import AccumulatorParam

# The exit statuses of a failed job, which are those of the binary.
BAD_RECORD, CANNOT_DO = 1, 2
Json = dict[str, Any]


class Failure(Exception):
    """Ends the job with a message and an exit status, from the driver or from a task."""

    def __str__(self) -> str:
        return f"candymill failed: {json.dumps(self.args)}"

    @classmethod
    def from_exception(cls, error: Exception) -> "Failure":
        """Recovers the `Failure` from a task's exception, which reaches the driver only as text."""
        found = re.search(r'candymill failed: (\[".*?", \d\])', str(error))
        return cls(*json.loads(found[1])) if found else cls(str(error), CANNOT_DO)


class KeepLatest(AccumulatorParam[dict[Any, Any]]):
    """Accumulates a dict, in which a task that runs twice overwrites its own entries."""

    def zero(self, value: dict[Any, Any]) -> dict[Any, Any]:
        return {}

    def addInPlace(self, value1: dict[Any, Any], value2: dict[Any, Any]) -> dict[Any, Any]:
        value1.update(value2)
        return value1


def printable(text: str) -> str:
    """Escapes control characters, which could drive a terminal or break a line."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def eprint(message: str) -> None:
    """Prints a message to standard error, with its control characters escaped."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def print_warnings(warnings: Iterable[Json]) -> None:
    """Prints up to ten distinct warnings, each with the file and line where it first occurs."""
    first_locations: dict[str, str] = {}
    for each in warnings:
        first_locations.setdefault(each["message"], f"{each['file']}:{each['line']}")
    for warning, location in islice(first_locations.items(), 10):
        eprint(f"warning: {location}: {warning}")
