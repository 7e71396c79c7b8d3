"""One bounded memory for parses and renders. A key must hold everything that decides its value."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from app.messages import Failure

T = TypeVar("T")
_ENTRY_WEIGHT = 100


class TransientError(Failure):
    """A failure that the same input need not meet again, such as a timeout. It is never cached."""


class Cache:
    """Drops what was used longest ago. Values are shared between threads, so nobody may change one."""

    def __init__(self, capacity: int = 16_000_000) -> None:
        self._room = capacity  # in bytes of YAML; parsed, they take about ten times as much
        self._heaviest = capacity // 4  # one large repo must not push out all else, itself included
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T], weight: int | Callable[[T], int] = 0) -> T:
        """A `Failure` is remembered like a value. `weight` is about the size of the text that the value stands for."""
        found = self.peek(key)
        if found is None:
            found = self._computed(key, compute, weight)
        if isinstance(found[0], Failure):
            raise Failure.of(found[0].message)
        return cast(T, found[0])

    def peek(self, key: Hashable) -> tuple[Any, int] | None:
        with self._lock:
            if (entry := self._entries.get(key)) is not None:
                self._entries.move_to_end(key)
            return entry

    def put(self, key: Hashable, value: Any, weight: int) -> tuple[Any, int]:
        entry = value, min(weight, self._heaviest) + _ENTRY_WEIGHT
        with self._lock:
            self._room += self._entries.pop(key, (None, 0))[1] - entry[1]
            self._entries[key] = entry
            while self._room < 0:
                self._room += self._entries.popitem(last=False)[1][1]
        return entry

    def _computed(self, key: Hashable, compute: Callable[[], T], weight: int | Callable[[T], int]) -> tuple[Any, int]:
        try:
            value = compute()
        except TransientError:
            raise
        except Failure as failure:
            return self.put(key, Failure.of(failure.message), 0)  # without its traceback
        return self.put(key, value, weight(value) if callable(weight) else weight)
