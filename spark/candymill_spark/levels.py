"""Cuts level files into records on the driver. The binary does it, so every input form works."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from candymill_spark.binary import Call, Json
from candymill_spark.storage import Storage

# Asked for this field, `run` rejects every well-formed object, and so gives its place and text.
ABSENT_FIELD = "absent-5f0c1e9b7d"


@dataclass
class Levels:
    """Records as the rejects file has them, by their number among all the run's, from 1."""

    # Well-formed objects. One that fails in mid-play still logs its moves up to there.
    playable: dict[int, Json] = field(default_factory=dict)
    bad: dict[int, Json] = field(default_factory=dict)
    count: int = 0
    warnings: list[tuple[str, str]] = field(default_factory=list)

    def read(self, storage: Storage, file: str, binary: str, flags: list[str]) -> None:
        def rejects(call: Call) -> Iterable[tuple[int, Json]]:
            for line in b"".join(call.output(storage.read_blocks(file))).splitlines():
                record = {**json.loads(line), "file": file}
                yield self.count + record["record"], record

        only_rejects = ["--quiet", "--rejects=-", f"--output={os.devnull}"]
        limit = [flag for flag in flags if flag.startswith("--max-record-bytes=")]
        # One game a level costs little, and gives the causes in `play`'s own words.
        trial = Call(binary, "play", *flags, "--games=1", *only_rejects, source=file)
        listing = Call(binary, "run", *limit, f"--field={ABSENT_FIELD}", *only_rejects, source=file)
        bad = dict(rejects(trial))
        playable = {number: each for number, each in rejects(listing) if is_object(each)}
        self.bad.update(bad)
        self.playable.update(playable)
        self.count += len(bad.keys() | playable.keys())
        self.warnings += [(f"{file}:{line}", warning) for line, warning in trial.warnings()]


def is_object(listed: Json) -> bool:
    return ABSENT_FIELD in listed["error"] and listed["text"].lstrip().startswith("{")
