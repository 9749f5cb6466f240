"""Fixtures that the package's tests share."""

import json
import subprocess

import pytest


@pytest.fixture
def command():
    """Returns a function that runs `candymill` on some records, and parses what it writes."""

    def run(*arguments, records=()):
        text = "".join(json.dumps(record) + "\n" for record in records)
        done = subprocess.run(
            ["candymill", *map(str, arguments)], input=text, capture_output=True, text=True
        )
        assert done.returncode in (0, 3), done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run
