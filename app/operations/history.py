"""Other operations' changes to the same object."""

from datetime import datetime

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import contains_eager

from app.kube import Identity
from app.operations import outcomes
from app.operations.models import Operation, PlannedChange, Purpose, Result, Status
from app.platform.db import session


def later(change: PlannedChange) -> list[PlannedChange]:
    """Applied after this one, to one of the same fields."""
    others = _on_same_object(change, PlannedChange.changed_at > change.changed_at)
    return [other for other in others if any(overlap(a, b) for a in change.paths for b in other.paths)]


def written_since_planning(change: PlannedChange) -> list[PlannedChange]:
    """Applied before this one, but committed too late for its card to show."""
    recent = Operation.finished_at.is_(None) | (Operation.finished_at >= change.operation.planned_at)
    others = _on_same_object(change, (PlannedChange.changed_at < change.changed_at) & recent)
    return [other for other in others if other.operation.commit]


def on_their_way(operation: Operation) -> list[PlannedChange]:
    """Changes to this operation's objects that are applied and wait to be committed, in the order applied."""
    waiting = Operation.status == Status.REFLECTING
    others = [other for change in operation.changes for other in _on_same_object(change, waiting)]
    return sorted(filter(_is_to_be_written, others), key=lambda other: other.changed_at or operation.planned_at)


def _is_to_be_written(change: PlannedChange) -> bool:
    forecast = change.operation.forecast
    return forecast is not None and outcomes.is_written(forecast.rows[change.operation.changes.index(change)])


def supersede_earlier(change: PlannedChange) -> None:
    """An earlier change that this one reverts or wholly covers no longer needs anybody's attention."""
    for other in _on_same_object(change, PlannedChange.unreflected & (PlannedChange.changed_at <= change.changed_at)):
        is_origin = other.operation_id == change.operation.origin_id
        if is_origin or all(any(covers(mine, theirs) for mine in change.paths) for theirs in other.paths):
            other.unreflected = False


def applied_to(cluster_id: int, identity: Identity) -> list[PlannedChange]:
    """Return the changes that were applied to an object, the latest first."""
    namesakes = _applied(cluster_id, identity).order_by(PlannedChange.changed_at.desc(), PlannedChange.id.desc())
    return [change for change in session.scalars(namesakes) if change.identity == identity]


def adopted_objects(cluster_id: int) -> set[Identity]:
    """Return the objects that were adopted from drift, whole or in part."""
    adoptions = (Operation.cluster_id == cluster_id) & (Operation.purpose == Purpose.ADOPTION)
    changes = select(PlannedChange).filter_by(result=Result.APPLIED).join(Operation).where(adoptions)
    return {change.identity for change in session.scalars(changes)}


def recently_created_or_deleted(cluster_id: int, repo_id: int, before: datetime) -> list[PlannedChange]:
    """Return the creations and deletions that were reflected to this repo, as long as their plans are kept whole."""
    changes = select(PlannedChange).filter_by(cleared=False).where(PlannedChange.verb != "update").join(Operation)
    changes = changes.filter_by(cluster_id=cluster_id, repo_id=repo_id).where(Operation.finished_at < before)
    found = session.scalars(changes.options(contains_eager(PlannedChange.operation).selectinload(Operation.changes)))
    return [change for change in found if change in outcomes.reflected(change.operation)]


def overlap(a: str, b: str) -> bool:
    return covers(a, b) or covers(b, a)


def covers(outer: str, inner: str) -> bool:
    """Of two fields' paths, as `show_path` writes them. The empty path is the whole object."""
    return outer in ("", inner) or inner.startswith((f"{outer}.", f"{outer}["))


def _on_same_object(change: PlannedChange, condition: ColumnElement[bool]) -> list[PlannedChange]:
    namesakes = session.scalars(_applied(change.operation.cluster.id, change.identity).where(condition))
    return [other for other in namesakes if other is not change and other.identity == change.identity]


def _applied(cluster_id: int, identity: Identity) -> Select[PlannedChange]:
    """Selects the changes to namesakes in other API groups too."""
    return (
        select(PlannedChange)
        .filter_by(name=identity.name, namespace=identity.namespace, kind=identity.kind, result=Result.APPLIED)
        .join(Operation)
        .where(Operation.cluster_id == cluster_id)
    )
