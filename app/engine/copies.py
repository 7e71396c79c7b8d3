"""Finds the map or list among a template's inputs that it copied into an object, and makes a change there instead."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from app import yamltext
from app.kube import ABSENT, FieldChange, Obj, nodes, value_at
from app.kube.paths import Inner
from app.yamltext.data import same


class Copy(NamedTuple):
    likelihood: float  # from about -1 to 2
    path: Inner  # among the inputs
    new: Any


def copies(inputs: Any, obj: Obj, wanted: Obj, field: FieldChange) -> Iterator[Copy]:
    """Yields each input that is found whole around the field, also inside YAML text, as it would have to become."""
    name = obj["metadata"]["name"]
    collections = [(path, node) for path, node in nodes(inputs) if node and isinstance(node, dict | list)]
    for old, new in _around(obj, wanted, field):
        for path, node in collections:
            if _is_part(node, old):
                size = min(sum(1 for _ in nodes(node)), 50) / 100
                holds_it = any(not same(value_at(old, (key,)), value_at(new, (key,))) for key in _keys(node))
                yield Copy(_naming(inputs, path, name) + size + holds_it / 4, path, rebased(node, old, new))
    if texts := _parsed(field.old, field.new):
        yield from (Copy(0.5, path, rebased({}, *texts)) for path in _unset_maps(collections, name))


def rebased(node: Any, old: Any, new: Any) -> Any:
    """Returns `node`, which is a part of `old`, with all that differs between `old` and `new`."""
    if same(old, new):
        return node
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    own = node if isinstance(node, dict) else {}
    changed = {key: rebased(*(side.get(key, ABSENT) for side in (own, old, new))) for key in own | new}
    return {key: value for key, value in changed.items() if value is not ABSENT}


def _around(obj: Obj, wanted: Obj, field: FieldChange) -> Iterator[tuple[Any, Any]]:
    """Yields each part of the object that holds the whole change, before and after it."""
    for end in range(1, len(field.path)):
        yield value_at(obj, field.path[:end]), value_at(wanted, field.path[:end])
    old, new = _parsed(field.old, field.new) or (field.old, field.new)
    while isinstance(old, dict | list) and isinstance(new, type(old)):
        yield old, new
        keys = [key for key in {*_keys(old), *_keys(new)} if not same(value_at(old, (key,)), value_at(new, (key,)))]
        old, new = (value_at(side, (keys[0],)) if len(keys) == 1 else None for side in (old, new))


def _keys(node: Any) -> list[Any]:
    return list(node) if isinstance(node, dict) else list(range(len(node)))


def _parsed(old: Any, new: Any) -> tuple[Any, Any] | None:
    if not isinstance(old, str) or not isinstance(new, str):
        return None
    try:
        was, now = (next(iter(yamltext.load_all(text)), None) or {} for text in (old, new))
    except yamltext.Unreadable:
        return None
    return (was, now) if isinstance(was, dict) and isinstance(now, dict) else None


def _is_part(node: Any, whole: Any) -> bool:
    if isinstance(node, dict) and isinstance(whole, dict):
        return all(key in whole and _is_part(child, whole[key]) for key, child in node.items())
    return same(node, whole)


def _naming(inputs: Any, path: Inner, name: str) -> float:
    """Returns 1 under an entry that bears the object's name, 0.5 for a part of it, and -1 under another's item."""
    for end in range(1, len(path) + 1):
        own = value_at(inputs, (*path[:end], "name"))
        if name in (own, path[end - 1]):
            return 1
        if isinstance(own, str) and isinstance(path[end - 1], int):
            return 0.5 if own in name else -1
    return 0


def _unset_maps(collections: list[tuple[Inner, Any]], name: str) -> Iterator[Inner]:
    """Yields the keys under which other entries have a map, and the entry with the object's name has none."""
    for path, node in collections:
        entries = {key: node[key] for key in _keys(node) if isinstance(node[key], dict)}
        for own in (key for key, entry in entries.items() if name in (key, entry.get("name"))):
            usual = {key: None for entry in entries.values() for key, value in entry.items() if isinstance(value, dict)}
            yield from ((*path, own, key) for key in usual if not entries[own].get(key))
