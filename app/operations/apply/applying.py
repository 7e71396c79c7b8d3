"""Writes an approved operation to the cluster: intent first, then the write, then its result."""

from contextlib import suppress
from datetime import timedelta

import structlog
from sqlalchemy import update
from sqlalchemy.orm.attributes import flag_modified
from sqlalchemy.orm.exc import StaleDataError

from app.accounts.models import User
from app.adapters.cluster import ClusterError, Kube, Refused, Unreachable
from app.clusters.connection import connect
from app.engine.reflection import Reflection, State
from app.kube import Obj
from app.messages import Failure, Message, message
from app.operations import history, live, notices, outcomes, results, service, settlement
from app.operations.apply import deletions
from app.operations.basis import Stale
from app.operations.commit import unwritten_rows
from app.operations.lifecycle import ApplyState, Status, WriteState, move
from app.operations.models import Apply, Operation, PlannedChange, Purpose, Result, TimeLimit
from app.operations.plan import cautions
from app.platform.db import now, session
from app.platform.queue import enqueue

_FAILED = (ApplyState.PARTIAL, ApplyState.NOT_APPLIED)

log = structlog.get_logger()


def lease_name(operation_id: int) -> str:
    return f"apply:{operation_id}"


def apply(approver: User, operation: Operation) -> None:
    """Apply an approved operation. If the database fails midway, the recorded intent is there for `recovery`."""
    try:
        try:
            if operation.applies:
                _apply_all(connect(operation.cluster, approver), operation)
            else:
                _check_repo_only(operation)
        except Failure as failure:
            operation.problem = failure.message
            if isinstance(failure, Stale) and not any(change.result is Result.APPLIED for change in operation.changes):
                _drop_approval(operation, failure.message)
                return
        finish(operation, in_doubt=any(change.result is Result.UNKNOWN for change in operation.changes))
    except StaleDataError:  # this process stalled for so long that it was taken for dead
        session.rollback()
        failed = update(Apply).filter_by(operation_id=operation.id).where(Apply.state.in_(_FAILED))
        session.execute(failed.values(check_at=now()))  # its last write may have come after recovery looked
        session.commit()


def _drop_approval(operation: Operation, why: Message) -> None:
    for change in operation.changes:
        change.result = Result.NOT_APPLIED
    service.make_stale(operation, why)
    session.commit()


def _apply_all(kube: Kube, operation: Operation) -> None:
    found = [_read_unmoved(kube, change) for change in operation.changes]  # all of them before any write
    deletions.require_as_shown(operation)
    for change, obj in zip(operation.changes, found, strict=True):
        try:
            _apply_one(kube, change, obj)
            change.result = Result.APPLIED
        except Failure as failure:
            change.result = Result.NOT_APPLIED
            if isinstance(failure, Unreachable) and failure.sent:  # it may yet land, so the old value proves nothing
                change.result = result_by_reading(change, if_old=Result.UNKNOWN)
            if change.result is not Result.APPLIED:
                change.problem = failure.message
                raise


def _apply_one(kube: Kube, change: PlannedChange, obj: Obj | None) -> None:
    for tries_left in reversed(range(live.CONFLICT_TRIES)):
        change.result, change.changed_at = Result.SENDING, now()
        flag_modified(change.operation, "status")  # fails the commit if recovery has taken the operation over
        session.commit()
        try:
            stored = live.write(kube, change, obj)
            change.created_uid = stored["metadata"]["uid"] if stored and change.verb == "create" else None
            return
        except Refused as refusal:
            if refusal.status not in (404, 409) or not tries_left:
                raise
        obj = _read_unmoved(kube, change)


def _read_unmoved(kube: Kube, change: PlannedChange) -> Obj | None:
    obj = live.read(kube, change)
    if live.has_moved(change, obj):
        raise Stale("stale.moved", object=change.identity)
    return obj


def result_by_reading(change: PlannedChange, if_old: Result = Result.NOT_APPLIED) -> Result:
    """Return what became of an unanswered write, as the live object tells."""
    try:
        position = live.position(change, live.read(connect(change.operation.cluster), change))
    except Failure:
        return Result.UNKNOWN
    except Exception:  # the operation must end even so
        log.exception("reading a change's result failed")
        return Result.UNKNOWN
    return {"new": Result.APPLIED, "old": if_old, "other": Result.UNKNOWN}[position]


