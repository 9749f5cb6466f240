import json
import subprocess

import pytest


@pytest.fixture
def command():
    """Runs `candymill` on some records, and gives those that it writes."""

    def run(*arguments, records=()):
        text = "".join(json.dumps(record) + "\n" for record in records)
        done = subprocess.run(
            ["candymill", *map(str, arguments)], input=text, capture_output=True, text=True
        )
        assert done.returncode in (0, 3), done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run
