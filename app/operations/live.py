"""A planned change against the live object: reading it, comparing with it, and writing to it."""

from typing import Literal

from app.adapters.cluster import Kube
from app.kube import FieldPath, Obj, applied, controller_of, merge_patch, same, value_at, without_bookkeeping
from app.operations.models import PlannedChange

CONFLICT_TRIES = 5  # for a write whose precondition fails, as when a controller wrote the status in between


def read(kube: Kube, change: PlannedChange) -> Obj | None:
    return kube.get(kube.kind(change.api_version, change.kind), change.namespace, change.name)


def write(kube: Kube, change: PlannedChange, live: Obj | None, *, dry_run: bool = False) -> Obj | None:
    """Send the change to the cluster. The server refuses it, with 409, unless the object is still `live`."""
    kind = kube.kind(change.api_version, change.kind)
    if live is None:
        return kube.create(kind, change.after or {}, dry_run)
    if change.verb == "delete":
        uid, version = live["metadata"]["uid"], live["metadata"]["resourceVersion"]
        kube.delete(kind, change.namespace, change.name, uid=uid, dry_run=dry_run, version=version)
        return None
    patch = merge_patch(live, applied(live, change.for_engine().fields))
    patch["metadata"] = patch.get("metadata", {}) | {"resourceVersion": live["metadata"]["resourceVersion"]}
    return kube.patch(kind, change.namespace, change.name, patch, dry_run)


def try_elsewhere(kube: Kube, change: PlannedChange, obj: Obj) -> Obj:
    """Dry-run an object whose namespace does not exist in another one, where fields and defaults are the same."""
    moved = obj | {"metadata": obj["metadata"] | {"namespace": "default"}}
    return kube.create(kube.kind(change.api_version, change.kind), moved, dry_run=True)


def has_moved(change: PlannedChange, live: Obj | None) -> bool:
    """Whether the object has changed since planning, in a way that matters to this change.

    Status may move freely. So may the fields that an update leaves alone, but a deletion's card shows them all.
    """
    if change.before is None or live is None:
        return (change.before is None) != (live is None)
    if controller_of(live) != controller_of(change.before):
        return True
    if change.verb == "delete":
        return trimmed(live) != trimmed(change.before)
    keeps = any(request["verb"] == "keep" for request in change.requests or ())  # a part of which is live already
    sides = [change.before, change.expected or {}] if keeps else [change.before]
    return not all(any(_agree(change, live, side, f.path) for side in sides) for f in change.for_engine().fields)


def position(change: PlannedChange, live: Obj | None) -> Literal["old", "new", "other"]:
    """Whether the object is as it was before the change, or as the change makes it."""
    if change.verb == "delete":
        uid = (change.before or {})["metadata"].get("uid")  # one adopted from the repo has none
        return "new" if _is_gone(live) or (uid and live and live["metadata"]["uid"] != uid) else "old"
    if live is None:
        return "old" if change.verb == "create" else "other"
    paths = [field.path for field in change.for_engine().fields]
    if all(_agree(change, live, change.expected or {}, path) for path in paths):
        return "new"
    return "old" if all(_agree(change, live, change.before or {}, path) for path in paths) else "other"


def is_undone(change: PlannedChange, live: Obj | None) -> bool:
    """Return whether any field is back at its old value. A reconciler puts back only those that the repo declares."""
    if change.verb == "delete":
        return not _is_gone(live)  # what a reconciler puts back has a new uid
    if change.before is None or change.expected is None or live is None:
        return position(change, live) == "old"
    return any(
        _agree(change, live, change.before, field.path) and not _agree(change, live, change.expected, field.path)
        for field in change.for_engine().fields
    )


def moved_on(change: PlannedChange, live: Obj | None) -> list[FieldPath]:
    """Return the change's fields that now hold neither their old value nor the applied one."""
    sides = [side for side in (change.before, change.expected) if side]
    return [p for p in change.paths_set() if not any(_agree(change, live, side, p) for side in sides)] if live else []


def _is_gone(live: Obj | None) -> bool:
    return live is None or "deletionTimestamp" in live["metadata"]


def _agree(change: PlannedChange, a: Obj, b: Obj, path: FieldPath) -> bool:
    values = (value_at(without_bookkeeping(obj), path) for obj in (a, b))
    return same(next(values), next(values), change.for_engine().schema, path)


def trimmed(obj: Obj) -> Obj:
    """Return the object without bookkeeping, but with the uid that tells it from a later namesake."""
    kept = without_bookkeeping(obj)
    return kept | {"metadata": kept["metadata"] | {"uid": obj["metadata"].get("uid")}}