def _check_repo_only(operation: Operation) -> None:
    """Check that a retry or an adoption still holds. A retry does even if a reconciler has undone the live change."""
    if operation.purpose is Purpose.RETRY:
        if reason := history.superseded(operation.changes):
            raise Stale("stale.superseded", **reason.params)
        with suppress(ClusterError):  # the repo can be written without the cluster
            for change in operation.changes:
                if cautions.moved_on(connect(operation.cluster), change) not in (None, change.warning):
                    raise Stale("stale.moved", object=change.identity)
    else:
        kube = connect(operation.cluster)
        for change in operation.changes:
            if live.position(change, live.read(kube, change)) != "new":
                raise Stale("stale.drift_moved", object=change.identity)
            change.changed_at = now()
    for change in operation.changes:
        change.result = Result.APPLIED


def finish(operation: Operation, *, in_doubt: bool = False) -> None:
    """Record how the apply ended, and go on to the repo. With `in_doubt`, the cluster is read again later."""
    apply = record_of(operation)
    for change in operation.changes:
        change.result = change.result or Result.NOT_APPLIED
        settlement.after_apply(change)
    found = {change.result for change in operation.changes}
    apply.check_at = now() if in_doubt else None
    _update_time_limits(operation, found)
    if found == {Result.APPLIED}:
        move(apply, ApplyState.APPLIED)
        _record("operation.applied", operation)
        notices.applied(operation)
        _go_on_to_the_repo(operation)
    else:
        move(apply, ApplyState.NOT_APPLIED if found == {Result.NOT_APPLIED} else ApplyState.PARTIAL)
        move(operation, Status.APPLY_FAILED)
        _record("operation.apply_failed", operation)
        outcomes.record(operation, WriteState.UNWRITTEN, _after_failure(operation))
    session.commit()


def _update_time_limits(operation: Operation, found: set[Result | None]) -> None:
    """Start a temporary change's time, and end that of a temporary change which this one has reverted."""
    if limit := operation.time_limit:
        ends_at = limit.ends_at or now() + timedelta(seconds=limit.seconds)
        limit.ends_at = None if found == {Result.NOT_APPLIED} else ends_at
    if operation.applies and operation.origin and history.is_wholly_reverted(operation.origin, operation):
        ended = update(TimeLimit).filter_by(operation_id=operation.origin_id)
        session.execute(ended.values(ends_at=None, version=TimeLimit.version + 1))  # whatever its version is


def record_of(operation: Operation) -> Apply:
    """Return the apply of an operation that is known to be approved."""
    if operation.apply is None:
        raise LookupError(f"operation {operation.id} is not approved")
    return operation.apply


def _record(action: str, operation: Operation) -> None:
    if operation.applies:
        by_object = {str(change.identity): change.result for change in operation.changes}
        service.record(operation.approver, action, operation, results=by_object)


def _go_on_to_the_repo(operation: Operation) -> None:
    forecast, write = operation.forecast, outcomes.write_of(operation)
    if forecast is None or not record_of(operation).includes_repo_diff:
        operation.forecast = None  # if one arrived, it was not what was approved
        unplanned = outcomes.without_repo_work(operation, State.WRITE_FAILED, Message("not_planned"))
        outcomes.record(operation, WriteState.UNWRITTEN, unplanned)
        return
    write.branch = operation.proposal_branch or operation.tracked_branch
    if (results.is_for_the_repo(forecast) or unwritten_rows.is_due(forecast)) and operation.repo_id:
        move(operation, Status.REFLECTING)
        move(write, WriteState.QUEUED)
        operation.problem, write.attempt_at = None, now()
        enqueue("jobs.operations.reflect", operation.repo_id)
    else:
        outcomes.record(operation, WriteState.UNWRITTEN, forecast)


def _after_failure(operation: Operation) -> Reflection:
    outcomes.write_of(operation).branch = None
    if record_of(operation).state is ApplyState.NOT_APPLIED:
        return outcomes.without_repo_work(operation, State.NOT_APPLICABLE, message("not_applied"))
    if not operation.reflect and operation.forecast:
        return operation.forecast
    return outcomes.without_repo_work(operation, State.WRITE_FAILED, Message("partial_apply"))
