"""Tells which item of one list became which of another, where no key says so."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

Trait = tuple[Any, ...]

_MOST_COMPARED = 100_000  # pairs of items, roughly


def paired(old: list[Any], new: list[Any]) -> dict[int, int]:
    """Map old positions to new: equal items first, then the most alike, then those that took each other's place."""
    texts = [[json.dumps(item, sort_keys=True, default=str) for item in items] for items in (old, new)]
    blocks = SequenceMatcher(None, texts[0], texts[1], autojunk=False).get_matching_blocks()
    pairs = {i + n: j + n for i, j, size in blocks for n in range(size)}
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
    scores = [(-len(left[i] & right[j]) / len(left[i] | right[j]), abs(i - j), i, j) for i, j in _related(left, right)]
    for _, _, i, j in sorted(scores):
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)


def _related(left: dict[int, set[Trait]], right: dict[int, set[Trait]]) -> Iterator[tuple[int, int]]:
    """Yield the pairs of items that share a trait. In long lists, a trait that very many have is ignored."""
    holders: dict[Trait, list[int]] = {}
    for j, traits in right.items():
        for trait in traits:
            holders.setdefault(trait, []).append(j)
    for i, traits in left.items():
        telling = (found for trait in traits if len(found := holders.get(trait, [])) * len(left) <= _MOST_COMPARED)
        yield from ((i, j) for j in set().union(*telling))


def _traits(value: Any, path: tuple[str, ...]) -> Iterator[Trait]:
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
