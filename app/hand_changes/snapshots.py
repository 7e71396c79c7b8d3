"""What the watch remembers of an object, and who made the difference between two such snapshots."""

import hmac
import json
import secrets
import zlib
from dataclasses import dataclass

from app.kube import ABSENT, FieldChange, FieldPath, Obj, Schema, controller_of, diff, value_at
from app.kube.identity import LAST_APPLIED
from app.kube.managers import Manager, Ownership, is_mark
from app.kube.masking import own_secret_paths

_KEY = secrets.token_bytes(16)  # never stored, so that no digest can be used to guess a value
_CONTROLLERS_OWN = {("metadata", "finalizers"), ("metadata", "ownerReferences")}
_ANNOTATION = ("metadata", "annotations", LAST_APPLIED)


def snapshot(live: Obj) -> Obj | None:
    """Strip the object in place, and return it. Return None if it is on its way out, or a controller owns it.

    A Secret's values and the last-applied annotation become digests, which tell only that they have changed.
    """
    metadata = live["metadata"]
    if "deletionTimestamp" in metadata or controller_of(live):
        return None
    live.pop("status", None)
    metadata.pop("resourceVersion", None)
    for entry in metadata.get("managedFields") or ():
        if entry.get("subresource") == "status":  # only its name matters, and the rest changes all the time
            entry.update(fieldsV1={}, time=None)
    for path in list(own_secret_paths(live)):
        digest = hmac.digest(_KEY, str(value_at(live, path)).encode(errors="replace"), "sha256")
        value_at(live, path[:-1])[path[-1]] = f"digest-{digest.hex()[:16]}"
    return live


def packed(obj: Obj) -> bytes:
    """Return a snapshot in about a twentieth of the memory that it takes as a dict."""
    return zlib.compress(json.dumps(obj, sort_keys=True, separators=(",", ":")).encode(), 1)


def unpacked(data: bytes) -> Obj:
    obj: Obj = json.loads(zlib.decompress(data))
    return obj


@dataclass(frozen=True)
class FieldWrite:
    field: FieldChange
    writer: Manager | None  # None for a removal that left no trace, as one by `kubectl patch` does


def writes(before: Obj, after: Obj, schema: Schema) -> list[FieldWrite]:
    """Return the fields that changed, each with who changed it. Marks and webhooks' additions are left out."""
    was, now = Ownership(before), Ownership(after)
    fields = [f for f in changed_fields(before, after, schema) if not (is_mark(f.path) or f.path in _CONTROLLERS_OWN)]
    authors = {f.path: now.authors(f.path)[:1] for f in fields if f.new is not ABSENT}
    active = [*_with_a_new_time(was, now), *(author for found in authors.values() for author in found)]
    if value_at(before, _ANNOTATION) != value_at(after, _ANNOTATION):
        active += now.authors(_ANNOTATION)[:1]
    remover = max(active, key=lambda manager: not manager.is_person, default=None)
    found: list[FieldWrite] = []
    for field in fields:
        if field.new is not ABSENT:
            found += (FieldWrite(field, author) for author in authors[field.path])
        elif remover or not is_a_controllers(was.authors(field.path)):
            found.append(FieldWrite(field, remover))
    return found


def changed_fields(before: Obj, after: Obj, schema: Schema) -> list[FieldChange]:
    """Return the differences. A new map, such as a probe, is one field here, though `diff` tells it leaf by leaf."""
    whole = {field.path for field in diff(after, before, schema) if field.new is ABSENT}
    paths = dict.fromkeys(_widest(field.path, whole) for field in diff(before, after, schema))
    return [FieldChange(path, value_at(before, path), value_at(after, path)) for path in paths]


def is_a_controllers(managers: list[Manager]) -> bool:
    """Return whether only controllers, or nobody, wrote what these managers own."""
    return all(manager.is_machine and not manager.is_reconciler for manager in managers)


def _widest(path: FieldPath, whole: set[FieldPath]) -> FieldPath:
    return next((path[:length] for length in range(1, len(path)) if path[:length] in whole), path)


def _with_a_new_time(was: Ownership, now: Ownership) -> list[Manager]:
    known = {(one.name, one.server_side, one.subresource, one.time) for one in was.managers}
    return [one for one in now.managers if (one.name, one.server_side, one.subresource, one.time) not in known]
