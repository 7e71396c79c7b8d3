"""Makes a change on another copy of the object, such as the repo's, and brings along nothing but the change."""

import copy
from collections.abc import Iterable
from typing import Any

from app.kube.change import FieldChange
from app.kube.equality import BAGS, same
from app.kube.identity import Obj
from app.kube.pairing import paired
from app.kube.paths import ABSENT, FieldPath, Key

# The server adds its items to these whatever is declared. Other lists it fills only when they are left out.
_SHARED_WITH_THE_SERVER = ("tolerations", "finalizers")


def applied(obj: Obj, field_changes: Iterable[FieldChange]) -> Obj:
    """Return a copy of the object with the changes made.

    Missing parents are made, and a list or a map of labels goes with its last entry.
    """
    for change in field_changes:
        obj = _changed(obj, change.path, change)
    return copy.deepcopy(obj)


def _changed(value: Any, path: FieldPath, change: FieldChange) -> Any:
    if not path:
        is_shared = value is ABSENT and bool(change.path) and change.path[-1] in _SHARED_WITH_THE_SERVER
        return _rebased([] if is_shared else value, change.old, change.new)
    step, rest = path[0], path[1:]
    if isinstance(step, Key):
        return _with_item(value, step, rest, change)
    entries = value if isinstance(value, dict) else {}
    if step not in entries and change.new is ABSENT:
        return value
    child = _changed(entries.get(step, ABSENT), rest, change)
    emptied = len(rest) == 1 and not child and entries.get(step) and (step in BAGS or isinstance(rest[0], Key))
    return {k: v for k, v in entries.items() if k != step} if child is ABSENT or emptied else entries | {step: child}


def _with_item(value: Any, key: Key, rest: FieldPath, change: FieldChange) -> Any:
    items = list(value) if isinstance(value, list) else []
    names = tuple(name for name, _ in key.pairs)
    if (index := key.index_in(items)) is None and change.new is ABSENT:
        return value
    if not rest and change.new is ABSENT:
        while index is not None:  # its namesakes too
            del items[index]
            index = key.index_in(items)
        return items
    if index is not None:
        items[index] = _changed(items[index], rest, change)
    elif not rest and change.replaces and (index := Key.of(change.replaces, names).index_in(items)) is not None:
        items[index] = _rebased(_with_target_port(items[index], change), change.replaces, change.new)
    else:
        place = len(items) if rest else _first_of(change.followers, items, names[0])
        items.insert(place, _changed(key.stated, rest, change))
    return items


def _with_target_port(item: Obj, change: FieldChange) -> Obj:
    """Return a Service's port with its target spelt out, if that stays while the port that it defaults to changes."""
    target = change.new.get("targetPort") if change.path[:-1] == ("spec", "ports") else None
    stays = change.replaces is not None and target == change.replaces.get("targetPort") == change.replaces.get("port")
    would_move = target and stays and target != change.new.get("port") and not item.get("targetPort")
    return item | {"targetPort": target} if would_move else item


def _first_of(keys: tuple[Key, ...], items: list[Any], name: str) -> int:
    """Return the index of the first item that has one of the keys, else the list's length.

    It filters by the keys' first field, `name`, since both may number thousands.
    """
    values = {key.pairs[0][1] for key in keys}
    for at, item in enumerate(items):
        value = item.get(name) if isinstance(item, dict) else None
        if isinstance(value, (str, int)) and value in values:
            key = next((key for key in keys if key.fits(item)), None)
            if key and key.index_in(items) == at:  # of namesakes the last
                return at
    return len(items)


def _rebased(current: Any, old: Any, new: Any) -> Any:
    """Return a three-way merge in which `new` wins. What only `old` and `new` hold is the server's, and stays out."""
    if same(old, new):
        return current
    if all(isinstance(value, dict) for value in (current, old, new)):
        merged = {k: _rebased(*(side.get(k, ABSENT) for side in (current, old, new))) for k in current | new}
        return {key: value for key, value in merged.items() if value is not ABSENT}
    if all(isinstance(value, list) for value in (current, old, new)):
        return _rebased_list(current, old, new)
    if current is ABSENT and isinstance(old, dict) and isinstance(new, dict):
        return _rebased({}, old, new) or ABSENT
    return new


def _rebased_list(current: list[Any], old: list[Any], new: list[Any]) -> list[Any]:
    to_current, to_new = paired(old, current), paired(old, new)
    origins = {j: i for i, j in to_new.items()}
    own = [at for at in range(len(current)) if at not in to_current.values()]
    merged: list[tuple[int | None, Any]] = []  # each item with its position in `current`
    for j, item in enumerate(new):
        i = origins.get(j)
        if i is not None and i in to_current:
            merged.append((to_current[i], _rebased(current[to_current[i]], old[i], item)))
        elif i is None or old[i] != item:
            twin = next((at for at in own if current[at] == item), None)
            own = [at for at in own if at != twin]
            merged.append((twin, item))
    if [to_new[i] for i in sorted(to_new)] == sorted(origins):  # the operator moved nothing, so the repo's order stays
        kept = iter(sorted((entry for entry in merged if entry[0] is not None), key=lambda entry: entry[0] or 0))
        merged = [entry if entry[0] is None else next(kept) for entry in merged]
    for at in own:
        earlier = [n for n, (position, _) in enumerate(merged) if position is not None and position < at]
        merged.insert(max(earlier, default=-1) + 1, (at, current[at]))
    return [item for _, item in merged]
