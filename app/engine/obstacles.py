"""Reasons, in any layout, why a change to a live object cannot be carried over to its declaration."""

from collections.abc import Iterator, Sequence
from typing import Any

from app.engine.stage import Declared
from app.kube import (
    ABSENT,
    BUILT_IN,
    Change,
    FieldChange,
    FieldPath,
    Key,
    Obj,
    Schema,
    differences,
    is_secret,
    keys_of,
    located,
    nodes,
    placeholders,
    same,
    show_path,
    value_at,
)
from app.kube.pairing import paired
from app.kube.paths import Inner
from app.messages import Failure

# The server fills these in around what a person wrote, and one field of them makes no valid manifest.
_INDIVISIBLE = {"livenessProbe", "readinessProbe", "startupProbe", "valueFrom", "lifecycle"}
_IN_EVERY_VERSION = {"metadata", "template", "jobTemplate", "replicas", "minReplicas", "suspend"}
_HELM_VALUES = (("spec", "values"), ("spec", "source", "helm", "valuesObject"))


def check_field(change: Change, field: FieldChange, declared: Declared) -> None:
    """Raises `Failure` unless the field means the same in the declaration as in the cluster."""
    params = {"field": show_path(field.path), "file": declared.file}
    reached = located(declared.obj, field.path)
    if len(reached) < len(field.path) and placeholders.may_hide_field(declared.obj, field, len(reached)):
        raise Failure("placeholder", **params)
    if declared.obj["apiVersion"] != change.obj["apiVersion"] and not _holds_across_versions(change, field, declared):
        raise Failure("render_mismatch.version", version=declared.obj["apiVersion"], **params)


def check_result(change: Change, declared: Declared, wanted: Obj, fields: Sequence[FieldChange]) -> None:
    """Raises `Failure` where making the declaration `wanted` would lose something, or write half of something."""
    for field in differences(declared.obj, wanted, change.schema):
        if placeholders.texts_in(field.old) - placeholders.texts_in([field.new, change.obj]):
            raise Failure("placeholder", field=show_path(field.path), file=declared.file)
    for path in (field.path[:end] for field in fields for end in range(1, len(field.path))):
        if _is_half(path, *(value_at(obj, path) for obj in (declared.obj, wanted, change.after))):
            raise Failure("render_mismatch.undeclared_part", field=show_path(path), file=declared.file)
    if blank := next(_lost_blanks(change, wanted), None):
        raise Failure("render_mismatch.field", field=show_path(blank), object=declared.identity)


def conflicts(change: Change, field: FieldChange, declared: Declared) -> bool:
    """Returns whether the repo's value is neither the old nor the new one.

    With a placeholder in it, nobody can tell.
    """
    held = value_at(declared.obj, field.path)
    if held is ABSENT:  # most likely left to the server's default, which an item or a label never is
        is_entry = field.path[-2:-1] in (("labels",), ("annotations",), ("data",))
        lacks_item = any(isinstance(step, Key) for step in field.path[len(located(declared.obj, field.path)) :])
        return ABSENT not in (field.old, field.new) and (is_entry or lacks_item)
    has_old, has_new = (covers(side, held, change.schema, field.path) for side in (field.old, field.new))
    if has_old or (has_new and _passes_by_placeholders(held, field.old, field.new)):
        return False
    if placeholders.texts_in(held) - placeholders.texts_in(field.old):
        raise Failure("placeholder", field=show_path(field.path), file=declared.file)
    return True


def may_hide(declared: Declared, live: Obj) -> bool:
    """Returns whether an encrypted declaration may be this object's.

    By default SOPS encrypts every value, the name included. Only the keys are left to tell the object by.
    """
    kind = declared.identity.kind
    if not declared.identity.name.startswith("ENC[") or not (kind.startswith("ENC[") or kind == live["kind"]):
        return False
    return is_secret(live) or _shape(declared.obj | {"sops": None}) <= _shape(live | {"sops": None})


def covers(live: Any, declared: Any, schema: Schema, path: FieldPath) -> bool:
    """Returns whether `live` is what the server makes of `declared`: it adds defaults, and drops what is empty."""
    if isinstance(live, dict) and isinstance(declared, dict):
        return all(covers(live.get(key), value, schema, (*path, key)) for key, value in declared.items())
    if isinstance(live, list) and isinstance(declared, list) and len(live) == len(declared):
        return all(covers(a, b, schema, path) for a, b in zip(live, declared, strict=True))
    dropped = live in (None, ABSENT) and not declared
    return (
        dropped or declared is None or same(live, declared, schema, path) or placeholders.is_filled_in(declared, live)
    )


def _passes_by_placeholders(held: Any, old: Any, new: Any) -> bool:
    """Returns whether `new` matches `held` only because a placeholder stands for what the operator set or took away."""
    if placeholders.texts_in(held) <= placeholders.texts_in(new):
        return True
    if all(isinstance(side, dict) for side in (held, old, new)):
        return all(_passes_by_placeholders(value, old.get(key), new.get(key)) for key, value in held.items())
    if not all(isinstance(side, list) for side in (held, old, new)):
        return bool(old == new)
    pairs = paired(old, new)
    origins, gone = {j: old[i] for i, j in pairs.items()}, [item for i, item in enumerate(old) if i not in pairs]
    may_be_gone = any(covers(lost, item, BUILT_IN, ()) for item in held if placeholders.texts_in(item) for lost in gone)
    return not may_be_gone and all(_passes_by_placeholders(item, origins.get(j), new[j]) for j, item in enumerate(held))


def _is_half(path: FieldPath, held: Any, wanted: Any, live: Any) -> bool:
    """Returns whether `wanted` is part of what only the cluster has, or a blend of alternatives such as `value` and
    `valueFrom`.
    """
    if not isinstance(wanted, dict) or not isinstance(live, dict):
        return False
    if not isinstance(held, dict):
        return (isinstance(path[-1], Key) or path[-1] in _INDIVISIBLE) and not same(wanted, live, path=path)
    is_choice = path[-1] in _INDIVISIBLE or path[-2:-1] in (("env",), ("volumes",))
    return is_choice and bool(wanted.keys() - held.keys()) and any(wanted[key] for key in wanted.keys() - live.keys())


def _lost_blanks(change: Change, wanted: Obj) -> Iterator[Inner]:
    """Yields the paths of nulls and empty lists that the edit would lose.

    Elsewhere null and `[]` are as good as nothing, but in a release's values they undo the chart's default.
    """
    for top in _HELM_VALUES if change.before else ():
        before, after, written = (_blanks(value_at(obj, top), top) for obj in (change.before, change.after, wanted))
        yield from (path for path in before | after if before.get(path) != after.get(path) != written.get(path))


def _blanks(values: Any, top: Inner) -> dict[Inner, str]:
    """Returns the nulls and empty lists among Helm values.

    Helm merges no list, so what lies inside one undoes nothing.
    """
    return {path: repr(value) for path, value in nodes(values, top) if value in (None, []) and path == keys_of(path)}


def _holds_across_versions(change: Change, field: FieldChange, declared: Declared) -> bool:
    """Returns whether a field means the same in the declared API version.

    Without the other version's schema, only the declaration itself can show that the field is the same there.
    """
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
