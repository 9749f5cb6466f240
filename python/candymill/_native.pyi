from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "Games",
    "__version__",
    "command",
    "fingerprint",
    "generate",
    "grade",
    "play",
    "stabilize",
    "swap_cells",
    "swaps",
    "trace",
]

__version__: str

def stabilize(
    boards: NDArray[Any],
    origin: tuple[int, tuple[int, ...]],
    results: tuple[NDArray[Any], NDArray[np.int32], NDArray[np.int32]],
    settle_first: bool,
    marks: tuple[int, int | None],
    threads: int,
) -> None: ...
def swaps(
    boards: NDArray[Any],
    origin: tuple[int, tuple[int, ...]],
    results: tuple[NDArray[np.int32], NDArray[np.int32]],
    marks: tuple[int, int | None],
    threads: int,
) -> None: ...
def fingerprint(
    boards: NDArray[Any],
    origin: tuple[int, tuple[int, ...]],
    digits: NDArray[np.uint32],
    marks: tuple[int, int | None],
    threads: int,
) -> None: ...
def trace(
    board: NDArray[np.int64], settle_first: bool, marks: tuple[int, int | None]
) -> list[dict[str, list[list[int]]]]: ...
def swap_cells(rows: int, cols: int, cells: NDArray[np.int32]) -> None: ...
def generate(
    boards: NDArray[np.int32],
    ids: tuple[int, int],
    colors: tuple[int, int],
    max_value: int | None,
    rounds: tuple[int, int] | None,
    threads: int,
) -> None: ...
def play(level: str, games: int, bot: str, seed: int, threads: int) -> str: ...
def grade(
    board: list[list[int]],
    reply: str,
    is_text: bool,
    answer_after: str | None,
    settle_first: bool,
    marks: tuple[int, int | None],
) -> tuple[bool, str, str, str]: ...
def command(arguments: list[str]) -> int: ...

@final
class Games:
    def __new__(cls, level: str, seed: int, count: int) -> Self: ...
    def dimensions(self) -> tuple[int, int, int, int, int]: ...
    def has_mechanics(self) -> bool: ...
    def step(self, actions: NDArray[np.int64], rewards: NDArray[np.float64]) -> None: ...
    def write_observation(
        self,
        board: NDArray[np.int8],
        jelly: NDArray[np.int8],
        needed: NDArray[np.int32],
        moves_left: NDArray[np.int32],
    ) -> None: ...
    def write_masks(self, masks: NDArray[np.int8]) -> None: ...
    def write_endings(self, over: NDArray[np.bool_], won: NDArray[np.bool_]) -> None: ...
