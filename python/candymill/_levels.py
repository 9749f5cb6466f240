"""Levels as the native part has them."""

import json
from functools import lru_cache

from candymill import _native

# The keys that meant something in 0.2.0. These lists must not grow with later releases.
_OLD_KEYS = ("rows", "cols", "colors", "moves", "board", "weights", "goal", "mechanics")
_OLD_MECHANICS = [
    "specials",
    "pieces",
    "spawners",
    "ingredient_spawners",
    "exits",
    "max_ingredients",
]


@lru_cache(maxsize=1024)
def parsed(text: str) -> _native.Level:
    """Kept, since a level holds what `lookahead` has learnt of it, and copies ask for it again."""
    return _native.Level(text)


def migrated(text: str, *, reads_mechanics: bool = True) -> str:
    """Rewrites a level from a pickle of 0.2.0 or before, without the fields that were ignored then.

    A key in another letter case counted only if the exact one was missing. `mechanics` counted only
    from 0.2.0 on, and only if it set one of its own keys.
    """
    given = json.loads(text)
    any_case = {key.lower(): value for key, value in given.items() if key.isascii()}
    level = {key: given.get(key, any_case.get(key)) for key in _OLD_KEYS}
    mechanics = level["mechanics"] if isinstance(level["mechanics"], dict) else {}
    values = (json.dumps(mechanics.get(key)) for key in _OLD_MECHANICS)
    if not reads_mechanics or all(value in ("null", "NaN") for value in values):
        del level["mechanics"]
    return json.dumps(level)
