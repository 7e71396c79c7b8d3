"""Builds the repo half's result, with a row for each change, and records it with its audit event."""

from dataclasses import replace
from datetime import timedelta

from app.engine.reflection import Reflection, Row, State
from app.messages import Message, message
from app.operations import history, notices, results, service, settlement
from app.operations.lifecycle import Status, WriteState, move
from app.operations.models import Operation, PlannedChange, Purpose, RepoWrite
from app.platform.db import now
from app.platform.queue import enqueue

REREAD_PATIENCE = timedelta(seconds=10)  # then the worker that pushed is taken for dead, and another rereads


def row(change: PlannedChange, state: State, reason: Message | None) -> Row:
    return Row(*change.identity, change.verb, state, reason)


def without_repo_work(operation: Operation, state: State, reason: Message | None = None) -> Reflection:
    """Return a result in which every change that concerns the repo has this state."""
    rows = [_skipped(change) or row(change, state, reason) for change in operation.changes]
    if not operation.repo_changes:
        return Reflection(State.NOT_APPLICABLE, rows[0].reason, rows)
    return Reflection(state, reason, rows)


def with_skipped_rows(operation: Operation, found: Reflection) -> Reflection:
    """Add the rows of the changes that the engine was not asked about."""
    rows = iter(found.rows)
    return replace(found, rows=[_skipped(change) or next(rows) for change in operation.changes])


def _skipped(change: PlannedChange) -> Row | None:
    return row(change, State.NOT_APPLICABLE, change.skip_reason) if change.skip_reason else None


def write_of(operation: Operation) -> RepoWrite:
    """Return the write of an operation that is known to be approved."""
    if operation.write is None:
        raise LookupError(f"operation {operation.id} is not approved")
    return operation.write


def state_of(result: Reflection) -> WriteState:
    """Return the state of a write that has this result on the tracked branch."""
    is_written = result.state is not State.WRITE_FAILED and any(map(results.is_written, result.rows))
    return WriteState.WRITTEN if is_written else WriteState.UNWRITTEN


def record(
    operation: Operation, state: WriteState, result: Reflection, commit: str | None = None, *, reread: bool = False
) -> None:
    """Move the write to this state, in the caller's transaction.

    With `reread` the operation stays `reflecting` until the caller has read the cluster again and calls `finish`.
    """
    write = write_of(operation)
    move(write, state)
    write.commit, write.attempt_at, write.delay, operation.finished_at = commit, None, None, now()
    _set_result(operation, result)
    if reread and operation.status is Status.REFLECTING:
        write.check_at = now() + REREAD_PATIENCE
    else:
        finish(operation)


def finish(operation: Operation) -> None:
    """End an operation whose write has a result, and schedule what is left to check."""
    write = write_of(operation)
    if operation.status in (Status.APPLYING, Status.REFLECTING):
        move(operation, Status.DONE)
        operation.problem = None
    write.check_at = now() if write.state in (WriteState.WRITTEN, WriteState.UNCONFIRMED) else None
    if write.state is WriteState.WRITTEN:  # in the same transaction, so that no crash loses the hand-over
        enqueue("jobs.operations.recheck", operation.id)
        if any(change.commits_an_older_value for change in operation.changes):
            enqueue("jobs.drift.read_soon", operation.cluster_id, background=True)


def record_superseded(operation: Operation, changes: list[PlannedChange], reason: Message) -> None:
    """Say on a finished card that these changes will not be written any more."""
    if result := write_of(operation).result:
        rows = [
            row(change, State.WRITE_FAILED, reason) if change in changes else its
            for change, its in zip(operation.changes, result.rows, strict=True)
        ]
        _set_result(operation, replace(result, state=State.WRITE_FAILED, reason=reason, rows=rows))


def pass_on_absence(retry: Operation, found: Reflection) -> None:
    """Give a retry's "no counterpart" to its first card, which could not look."""
    origin = retry.origin if retry.purpose is Purpose.RETRY else None
    if origin is None or origin.outcome is None or origin.outcome.state is not State.WRITE_FAILED:
        return
    is_absent = len(found.rows) == len(origin.changes) and all(r.state is State.NO_COUNTERPART for r in found.rows)
    if is_absent and write_of(origin).state is WriteState.UNWRITTEN:
        _set_result(origin, Reflection(found.state, found.reason, found.rows))


def _set_result(operation: Operation, result: Reflection) -> None:
    write = write_of(operation)
    write.result = result
    for change, its in zip(operation.changes, result.rows, strict=True):
        if change.is_reflected or (change.verb == "delete" and its.state is State.NO_COUNTERPART):
            settlement.close(change)
    outcome = operation.outcome or result
    reason = outcome.reason.code if outcome.reason else None
    details = {"state": outcome.state, "reason": reason, "branch": write.branch, "commit": write.commit}
    service.record(None, "operation.reflection", operation, **details, **service.repo_detail(operation))
    notices.if_reflected(operation, outcome)
    notices.if_not_in_repo(operation, outcome)
    if not operation.applies:
        _pass_on(operation)


def _pass_on(later: Operation) -> None:
    """Mark as reflected the earlier changes whose values this retry or adoption has brought to the tracked branch."""
    brought: dict[Operation, dict[PlannedChange, Row]] = {}
    for change in later.changes:
        for earlier in history.brought_by(change) if change.is_reflected and change.row else ():
            brought.setdefault(earlier.operation, {})[earlier] = change.row or row(change, State.REFLECTED, None)
    reason = message("retried" if later.purpose is Purpose.RETRY else "adopted", operation=later.id)
    for operation, found in brought.items():
        write, theirs = write_of(operation), write_of(later)
        if write.result is None or write.state is WriteState.OVERTAKEN:
            continue
        pairs = zip(operation.changes, write.result.rows, strict=True)
        rows = [replace(found[c], verb=c.verb, reason=reason) if c in found else its for c, its in pairs]
        result = replace(write.result, rows=rows)
        if all(c.skip_reason or results.holds(its) for c, its in zip(operation.changes, rows, strict=True)):
            if write.state is WriteState.PROPOSED:
                continue  # the look for its merge will find it
            result = Reflection(State.REFLECTED, reason, rows)
            if write.state is not WriteState.WRITTEN:
                move(write, WriteState.WRITTEN)
                write.branch, write.commit, write.own_commit = theirs.branch, theirs.commit, theirs.own_commit
                write.check_at = None
                if later.cluster_id == operation.cluster_id:  # of the binding's repos, the one that has that commit
                    operation.repo_id = later.repo_id
        if write.state is not WriteState.PROPOSED:
            _set_result(operation, result)
