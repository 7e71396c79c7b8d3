"""Applies Kubernetes' patches and manifests locally, so that the result holds none of the server's doing."""

import copy
from typing import Any

from app.kube.apply import applied
from app.kube.change import diff
from app.kube.identity import Obj, without_bookkeeping
from app.kube.managers import Ownership
from app.kube.paths import FieldPath, Key
from app.kube.reading import missing_part
from app.kube.schema import BUILT_IN, Schema
from app.messages import Failure

_DIRECTIVES = ("$patch", "$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/")


def patched(obj: Obj, patch: Any, patch_type: str = "strategic", schema: Schema = BUILT_IN) -> Obj:
    """Return a patched copy. Unlike the server, a strategic patch puts a new keyed item last and moves no other."""
    if patch_type not in ("strategic", "merge", "json", "apply"):
        raise Failure("bad_patch.type", type=patch_type)
    if not isinstance(patch, list if patch_type == "json" else dict):
        raise Failure("bad_patch.not_a_list" if patch_type == "json" else "bad_patch.not_a_map")
    if patch_type == "apply" and missing_part(patch):
        raise Failure("bad_objects.incomplete", number=1, part=missing_part(patch))
    if isinstance(patch, list):
        result = _json_patched(obj, patch)
    elif patch_type == "apply":
        manifest = without_bookkeeping(patch)
        result = _strategic(_without_dropped(obj, manifest, schema), manifest, schema, ())
    else:
        result = _merged(obj, patch) if patch_type == "merge" else _strategic(obj, patch, schema, ())
    if not isinstance(result, dict) or not isinstance(result.get("metadata"), dict):
        raise Failure("bad_patch.no_object")
    return copy.deepcopy(result)


def _without_dropped(obj: Obj, manifest: Obj, schema: Schema) -> Obj:
    """Return the object without the fields that were last applied and that the manifest lacks, as `kubectl apply` does.

    Its own labels and annotations stay, since a reconciler keeps its tracking marks there.
    """
    earlier = Ownership(obj).last_applied
    if not earlier:
        return obj
    return applied(obj, diff(earlier | {"metadata": manifest["metadata"]}, manifest, schema))


def merge_patch(before: Obj, after: Obj) -> Obj:
    """Return the JSON merge patch that turns one into the other."""
    patch: Obj = {key: None for key in before if key not in after}
    for key, new in after.items():
        old = before.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            patch |= {key: inner} if (inner := merge_patch(old, new)) else {}
        elif old != new or isinstance(old, bool) != isinstance(new, bool):
            patch[key] = new
    return patch


def _json_patched(obj: Obj, operations: list[Any]) -> Any:
    import jsonpatch
    import jsonpointer

    result = copy.deepcopy(obj)
    for number, operation in enumerate(copy.deepcopy(operations), 1):
        try:
            result = jsonpatch.apply_patch(result, [operation], in_place=True)
        except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException, TypeError, LookupError, ValueError):
            # The library's own words quote the object, which may be a Secret.
            path = operation.get("path", "") if isinstance(operation, dict) else ""
            raise Failure("bad_patch.operation", number=number, path=path) from None
    return result


def _merged(value: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    entries = value if isinstance(value, dict) else {}
    merged = entries | {key: _merged(entries.get(key), child) for key, child in patch.items()}
    return {key: child for key, child in merged.items() if child is not None or key not in patch}


def _strategic(value: Any, patch: Any, schema: Schema, path: FieldPath) -> Any:
    if isinstance(patch, list):
        return _strategic_list(value if isinstance(value, list) else [], patch, schema, path)
    if not isinstance(patch, dict):
        return patch
    if (directive := patch.get("$patch", "merge")) not in ("merge", "replace", "delete"):
        raise Failure("bad_patch.directive", directive=f"$patch: {directive}")
    if directive == "delete":
        return None
    entries = _retained(value if isinstance(value, dict) and directive == "merge" else {}, patch)
    for key, child in patch.items():
        if not str(key).startswith(_DIRECTIVES):
            entries[key] = _strategic(entries.get(key), child, schema, (*path, key))
    return {key: child for key, child in entries.items() if child is not None or key not in patch}


def _retained(entries: Obj, patch: Obj) -> Obj:
    for key, listed in patch.items():
        if key != "$patch" and str(key).startswith(_DIRECTIVES) and not isinstance(listed, list):
            raise Failure("bad_patch.directive", directive=key)
    kept = {key: value for key, value in entries.items() if key in patch.get("$retainKeys", entries)}
    for key, value in kept.items():
        if isinstance(value, list) and (unwanted := patch.get(f"$deleteFromPrimitiveList/{key}")):
            kept[key] = [item for item in value if item not in unwanted]
    return kept


def _strategic_list(items: list[Any], patch: list[Any], schema: Schema, path: FieldPath) -> list[Any]:
    if {"$patch": "replace"} in patch:
        return [item for item in patch if item != {"$patch": "replace"}]
    if path == ("metadata", "finalizers"):
        return [*items, *(item for item in patch if item not in items)]
    if not (names := schema.keys(path)):
        return patch
    merged = list(items)
    for entry in patch:
        if not isinstance(entry, dict) or entry.get(names[0]) is None:
            raise Failure("bad_patch.no_key", list=path[-1], key=names[0])
        index = Key.of(entry, tuple(name for name in names if name in entry)).index_in(merged)
        index = Key.of(entry, names[:1]).index_in(merged) if index is None else index
        at = len(merged) if index is None else index
        item = _strategic(None if index is None else merged[at], entry, schema, path)
        merged[at : at + 1] = [] if item is None else [item]
    return merged
