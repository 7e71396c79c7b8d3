"""Takes a repo's applied operations to git, in the order applied, under one lock for the remote and branch."""

from datetime import datetime, timedelta

import structlog
from sqlalchemy import select
from sqlalchemy.orm import selectinload
from sqlalchemy.orm.exc import StaleDataError

from app.adapters.git import GitError, LostRace
from app.messages import Failure, Message
from app.operations import service
from app.operations.commit import delivery, reread
from app.operations.lifecycle import Status, WriteState
from app.operations.models import Operation, RepoWrite
from app.operations.outcomes import write_of
from app.operations.proposals import branches, merges, pull_requests
from app.platform import leases
from app.platform.db import now, session
from app.platform.queue import enqueue_now
from app.repos import connection
from app.repos.models import Repo
from app.repos.service import records_of_remote

RETRY_AFTER = (2, 4, 8)  # seconds, for faults that may pass
RACE_FOR = timedelta(minutes=5)  # after approval, lost races do not count as tries
BATCH = 50

log = structlog.get_logger()


def lease_name(repo: Repo) -> str:
    return f"reflect:{'/'.join(repo.place)}:{repo.branch}"


def reflect_waiting(repo_id: int) -> None:
    """Commit what waits for this repo, with one push, so that a busy repo never holds a worker for long."""
    repo = session.get(Repo, repo_id)
    with leases.held(lease_name(repo) if repo else f"reflect:{repo_id}") as held:
        if not held:
            return
        waiting = _waiting(repo_id)
        if held.is_hopeless:
            _set_back(waiting[:1], Message("render_failed.deaths"), may_pass=False)
        elif _is_due(waiting):  # after two deaths one at a time, so that only the operation at fault is given up
            _reflect_next(repo, waiting[: 1 if held.deaths > 1 else BATCH], waiting)
    for record in records_of_remote(repo_id):
        if _is_due(_waiting(record)):  # also an operation whose own job found the lease taken
            enqueue_now("jobs.operations.reflect", record)
    # Outside the lease, since a provider or a cluster may be slow to answer.
    pull_requests.follow_those_of(waiting)
    reread.finish_all(waiting)


def _is_due(waiting: list[Operation]) -> bool:
    return any(moment and moment <= now() for moment in (write_of(operation).attempt_at for operation in waiting))


def _is_queued(operation: Operation) -> bool:
    return write_of(operation).state is WriteState.QUEUED


def _waiting(repo_id: int) -> list[Operation]:
    """Return the queued operations in order, less those that must wait for an earlier one on the same object.

    That one is still being applied, or waits under another record of the remote.
    """
    session.expire_all()
    under_way = select(Operation).where(Operation.status.in_((Status.APPLYING, Status.REFLECTING)))
    under_way = under_way.where(Operation.write.has(RepoWrite.state.in_((WriteState.PENDING, WriteState.QUEUED))))
    ready, blocked = [], set[object]()
    under_way = under_way.where(Operation.repo_id.in_(records_of_remote(repo_id)))
    found = session.scalars(under_way.options(selectinload(Operation.changes)))
    for operation in sorted(found, key=_first_write):
        objects = {(operation.cluster.server, change.identity) for change in operation.changes}
        if operation.status is Status.APPLYING or operation.repo_id != repo_id or objects & blocked:
            blocked |= objects
        else:
            ready.append(operation)
    return ready


def _first_write(operation: Operation) -> datetime:
    """Return when it first wrote to the cluster. Of two approvals under way, the later one may write first."""
    return min((change.changed_at for change in operation.changes if change.changed_at), default=now())


def _reflect_next(repo: Repo | None, batch: list[Operation], waiting: list[Operation]) -> None:
    try:
        if repo is None:
            raise Failure("binding_changed")
        _deliver_next(repo, batch, waiting)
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


def _deliver_next(repo: Repo, batch: list[Operation], waiting: list[Operation]) -> None:
    if branches.waiting_in(*records_of_remote(repo.id)):
        touched = (branches.touching(each, each.forecast.files) for each in batch if each.forecast)
        pull_requests.read_states([other for others in touched for other in others])
        merges.look_for_merges(repo)
    mirror = connection.mirror(repo)
    delivery.deliver(mirror, repo, batch)
    for operation in filter(_is_queued, waiting):
        if write_of(operation).attempts:  # the queue moves, so its earlier waits do not count
            write_of(operation).attempts = 0
    session.commit()
    mirror.stand_by()


def _race_again(waiting: list[Operation], reason: Message) -> None:
    """Try again at once after a lost race, since nothing is wrong with a branch that is merely busy."""
    first = waiting[0]  # it has waited longest
    if _is_queued(first) and first.approved_at and now() - first.approved_at < RACE_FOR:
        write_of(first).delay, write_of(first).attempt_at = reason, now()
        session.commit()
    else:
        _set_back(waiting, reason, may_pass=True)


def _set_back(operations: list[Operation], reason: Message, *, may_pass: bool) -> None:
    """Postpone these operations after a failure, or give them up."""
    for operation in filter(_is_queued, operations):
        write = write_of(operation)
        if may_pass and write.attempt_at and write.attempt_at > now():
            continue  # it came along early, so this try does not count
        if may_pass and write.attempts < len(RETRY_AFTER):
            write.attempt_at = now() + timedelta(seconds=RETRY_AFTER[write.attempts])
            write.attempts, write.delay = write.attempts + 1, reason
            service.record(None, "operation.reflection_postponed", operation, reason=reason.code)
        else:
            delivery.give_up(operation, reason)
    session.commit()
