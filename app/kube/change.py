"""A change is the difference between the live object and what the operator asked for, field by field."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from app.kube.equality import BAGS, is_nothing, same
from app.kube.identity import Identity, Obj, without_bookkeeping
from app.kube.pairing import paired
from app.kube.paths import ABSENT, FieldPath, Key
from app.kube.schema import BUILT_IN, Schema


@dataclass(frozen=True)
class FieldChange:
    """The change of one field.

    `old` or `new` may be `ABSENT`. A keyed item comes and goes whole, and a list without keys changes whole.
    """

    path: FieldPath
    old: Any
    new: Any
    # For a new keyed item: the items that come after it, and the one whose key was changed to make it.
    followers: tuple[Key, ...] = field(default=(), compare=False, repr=False)
    replaces: Obj | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Change:
    before: Obj | None  # None for a creation
    after: Obj | None  # None for a deletion
    schema: Schema = BUILT_IN

    @property
    def verb(self) -> Literal["create", "update", "delete"]:
        return "create" if self.before is None else "delete" if self.after is None else "update"

    @property
    def obj(self) -> Obj:
        """Return the live object, or the one to create."""
        return self.before or self.after or {}

    @property
    def identity(self) -> Identity:
        return Identity.of(self.obj)

    @cached_property
    def fields(self) -> list[FieldChange]:
        """Return the changed fields of an update, the API version among them. Other verbs have none."""
        if not self.before or not self.after:
            return []
        versions = differences(self.before.get("apiVersion"), self.after.get("apiVersion"), path=("apiVersion",))
        return [*versions, *diff(self.before, self.after, self.schema)]


def diff(before: Obj, after: Obj, schema: Schema = BUILT_IN) -> list[FieldChange]:
    """Return the fields that differ, leaving out status, bookkeeping and the API version."""
    old, new = (without_bookkeeping(obj) | {"apiVersion": None} for obj in (before, after))
    return list(differences(old, new, schema))


def differences(old: Any, new: Any, schema: Schema = BUILT_IN, path: FieldPath = ()) -> Iterator[FieldChange]:
    if same(old, new, schema, path):
        return
    old, new = (ABSENT if value is None else value for value in (old, new))
    if _are_maps(old, new, path):
        old, new = old or {}, new or {}
        for key in old | new:
            yield from differences(old.get(key), new.get(key), schema, (*path, key))
    elif names := item_keys(old, new, schema, path):
        yield from _item_differences(old or [], new or [], names, schema, path)
    else:
        yield FieldChange(path, old, new)


def _are_maps(old: Any, new: Any, path: FieldPath) -> bool:
    """Return whether to compare the two values key by key.

    A new map is compared so, but a removed one goes whole, since half of a probe would be of no use.
    """
    if isinstance(new, dict):
        return isinstance(old, dict) or (
            old is ABSENT and not all(is_nothing(value, (*path, key)) for key, value in new.items())
        )
    return isinstance(old, dict) and new is ABSENT and bool(path) and path[-1] in BAGS


def item_keys(old: Any, new: Any, schema: Schema, path: FieldPath) -> tuple[str, ...]:
    """Return the key fields by which to compare two lists.

    There are none if the lists must be compared whole: they have no keys, or their order has meaning and changed.
    """
    lists: list[Any] = [[] if value is ABSENT else value for value in (old, new)]
    if not all(isinstance(items, list) for items in lists) or not (names := schema.keys_of(path, *lists)):
        return ()
    a, b = (dict.fromkeys(Key.of(item, names) for item in items) for items in lists)
    reordered = [key for key in a if key in b] != [key for key in b if key in a]
    return () if reordered and schema.is_ordered(path, *lists) else names


def _item_differences(
    old: list[Obj], new: list[Obj], names: tuple[str, ...], schema: Schema, path: FieldPath
) -> Iterator[FieldChange]:
    was, now = ({Key.of(item, names): item for item in items} for items in (old, new))
    origins = _origins(was, now)
    order = tuple(origins.get(key, key) for key in now)
    for index, (key, item) in enumerate(now.items()):
        if key in was:
            yield from differences(was[key], item, schema, (*path, key))
        else:
            replaces = was[origins[key]] if key in origins else None
            yield FieldChange((*path, key), ABSENT, item, order[index + 1 :], replaces)
    yield from (FieldChange((*path, key), item, ABSENT) for key, item in was.items() if key not in now)


def _origins(was: dict[Key, Obj], now: dict[Key, Obj]) -> dict[Key, Key]:
    """Map new keys to old keys, for the items that took another's place between the same two neighbours."""
    origins: dict[Key, Key] = {}
    for gone, come in zip(_gaps(was, now), _gaps(now, was), strict=True):
        pairs = paired([was[key] for key in gone], [now[key] for key in come]) if gone and come else {}
        origins |= {come[j]: gone[i] for i, j in pairs.items() if all(pairs[k] < j for k in pairs if k < i)}
    return origins


def _gaps(items: dict[Key, Obj], others: dict[Key, Obj]) -> list[list[Key]]:
    """Return the keys that `others` lacks, grouped by where they lie among the shared ones."""
    gaps: list[list[Key]] = [[]]
    for key in items:
        if key in others:
            gaps.append([])
        else:
            gaps[-1].append(key)
    return gaps
