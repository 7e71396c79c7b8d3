"""Paths into an object. A list's item is addressed by its key, since its position differs from cluster to repo."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any, Final

_KEY_DEFAULTS = {"protocol": "TCP"}  # part of a port's key, which the server fills in


class _Absent(Enum):
    ABSENT = "absent"

    def __repr__(self) -> str:
        return "ABSENT"

    def __bool__(self) -> bool:
        return False


ABSENT: Final = _Absent.ABSENT


@dataclass(frozen=True)
class Key:
    """One item of a keyed list: `Key((("name", "web"),))`."""

    pairs: tuple[tuple[str, Any], ...]

    @classmethod
    def of(cls, item: dict[str, Any], names: tuple[str, ...]) -> "Key":
        return cls(tuple((name, _key_part(item, name)) for name in names))

    @property
    def stated(self) -> dict[str, Any]:
        """Return the least that an item must hold to have this key."""
        return {name: value for name, value in self.pairs if value != _KEY_DEFAULTS.get(name)}

    def index_in(self, items: Any) -> int | None:
        """Return the index of the item with this key.

        Of several, it is the last, which is the one that takes effect.
        """
        name, value = self.pairs[0] if self.pairs else ("", None)
        for index in reversed(range(len(items))) if isinstance(items, list) else ():
            item = items[index]
            if isinstance(item, dict) and item.get(name) in (value, None) and self.fits(item):  # the quick test first
                return index
        return None

    def fits(self, item: Any) -> bool:
        return isinstance(item, dict) and all(_key_part(item, name) == value for name, value in self.pairs)


FieldPath = tuple[str | Key, ...]
Inner = tuple[str | int, ...]  # a path by position


def _key_part(item: dict[str, Any], name: str) -> Any:
    value = item.get(name)
    return _KEY_DEFAULTS.get(name) if value is None else value


def located(value: Any, path: tuple[str | int | Key, ...]) -> Inner:
    """Return the path with positions in place of keys, as far as it exists in `value`."""
    found: list[str | int] = []
    for step in path:
        at = step.index_in(value) if isinstance(step, Key) else step
        if at is None or not _has(value, at):
            break
        found.append(at)
        value = value[at]
    return tuple(found)


def _has(value: Any, step: str | int) -> bool:
    if isinstance(value, list):
        return isinstance(step, int) and step < len(value)
    return isinstance(value, dict) and step in value


def value_at(value: Any, path: tuple[str | int | Key, ...]) -> Any:
    """Return the value at the path, or `ABSENT`."""
    steps = located(value, path)
    for step in steps:
        value = value[step]
    return value if len(steps) == len(path) else ABSENT


def keys_of(path: tuple[str | int | Key, ...]) -> tuple[str, ...]:
    """Return the path's map keys, without the steps into lists."""
    return tuple(step for step in path if isinstance(step, str))


def is_label_or_annotation(path: tuple[str | int | Key, ...]) -> bool:
    """Return whether the path leads to a label or annotation of the object, or of a template in it."""
    return path[-3:-1] in (("metadata", "labels"), ("metadata", "annotations"))


def nodes(value: Any, path: Inner = ()) -> Iterator[tuple[Inner, Any]]:
    """Yield every value below the top with its path, parents first."""
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield (*path, step), child
        yield from nodes(child, (*path, step))


def path_to_json(path: FieldPath) -> list[Any]:
    return [dict(step.pairs) if isinstance(step, Key) else step for step in path]


def path_from_json(steps: list[Any]) -> FieldPath:
    return tuple(Key(tuple(step.items())) if isinstance(step, dict) else step for step in steps)


def show_path(path: tuple[str | int | Key, ...]) -> str:
    """Return a path as text: `spec.containers[web].image`, `metadata.labels["example.com/team"]`."""
    return "".join(map(_show_step, path)).removeprefix(".")


def _show_step(step: str | int | Key) -> str:
    if isinstance(step, Key):
        return f"[{'/'.join(map(str, step.stated.values()))}]"
    if isinstance(step, str) and re.fullmatch(r"[\w-]+", step):
        return f".{step}"
    return f"[{json.dumps(step, ensure_ascii=False)}]"
