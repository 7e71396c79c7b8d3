"""Finding an operation, and what every action on one must check."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from flask_babel import gettext as _
from sqlalchemy import bindparam, select
from sqlalchemy.orm import joinedload
from sqlalchemy.orm.exc import StaleDataError

from app.accounts.models import User
from app.clusters import grants
from app.messages import Message
from app.operations import basis, durations
from app.operations.lifecycle import AWAITING, Status, move
from app.operations.models import Operation, PlannedChange
from app.platform import audit
from app.platform.db import now, session
from app.platform.errors import Conflict, Forbidden, NotFound
from app.repos.models import Repo

P = ParamSpec("P")
T = TypeVar("T")

# Built once, since cards and scripts poll.
_WITH_ID = Operation.id == bindparam("id")
_STAGE = select(Operation.version, Operation.status, Operation.apply_now_from).where(_WITH_ID)
_WHOLE = (
    select(Operation)
    .where(_WITH_ID)
    .options(joinedload(Operation.cluster), joinedload(Operation.changes).undefer(PlannedChange.diff))
)


def find(operation_id: int) -> Operation | None:
    return session.scalars(_WHOLE, {"id": operation_id}).unique().one_or_none()


def get(operation_id: int, user: User) -> Operation:
    operation = find(operation_id)
    if operation is None:
        raise NotFound(_("There is no such operation."))
    granted = grants.namespaces(user, operation.cluster)
    if granted is not None and any(change.namespace not in granted for change in operation.changes):
        raise Forbidden(_("This operation lies outside your grants. Ask an admin."))
    notice_if_stale(operation)
    return operation


def repo_of(operation: Operation) -> Repo | None:
    """Return the repo that its card names, if that still has a record."""
    return session.get(Repo, operation.named_repo_id) if operation.named_repo_id else None


def repo_detail(operation: Operation) -> dict[str, str]:
    """Return that repo's name, for the audit trail."""
    return {"repo": repo.name} if (repo := repo_of(operation)) else {}


def stage(version: int, status: Status, apply_now_from: datetime | None) -> str:
    """Return a token that changes whenever the card would."""
    return f"{version}-{status is Status.PLANNING and apply_now_from is not None and apply_now_from <= now():d}"


def is_still_at(operation_id: int, seen: str) -> bool:
    """Return whether the card is unchanged. Anyone who is logged in may ask, since that tells nothing new."""
    row = session.connection().execute(_STAGE, {"id": operation_id}).first()
    return row is not None and stage(*row) == seen


def require_write(user: User, operation: Operation) -> None:
    for change in operation.changes:
        grants.require_write(user, operation.cluster, change.identity)


def notice_if_stale(operation: Operation) -> None:
    if operation.status in AWAITING and (why := basis.why_stale(operation)):
        with suppress(Conflict), committing():
            make_stale(operation, why)


def make_stale(operation: Operation, why: Message) -> None:
    move(operation, Status.STALE)
    operation.problem, operation.apply, operation.write = why, None, None  # an approval came to nothing
    record(None, "operation.stale", operation, why=why.key.partition(".")[2])


def again_if_forecast_arrives(
    action: Callable[Concatenate[User, Operation, P], T],
) -> Callable[Concatenate[User, Operation, P], T]:
    """Repeat an action that conflicted only with the forecast being stored, which is nobody else's change."""

    @wraps(action)
    def act(actor: User, operation: Operation, /, *args: P.args, **kwargs: P.kwargs) -> T:
        plan = operation.plan_id if operation.status is Status.PLANNING else None
        try:
            return action(actor, operation, *args, **kwargs)
        except Conflict:
            session.rollback()
            if plan is None or operation.plan_id != plan or operation.status not in (Status.PLANNED, Status.INVALID):
                raise
        return action(actor, operation, *args, **kwargs)

    return act


@again_if_forecast_arrives
def discard(actor: User, operation: Operation) -> None:
    require_write(actor, operation)
    if not operation.can_replan:
        raise Conflict(_("This operation is approved or discarded already."))
    with committing():
        mark_discarded(actor, operation)


def mark_discarded(actor: User, operation: Operation) -> None:
    move(operation, Status.DISCARDED)
    if operation.apply:
        operation.apply.check_at = None
    record(actor, "operation.discarded", operation)


@contextmanager
def committing() -> Iterator[None]:
    """Commits what the block did, unless someone else changed the operation since it was read."""
    try:
        yield
        session.commit()
    except StaleDataError:
        session.rollback()
        raise Conflict(_("Someone else changed this operation just now. Look at its card again.")) from None


def record(actor: User | None, action: str, operation: Operation, **details: object) -> None:
    audit.record(actor, action, operation.cluster.name, operation=operation.id, **details)


def boxes(operation: Operation) -> dict[str, object]:
    """Return the state of the card's boxes and its time limit, for the audit trail."""
    said: dict[str, object] = {}
    if operation.reflect is not None:
        said |= {name: getattr(operation, name) for name in ("reflect", "reflect_origin", "remove_overlay")}
    if operation.time_limit:
        said["duration"] = durations.to_text(operation.time_limit.seconds)
    return said
