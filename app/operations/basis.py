"""What a plan rests on, and the digest that an approval names."""

import hashlib
import json
from datetime import timedelta
from typing import Any

from app.clusters.models import Cluster
from app.engine import report
from app.messages import Failure, Message
from app.operations.models import Operation
from app.platform.db import now
from app.platform.entitlement import gitops_licensed

MAX_AGE = timedelta(days=1)


class Stale(Failure):
    """At approval, something that the plan rests on turned out to have changed."""


def of(cluster: Cluster) -> dict[str, Any]:
    """Return the versions of all that a plan for this cluster rests on."""
    binding = cluster.binding
    return {
        "credential": None if cluster.removed_at else cluster.credential_version,
        "binding": binding and binding.version,
        "repo": binding and binding.repo_versions,
        "licence": gitops_licensed(),
    }


def why_stale(operation: Operation) -> Message | None:
    moved = _moved(operation)
    if moved:
        return Message(f"stale.{moved[0]}")
    return Message("stale.age") if now() - operation.planned_at > MAX_AGE else None


def binding_changed(operation: Operation) -> bool:
    return any(part != "credential" for part in _moved(operation))


def _moved(operation: Operation) -> list[str]:
    return [part for part, version in of(operation.cluster).items() if operation.basis[part] != version]


def digest(operation: Operation, *, with_repo_diff: bool) -> str:
    covered = {
        "salt": operation.salt,
        "cluster": operation.cluster.id,
        "basis": operation.basis,
        "reason": operation.reason,
        "changes": [(change.before, change.after) for change in operation.changes],
        "boxes": (operation.reflect, operation.reflect_origin, operation.remove_overlay),
    }
    if operation.time_limit:
        covered["seconds"] = operation.time_limit.seconds
    if with_repo_diff and operation.forecast:
        covered |= {"branch": operation.branch, "repo": report.to_stored(operation.forecast)}
    return hashlib.sha256(json.dumps(covered, sort_keys=True).encode()).hexdigest()
