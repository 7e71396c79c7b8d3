"""Takes a repo's applied operations to git, in the order applied, under one lock for the remote and branch."""

from datetime import datetime, timedelta
from itertools import takewhile

import structlog
from sqlalchemy import select
from sqlalchemy.orm import selectinload
from sqlalchemy.orm.exc import StaleDataError

from app.adapters.git import GitError, LostRace
from app.messages import Failure, Message
from app.operations import service
from app.operations.commit import delivery
from app.operations.models import Operation, Status
from app.operations.proposals import merges
from app.platform import leases
from app.platform.db import now, session
from app.platform.queue import enqueue_now
from app.repos import connection
from app.repos.models import Repo

RETRY_AFTER = (2, 4, 8)  # seconds, for faults that may pass
RACE_FOR = timedelta(minutes=5)  # after approval, lost races do not count as tries
BATCH = 50

log = structlog.get_logger()


def lease_name(repo: Repo) -> str:
    return f"reflect:{repo.remote}:{repo.branch}"


def reflect_waiting(repo_id: int) -> None:
    """One push, so that a busy repo holds up neither the job's time limit nor a worker that is told to stop."""
    repo = session.get(Repo, repo_id)
    with leases.held(lease_name(repo) if repo else f"reflect:{repo_id}") as held:
        if not held:
            return
        waiting = _waiting(repo_id)
        if held.is_hopeless:
            _set_back(waiting[:1], Message("render_failed.deaths"), may_pass=False)
        elif _is_due(waiting):  # after two deaths one at a time, so that only the operation at fault is given up
            _reflect_next(repo, waiting, most=1 if held.deaths > 1 else BATCH)
    if _is_due(_waiting(repo_id)):  # also an operation whose own job found the lock taken
        enqueue_now("jobs.operations.reflect", repo_id)


def _is_due(waiting: list[Operation]) -> bool:
    return any(operation.due_at and operation.due_at <= now() for operation in waiting)


def _waiting(repo_id: int) -> list[Operation]:
    """Leaves out those that must wait for an earlier operation on the same object, which is still being applied."""
    session.expire_all()
    under_way = select(Operation).where(Operation.status.in_((Status.APPLYING, Status.REFLECTING)))
    ready, blocked = [], set[object]()
    found = session.scalars(under_way.filter_by(repo_id=repo_id).options(selectinload(Operation.changes)))
    for operation in sorted(found, key=_first_write):
        objects = {(operation.cluster_id, change.identity) for change in operation.changes}
        if operation.status is Status.APPLYING or objects & blocked:
            blocked |= objects
        else:
            ready.append(operation)
    return ready


def _first_write(operation: Operation) -> datetime:
    """Not the time of approval: of two approvals under way, the later one may write first."""
    return min((change.changed_at for change in operation.changes if change.changed_at), default=now())


def _reflect_next(repo: Repo | None, waiting: list[Operation], most: int) -> None:
    try:
        if repo is None:
            raise Failure("binding_changed")
        _deliver_next(repo, waiting, most)
    except StaleDataError:  # this worker stalled for so long that another took over
        session.rollback()
    except LostRace as race:
        session.rollback()
        _race_again(waiting, race.message)
    except Failure as failure:
        session.rollback()
        may_pass = isinstance(failure, GitError) and failure.passing
        # A refusal that will not pass may be of the first operation alone, so the others get their own turn.
        _set_back(waiting if may_pass else waiting[:1], failure.message, may_pass=may_pass)
    except Exception:  # an operation must end in a true state even so
        session.rollback()
        log.exception("reflection failed")
        _set_back(waiting, Message("render_failed.fault"), may_pass=True)


def _deliver_next(repo: Repo, waiting: list[Operation], most: int) -> None:
    merges.look_for_merges(repo)
    branch = delivery.branch_for(waiting[0], repo)
    batch = [waiting[0], *takewhile(lambda other: delivery.branch_for(other, repo) == branch, waiting[1:most])]
    mirror = connection.mirror(repo)
    delivery.deliver(mirror, repo, branch, batch)
    for operation in waiting:
        if operation.status is Status.REFLECTING:
            operation.attempts = 0  # the queue moves, so its earlier waits do not count
    session.commit()
    mirror.stand_by()


def _race_again(waiting: list[Operation], reason: Message) -> None:
    """Nothing is wrong with a branch that is merely busy. The first in the queue has waited longest."""
    first = waiting[0]
    if first.status is Status.REFLECTING and first.approved_at and now() - first.approved_at < RACE_FOR:
        first.problem, first.due_at = reason, now()
        session.commit()
    else:
        _set_back(waiting, reason, may_pass=True)


def _set_back(operations: list[Operation], reason: Message, *, may_pass: bool) -> None:
    for operation in operations:
        if operation.status is not Status.REFLECTING:
            continue
        if may_pass and operation.due_at and operation.due_at > now():
            continue  # it came along early, so this try does not count
        if may_pass and operation.attempts < len(RETRY_AFTER):
            operation.due_at = now() + timedelta(seconds=RETRY_AFTER[operation.attempts])
            operation.attempts, operation.problem = operation.attempts + 1, reason
            service.record(None, "operation.reflection_postponed", operation, reason=reason.code)
        else:
            delivery.give_up(operation, reason.leading_to(delivery.UNCONFIRMED) if operation.commit else reason)
    session.commit()
