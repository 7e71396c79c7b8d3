"""An approval names a digest, and counts once."""

from contextlib import suppress

from flask_babel import gettext as _
from sqlalchemy.orm.exc import StaleDataError

from app.accounts.models import User
from app.operations import service
from app.operations.apply import applying
from app.operations.forms import Approval
from app.operations.lifecycle import AWAITING, ApplyState, Status, WriteState, move
from app.operations.models import Apply, Operation, PlannedChange, RepoWrite
from app.operations.plan import cautions
from app.operations.wording import say
from app.platform import leases
from app.platform.db import now, session
from app.platform.errors import Conflict, Forbidden, Invalid


def approve(actor: User, operation: Operation, approval: Approval) -> None:
    """Approve and apply at once, in the caller's process, so that an apply never waits behind repo work."""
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


def to_confirm(operation: Operation) -> list[PlannedChange]:
    """Return the deletions that take other things along, and so are confirmed by name."""
    return [change for change in operation.changes if operation.applies and cautions.takes_typed_name(change)]


def _check(actor: User, operation: Operation, approval: Approval) -> None:
    service.require_write(actor, operation)
    if operation.status in (Status.STALE, Status.INVALID) and operation.problem:
        raise Conflict(say(operation.problem))
    if operation.status not in AWAITING:
        raise Conflict(_("This operation does not await approval."))
    if approval.digest not in (operation.digest, operation.apply_now_digest):
        raise Conflict(_("The plan has changed since you saw it. Read the card again before approving."))
    for change in to_confirm(operation) if operation.origin_id else ():  # elsewhere the request itself names it
        if change.name not in approval.confirm:
            raise Invalid(
                confirm=_("This revert deletes %(object)s. Give its name to confirm.", object=change.identity)
            )
    if needs_override(actor, operation) and not approval.override_reason:
        raise Forbidden(second_person_needed())


def second_person_needed() -> str:
    return str(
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
    override_reason = approval.override_reason if needs_override(actor, operation) else None
    operation.apply = Apply(approver=actor, approved_at=now(), digest=approval.digest, override_reason=override_reason)
    operation.write = RepoWrite(attempts=0, is_sent=False)
    move(operation, Status.APPLYING)
    move(operation.apply, ApplyState.RUNNING)
    move(operation.write, WriteState.PENDING)
    details = {"digest": approval.digest, "apply_now": approval.digest != operation.digest}
    service.record(actor, "operation.approved", operation, **details, **service.boxes(operation))
    if override_reason:
        service.record(actor, "operation.second_approver_overridden", operation, reason=override_reason)
