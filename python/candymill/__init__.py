"""Stabilizes, generates, grades and plays Candy Crush boards, with NumPy arrays in and out.

`import candymill.gym` adds the Gymnasium environments.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from candymill._native import __version__ as __version__

__all__ = [
    "Game",
    "Grade",
    "Move",
    "Stabilized",
    "Swaps",
    "fingerprint",
    "generate",
    "grade",
    "play",
    "prompt",
    "score",
    "solution",
    "stabilize",
    "swap_cells",
    "swaps",
    "trace",
]

if TYPE_CHECKING:
    from candymill._calls import (
        Grade,
        Stabilized,
        Swaps,
        fingerprint,
        generate,
        grade,
        play,
        prompt,
        score,
        solution,
        stabilize,
        swap_cells,
        swaps,
        trace,
    )
    from candymill._game import Game, Move
else:
    # The names are imported on first use, so that the command does not pay for starting NumPy.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'candymill' has no attribute {name!r}")
        module = "candymill._game" if name in ("Game", "Move") else "candymill._calls"
        globals()[name] = getattr(import_module(module), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
