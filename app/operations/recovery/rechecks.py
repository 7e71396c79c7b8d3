"""Follows up on a finished operation, ever more rarely, for up to a day.

What is left to do may be a write or a push in doubt, or handing a reflected change over and seeing whether it lasted.
"""

from datetime import datetime, timedelta

from sqlalchemy import select, update

from app.messages import Failure
from app.operations import outcomes, service
from app.operations.commit import delivery, handover
from app.operations.models import Operation, Status
from app.operations.recovery import interrupted
from app.platform.db import now, session
from app.platform.errors import Conflict
from app.repos import connection
from app.repos.models import Repo

IN_FLIGHT = timedelta(minutes=2)  # for so long, what was sent may still land
SELF_HEAL = timedelta(seconds=5)  # by then a self-healing reconciler without the commit has undone the change
LOOK_FOR = timedelta(days=1)
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=2), timedelta(minutes=5)

_ENDED = Operation.status.in_((Status.DONE, Status.APPLY_FAILED))


def due() -> list[int]:
    return list(session.scalars(select(Operation.id).where(_ENDED, Operation.due_at <= now())))


def look_again(operation_id: int) -> None:
    operation = session.scalar(select(Operation).where(Operation.id == operation_id, _ENDED, Operation.due_at <= now()))
    if operation is None or operation.finished_at is None:
        return
    age = now() - operation.finished_at
    pause = min(max(age / 2, SHORTEST_PAUSE), LONGEST_PAUSE)
    if not _set_next_look(operation, now() + pause if age < LOOK_FOR else None):
        return
    try:
        with service.committing():
            if operation.status is Status.APPLY_FAILED:
                interrupted.look_again(operation, is_settled=age > IN_FLIGHT)
            elif outcomes.has_reached_git(operation):
                _follow_reflection(operation, age)
            else:
                _look_for_commit(operation, is_settled=age > IN_FLIGHT)
    except (Conflict, Failure):  # the next look is set
        session.rollback()


def _set_next_look(operation: Operation, moment: datetime | None) -> bool:
    """Before looking, so that one worker looks and a crash only postpones. The card's version stays."""
    unclaimed = update(Operation).filter_by(id=operation.id, due_at=operation.due_at)
    claimed = session.scalar(unclaimed.values(due_at=moment).returning(Operation.id))
    session.commit()
    return claimed is not None


def _follow_reflection(operation: Operation, age: timedelta) -> None:
    is_handed_over = handover.after_reflection(operation)
    if SELF_HEAL <= age < IN_FLIGHT:
        delivery.note_if_undone(operation)
    if is_handed_over:
        operation.due_at = now() + SELF_HEAL - age if age < SELF_HEAL else None


def _look_for_commit(operation: Operation, *, is_settled: bool) -> None:
    repo = session.get(Repo, operation.repo_id)
    if repo is None or repo.version != operation.basis["repo"]:  # the remote that it went to is out of reach
        operation.due_at = None
    elif not delivery.confirm(connection.mirror(repo), repo, operation) and is_settled:
        delivery.rule_out(operation)
