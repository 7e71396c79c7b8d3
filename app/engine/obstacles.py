"""Reasons, in any layout, why a change to a live object cannot be carried over to its declaration."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from app.engine.layout import Declared
from app.engine.objects import (
    ABSENT,
    Change,
    FieldChange,
    FieldPath,
    Identity,
    Key,
    Obj,
    Schema,
    differences,
    is_secret,
    located,
    same,
    show_path,
    value_at,
)  # fmt: skip
from app.messages import Failure

PLACEHOLDER = re.compile(r"\$\{[^{}]+\}")
# The server fills these in around what a person wrote, and one field of them makes no valid manifest.
_INDIVISIBLE = {"livenessProbe", "readinessProbe", "startupProbe", "valueFrom", "lifecycle"}
_IN_EVERY_VERSION = {"metadata", "template", "jobTemplate", "replicas", "minReplicas", "suspend"}


def check_field(change: Change, field: FieldChange, declared: Declared) -> None:
    """Raises `Failure` unless the field means the same in the declaration as in the cluster."""
    params = {"field": show_path(field.path), "file": declared.file}
    reached = located(declared.obj, field.path)
    if len(reached) < len(field.path) and _hides_behind_placeholder(declared.obj, field, len(reached)):
        raise Failure("placeholder", **params)
    if declared.obj["apiVersion"] != change.obj["apiVersion"] and not _holds_across_versions(change, field, declared):
        raise Failure("render_mismatch.version", version=declared.obj["apiVersion"], **params)


def check_result(change: Change, declared: Declared, wanted: Obj, fields: Sequence[FieldChange]) -> None:
    """Raises `Failure` where making the declaration `wanted` would lose a placeholder, or write half of something."""
    for field in differences(declared.obj, wanted, change.schema):
        if set(_placeholders(field.old)) - set(_placeholders([field.new, change.obj])):
            raise Failure("placeholder", field=show_path(field.path), file=declared.file)
    for path in (field.path[:end] for field in fields for end in range(1, len(field.path))):
        if _is_half(path, *(value_at(obj, path) for obj in (declared.obj, wanted, change.after))):
            raise Failure("render_mismatch.undeclared_part", field=show_path(path), file=declared.file)


def conflicts(change: Change, field: FieldChange, declared: Declared) -> bool:
    """Whether the repo's value is neither the old nor the new one. With a placeholder in it, nobody can tell."""
    held = value_at(declared.obj, field.path)
    if held is ABSENT:  # most likely left to the server's default, which an item or a label never is
        is_entry = field.path[-2:-1] in (("labels",), ("annotations",), ("data",))
        lacks_item = any(isinstance(step, Key) for step in field.path[len(located(declared.obj, field.path)) :])
        return ABSENT not in (field.old, field.new) and (is_entry or lacks_item)
    if any(covers(side, held, change.schema, field.path) for side in (field.old, field.new)):
        return False
    if set(_placeholders(held)) - set(_placeholders(field.old)):
        raise Failure("placeholder", field=show_path(field.path), file=declared.file)
    return True


def may_stand_for(declared: Identity, live: Identity) -> bool:
    """Whether a declaration whose name or namespace holds a placeholder could be this object's."""
    return all(a == b or _is_filled_in(a, b) for a, b in zip(declared, live, strict=True))


def may_hide(declared: Declared, live: Obj) -> bool:
    """By default SOPS encrypts every value, the name included. Only the keys are left to tell the object by."""
    kind = declared.identity.kind
    if not declared.identity.name.startswith("ENC[") or not (kind.startswith("ENC[") or kind == live["kind"]):
        return False
    return is_secret(live) or _shape(declared.obj | {"sops": None}) <= _shape(live | {"sops": None})


def covers(live: Any, declared: Any, schema: Schema, path: FieldPath) -> bool:
    """Whether `live` is what the server makes of `declared`: it adds defaults, and drops what is empty."""
    if isinstance(live, dict) and isinstance(declared, dict):
        return all(covers(live.get(key), value, schema, (*path, key)) for key, value in declared.items())
    if isinstance(live, list) and isinstance(declared, list) and len(live) == len(declared):
        return all(covers(a, b, schema, path) for a, b in zip(live, declared, strict=True))
    dropped = live in (None, ABSENT) and not declared
    return dropped or declared is None or same(live, declared, schema, path) or _is_filled_in(declared, live)


def _is_half(path: FieldPath, held: Any, wanted: Any, live: Any) -> bool:
    """Part of something that only the cluster has, or a blend of two alternatives, such as `value` and `valueFrom`."""
    if not isinstance(wanted, dict) or not isinstance(live, dict):
        return False
    if not isinstance(held, dict):
        return (isinstance(path[-1], Key) or path[-1] in _INDIVISIBLE) and not same(wanted, live, path=path)
    is_choice = path[-1] in _INDIVISIBLE or path[-2:-1] in (("env",), ("volumes",))
    return is_choice and bool(wanted.keys() - held.keys()) and any(wanted[key] for key in wanted.keys() - live.keys())


def _is_filled_in(declared: Any, live: Any) -> bool:
    if not isinstance(declared, str) or "${" not in declared or live is ABSENT:
        return False
    first, *rest = PLACEHOLDER.split(declared)
    text = str(live)
    return bool(rest) and text.startswith(first) and text.endswith(rest[-1]) and all(part in text for part in rest)


def _hides_behind_placeholder(obj: Obj, field: FieldChange, depth: int) -> bool:
    """The path was not found, but a placeholder may stand for its key, or for all that lies below."""
    parent, step = value_at(obj, field.path[:depth]), field.path[depth]
    if isinstance(parent, list) and isinstance(step, Key):
        name, value = step.pairs[0]
        existed = field.old is not ABSENT or depth + 1 < len(field.path)
        return existed and any(_is_filled_in(value_at(item, (name,)), value) for item in parent)
    if isinstance(parent, dict):
        return field.old is not ABSENT and any(_is_filled_in(key, step) for key in parent)
    return _is_filled_in(parent, parent)


def _holds_across_versions(change: Change, field: FieldChange, declared: Declared) -> bool:
    """Without the other version's schema, only the declaration itself can show that the field is the same there."""
    if not _IN_EVERY_VERSION.isdisjoint(field.path[:2]):
        return True
    reached = field.path[: len(located(declared.obj, field.path))]
    held, live = value_at(declared.obj, reached), value_at(change.before, reached)
    if reached == field.path:
        return not isinstance(held, dict | list) or _shape(held) <= _shape(live)
    return len(reached) > 1 and _shape(held) <= _shape(live)


def _shape(value: Any) -> set[tuple[str, ...]]:
    if isinstance(value, list):
        return {path for item in value for path in _shape(item)}
    children = value.items() if isinstance(value, dict) else ()
    return {(key, *path) for key, child in children for path in {(), *_shape(child)}}


def _placeholders(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _placeholders(child)
    elif isinstance(value, str) and PLACEHOLDER.search(value):
        yield value
