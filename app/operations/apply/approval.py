"""An approval names a digest, and counts once."""

from contextlib import suppress

from flask_babel import gettext as _
from sqlalchemy.orm.exc import StaleDataError

from app.accounts.models import User
from app.operations import service
from app.operations.apply import applying
from app.operations.forms import Approval
from app.operations.models import AWAITING, Operation, Status
from app.operations.wording import say
from app.platform import leases
from app.platform.db import now, session
from app.platform.errors import Conflict, Forbidden


def approve(actor: User, operation: Operation, approval: Approval) -> None:
    """Applies at once, in the caller's process, so that an apply never waits behind repo work."""
    _check(actor, operation, approval)
    with leases.held(applying.lease_name(operation.id)) as held:
        if not held:
            raise Conflict(_("Someone else is approving this operation."))
        _claim(actor, operation, approval)
        applying.apply(actor, operation)
    if operation.status is Status.STALE and operation.problem:
        raise Conflict(say(operation.problem))


def needs_override(user: User, operation: Operation) -> bool:
    return operation.cluster.second_approver and user.id in operation.planner_ids


def _check(actor: User, operation: Operation, approval: Approval) -> None:
    service.require_write(actor, operation)
    if operation.status in (Status.STALE, Status.INVALID) and operation.problem:
        raise Conflict(say(operation.problem))
    if operation.status not in AWAITING:
        raise Conflict(_("This operation does not await approval."))
    if approval.digest not in (operation.digest, operation.apply_now_digest):
        raise Conflict(_("The plan has changed since you saw it. Read the card again before approving."))
    if needs_override(actor, operation) and not approval.override_reason:
        raise Forbidden(
            _("This cluster needs an approver who did not plan the change. In an emergency, give a reason to override.")
        )


def _claim(actor: User, operation: Operation, approval: Approval) -> None:
    with suppress(StaleDataError):
        _mark(actor, operation, approval)
        session.commit()
        return
    session.rollback()  # the repo half may just have arrived, which leaves "Apply now" valid
    _check(actor, operation, approval)
    with service.committing():
        _mark(actor, operation, approval)


def _mark(actor: User, operation: Operation, approval: Approval) -> None:
    operation.status, operation.approver, operation.approved_at = Status.APPLYING, actor, now()
    operation.approved_digest = approval.digest
    details = {"digest": approval.digest, "apply_now": approval.digest != operation.digest}
    service.record(actor, "operation.approved", operation, **details, **service.boxes(operation))
    if needs_override(actor, operation):
        service.record(actor, "operation.second_approver_overridden", operation, reason=approval.override_reason)
