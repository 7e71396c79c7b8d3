"""Follows up on a finished operation, ever more rarely, for up to a day.

What is left to do may be a write or a push in doubt, or handing a reflected change over and seeing whether it lasted.
"""

from datetime import datetime, timedelta

from sqlalchemy import select, union, update

from app.messages import Failure
from app.operations import notices, outcomes, service
from app.operations.commit import delivery, handover, reread
from app.operations.lifecycle import Status, WriteState
from app.operations.models import Apply, Operation, RepoWrite
from app.operations.recovery import interrupted
from app.platform.db import now, session
from app.platform.errors import Conflict
from app.repos import connection
from app.repos.models import Repo

IN_FLIGHT = timedelta(minutes=2)  # for so long, what was sent may still land
SELF_HEAL = timedelta(seconds=5)  # by then a self-healing reconciler without the commit has undone the change
LOOK_FOR = timedelta(days=1)
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=2), timedelta(minutes=5)


def due() -> list[int]:
    """Return the operations whose apply or write is to be looked at now."""
    records = (select(kind.operation_id).where(kind.check_at <= now()) for kind in (Apply, RepoWrite))
    return list(session.scalars(union(*records)))


def recheck(operation_id: int) -> None:
    operation = session.get(Operation, operation_id, populate_existing=True)
    if operation is None or operation.finished_at is None:
        return
    record = operation.apply if operation.status is Status.APPLY_FAILED else operation.write
    age = now() - operation.finished_at
    pause = min(max(age / 2, SHORTEST_PAUSE), LONGEST_PAUSE)
    if record is None or not _claim(record, now() + pause if age < LOOK_FOR else None):
        return
    try:
        with service.committing():
            if isinstance(record, Apply):
                interrupted.recheck_unconfirmed_write(operation, is_settled=age > IN_FLIGHT)
            elif operation.status is Status.REFLECTING:
                reread.finish_all([operation])
            elif record.state is WriteState.WRITTEN:
                _follow_reflection(operation, age)
            elif record.state is WriteState.UNCONFIRMED:
                _look_for_commit(operation, is_settled=age > IN_FLIGHT)
    except (Conflict, Failure):  # the next look is set
        session.rollback()


def _claim(record: Apply | RepoWrite, next_look: datetime | None) -> bool:
    """Set the next look before this one, so that one worker looks and a crash only postpones. The version stays."""
    kind = type(record)
    unclaimed = update(kind).where(kind.operation_id == record.operation_id, kind.check_at <= now())
    claimed = session.scalar(unclaimed.values(check_at=next_look).returning(kind.operation_id))
    session.commit()
    return claimed is not None


def _follow_reflection(operation: Operation, age: timedelta) -> None:
    is_handed_over = handover.after_reflection(operation)
    if SELF_HEAL <= age < IN_FLIGHT:
        reread.note_if_undone(operation)
    if is_handed_over:
        outcomes.write_of(operation).check_at = now() + SELF_HEAL - age if age < SELF_HEAL else None


def _look_for_commit(operation: Operation, *, is_settled: bool) -> None:
    repo = session.get(Repo, operation.repo_id)
    if repo is None or repo.version != operation.basis["repo"]:  # the remote that it went to is out of reach
        outcomes.write_of(operation).check_at = None
    elif delivery.confirm(connection.mirror(repo), repo, operation):
        outcomes.write_of(operation).result = reread.with_notes(operation)
        notices.if_undone(operation)
    elif is_settled:
        delivery.rule_out(operation)
