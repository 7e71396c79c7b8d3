"""Other operations' changes to the same object."""

from sqlalchemy import ColumnElement, select

from app.operations import outcomes
from app.operations.models import Operation, PlannedChange, Result, Status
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


def overlap(a: str, b: str) -> bool:
    return covers(a, b) or covers(b, a)


def covers(outer: str, inner: str) -> bool:
    """Of two fields' paths, as `show_path` writes them. The empty path is the whole object."""
    return outer in ("", inner) or inner.startswith((f"{outer}.", f"{outer}["))


def _on_same_object(change: PlannedChange, condition: ColumnElement[bool]) -> list[PlannedChange]:
    namesakes = session.scalars(
        select(PlannedChange)
        .filter_by(name=change.name, namespace=change.namespace, kind=change.kind, result=Result.APPLIED)
        .join(Operation)
        .where(Operation.cluster_id == change.operation.cluster.id, condition)
    )
    return [other for other in namesakes if other is not change and other.identity == change.identity]
