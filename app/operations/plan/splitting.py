"""Splits a plan whose edits fall in several repos into one plan for each."""

from flask_babel import gettext as _

from app.accounts.models import User
from app.operations import service
from app.operations.models import Operation, PlannedChange
from app.operations.plan import planning
from app.operations.summary import changes_by_repo
from app.platform.errors import Conflict

_COPIED = (
    *("verb", "api_version", "kind", "namespace", "name", "requests", "before", "after", "expected", "schema"),
    *("paths", "diff", "undeclared_paths", "changed_at", "place"),
)


def split(actor: User, operation: Operation) -> list[Operation]:
    """Return the new plans. The first repo's changes stay in this one, with those that write nothing."""
    service.require_write(actor, operation)
    if not (moved := changes_by_repo(operation)[1:]):
        raise Conflict(_("This plan does not span several repos, so there is nothing to split."))
    plans = [_plan_like(actor, operation, changes) for changes in moved]
    operation.changes = [change for change in operation.changes if not any(change in group for group in moved)]
    planning.plan_again(actor, operation)  # first, so that of two requests to split only one goes on
    return [planning.plan_again(actor, plan) for plan in plans]


def _plan_like(actor: User, operation: Operation, changes: list[PlannedChange]) -> Operation:
    """Return a new plan of these changes.

    It keeps the planners, so that splitting is no way round a second approver.
    """
    plan = planning.new_operation(actor, operation.cluster, operation.purpose, operation.reason)
    plan.reflect_choice, origin = operation.reflect_choice, operation.origin
    if origin and any(origin.change_to(change.identity) for change in changes):  # else they were added to a revert
        plan.origin, plan.removes_override = origin, operation.removes_override
    plan.planner_ids = list(operation.planner_ids)
    planning.set_duration(plan, operation.time_limit.seconds if operation.time_limit else None)
    plan.changes = [PlannedChange(**{name: getattr(change, name) for name in _COPIED}) for change in changes]
    return plan
