"""Cards whose apply is empty: they bring the repo up to what the cluster already has."""

from flask_babel import gettext as _

from app.accounts.models import User
from app.clusters.models import Cluster
from app.kube import Change, Obj, show_path
from app.operations import diffs, history, outcomes, service
from app.operations.lifecycle import FINISHED
from app.operations.models import Operation, PlannedChange, Purpose, Result
from app.operations.plan import cautions, planning
from app.operations.proposals import merges
from app.operations.wording import say
from app.platform.errors import Conflict


def retry(actor: User, origin: Operation) -> Operation:
    """Plan an operation's reflection again, against today's repo. A proposal in conflict is withdrawn first."""
    service.require_write(actor, origin)
    missing = [change for change in origin.missing_changes if change.result is Result.APPLIED]
    if origin.status in FINISHED and not origin.proposed and (reason := history.superseded(missing)):
        with service.committing():
            outcomes.record_superseded(origin, missing, reason)
        raise Conflict(say(reason))
    if not origin.can_retry:
        raise Conflict(_("This operation has no applied change that is missing from the repo."))
    if origin.proposal and origin.is_in_conflict:
        merges.withdraw(actor, origin.proposal)
    operation = planning.new_operation(actor, origin.cluster, Purpose.RETRY, origin.reason)
    operation.origin, operation.reflect_choice = origin, True
    for change in missing:
        again = _planned(change.for_engine(), change.expected)
        again.changed_at, again.undeclared_paths = change.changed_at, change.undeclared_paths
        again.place = change.place
        operation.changes.append(again)
    cautions.warn_if_moved_on(operation)
    return planning.store(actor, operation)


def adopt(actor: User, cluster: Cluster, changes: list[tuple[Change, Obj | None]], reason: str = "") -> Operation:
    """Plan an adoption. Each change leads from what the repo declares to what it should, beside the live object."""
    operation = planning.new_operation(actor, cluster, Purpose.ADOPTION, reason)
    operation.changes, operation.reflect_choice = [_planned(*pair) for pair in changes], True
    service.require_write(actor, operation)
    return planning.store(actor, operation)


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
