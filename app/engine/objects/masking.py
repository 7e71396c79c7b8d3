"""Hides Secret values. Not even a hash is shown, since a short value could be guessed from it."""

import base64
import contextlib
import copy
from collections.abc import Iterable, Iterator
from typing import Any

from app.engine.objects.identity import LAST_APPLIED, Obj
from app.engine.objects.paths import ABSENT, value_at

MASK = "********"
CHANGED_MASK = "******** (changed)"
_LONGEST_SHOWN = 63  # of a Secret's annotations: kapp, Fleet and others keep a copy of the whole object in one
_SHORTEST = 4  # a shorter text turns up in a Secret by chance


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


def held_by_secrets(objects: Iterable[Obj]) -> list[str]:
    """The Secrets' values, as they are written and decoded."""
    texts = list(_texts([[obj.get("data"), obj.get("stringData")] for obj in objects if is_secret(obj)]))
    for text in tuple(texts):
        with contextlib.suppress(ValueError):
            texts.append(base64.b64decode(text).decode(errors="replace"))
    return texts


def shares_text(value: Any, secrets: Iterable[str]) -> bool:
    """Whether a text in the value is part of one of the secrets, or has one as a part."""
    pairs = [sorted((text.strip(), secret.strip()), key=len) for secret in secrets for text in _texts(value)]
    return any(len(short) >= _SHORTEST and short in long for short, long in pairs)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _texts(child)
    elif value not in (None, ABSENT):
        yield str(value)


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
