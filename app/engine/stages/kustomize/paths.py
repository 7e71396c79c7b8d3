"""Kustomize addresses list items by position, in JSON pointers and replacements, and a change does so by key."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from app.kube import ABSENT, FieldChange, Key, located, value_at
from app.yamltext.data import common_ends

Path = tuple[Any, ...]  # a field's path that may also hold positions


def pointer_steps(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def pointer(steps: Sequence[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def dotted_steps(path: str) -> list[str]:
    """Splits a replacement's path, such as `spec.containers.[name=web].image` or `labels.[example.com/team]`."""
    steps = re.findall(r"\[[^\]]*\]|(?:\\\.|[^.])+", path)
    return [step[1:-1] if step[0] == "[" and "=" not in step else step.replace("\\.", ".") for step in steps]


def leads_along(steps: Sequence[str], path: Path, obj: Any, any_position: bool = False) -> bool:
    """Returns whether the steps and the path agree for as long as both go on."""
    for step, own in zip(steps, path, strict=False):
        position = own.index_in(obj) if isinstance(own, Key) else own
        obj = value_at(obj, (own,))
        if isinstance(own, str):
            fits = step in (own, "*")
        elif step.startswith("["):
            key, _, value = step[1:-1].partition("=")
            fits = str(value_at(obj, (key,)) if key else obj) == value
        else:
            fits = step in ("*", "-", str(position)) or (any_position and step.isdigit())
        if not fits:
            return False
    return True


def parts(field: FieldChange, *, by_item: bool = True) -> Iterator[FieldChange]:
    """Yields a change to a list without keys by position: only the items and leaves that differ, the last first.

    Unless `by_item`, a list that grows or shrinks is one part.
    """
    path, old, new = field.path, field.old, field.new
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from parts(FieldChange((*path, key), old.get(key, ABSENT), new.get(key, ABSENT)), by_item=by_item)
    elif isinstance(old, list) and isinstance(new, list) and old and new and (by_item or len(old) == len(new)):
        yield from _list_parts(path, old, new, by_item)
    elif repr(old) != repr(new):
        yield field


def _list_parts(path: Path, old: list[Any], new: list[Any], by_item: bool) -> Iterator[FieldChange]:
    head, tail = common_ends(old, new)
    shared = min(len(old), len(new)) - tail
    positions: Path = tuple(range(max(len(old), len(new))))
    for at in reversed(positions[shared : len(old) - tail]):
        yield FieldChange((*path, at), old[at], ABSENT)
    for at in positions[shared : len(new) - tail]:
        yield FieldChange((*path, at), ABSENT, new[at])
    for at in positions[head:shared]:
        yield from parts(FieldChange((*path, at), old[at], new[at]), by_item=by_item)


def operations(obj: Any, wanted: Any, field: FieldChange) -> Iterator[dict[str, Any]]:
    """Yields the JSON patch for one field of `obj`. `wanted` is `obj` with that field changed."""
    for part in parts(field):
        reached = located(obj, part.path[:-1] if part.old is ABSENT else part.path)
        if part.new is ABSENT:
            yield {"op": "remove", "path": pointer(reached)}
        elif part.old is not ABSENT:
            yield {"op": "replace", "path": pointer(reached), "value": part.new}
        else:
            yield _addition(obj, wanted, part.path, reached)


def _addition(obj: Any, wanted: Any, path: Path, reached: tuple[str | int, ...]) -> dict[str, Any]:
    holder = value_at(obj, reached)
    if not isinstance(holder, dict | list):
        return {"op": "add", "path": pointer(reached), "value": value_at(wanted, path[: len(reached)])}
    added = located(wanted, path[: len(reached) + 1])
    is_last = isinstance(added[-1], int) and added[-1] == len(value_at(wanted, added[:-1])) - 1
    return {"op": "add", "path": pointer((*reached, "-" if is_last else added[-1])), "value": value_at(wanted, added)}
