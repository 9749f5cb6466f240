"""How the job speaks, and how it fails."""

import json
import re
import sys
from collections.abc import Iterable
from itertools import islice

BAD_RECORD, CANNOT_DO = 1, 2


class Failure(Exception):
    """Ends the job with a message and an exit status, from the driver or from a task."""

    def __str__(self) -> str:
        return f"candymill failed: {json.dumps(self.args)}"

    @classmethod
    def behind(cls, error: Exception) -> "Failure":
        """A task's exception reaches the driver only as text."""
        found = re.search(r'candymill failed: (\[".*?", \d\])', str(error))
        return cls(*json.loads(found[1])) if found else cls(str(error), CANNOT_DO)


def say(message: str) -> None:
    print(message, file=sys.stderr)


def say_warnings(warnings: Iterable[tuple[str, str]]) -> None:
    """Takes places and warnings, and says each warning at its first place."""
    first_places: dict[str, str] = {}
    for place, warning in warnings:
        first_places.setdefault(warning, place)
    for warning, place in islice(first_places.items(), 10):
        say(f"warning: {place}: {warning}")
