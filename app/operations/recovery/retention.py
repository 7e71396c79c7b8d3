"""Clears the objects that plans hold. A card keeps its diffs, so it still opens."""

from datetime import timedelta

from sqlalchemy import ColumnElement, false, func, select
from sqlalchemy.orm.attributes import flag_modified

from app.kube import masked, masked_pair
from app.operations import service
from app.operations.lifecycle import BUSY, Status, WriteState, move
from app.operations.models import Operation, PlannedChange, RepoWrite, TimeLimit
from app.platform.db import now, session

KEEP_OBJECTS = timedelta(days=30)  # for a revert; longer while a change is missing from the repo, or temporary
KEEP_SECRETS = timedelta(days=1)
BATCH = 100

_IS_SECRET = (PlannedChange.kind == "Secret") & (PlannedChange.api_version == "v1")


def clear_old() -> None:
    while changes := _due():
        with service.committing():
            for change in changes:
                _clear(change)


def _due() -> list[PlannedChange]:
    needed = PlannedChange.unreflected | Operation.write.has(RepoWrite.state == WriteState.PROPOSED)
    needed |= Operation.time_limit.has(TimeLimit.ends_at.is_not(None))
    held = select(PlannedChange).join(Operation).where(PlannedChange.cleared == false(), Operation.status.not_in(BUSY))
    old = (_IS_SECRET & _older_than(KEEP_SECRETS)) | (~needed & _older_than(KEEP_OBJECTS))
    return list(session.scalars(held.where(old).limit(BATCH)))


def _older_than(age: timedelta) -> ColumnElement[bool]:
    return func.coalesce(Operation.finished_at, Operation.planned_at) < now() - age


def _clear(change: PlannedChange) -> None:
    operation = change.operation
    if operation.status in (Status.PLANNED, Status.STALE, Status.INVALID):  # it cannot be planned again
        move(operation, Status.DISCARDED)
        service.record(None, "operation.discarded", operation)
    flag_modified(operation, "status")  # so that its version guards against a replan at this moment
    change.requests, change.cleared = None, True
    if change.unreflected or operation.proposed:  # a Secret whose deletion must still reach the repo, say
        change.before, change.after = masked_pair(change.before, change.after)
        change.expected = change.expected and masked(change.expected)
    else:
        change.before = change.after = change.expected = change.schema = None
