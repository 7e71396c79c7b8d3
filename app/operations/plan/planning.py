"""Makes and remakes plans. This does the cluster half; a job adds the repo half (see `forecast`)."""

import secrets
from collections.abc import Mapping
from datetime import timedelta

from flask_babel import gettext as _

from app.accounts.models import User
from app.clusters.models import Cluster
from app.engine.reflection import State
from app.kube import controller_of
from app.messages import Message, message
from app.operations import basis, notices, outcomes, service, titles
from app.operations.forms import MoreChanges, Replan
from app.operations.lifecycle import Status, move
from app.operations.models import Operation, PlannedChange, Purpose, TimeLimit
from app.operations.plan import cautions, dry_run
from app.operations.plan.gathering import gather, refusal
from app.operations.recovery import retention
from app.operations.wording import say
from app.platform.db import now, session
from app.platform.entitlement import gitops_licensed
from app.platform.errors import Conflict, Invalid, NotFound
from app.platform.queue import enqueue

APPLY_NOW_AFTER = timedelta(seconds=3)
_REASONS_APART = "; "
_MALFORMED = ("bad_patch", "bad_name")


def new_operation(actor: User, cluster: Cluster, purpose: Purpose = Purpose.CHANGE, reason: str = "") -> Operation:
    """Return an empty operation, which is stored only once it is planned."""
    return Operation(
        cluster=cluster, creator=actor, purpose=purpose, reason=reason, planner_ids=[], remove_overlay=False
    )


@service.again_if_forecast_arrives
def add(actor: User, operation: Operation, more: MoreChanges, *, keep_refused: bool = True) -> Operation:
    """Add changes and plan again. A form passes `keep_refused=False`, to show a refusal beside what was typed."""
    _require_open(actor, operation)
    if not operation.applies:
        raise Conflict(_("This card writes only to the repo, so no change can be added to it."))
    known = {change: len(change.requests or []) for change in operation.changes}
    gather(actor, operation, more.changes)
    if more.reason and more.reason not in operation.reason.split(_REASONS_APART):
        operation.reason = _REASONS_APART.join(filter(None, [operation.reason, more.reason]))
    dry_run.examine(actor, operation)
    for change in operation.changes:
        is_new = known.get(change) != len(change.requests or [])
        if is_new and change.problem and (change.problem.code in _MALFORMED or not keep_refused):
            sentence = say(change.problem)
            raise refusal(change, sentence) if len(more.changes) > 1 else Invalid(changes=sentence)
    if not keep_refused and not any(change.paths for change in operation.changes):
        raise Invalid(say(Message("changes_nothing")))
    return store(actor, operation)


@service.again_if_forecast_arrives
def take_out(actor: User, operation: Operation, change_id: int) -> Operation:
    _require_open(actor, operation)
    change = next((change for change in operation.changes if change.id == change_id), None)
    if change is None:
        raise NotFound(_("The plan holds no such change."))
    if len(operation.changes) == 1:
        raise Conflict(_("This is the plan's only change. Discard the plan instead."))
    operation.changes.remove(change)
    return plan_again(actor, operation)


@service.again_if_forecast_arrives
def replan(actor: User, operation: Operation, wish: Replan, places: Mapping[int, str] | None = None) -> Operation:
    """Plan again. `places` holds the sources that were chosen for new objects, by the change's id."""
    _require_open(actor, operation)
    for change in operation.changes:
        change.place = (places or {}).get(change.id, change.place)
    if wish.reflect is not None and operation.applies:
        operation.reflect_choice = wish.reflect
    if wish.remove_overlay is not None:
        operation.remove_overlay = wish.remove_overlay
    if "duration" in wish.model_fields_set:
        set_duration(operation, wish.seconds)
    if wish.reason is not None:
        operation.reason = wish.reason
    return plan_again(actor, operation)


def set_duration(operation: Operation, seconds: int | None) -> None:
    """Make a plan temporary, or permanent again. The caller stores the plan."""
    if seconds and not operation.applies:
        raise Invalid(**{"for": _("This card writes only to the repo, so it cannot be temporary.")})
    if seconds and operation.time_limit:
        operation.time_limit.seconds = seconds
    else:
        operation.time_limit = TimeLimit(seconds=seconds) if seconds else None


def why_not_temporary(operation: Operation, lasting: timedelta) -> Message | None:
    """Return why the changes could not be reverted this long after their apply."""
    for change in operation.changes:
        if change.identity[:2] == ("", "Secret") and (change.verb == "delete" or lasting >= retention.KEEP_SECRETS):
            return message("not_temporary", object=change.identity)
    return None


