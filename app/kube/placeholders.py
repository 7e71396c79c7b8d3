"""A `${VAR}` that the reconciler fills in. The repo does not say with what, so it may stand for anything that fits."""

import re
from typing import Any

from app.kube import ABSENT, FieldChange, Identity, Key, Obj, nodes, value_at

PLACEHOLDER = re.compile(r"\$\{[^{}]+\}")


def texts_in(value: Any) -> set[str]:
    """Return the strings in the value that hold a placeholder."""
    return {text for _, text in nodes([value]) if isinstance(text, str) and PLACEHOLDER.search(text)}


def is_filled_in(declared: Any, live: Any) -> bool:
    if not isinstance(declared, str) or "${" not in declared or live is ABSENT:
        return False
    first, *rest = PLACEHOLDER.split(declared)
    text = str(live)
    return bool(rest) and text.startswith(first) and text.endswith(rest[-1]) and all(part in text for part in rest)


def may_stand_for(declared: Identity, live: Identity) -> bool:
    """Return whether a declaration whose name or namespace holds a placeholder could be this object's."""
    return all(a == b or is_filled_in(a, b) for a, b in zip(declared, live, strict=True))


def may_hide_field(obj: Obj, field: FieldChange, depth: int) -> bool:
    """Return whether a placeholder may stand for a field that the object seems to lack.

    The path ends after `depth` steps, but a placeholder may stand for its key, its item, or all that lies below.
    """
    parent, step = value_at(obj, field.path[:depth]), field.path[depth]
    existed = field.old is not ABSENT or depth + 1 < len(field.path)
    if isinstance(parent, list) and isinstance(step, Key):
        name, value = step.pairs[0]
        return existed and any(is_filled_in(value_at(item, (name,)) or item, value) for item in parent)
    if isinstance(parent, dict):
        return field.old is not ABSENT and any(is_filled_in(key, step) for key in parent)
    return is_filled_in(parent, parent)
