"""The cache of parses and renders. A key must hold everything that decides its value."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from cachetools import LRUCache

from app.messages import Failure

T = TypeVar("T")
_ENTRY_WEIGHT = 100


class TransientError(Failure):
    """A failure that the same input need not meet again, such as a timeout. It is never cached."""


class Cache:
    """An LRU cache bounded by weight. Values are shared between threads, so nobody may change one."""

    def __init__(self, capacity: int = 16_000_000) -> None:
        """`capacity` is in bytes of YAML. Parsed, they take about ten times as much."""
        self._heaviest = capacity // 4  # one large repo must not push out all else, itself included
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(capacity, getsizeof=lambda entry: entry[1])
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T], weight: int | Callable[[T], int] = 0) -> T:
        """Returns the cached value, and computes it first if need be.

        A `Failure` is remembered like a value. `weight` is about the size of the text that the value stands for.
        """
        found = self.peek(key)
        if found is None:
            found = self._computed(key, compute, weight)
        if isinstance(found[0], Failure):
            raise Failure.of(found[0].message)
        return cast(T, found[0])

    def peek(self, key: Hashable) -> tuple[Any, int] | None:
        with self._lock:
            return self._entries.get(key)

    def put(self, key: Hashable, value: Any, weight: int) -> tuple[Any, int]:
        entry = value, min(weight, self._heaviest) + _ENTRY_WEIGHT
        with self._lock:
            self._entries[key] = entry
        return entry

    def _computed(self, key: Hashable, compute: Callable[[], T], weight: int | Callable[[T], int]) -> tuple[Any, int]:
        try:
            value = compute()
        except TransientError:
            raise
        except Failure as failure:
            return self.put(key, Failure.of(failure.message), 0)  # without its traceback
        return self.put(key, value, weight(value) if callable(weight) else weight)
