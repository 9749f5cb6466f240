#!/usr/bin/env python3
"""Measures the installed Python package, and prints its tables of docs/performance.md.

The table for Parquet times the package's `candymill` command, and needs polars.
"""

import json
import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import polars

import candymill
import candymill.gym


def seconds(work: Callable[[], object], calls: int = 1) -> float:
    """Returns the median time of one call of `work`."""
    return statistics.median(timeit.repeat(work, number=calls, repeat=7)) / calls


def steps_per_second(count: int, name: str, level: object = None) -> float:
    """Returns the speed of `count` games under random legal actions, without the agent's time."""
    envs = gymnasium.make_vec(f"candymill/{name}", count, level=level)
    random = np.random.default_rng(0)
    info, spent = envs.reset(seed=0)[1], 0.0
    for _ in range(310):
        mask = info["action_mask"]
        actions = np.argmax(mask * (1 + random.random(mask.shape, np.float32)), axis=1)
        started = time.perf_counter()
        info = envs.step(actions)[4]
        spent += time.perf_counter() - started
    return 310 * count / spent


def parquet(folder: Path) -> None:
    """Prints the speed of `run` on a Parquet file, beside polars reading and writing that file."""
    source, target = folder / "in.parquet", folder / "out.parquet"
    boards = polars.Series(candymill.generate(1_000_000)).cast(polars.List(polars.List(int)))
    table = polars.DataFrame({"board": boards}).with_row_index("id")
    table.write_parquet(source, compression="snappy", row_group_size=125_000)

    def run(output: Path) -> None:
        subprocess.run(["candymill", "run", "-q", source, "-o", output], check=True)

    def copy() -> None:
        polars.read_parquet(source).write_parquet(target, compression="snappy")

    jobs: dict[str, Callable[[], None]] = {
        "`run` to Parquet": partial(run, target),
        "`run` to NDJSON": partial(run, folder / "out.ndjson"),
        "polars, only reading and writing": copy,
    }
    turns = [[timeit.timeit(job, number=1) for job in jobs.values()] for _ in range(7)]
    print("| a million 9x9 boards | boards/s |\n| --- | ---: |")
    for name, times in zip(jobs, zip(*turns, strict=True), strict=True):
        print(f"| {name} | {round(1e6 / statistics.median(times), -4):,.0f} |")
    print()


def main() -> None:
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as name:
        parquet(Path(name))
    wide = candymill.generate(1_000_000).astype(np.int64)
    narrow, stable = wide.astype(np.uint8), candymill.generate(100_000, rounds=0)
    one, reply = narrow[0], "Let me think. " * 70 + f"<answer>{stable[0].tolist()}</answer>"
    print("| call | speed |\n| --- | ---: |")
    for name, boards in (("uint8", narrow), ("int64", wide)):
        rate = 1 / seconds(partial(candymill.stabilize, boards))
        print(f"| `stabilize`, a million `{name}` boards | {rate:.1f} million boards/s |")
    rate = 0.1 / seconds(partial(candymill.swaps, stable))
    print(f"| `swaps`, 100,000 boards | {rate:.2f} million boards/s |")
    for name, call in (
        ("`stabilize`, one board", partial(candymill.stabilize, one)),
        ("`grade`, a reply of 1 KB", partial(candymill.grade, one, reply)),
    ):
        print(f"| {name} | {seconds(call, 1000) * 1e6:.0f} µs |")
    lines = (Path(__file__).parents[1] / "data/levels.ndjson").read_text().splitlines()
    [bakery] = (level for level in map(json.loads, lines) if level["id"] == "bakery")
    for name, suffix, level in (("Match3-v0", "", None), ("Levels-v0", " of bakery", bakery)):
        rate = steps_per_second(4096, name, level) / 1e6
        print(f"| 4,096 `{name}`{suffix} | {rate:.1f} million steps/s |")


if __name__ == "__main__":
    main()
