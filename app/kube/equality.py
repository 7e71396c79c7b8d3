"""Decides whether two values mean the same to Kubernetes."""

import re
from fractions import Fraction
from typing import Any

from app import yamltext
from app.kube.paths import ABSENT, FieldPath, Key, keys_of, nodes
from app.kube.schema import BUILT_IN, Schema

# Maps whose entries have nothing to do with each other, so each can come and go alone.
BAGS = {"labels", "annotations", "data", "binaryData", "stringData", "nodeSelector", "limits", "requests"}
# Elsewhere an empty map may mean a lot, as in `emptyDir: {}` and `namespaceSelector: {}`.
_NOTHING_WHEN_EMPTY = BAGS | {"metadata", "resources", "securityContext", "matchLabels", "affinity", "strategy"}

_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)([numkMGTPE]|[KMGTPE]i)?")
_SCALES = {suffix: Fraction(1000) ** (n - 3) for n, suffix in enumerate(["n", "u", "m", None, *"kMGTPE"])}
_SCALES |= {f"{letter}i": Fraction(1024) ** n for n, letter in enumerate("KMGTPE", 1)}


def same(a: Any, b: Any, schema: Schema = BUILT_IN, path: FieldPath = ()) -> bool:
    """Return whether two values mean the same.

    `path` is where the values lie in their objects. Quantities compare by value, and keyed lists by key.
    """
    if isinstance(a, dict) and isinstance(b, dict):
        return all(same(a.get(key), b.get(key), schema, (*path, key)) for key in a.keys() | b.keys())
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and _same_items(a, b, schema, path)
    if a == b:
        return isinstance(a, bool) == isinstance(b, bool)
    if is_nothing(a, path) and is_nothing(b, path):
        return True
    if schema.yaml_texts and keys_of(path) in schema.yaml_texts:
        return isinstance(a, str) and isinstance(b, str) and _same_yaml(a, b)
    return schema.is_quantity(path) and (amount := quantity(a)) is not None and amount == quantity(b)


def is_nothing(value: Any, path: FieldPath) -> bool:
    if isinstance(value, dict) and path and path[-1] in _NOTHING_WHEN_EMPTY:
        return all(is_nothing(child, (*path, key)) for key, child in value.items())
    return value is ABSENT or value is None or value == []


def _same_items(a: list[Any], b: list[Any], schema: Schema, path: FieldPath) -> bool:
    if not schema.is_ordered(path, a, b) and (names := schema.keys_of(path, a, b)):
        by_key = {Key.of(item, names): item for item in b}
        b = [by_key.get(Key.of(item, names)) for item in a]
    return all(same(x, y, schema, (*path, Key(()))) for x, y in zip(a, b, strict=True))


def _same_yaml(a: str, b: str) -> bool:
    try:
        return yamltext.data.same(yamltext.load_all(a), yamltext.load_all(b))
    except yamltext.Unreadable:
        return False


def quantity(value: Any) -> Fraction | None:
    """Returns the amount that a Kubernetes quantity stands for, or None if the value is none."""
    match = _QUANTITY.fullmatch(str(value)) if len(str(value)) < 100 else None
    return Fraction(match[1]) * _SCALES[match[2]] if match else None


def zeroing_nulls(obj: Any) -> set[tuple[str, ...]]:
    """Returns the keys to each null that the API server reads as 0 or as "", and not as left out."""
    return {keys_of(path) for path, value in nodes(obj) if value is None and path[-2:-1] and path[-2] in BAGS}
