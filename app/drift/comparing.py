"""Where one live object differs from its declaration: first by their text, then by what the server makes of that."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from app.engine.obstacles import covers
from app.kube import ABSENT, FieldChange, FieldPath, Key, Obj, Schema, applied, same, value_at
from app.kube.change import item_keys
from app.kube.equality import is_nothing
from app.operations.trials import Trial, holds_a_choice

_UNORDERED = {"metrics", "tolerations", "subjects", "accessModes"}  # lists without keys whose order means nothing


def unequal(declared: Any, live: Any, schema: Schema, path: FieldPath = ()) -> Iterator[FieldChange]:
    """Like `differences`, but a probe or any other whole that one side lacks is one field, not each of its parts."""
    if declared == live:
        return
    old: Any = ABSENT if declared is None else declared
    new: Any = ABSENT if live is None else live
    if _are_maps(old, new, path):
        old, new = old or {}, new or {}
        for key in old | new:
            yield from unequal(old.get(key), new.get(key), schema, (*path, key))
    elif list in (type(old), type(new)) and (names := item_keys(old, new, schema, path)):
        was, now = ({Key.of(item, names): item for item in items or ()} for items in (old, new))
        for key in was | now:
            yield from unequal(was.get(key), now.get(key), schema, (*path, key))
    elif not same(_in_order(old, path), _in_order(new, path), schema, path):
        yield FieldChange(path, old, new)


def _are_maps(old: Any, new: Any, path: FieldPath) -> bool:
    maps = [isinstance(value, dict) for value in (old, new)]
    return all(maps) or (any(maps) and ABSENT in (old, new) and is_nothing({}, path))


def _in_order(value: Any, path: FieldPath) -> Any:
    if isinstance(value, list) and path[-1] in _UNORDERED:
        return sorted(value, key=lambda item: json.dumps(item, sort_keys=True))
    return value


def put_back(live: Obj, fields: list[FieldChange]) -> Obj:
    return applied(live, [FieldChange(field.path, field.new, field.old) for field in fields])


def confirmed(declared: Obj, suspects: list[FieldChange], trial: Trial, schema: Schema) -> list[FieldChange]:
    """What would change if the declared values were put back. One dry run settles an object without drift."""
    found = _if_put_back(declared, suspects, trial, schema)
    if len(found) < 2:
        return found
    # One change can bring defaults of its own, as a Service's type brings a traffic policy.
    return [field for field in found if field.old is not ABSENT or not trial.refills(field.path)]


def _if_put_back(declared: Obj, suspects: list[FieldChange], trial: Trial, schema: Schema) -> list[FieldChange]:
    would = trial.answer(put_back(trial.obj, [_widened(suspect, declared) for suspect in suspects]))
    if would is None:  # the server can only refuse what is not as it was
        return (
            suspects
            if len(suspects) == 1
            else [f for s in suspects for f in _if_put_back(declared, [s], trial, schema)]
        )
    found: list[FieldChange] = []
    for suspect in suspects:
        is_choice = suspect.old is ABSENT and holds_a_choice(suspect.path, suspect.new)
        found += [suspect] if is_choice else unequal(value_at(would, suspect.path), suspect.new, schema, suspect.path)
    return found


def _widened(suspect: FieldChange, declared: Obj) -> FieldChange:
    """A Job takes its template's labels, but only if it has none at all."""
    takes_all = suspect.path[:2] == ("metadata", "labels") and not declared["metadata"].get("labels")
    return replace(suspect, path=suspect.path[:2]) if takes_all else suspect


def beyond_doubt(suspects: list[FieldChange], schema: Schema) -> list[FieldChange]:
    """Where no dry run can be had: declared values that the live object does not hold."""
    return [f for f in suspects if f.old is not ABSENT and not covers(f.new, f.old, schema, f.path)]
