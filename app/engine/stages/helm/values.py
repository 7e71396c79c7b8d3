"""Helm values as plain data: how layers combine, and what a layer must say to bring a change about."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from app.kube import ABSENT
from app.yamltext import Path
from app.yamltext.data import same


class Setting(NamedTuple):
    path: Path
    value: Any  # ABSENT removes the key or item


def merged(below: Any, above: Any) -> Any:
    """Maps merge, and all else is replaced. A null stays, and counts as not set."""
    if not isinstance(below, dict) or not isinstance(above, dict):
        return above
    return below | {key: merged(below.get(key), value) for key, value in above.items()}


def is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | float)


def text_of(value: Any) -> str:
    """Returns a scalar as a template prints it, and an empty text for anything else."""
    return str(value).lower() if isinstance(value, bool) else str(value) if is_scalar(value) else ""


def overlaps(a: Path, b: Path) -> bool:
    """Returns whether one path lies at or under the other."""
    return a[: len(b)] == b[: len(a)]


def settings_between(path: Path, old: Any, new: Any) -> Iterator[Setting]:
    if isinstance(new, dict) and new and isinstance(old or {}, dict):
        old = old or {}
        for key in new | old:
            yield from settings_between((*path, key), old.get(key, ABSENT), new.get(key, ABSENT))
    elif not same(old, new):
        yield Setting(path, new)


def with_settings(values: Any, settings: Iterable[Setting]) -> Any:
    for path, value in settings:
        values = _with(values, path, value)
    return values


def _with(holder: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    step = path[0]
    if isinstance(step, int):
        items = holder if isinstance(holder, list) else []
        item = _with(items[step] if step < len(items) else None, path[1:], value)
        return [*items[:step], *([] if item is ABSENT else [item]), *items[step + 1 :]]
    entries = holder if isinstance(holder, dict) else {}
    entries = entries | {step: _with(entries.get(step), path[1:], value)}
    return {key: child for key, child in entries.items() if child is not ABSENT}


def overriding(own: Any, below: Any, now: Any, wanted: Any) -> Any:
    """Returns what the layer `own` must become for the values to go from `now` to `wanted`.

    A list is taken over whole, since Helm merges none, and only a null removes what a lower layer sets.
    """
    if same(now, wanted):
        return own
    if wanted is ABSENT or (wanted == {} and below):
        return ABSENT if below in (ABSENT, None) else None
    if not isinstance(now, dict) or not isinstance(wanted, dict):
        return wanted
    sides = [side if isinstance(side, dict) else {} for side in (own, below, now, wanted)]
    entries = {key: overriding(*(side.get(key, ABSENT) for side in sides)) for key in sides[0] | now | wanted}
    return {key: value for key, value in entries.items() if value is not ABSENT}