def plan_again(actor: User, operation: Operation) -> Operation:
    if operation.applies:
        dry_run.examine(actor, operation)
    elif operation.purpose is Purpose.RETRY:
        cautions.warn_if_moved_on(operation)
    return store(actor, operation)


def _require_open(actor: User, operation: Operation) -> None:
    service.require_write(actor, operation)
    if operation.id and not operation.can_replan:
        raise Conflict(_("This operation is approved or discarded, and can no longer change. Make a new plan."))


def store(actor: User, operation: Operation, *, by_yeke: bool = False) -> Operation:
    """Store examined changes as a plan that nobody has approved, and start its forecast.

    With `by_yeke` the plan is made in the actor's name, but the audit trail does not say that they made it.
    """
    action = "operation.replanned" if operation.id else "operation.planned"
    _start_afresh(actor, operation)
    _set_box(operation)
    _set_status(operation)
    with service.committing():
        session.add(operation)
        session.flush()
        changes = [{"verb": c.verb, "object": str(c.identity), "fields": c.paths} for c in operation.changes]
        details = {
            "status": operation.status,
            "changes": changes,
            "reason": operation.reason,
            "digest": operation.digest,
            **service.boxes(operation),
        }
        service.record(None if by_yeke else actor, action, operation, purpose=operation.purpose, **details)
        notices.if_awaiting_approval(operation)
        if operation.status is Status.PLANNING:
            enqueue("jobs.operations.forecast", operation.id)
    return operation


def _start_afresh(actor: User, operation: Operation) -> None:
    operation.planner_ids = sorted({*operation.planner_ids, actor.id})
    operation.planned_at, operation.basis = now(), basis.of(operation.cluster)
    operation.plan_id, operation.salt = secrets.token_hex(3), secrets.token_hex()
    operation.title = (titles.of_removal if operation.removes_override else titles.title)(operation.changes)
    operation.forecast = operation.advice = operation.base = operation.tracked_branch = operation.proposal_branch = None
    operation.digest = operation.apply_now_digest = operation.apply_now_from = None
    operation.problem = operation.apply = operation.write = operation.finished_at = None
    if operation.time_limit:
        operation.time_limit.ends_at = None
    for change in operation.changes:
        change.result, change.skip_reason = None, _skip_reason(operation.cluster, change)


def _skip_reason(cluster: Cluster, change: PlannedChange) -> Message | None:
    if owner := controller_of(change.before or change.after or {}):
        return message("controller_owned", object=change.identity, kind=owner.get("kind"), name=owner.get("name"))
    if not gitops_licensed():
        return Message("unlicensed")
    if cluster.binding is None:
        return Message("unbound")
    return None if cluster.binding.covers(change.identity) else message("out_of_scope", object=change.identity)


def _set_box(operation: Operation) -> None:
    binding = operation.cluster.binding
    verbs = {change.verb for change in operation.repo_changes}
    operation.repo_id = binding.repo_id if binding and verbs else None  # the forecast may choose a further one
    if binding is None or not verbs:
        operation.reflect = None
    elif operation.reflect_choice is None:
        operation.reflect = all(repo.ticks_box(creates_or_deletes=verbs != {"update"}) for repo in binding.repos)
    else:
        operation.reflect = operation.reflect_choice
    if not operation.reflect:
        operation.remove_overlay = False


def _set_status(operation: Operation) -> None:
    operation.problem = next((change.problem for change in operation.changes if change.problem), None)
    changes_nothing = not any(change.paths for change in operation.changes)
    if not operation.problem and changes_nothing and not (operation.removes_override and operation.reflect):
        operation.problem = Message("changes_nothing")
    if not operation.problem and operation.time_limit:
        operation.problem = why_not_temporary(operation, timedelta(seconds=operation.time_limit.seconds))
    if operation.problem:
        move(operation, Status.INVALID)
    elif operation.reflect:
        move(operation, Status.PLANNING)
        if operation.applies:
            operation.apply_now_digest = basis.digest(operation, with_repo_diff=False)
            operation.apply_now_from = now() + APPLY_NOW_AFTER
    else:
        off = Message(f"off_by_{operation.reflect_origin}")
        operation.forecast = outcomes.without_repo_work(operation, State.NOT_APPLICABLE, off)
        move(operation, Status.PLANNED if operation.applies else Status.INVALID)
        operation.digest = basis.digest(operation, with_repo_diff=True)
