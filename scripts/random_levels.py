#!/usr/bin/env python3
"""Writes levels of every kind of goal, on which to compare bots.

usage: random_levels.py SEED COUNT

Their move limit is far too high, so that `moves_made` says how soon a bot wins.
"""

import json
import random
import sys
from typing import Any

KINDS = ["collect", "jelly", "blockers", "locks", "chocolate", "ingredients", "specials", "total"]
Place = tuple[int, int]


class Sketch:
    def __init__(self, draws: random.Random) -> None:
        self.draws = draws
        self.rows = draws.randint(7, 9)
        self.cols = draws.randint(7, 9)
        self.colors = draws.choice([5, 5, 6])
        self.pieces = [["."] * self.cols for _ in range(self.rows)]
        self.goal: dict[str, Any] = {}

    def free_places(self, count: int, top: int) -> list[Place]:
        """About `count` plain cells from row `top` down, in mirrored pairs."""
        left = [(row, col) for row in range(top, self.rows) for col in range(self.cols // 2)]
        free = [(row, col) for row, col in left if self.pieces[row][col] == "."]
        chosen = self.draws.sample(free, min(count // 2, len(free)))
        return chosen + [(row, self.cols - 1 - col) for row, col in chosen]

    def scatter(self, piece: str, count: int, top: int) -> int:
        places = self.free_places(count, top)
        for row, col in places:
            self.pieces[row][col] = piece
        return len(places)

    def add_goal(self, kind: str) -> None:
        between = self.draws.randint
        if kind == "collect":
            self.goal[kind] = [between(15, 45) for _ in range(between(1, 3))]
        elif kind == "jelly":
            self.goal[kind] = [[0] * self.cols for _ in range(self.rows)]
            for row, col in self.free_places(between(8, 30), between(0, 3)):
                self.goal[kind][row][col] = between(1, 2)
        elif kind == "blockers":
            self.goal[kind] = sum(n * self.scatter(str(n), between(2, 6), 3) for n in (1, 2, 3))
        elif kind == "locks":
            self.goal[kind] = self.scatter("L", between(6, 12), 2)
        elif kind == "chocolate":
            self.goal[kind] = self.scatter("C", between(8, 14), self.rows - 3) + between(0, 3)
        elif kind == "ingredients":
            self.goal[kind] = between(1, 3)
        elif kind == "specials":
            self.goal |= {"striped": between(2, 6), "wrapped": between(0, 2)}
            self.goal["bombs"] = between(0, 1)
        else:
            self.goal[kind] = between(100, 250)


def level(number: int, draws: random.Random) -> dict[str, Any]:
    sketch = Sketch(draws)
    kinds = {KINDS[number % len(KINDS)], *draws.sample(KINDS, draws.randint(0, 1))}
    sketch.scatter("x", draws.choice([0, 2, 6]), 0)
    for kind in sorted(kinds, key=KINDS.index):
        sketch.add_goal(kind)
    if draws.random() < 0.4:
        sketch.scatter(draws.choice("12LC"), draws.randint(4, 8), 3)
    specials = "specials" in kinds or draws.random() < 0.7
    return {
        "id": f"{number} {'+'.join(sorted(kinds))}",
        "colors": sketch.colors,
        "moves": 100,
        "goal": sketch.goal,
        "mechanics": {"specials": specials, "pieces": ["".join(row) for row in sketch.pieces]},
    }


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    draws = random.Random(int(sys.argv[1]))
    for number in range(int(sys.argv[2])):
        print(json.dumps(level(number, draws)))


if __name__ == "__main__":
    main()
