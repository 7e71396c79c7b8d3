"""Cards whose apply is empty: they bring the repo up to what the cluster already has."""

from dataclasses import replace

from flask_babel import gettext as _

from app.accounts.models import User
from app.clusters.models import Cluster
from app.engine.reflection import State
from app.kube import Change, Obj, show_path
from app.messages import Message, message
from app.operations import diffs, history, outcomes, service
from app.operations.models import Operation, PlannedChange, Purpose, Result
from app.operations.plan import planning
from app.operations.wording import say
from app.platform.errors import Conflict


def retry(actor: User, origin: Operation) -> Operation:
    """Plans the reflection again, against today's repo."""
    service.require_write(actor, origin)
    if not origin.can_retry or origin.outcome is None:
        raise Conflict(_("This operation has no applied change that is missing from the repo."))
    missing = [change for change in origin.changes if change.unreflected and change.result is Result.APPLIED]
    if reason := superseded(missing):
        outcome = outcomes.amended(origin, origin.outcome, missing, State.WRITE_FAILED, reason)
        with service.committing():
            outcomes.record(origin, replace(outcome, state=State.WRITE_FAILED, reason=reason), origin.commit)
        raise Conflict(say(reason))
    operation = planning.new_operation(actor, origin.cluster, Purpose.RETRY, origin.reason)
    operation.origin, operation.box_choice = origin, True
    for change in missing:
        again = _planned(change.for_engine(), change.expected)
        again.changed_at = change.changed_at
        operation.changes.append(again)
    return planning.store(actor, operation)


def adopt(actor: User, cluster: Cluster, changes: list[tuple[Change, Obj | None]], reason: str = "") -> Operation:
    """Each change leads from what the repo declares to what it should, and comes with the live object."""
    operation = planning.new_operation(actor, cluster, Purpose.ADOPTION, reason)
    operation.changes, operation.box_choice = [_planned(*pair) for pair in changes], True
    service.require_write(actor, operation)
    return planning.store(actor, operation)


def superseded(changes: list[PlannedChange]) -> Message | None:
    later = next((other for change in changes for other in history.later(change)), None)
    return message("superseded", operation=later.operation_id, object=later.identity) if later else None


def _planned(change: Change, expected: Obj | None) -> PlannedChange:
    planned = PlannedChange(
        verb=change.verb,
        api_version=change.obj["apiVersion"],
        kind=change.identity.kind,
        namespace=change.identity.namespace,
        name=change.identity.name,
        before=change.before,
        after=change.after,
        expected=expected,
        schema=change.schema.as_json,
        paths=[show_path(field.path) for field in change.fields] if change.verb == "update" else [""],
    )
    planned.diff = diffs.of_change(planned)
    return planned
