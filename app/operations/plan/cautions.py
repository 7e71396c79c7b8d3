"""What the cluster itself gives reason to warn about: an autoscaler, a wide deletion, or a field that has moved on."""

import json
from collections.abc import Callable
from contextlib import suppress

from app.adapters.cluster import ClusterError, Kind, Kube
from app.clusters.connection import connect
from app.kube import ABSENT, Identity, masked, show_path, value_at
from app.messages import Message, message
from app.operations import live
from app.operations.models import Operation, PlannedChange

COUNTED = 500


def about(kube: Kube, change: PlannedChange) -> Message | None:
    if takes_typed_name(change):
        return _WIDE_DELETIONS[change.identity[:2]](kube, change)
    return _autoscaler(kube, change) if "spec.replicas" in change.paths else None


def moved_on(kube: Kube, change: PlannedChange) -> Message | None:
    """Return a warning if the cluster has gone on to another value than the one that a retry would commit."""
    found = live.read(kube, change)
    if found is None or change.cleared or not (paths := live.moved_on(change, found)):
        return None
    value = value_at(masked(found), paths[0])
    shown = "—" if value is ABSENT else json.dumps(value, ensure_ascii=False)[:200]
    return message("moved_on", object=change.identity, field=show_path(paths[0]), value=shown)


def warn_if_moved_on(retry: Operation) -> None:
    """Set the warnings of a retry's changes. A cluster that does not answer is no obstacle to writing the repo."""
    try:
        kube = connect(retry.cluster)
        warnings = [moved_on(kube, change) for change in retry.changes]
    except ClusterError:
        warnings = [Message("moved_on.unknown"), *[None] * (len(retry.changes) - 1)]
    for change, warning in zip(retry.changes, warnings, strict=True):
        change.warning = warning


def takes_typed_name(change: PlannedChange) -> bool:
    """Return whether this deletion takes other things along, so that its name must be given to confirm it."""
    return change.verb == "delete" and takes_others_along(change.identity)


def takes_others_along(identity: Identity) -> bool:
    """Return whether deleting this object deletes other objects or data too."""
    return identity[:2] in _WIDE_DELETIONS


def _autoscaler(kube: Kube, change: PlannedChange) -> Message | None:
    with suppress(ClusterError):
        for scaler in kube.list_all(kube.kind("autoscaling/v2", "HorizontalPodAutoscaler"), change.namespace):
            target = scaler["spec"]["scaleTargetRef"]
            if (target["kind"], target["name"]) == (change.kind, change.name):
                return message("autoscaled.live", object=change.identity, autoscaler=scaler["metadata"]["name"])
    return None


def _namespace(kube: Kube, change: PlannedChange) -> Message:
    kinds = [kind for kind in kube.kinds() if kind.namespaced and "delete" in kind.verbs and kind.kind != "Event"]
    counts = {kind.kind: _count(kube, kind, change.name) for kind in kinds}
    contents = ", ".join(f"{kind} ({count})" for kind, count in sorted(counts.items()) if count not in ("0", "?"))
    return message("goes_with_it.namespace", name=change.name, contents=contents or "—")


def _definition(kube: Kube, change: PlannedChange) -> Message:
    name, count = value_at(change.before, ("spec", "names", "kind")), "?"
    with suppress(ClusterError):
        count = _count(kube, kube.find_kind(change.name), None)
    return message("goes_with_it.definition", kind=name, count=count)


def _claim(kube: Kube, change: PlannedChange) -> Message:
    name = value_at(change.before, ("spec", "volumeName"))
    if not name:
        return message("goes_with_it.unbound_claim", name=change.name)
    policy = None
    with suppress(ClusterError):
        volume = kube.get(kube.kind("v1", "PersistentVolume"), None, name)
        policy = value_at(volume, ("spec", "persistentVolumeReclaimPolicy"))
    return message("goes_with_it.kept_volume" if policy == "Retain" else "goes_with_it.volume", volume=name)


def _count(kube: Kube, kind: Kind, namespace: str | None) -> str:
    try:
        page = kube.summaries(kind, namespace, COUNTED)
    except ClusterError:
        return "?"
    return f"{len(page.items)}+" if page.token else str(len(page.items))


_WIDE_DELETIONS: dict[tuple[str, str], Callable[[Kube, PlannedChange], Message]] = {
    ("", "Namespace"): _namespace,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): _definition,
    ("", "PersistentVolumeClaim"): _claim,
}
