"""Temporary changes. When the time is up Yeke plans the revert, and a person decides."""

from datetime import timedelta

import structlog
from flask_babel import gettext as _
from sqlalchemy import false, select
from sqlalchemy.exc import OperationalError

from app.accounts.models import User
from app.operations import durations, notices, service
from app.operations.apply import approval
from app.operations.forms import Extension, Override
from app.operations.lifecycle import BUSY, FINISHED, Status
from app.operations.models import Operation, TimeLimit
from app.operations.plan import planning, reverts
from app.operations.wording import say
from app.platform.db import now, session
from app.platform.errors import Conflict, Forbidden, Invalid, Problem
from app.platform.queue import enqueue_now

log = structlog.get_logger()


def enqueue_expired() -> None:
    """Enqueue a job for each change whose time is up, so that one slow cluster holds up no other."""
    expired = select(TimeLimit.operation_id).where(TimeLimit.ends_at <= now(), TimeLimit.is_announced == false())
    expired = expired.where(TimeLimit.operation.has(Operation.cluster.has(removed_at=None)))
    for operation_id in session.scalars(expired).all():
        enqueue_now("jobs.operations.expire", operation_id, background=True)


def expire(operation_id: int) -> None:
    """Plan the revert in the planner's name, and announce that the time is up even if that plan cannot be made."""
    if not (limit := _unannounced(operation_id)):
        return
    origin = limit.operation
    try:
        revert = reverts.prepare(origin.creator, origin)
    except OperationalError:  # the database is away, and the next round comes back to it
        raise
    except Exception as error:  # the card's own "Plan a revert" tells a person why
        session.rollback()
        if not isinstance(error, Problem):
            log.exception("planning a revert failed")
        if not (limit := _unannounced(operation_id)):
            return
        revert = None
    limit.is_announced, limit.revert = True, revert
    try:
        with service.committing():
            service.record(None, "operation.time_up", origin, revert_planned=revert is not None)
            notices.of_time_up(origin, is_revert_planned=revert is not None)
            if revert:
                planning.store(origin.creator, revert, by_yeke=True)
    except Conflict:  # someone extended it meanwhile, or another worker was quicker
        return


def _unannounced(operation_id: int) -> TimeLimit | None:
    limit = session.get(TimeLimit, operation_id)
    return limit if limit and limit.is_up and not limit.is_announced and limit.operation.status in FINISHED else None


def extend(actor: User, operation: Operation, wish: Extension) -> None:
    """Let the change last for this long from now."""
    limit, ends_at = _running_limit(actor, operation, wish), now() + timedelta(seconds=wish.seconds)
    if why := planning.why_not_temporary(operation, ends_at - (operation.finished_at or now())):
        raise Invalid(**{"for": say(why)})
    with service.committing():
        _discard_revert(actor, limit)
        limit.ends_at, limit.is_announced, limit.revert = ends_at, False, None
        _record(actor, "operation.extended", operation, wish, duration=durations.to_text(wish.seconds))


def make_permanent(actor: User, operation: Operation, wish: Override) -> None:
    limit = _running_limit(actor, operation, wish)
    with service.committing():
        _discard_revert(actor, limit)
        operation.time_limit = None
        _record(actor, "operation.made_permanent", operation, wish)


def _running_limit(actor: User, operation: Operation, wish: Override) -> TimeLimit:
    """Return the limit if the actor may change it. The time was part of what was approved, so the same rule holds."""
    service.require_write(actor, operation)
    limit = operation.time_limit
    if limit is None or limit.ends_at is None:
        raise Conflict(_("This operation has no time limit that is running."))
    if operation.status in BUSY or (limit.revert and limit.revert.status is Status.APPLYING):
        raise Conflict(_("Yeke is still working on this operation or its revert. Try again in a moment."))
    if approval.needs_override(actor, operation) and not wish.override_reason:
        raise Forbidden(approval.second_person_needed())
    return limit


def _discard_revert(actor: User, limit: TimeLimit) -> None:
    if limit.revert and limit.revert.can_replan:
        service.mark_discarded(actor, limit.revert)


def _record(actor: User, action: str, operation: Operation, wish: Override, **details: str) -> None:
    service.record(actor, action, operation, **details)
    if approval.needs_override(actor, operation):
        service.record(actor, "operation.second_approver_overridden", operation, reason=wish.override_reason)
