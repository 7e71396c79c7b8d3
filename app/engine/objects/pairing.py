"""Tells which item of one list became which of another, where no key says so."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

_MOST_COMPARED = 100_000  # pairs of items; beyond that, they pair by place


def paired(old: list[Any], new: list[Any]) -> dict[int, int]:
    """Old position -> new position: equal items first, then the most alike, then those that took each other's place."""
    texts = [[json.dumps(item, sort_keys=True, default=str) for item in items] for items in (old, new)]
    blocks = SequenceMatcher(None, texts[0], texts[1], autojunk=False).get_matching_blocks()
    pairs = {i + n: j + n for i, j, size in blocks for n in range(size)}
    if (len(old) - len(pairs)) * (len(new) - len(pairs)) <= _MOST_COMPARED:
        _pair_alike(old, new, pairs)
    for i in range(len(old)):
        j = pairs.get(i - 1, len(new)) + 1 if i else 0
        if i not in pairs and j < len(new) and j not in pairs.values():
            pairs[i] = j
    return pairs


def _pair_alike(old: list[Any], new: list[Any], pairs: dict[int, int]) -> None:
    taken = set(pairs.values())
    left = {i: set(_traits(item, ())) for i, item in enumerate(old) if i not in pairs}
    right = {j: set(_traits(item, ())) for j, item in enumerate(new) if j not in taken}
    scores = [(-len(a & b) / len(a | b), abs(i - j), i, j) for i, a in left.items() for j, b in right.items() if a & b]
    for _, _, i, j in sorted(scores):
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)


def _traits(value: Any, path: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _traits(child, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _traits(item, path)
    else:
        yield path, value
        if isinstance(value, str) and not path:
            yield "flag", value.partition("=")[0]
        if path == ("name",):  # a name says more than any other field
            yield from ((path, value, weight) for weight in range(8))
