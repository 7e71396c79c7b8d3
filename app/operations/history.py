"""Other operations' changes to the same object, also those made under another record of the same cluster."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import contains_eager

from app.clusters.models import Cluster
from app.kube import Identity, Obj, same, value_at
from app.messages import Message, message
from app.operations import results
from app.operations.fields import covers, overlaps_any
from app.operations.lifecycle import FINISHED, WriteState
from app.operations.models import Operation, PlannedChange, Purpose, RepoWrite, Result
from app.platform.db import session
from app.repos.service import records_of_remote

CLOCK_SKEW = timedelta(minutes=1)  # between Yeke and an API server


def later(change: PlannedChange) -> list[PlannedChange]:
    """Return the changes that were applied after this one to one of the same fields, in the order applied."""
    others = _on_same_object(change, PlannedChange.changed_at > change.changed_at)
    return [other for other in others if any(overlaps_any(path, other.paths) for path in change.paths)]


def writers_of_override(operation: Operation) -> list[Operation]:
    """Return an operation that added an override, and the later ones whose commits changed the same fields."""
    others = {other.operation for change in operation.changes for other in later(change) if other.is_reflected}
    committed = (other for other in others if other.outcome and other.outcome.files)
    return [operation, *sorted(committed, key=lambda other: other.finished_at or other.planned_at)]


def superseded(changes: list[PlannedChange]) -> Message | None:
    """Return the reason that names a later operation on the same fields, if there is one."""
    first = next((other for change in changes for other in later(change)), None)
    return message("superseded", operation=first.operation_id, object=first.identity) if first else None


def revert_obstacle(origin: Operation) -> Message | None:
    """Return why an operation cannot be reverted, as far as that is known without reading the cluster."""
    if any(change.cleared for change in origin.changes):
        return Message("not_revertible.cleared")
    if not (origin.applies and origin.status in FINISHED and (done := changes_to_undo(origin))):
        return Message("not_revertible")
    for change in done:
        if (change.verb, change.api_version, change.kind) == ("delete", "v1", "Secret"):
            return message("not_revertible.secret", object=change.identity)
        if why := why_not_revertible(change):
            return why
    return None


def changes_to_undo(origin: Operation) -> list[PlannedChange]:
    """Return the applied changes. If a revert has undone only some of them, return the others."""
    done = [change for change in origin.changes if change.result is Result.APPLIED and change.paths]
    reverts = (change for revert in reverts_of(origin) for change in revert.changes)
    undone = {change.identity for change in reverts if change.result is Result.APPLIED}
    return [change for change in done if change.identity not in undone] or done


def why_not_revertible(change: PlannedChange, live: Obj | None = None) -> Message | None:
    """Return why undoing this change would undo someone else's too. `live` is the object, if it has been read."""
    if others := _still_in_effect_after(change):
        is_revert = others[0].operation.origin_id == change.operation_id
        key = "not_revertible.reverted" if is_revert else "not_revertible.changed"
        return message(key, operation=others[0].operation_id, object=change.identity)
    if change.verb == "create" and live and _is_a_namesake(change, live):
        return message("not_revertible.anew", object=change.identity)
    return None


def _is_a_namesake(creation: PlannedChange, live: Obj) -> bool:
    """Return whether the object was made anew. Without a recorded uid, its age has to tell."""
    if creation.created_uid or creation.changed_at is None:
        return bool(live["metadata"]["uid"] != creation.created_uid)
    return datetime.fromisoformat(live["metadata"]["creationTimestamp"]) > creation.changed_at + CLOCK_SKEW


def _still_in_effect_after(change: PlannedChange) -> list[PlannedChange]:
    """Return the later changes to the same fields, less those that cancel out or only adopt this one."""
    remaining = [other for other in later(change) if other.operation.applies or not has_values_of(other, change)]
    for revert in reversed(remaining.copy()):
        undone = [other for other in remaining if other.operation_id == revert.operation.origin_id]
        if revert in remaining and undone:
            remaining = [other for other in remaining if other not in (revert, *undone)]
    return remaining


def reverts_of(operation: Operation) -> list[Operation]:
    """Return the reverts of this operation that changed the cluster."""
    has_applied = Operation.changes.any(PlannedChange.result == Result.APPLIED)
    reverts = select(Operation).filter_by(origin_id=operation.id, purpose=Purpose.CHANGE).where(has_applied)
    return list(session.scalars(reverts.order_by(Operation.id)))


def is_wholly_reverted(operation: Operation, latest_revert: Operation) -> bool:
    """Return whether its reverts together have undone every change that it applied."""
    changes = (change for revert in (*reverts_of(operation), latest_revert) for change in revert.changes)
    undone = {change.identity for change in changes if change.result is Result.APPLIED}
    return all(c.identity in undone for c in operation.changes if c.result is Result.APPLIED and c.paths)


