#!/usr/bin/env python3
"""Measures the installed Python package, and prints the table of docs/performance.md."""

import json
import statistics
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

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


def main() -> None:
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
