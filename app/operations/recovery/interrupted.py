"""Learns by reading what became of a write whose answer never came. Nothing is ever written again."""

from sqlalchemy import Connection, select, update
from sqlalchemy.orm.exc import StaleDataError

from app.clusters.connection import connect
from app.messages import Message
from app.operations import history, live, outcomes
from app.operations.apply import applying
from app.operations.lifecycle import ApplyState, Status, WriteState, move
from app.operations.models import Operation, PlannedChange, Purpose, RepoWrite, Result
from app.platform import leases
from app.platform.db import now, session


def recover(operation_id: int) -> None:
    """Finish the apply of an operation whose process died."""
    with leases.held(applying.lease_name(operation_id)) as held:
        operation = session.get(Operation, operation_id)
        if not held or operation is None or operation.status is not Status.APPLYING:
            return
        sent = [change for change in operation.changes if change.result is Result.SENDING]
        for change in sent:
            change.result = Result.UNKNOWN if held.is_hopeless else applying.result_by_reading(change)
        operation.problem = Message("interrupted")
        try:
            applying.finish(operation, in_doubt=any(change.result is not Result.APPLIED for change in sent))
        except StaleDataError:  # it was only slow, and has gone on
            session.rollback()


def recheck_unconfirmed_write(operation: Operation, *, is_settled: bool) -> None:
    """Read a failed apply's objects again. Until it `is_settled`, an old value proves nothing."""
    kube, news = connect(operation.cluster), False
    for change in operation.changes:
        # What a later operation wrote says nothing about this one.
        if change.changed_at is None or change.result is Result.APPLIED or history.later(change):
            continue
        position = live.position(change, live.read(kube, change))
        if position == "new":
            change.result, change.problem, news = Result.APPLIED, None, True
        elif position == "old" and is_settled and change.result is Result.UNKNOWN:
            change.result, news = Result.NOT_APPLIED, True
    if news:
        write = outcomes.write_of(operation)
        move(operation, Status.APPLYING)
        move(applying.record_of(operation), ApplyState.RUNNING)
        move(write, WriteState.PENDING)
        write.result = operation.finished_at = None
        applying.finish(operation)
    elif is_settled:
        applying.record_of(operation).check_at = None


def mark_unfinished_work_as_sent(connection: Connection) -> None:
    """Mark a restored backup's unfinished writes and pushes as sent, since they may have gone on after it was made."""
    under_way = RepoWrite.state.in_((WriteState.PENDING, WriteState.QUEUED))
    connection.execute(update(RepoWrite).where(under_way).values(is_sent=True))
    writing = select(Operation.id).filter_by(status=Status.APPLYING, purpose=Purpose.CHANGE)
    unsent = update(PlannedChange).where(PlannedChange.operation_id.in_(writing), PlannedChange.result.is_(None))
    connection.execute(unsent.values(result=Result.SENDING, changed_at=now()))
