"""Writes an approved operation to the cluster: intent first, then the write, then its result."""

import structlog
from sqlalchemy import update
from sqlalchemy.orm.attributes import flag_modified
from sqlalchemy.orm.exc import StaleDataError

from app.accounts.models import User
from app.adapters.cluster import Kube, Refused, Unreachable
from app.clusters.connection import connect
from app.engine.reflection import Reflection, State
from app.kube import Obj
from app.messages import Failure, Message, message
from app.operations import history, live, outcomes, service
from app.operations.apply import deletions
from app.operations.commit import unwritten_rows
from app.operations.models import Operation, PlannedChange, Purpose, Result, Status
from app.operations.plan import repo_only
from app.operations.plan.dry_run import CONFLICT_TRIES
from app.platform.db import now, session
from app.platform.queue import enqueue

log = structlog.get_logger()


def lease_name(operation_id: int) -> str:
    return f"apply:{operation_id}"


def apply(approver: User, operation: Operation) -> None:
    """If the database fails midway, the recorded intent is there for `recovery`."""
    try:
        _attempt(approver, operation)
        finish(operation, in_doubt=any(change.result is Result.UNKNOWN for change in operation.changes))
    except StaleDataError:  # this process stalled for so long that it was taken for dead
        session.rollback()
        failed = update(Operation).filter_by(id=operation.id, status=Status.APPLY_FAILED)
        session.execute(failed.values(due_at=now()))  # its last write may have come after recovery looked
        session.commit()


def _attempt(approver: User, operation: Operation) -> None:
    try:
        if operation.applies:
            _apply_all(connect(operation.cluster, approver), operation)
        else:
            _check_repo_only(operation)
    except Failure as failure:
        operation.problem = failure.message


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
    for tries_left in reversed(range(CONFLICT_TRIES)):
        change.result, change.changed_at = Result.SENDING, now()
        flag_modified(change.operation, "status")  # fails the commit if recovery has taken the operation over
        session.commit()
        try:
            live.write(kube, change, obj)
            return
        except Refused as refusal:
            if refusal.status not in (404, 409) or not tries_left:
                raise
        obj = _read_unmoved(kube, change)


def _read_unmoved(kube: Kube, change: PlannedChange) -> Obj | None:
    obj = live.read(kube, change)
    if live.has_moved(change, obj):
        raise Failure("stale.moved", object=change.identity)
    return obj


def result_by_reading(change: PlannedChange, if_old: Result = Result.NOT_APPLIED) -> Result:
    try:
        position = live.position(change, live.read(connect(change.operation.cluster), change))
    except Failure:
        return Result.UNKNOWN
    except Exception:  # the operation must end even so
        log.exception("reading a change's result failed")
        return Result.UNKNOWN
    return {"new": Result.APPLIED, "old": if_old, "other": Result.UNKNOWN}[position]


def _check_repo_only(operation: Operation) -> None:
    """A retry holds even if a reconciler has undone the live change, but an adoption is of what is live now."""
    if operation.purpose is Purpose.RETRY:
        if reason := repo_only.superseded(operation.changes):
            raise Failure("stale.superseded", **reason.params)
    else:
        kube = connect(operation.cluster)
        for change in operation.changes:
            if live.position(change, live.read(kube, change)) != "new":
                raise Failure("stale.drift_moved", object=change.identity)
            change.changed_at = now()
    for change in operation.changes:
        change.result = Result.APPLIED


def finish(operation: Operation, *, in_doubt: bool = False) -> None:
    """`in_doubt` has the cluster read again later."""
    for change in operation.changes:
        change.result = change.result or Result.NOT_APPLIED
        change.unreflected = change.result is not Result.NOT_APPLIED and not change.aside
        if change.result is Result.APPLIED:
            history.supersede_earlier(change)
    results = {change.result for change in operation.changes}
    if results == {Result.NOT_APPLIED} and operation.problem and operation.problem.code == "stale":
        service.make_stale(operation, operation.problem)
    elif results == {Result.APPLIED}:
        _record("operation.applied", operation)
        _go_on_to_the_repo(operation)
    else:
        operation.status = Status.APPLY_FAILED
        _record("operation.apply_failed", operation)
        outcomes.record(operation, _after_failure(operation, nothing_applied=results == {Result.NOT_APPLIED}))
        operation.due_at = now() if in_doubt else None
    session.commit()


def _record(action: str, operation: Operation) -> None:
    if operation.applies:
        results = {str(change.identity): change.result for change in operation.changes}
        service.record(operation.approver, action, operation, results=results)


def _go_on_to_the_repo(operation: Operation) -> None:
    forecast = operation.forecast
    if forecast is None or operation.approved_digest != operation.digest:
        operation.forecast = operation.branch = None  # if one arrived, it was not what was approved
        outcomes.record(operation, outcomes.without_repo_work(operation, State.WRITE_FAILED, Message("not_planned")))
    elif (outcomes.is_for_the_repo(forecast) or unwritten_rows.is_due(forecast)) and operation.repo_id:
        operation.status, operation.problem, operation.due_at = Status.REFLECTING, None, now()
        enqueue("jobs.operations.reflect", operation.repo_id)
    else:
        outcomes.record(operation, forecast)


def _after_failure(operation: Operation, *, nothing_applied: bool) -> Reflection:
    operation.branch = None
    if nothing_applied:
        return outcomes.without_repo_work(operation, State.NOT_APPLICABLE, message("not_applied"))
    if not operation.box and operation.forecast:
        return operation.forecast
    return outcomes.without_repo_work(operation, State.WRITE_FAILED, Message("partial_apply"))
