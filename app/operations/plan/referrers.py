"""Finds the live objects that still point at what a plan deletes. It needs no repo, so the box plays no part."""

from collections.abc import Iterator
from contextlib import suppress

from app.adapters.cluster import ClusterError, Kind, Kube, Unreachable
from app.kube import Identity, Obj, controller_of
from app.kube.reference_table import referrer_kinds, stated_namespaces
from app.messages import Message, message
from app.operations.models import Operation

MOST = 30  # notes on one card


def notes(kube: Kube, operation: Operation) -> list[Message]:
    """Return a note for each referrer as the plan leaves it, and one for the kinds that could not be listed."""
    deleted = [change.identity for change in operation.changes if change.verb == "delete" and not change.problem]
    found, unread = [], set()
    for (kind, namespace), targets in _places_to_look(kube, deleted).items():
        try:
            found += [
                message("still_in_use", object=referrer, target=f"{target.kind} {target.name}")
                for referrer, obj in _after_the_plan(kube, kind, namespace, operation)
                for target in targets
                if _points_at(referrer, obj, target)
            ]
        except ClusterError as error:
            unread.add(kind.kind)
            if isinstance(error, Unreachable):  # waiting once is enough
                break
    more = [message("still_in_use.more", count=len(found) - MOST)] if found[MOST:] else []
    unknown = [message("still_in_use.unknown", kinds=", ".join(sorted(unread)))] if unread else []
    return [*found[:MOST], *more, *unknown]


def _places_to_look(kube: Kube, deleted: list[Identity]) -> dict[tuple[Kind, str], list[Identity]]:
    """Return the lists to read, each with the deleted objects that its items might name.

    A namespaced object's referrers are sought in its own namespace, which is all that the planner's grant may cover.
    """
    places: dict[tuple[Kind, str], list[Identity]] = {}
    with suppress(ClusterError):  # the dry run has met the same, and says so
        for target in deleted:
            names = referrer_kinds(target.kind)
            for kind in kube.kinds():
                if kind.kind in names and "list" in kind.verbs and (kind.namespaced or not target.namespace):
                    places.setdefault((kind, target.namespace), []).append(target)
    return places


def _after_the_plan(kube: Kube, kind: Kind, namespace: str, operation: Operation) -> Iterator[tuple[Identity, Obj]]:
    """Yield the objects that no controller owns, since their owners stand for those."""
    planned = {change.identity: change.after for change in operation.changes}
    for obj in kube.list_all(kind, namespace):
        identity = Identity(kind.group, kind.kind, obj["metadata"].get("namespace", ""), obj["metadata"]["name"])
        if identity not in planned and not controller_of(obj):
            yield identity, obj
    for identity, after in planned.items():
        if after and identity[:2] == (kind.group, kind.kind) and namespace in ("", identity.namespace):
            yield identity, after


def _points_at(referrer: Identity, obj: Obj, target: Identity) -> bool:
    stated = stated_namespaces(referrer.kind, obj, target)
    return any(target.namespace in ("", namespace or referrer.namespace) for namespace in stated)
