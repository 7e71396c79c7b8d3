"""Limits the size of a JSON value from outside. It is measured without recursion, before anything else works on it."""

from collections.abc import Iterator
from typing import Any

MAX_DEPTH = 100
MAX_COLLECTIONS = 500_000  # in one request
MAX_VALUES = 100_000  # in one object or patch
MAX_ITEMS = 5_000  # in one of its lists
MAX_COPIES = 4  # in one JSON patch, since each can double the object


def is_too_deep(value: Any) -> bool:
    return any(depth > MAX_DEPTH for depth, _ in enumerate(_levels(value), 1))


def is_too_large(value: Any) -> bool:
    count = 0
    for level in _levels(value):
        count += sum(map(len, level))
        if count > MAX_VALUES or any(isinstance(each, list) and len(each) > MAX_ITEMS for each in level):
            return True
    return False


def _levels(value: Any) -> Iterator[list[Any]]:
    """Yield the maps and lists at each depth."""
    level = [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        yield level
        level = [child for each in level for child in (each.values() if isinstance(each, dict) else each)]
