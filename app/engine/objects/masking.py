"""Hides Secret values. Not even a hash is shown, since a short value could be guessed from it."""

import copy
from collections.abc import Iterator

from app.engine.objects.identity import LAST_APPLIED, Obj
from app.engine.objects.paths import ABSENT, value_at

MASK = "********"
CHANGED_MASK = "******** (changed)"
_LONGEST_SHOWN = 63  # of a Secret's annotations: kapp, Fleet and others keep a copy of the whole object in one


def is_secret(obj: Obj) -> bool:
    return obj.get("kind") == "Secret" and "/" not in str(obj.get("apiVersion"))


def secret_paths(obj: Obj) -> Iterator[tuple[str, ...]]:
    annotations = value_at(obj, ("metadata", "annotations"))
    for key, value in annotations.items() if isinstance(annotations, dict) else ():
        if key == LAST_APPLIED or (is_secret(obj) and len(str(value)) > _LONGEST_SHOWN):
            yield ("metadata", "annotations", key)
    for part in ("data", "stringData") if is_secret(obj) else ():
        if isinstance(obj.get(part), dict):
            yield from ((part, key) for key in obj[part])
        elif obj.get(part):
            yield (part,)


def masked(obj: Obj) -> Obj:
    return _masked(obj, obj)


def masked_pair(before: Obj | None, after: Obj | None) -> tuple[Obj | None, Obj | None]:
    """Both masked, in such a way that a value which changed still differs."""
    return before and masked(before), after and _masked(after, before or after)


def _masked(obj: Obj, earlier: Obj) -> Obj:
    hidden = copy.deepcopy(obj)
    for path in secret_paths(obj):
        changed = value_at(earlier, path) not in (ABSENT, value_at(obj, path))
        value_at(hidden, path[:-1])[path[-1]] = CHANGED_MASK if changed else MASK
    return hidden
