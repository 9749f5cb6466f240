"""How tasks report to the driver, how the job speaks, and how it fails."""

import json
import re
import sys
from collections.abc import Iterable
from itertools import islice
from typing import Any

from pyspark import AccumulatorParam

BAD_RECORD, CANNOT_DO = 1, 2
Json = dict[str, Any]


class Failure(Exception):
    """Ends the job with a message and an exit status, from the driver or from a task."""

    def __str__(self) -> str:
        return f"candymill failed: {json.dumps(self.args)}"

    @classmethod
    def behind(cls, error: Exception) -> "Failure":
        """A task's exception reaches the driver only as text."""
        found = re.search(r'candymill failed: (\[".*?", \d\])', str(error))
        return cls(*json.loads(found[1])) if found else cls(str(error), CANNOT_DO)


class KeepLatest(AccumulatorParam[dict[Any, Any]]):
    """A task that runs twice overwrites its own entry."""

    def zero(self, value: dict[Any, Any]) -> dict[Any, Any]:
        return {}

    def addInPlace(self, value1: dict[Any, Any], value2: dict[Any, Any]) -> dict[Any, Any]:
        value1.update(value2)
        return value1


def printable(text: str) -> str:
    """Escapes whatever could steer a terminal or break a line."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def say(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def say_warnings(warnings: Iterable[Json]) -> None:
    """Says each warning at its first place."""
    first_places: dict[str, str] = {}
    for each in warnings:
        first_places.setdefault(each["message"], f"{each['file']}:{each['line']}")
    for warning, place in islice(first_places.items(), 10):
        say(f"warning: {place}: {warning}")
