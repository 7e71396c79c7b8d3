"""From what an operator asked for to the object that they mean. None of the server's doing gets into it."""

import base64
from typing import Any

from app.kube import Identity, Obj, Schema, applied, diff, is_secret, patched, same, value_at, without_bookkeeping
from app.kube.masking import wrapped_values
from app.messages import Failure
from app.platform import bounds


def asked_for(start: Obj | None, requests: list[dict[str, Any]], schema: Schema) -> Obj | None:
    """Return the object after the requests, or None after a deletion. `start` is the live object, if there is one."""
    obj = start
    for request in requests:
        for part in request.values():
            _require_within_bounds(part)
        _require_harmless_steps(obj, request.get("patch"))
        try:
            obj = _step(obj, request, schema)
        except RecursionError:  # a JSON patch can hang one deep part below another
            raise _too_large() from None
        _require_within_bounds(obj)
    return obj


def starting_point(found: Obj | None, requests: list[dict[str, Any]], schema: Schema) -> Obj | None:
    """Return the live object without what a `Keep` found in it already, so that this is committed with the rest."""
    for request in requests:
        if found and request["verb"] == "keep":
            back = diff(request["live"], request["original"], schema)
            found = applied(found, [f for f in back if same(value_at(found, f.path), f.old, schema, f.path)])
    return found


def _require_within_bounds(value: Any) -> None:
    if bounds.is_too_large(value) or bounds.is_too_deep(value):
        raise _too_large()


def _too_large() -> Failure:
    return Failure("bad_patch.too_large", values=bounds.MAX_VALUES, items=bounds.MAX_ITEMS, depth=bounds.MAX_DEPTH)


def _require_harmless_steps(obj: Obj | None, patch: Any) -> None:
    steps = [step.get("op") for step in patch if isinstance(step, dict)] if isinstance(patch, list) else []
    if steps.count("copy") > bounds.MAX_COPIES:
        raise Failure("bad_patch.copies", limit=bounds.MAX_COPIES)
    if obj and any(step in ("copy", "move", "test") for step in steps) and (is_secret(obj) or wrapped_values(obj)):
        raise Failure("bad_patch.reads_secret")


def _step(obj: Obj | None, request: dict[str, Any], schema: Schema) -> Obj | None:
    if request["verb"] == "create":
        return as_stored(without_bookkeeping(request["object"]))
    if request["verb"] == "delete" or obj is None:
        return None
    if request["verb"] in ("edit", "keep"):
        _require_same_object(request["original"], request["edited"])
        result = applied(obj, diff(request["original"], request["edited"], schema))
    else:
        result = patched(obj, request["patch"], request["patch_type"], schema)
    _require_same_object(obj, result)
    return as_stored(result)


def _require_same_object(before: Obj, after: Obj) -> None:
    named = after.get("kind") and after.get("apiVersion") == before["apiVersion"] and after["metadata"].get("name")
    if not named or Identity.of(before) != Identity.of(after):
        raise Failure("bad_patch.renames")


def as_stored(obj: Obj) -> Obj:
    """Return a Secret with its `stringData` folded into `data`, as the server stores it. Others stay as they are."""
    plain, data = obj.get("stringData"), obj.get("data") or {}
    if not (is_secret(obj) and isinstance(plain, dict) and isinstance(data, dict)):
        return obj
    if not all(isinstance(value, str) for value in plain.values()):
        raise Failure("bad_patch.string_data")
    encoded = {key: base64.b64encode(value.encode()).decode() for key, value in plain.items()}
    return {key: value for key, value in obj.items() if key != "stringData"} | {"data": data | encoded}