def unreflected_before(change: PlannedChange) -> list[PlannedChange]:
    """Return the earlier changes to the same object that the repo lacks."""
    return _on_same_object(change, PlannedChange.unreflected & (PlannedChange.changed_at <= change.changed_at))


def brought_by(change: PlannedChange) -> list[PlannedChange]:
    """Return the earlier changes that this retry or adoption took over, and whose values it holds."""
    others = _on_same_object(change, PlannedChange.changed_at <= change.changed_at)
    taken = (o for o in others if any(each.operation == change.operation_id for each in o.follow_ups))
    return [other for other in taken if not other.is_reflected and has_values_of(change, other)]


def has_values_of(change: PlannedChange, earlier: PlannedChange) -> bool:
    """Return whether a retry or an adoption writes all that an earlier change set."""
    if change.operation.purpose is Purpose.RETRY:
        return change.changed_at == earlier.changed_at
    if earlier.cleared or change.cleared or change.verb == "delete" or earlier.verb == "delete":
        return change.verb == earlier.verb == "delete"
    if not all(any(covers(mine, theirs) for mine in change.paths) for theirs in earlier.paths):
        return False
    return all(
        same(value_at(change.expected, path), value_at(earlier.expected, path), change.for_engine().schema, path)
        for path in earlier.paths_set()
    )


def written_since_planning(change: PlannedChange) -> list[PlannedChange]:
    """Return the changes that were applied before this one, but committed too late for its card to show."""
    recent = Operation.finished_at.is_(None) | (Operation.finished_at >= change.operation.planned_at)
    others = _on_same_object(change, (PlannedChange.changed_at < change.changed_at) & recent)
    return [o for o in to_the_same_repo(change, others) if o.operation.write and o.operation.write.own_commit]


def to_the_same_repo(change: PlannedChange, others: list[PlannedChange]) -> list[PlannedChange]:
    """Return those of the other changes that go to this one's remote and branch."""
    records = records_of_remote(change.operation.repo_id) if others else []
    return [other for other in others if other.operation.repo_id in records]


def queued_for(operation: Operation) -> list[PlannedChange]:
    """Return the changes to this operation's objects that wait to be committed, in the order applied."""
    waiting = Operation.write.has(RepoWrite.state == WriteState.QUEUED)
    others = [other for change in operation.changes for other in _on_same_object(change, waiting)]
    return sorted(filter(_is_to_be_written, others), key=lambda other: other.changed_at or operation.planned_at)


def _is_to_be_written(change: PlannedChange) -> bool:
    forecast = change.operation.forecast
    return forecast is not None and results.is_written(forecast.rows[change.operation.changes.index(change)])


def applied_to(cluster_id: int, identity: Identity, limit: int | None = None) -> list[PlannedChange]:
    """Return the changes that were applied to an object, the latest first."""
    namesakes = _applied(Operation.cluster_id == cluster_id, identity).order_by(
        PlannedChange.changed_at.desc(), PlannedChange.id.desc()
    )
    return [change for change in session.scalars(namesakes.limit(limit)) if change.identity == identity]


def adopted_objects(cluster_id: int) -> set[Identity]:
    """Return the objects that were adopted from drift, whole or in part."""
    adoptions = (Operation.cluster_id == cluster_id) & (Operation.purpose == Purpose.ADOPTION)
    changes = select(PlannedChange).filter_by(result=Result.APPLIED).join(Operation).where(adoptions)
    return {change.identity for change in session.scalars(changes)}


def recently_created_or_deleted(cluster_id: int, repo_ids: list[int], before: datetime) -> list[PlannedChange]:
    """Return the creations and deletions that were reflected to these repos, as long as their plans are kept whole."""
    changes = select(PlannedChange).filter_by(cleared=False).where(PlannedChange.verb != "update").join(Operation)
    changes = changes.filter_by(cluster_id=cluster_id).where(
        Operation.repo_id.in_(repo_ids), Operation.finished_at < before
    )
    found = session.scalars(changes.options(contains_eager(PlannedChange.operation).selectinload(Operation.changes)))
    return [change for change in found if change.is_reflected]


def _on_same_object(change: PlannedChange, condition: ColumnElement[bool]) -> list[PlannedChange]:
    records = select(Cluster.id).filter_by(server=change.operation.cluster.server)
    wanted = _applied(Operation.cluster_id.in_(records), change.identity).where(condition)
    namesakes = session.scalars(wanted.order_by(PlannedChange.changed_at, PlannedChange.id))
    return [other for other in namesakes if other is not change and other.identity == change.identity]


def _applied(in_cluster: ColumnElement[bool], identity: Identity) -> Select[PlannedChange]:
    """Return the query for applied changes to this kind and name, in whichever API group."""
    return (
        select(PlannedChange)
        .filter_by(name=identity.name, namespace=identity.namespace, kind=identity.kind, result=Result.APPLIED)
        .join(Operation)
        .where(in_cluster)
    )
