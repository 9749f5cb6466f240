"""Levels as the native part has them."""

from functools import lru_cache

from candymill import _native


@lru_cache(maxsize=1024)
def parsed(text: str) -> _native.Level:
    """Kept, since a level holds what `lookahead` has learnt of it, and copies ask for it again."""
    return _native.Level(text)
