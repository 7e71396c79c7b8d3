"""Hides Secret values. Not even a hash is shown, since a short value could be guessed from it."""

import base64
import contextlib
import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from app.kube.identity import LAST_APPLIED, Obj
from app.kube.paths import ABSENT, Inner, nodes, value_at

MASK = "********"
CHANGED_MASK = "******** (changed)"
_LONGEST_SHOWN = 63  # of a Secret's annotations: kapp, Fleet and others keep a copy of the whole object in one
_SHORTEST = 4  # a shorter text turns up in a Secret by chance


def is_secret(obj: Obj) -> bool:
    return obj.get("kind") == "Secret" and "/" not in str(obj.get("apiVersion"))


def holders(obj: Obj) -> Iterator[tuple[Inner, Obj]]:
    """Yield the object, and each Secret with values that is nested in it, as in a template or a policy."""
    yield (), obj
    for path, value in nodes(obj) if "'Secret'" in repr(obj) else ():  # much faster than the walk
        if isinstance(value, dict) and is_secret(value) and any(own_secret_paths(value)):
            yield path, value


def own_secret_paths(obj: Obj) -> Iterator[tuple[str, ...]]:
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
    """Return the Secrets' values, as they are written and decoded."""
    texts = list(_texts([[obj.get("data"), obj.get("stringData")] for obj in objects if is_secret(obj)]))
    for text in tuple(texts):
        with contextlib.suppress(ValueError):
            texts.append(base64.b64decode(text).decode(errors="replace"))
    return texts


def wrapped_values(obj: Obj) -> set[str]:
    """Return the values of the Secrets that the object wraps."""
    return set(held_by_secrets(secret for path, secret in holders(obj) if path))


def shares_text(value: Any, secrets: Iterable[str]) -> bool:
    """Return whether a text in the value is part of one of the secrets, or has one as a part."""
    pairs = [sorted((text.strip(), secret.strip()), key=len) for secret in secrets for text in _texts(value)]
    return any(turns_up(short, long) for short, long in pairs)


def without_texts(value: Any, secrets: Sequence[str]) -> Any:
    """Return the value with the secrets masked.

    There is a mask for what `shares_text` finds. The rest of a text stays, so that a change to it still shows.
    """
    if not shares_text(value, secrets):
        return value
    if isinstance(value, dict):
        return {key: without_texts(child, secrets) for key, child in value.items()}
    if isinstance(value, list):
        return [without_texts(item, secrets) for item in value]
    text = MASK if any(str(value).strip() in secret for secret in secrets) else str(value)
    for secret in sorted((secret.strip() for secret in secrets), key=len, reverse=True):
        text = text.replace(secret, MASK) if turns_up(secret, text) else text
    return text


def turns_up(text: str, within: str) -> bool:
    return len(text) >= _SHORTEST and text in within


def _texts(value: Any) -> Iterator[str]:
    return (str(leaf) for _, leaf in nodes([value]) if not isinstance(leaf, dict | list | None) and leaf is not ABSENT)


def masked(obj: Obj) -> Obj:
    return _masked(obj, obj)


def masked_pair(before: Obj | None, after: Obj | None) -> tuple[Obj | None, Obj | None]:
    """Return both objects masked, in such a way that a value which changed still differs."""
    return before and masked(before), after and _masked(after, before or after)


def _masked(obj: Obj, earlier: Obj) -> Obj:
    hidden = copy.deepcopy(obj)
    paths = [(*inner, *path) for inner, holder in holders(obj) for path in own_secret_paths(holder)]
    for path in reversed(paths):  # the innermost first
        changed = value_at(earlier, path) not in (ABSENT, value_at(obj, path))
        value_at(hidden, path[:-1])[path[-1]] = CHANGED_MASK if changed else MASK
    return hidden
