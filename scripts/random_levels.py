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
Coord = tuple[int, int]


class LevelBuilder:
    """A random level that is being built."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.rows = rng.randint(7, 9)
        self.cols = rng.randint(7, 9)
        self.colors = rng.choice([5, 5, 6])
        self.pieces = [["."] * self.cols for _ in range(self.rows)]
        self.goal: dict[str, Any] = {}

    def free_cells(self, count: int, top: int) -> list[Coord]:
        """Returns about `count` plain cells from row `top` down, in mirrored pairs."""
        left = [(row, col) for row in range(top, self.rows) for col in range(self.cols // 2)]
        free = [(row, col) for row, col in left if self.pieces[row][col] == "."]
        chosen = self.rng.sample(free, min(count // 2, len(free)))
        return chosen + [(row, self.cols - 1 - col) for row, col in chosen]

    def scatter(self, piece: str, count: int, top: int) -> int:
        """Puts `piece` on about `count` plain cells from row `top` down, and returns how many."""
        cells = self.free_cells(count, top)
        for row, col in cells:
            self.pieces[row][col] = piece
        return len(cells)

    def add_goal(self, kind: str) -> None:
        """Adds a goal of one kind, with the pieces or jelly that it needs."""
        between = self.rng.randint
        if kind == "collect":
            self.goal[kind] = [between(15, 45) for _ in range(between(1, 3))]
        elif kind == "jelly":
            self.goal[kind] = [[0] * self.cols for _ in range(self.rows)]
            for row, col in self.free_cells(between(8, 30), between(0, 3)):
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


def level(number: int, rng: random.Random) -> dict[str, Any]:
    """Returns a level whose kind of goal follows from `number`. It may get a second one."""
    builder = LevelBuilder(rng)
    kinds = {KINDS[number % len(KINDS)], *rng.sample(KINDS, rng.randint(0, 1))}
    builder.scatter("x", rng.choice([0, 2, 6]), 0)
    for kind in sorted(kinds, key=KINDS.index):
        builder.add_goal(kind)
    if rng.random() < 0.4:
        builder.scatter(rng.choice("12LC"), rng.randint(4, 8), 3)
    specials = "specials" in kinds or rng.random() < 0.7
    return {
        "id": f"{number} {'+'.join(sorted(kinds))}",
        "colors": builder.colors,
        "moves": 100,
        "goal": builder.goal,
        "mechanics": {"specials": specials, "pieces": ["".join(row) for row in builder.pieces]},
    }


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    rng = random.Random(int(sys.argv[1]))
    for number in range(int(sys.argv[2])):
        print(json.dumps(level(number, rng)))


if __name__ == "__main__":
    main()
