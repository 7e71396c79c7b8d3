"""A revert is a new plan whose changes undo those that an operation applied."""

from contextlib import suppress
from dataclasses import replace

from flask_babel import gettext as _

from app.accounts.models import User
from app.adapters.cluster import Kube, Refused
from app.clusters.connection import connect, explained
from app.engine.obstacles import covers
from app.kube import ABSENT, FieldChange, Obj, applied, diff, is_secret, show_path, without_bookkeeping
from app.kube.managers import Ownership
from app.operations import live, service
from app.operations.forms import Create, Delete, Edit, MoreChanges, Request, target_of
from app.operations.manifests import Sieve, bare
from app.operations.models import Operation, PlannedChange, Result
from app.operations.plan import planning
from app.operations.trials import Trial
from app.platform.errors import Conflict


def revert(actor: User, origin: Operation) -> Operation:
    service.require_write(actor, origin)
    if any(change.cleared for change in origin.changes):
        raise Conflict(_("Yeke no longer holds this operation's old values. Plan the reverse change yourself."))
    if not origin.can_revert:
        raise Conflict(_("Only a finished operation that changed the cluster can be reverted."))
    done = [change for change in origin.changes if change.result is Result.APPLIED and change.paths]
    # Last first, except that a namespace must be back before what lives in it.
    done.reverse()
    done.sort(key=lambda change: (change.verb, change.kind) != ("delete", "Namespace"))
    with explained():
        kube = connect(origin.cluster, actor)
        requests = [_undoing(kube, change) for change in done]
    operation = planning.new_operation(actor, origin.cluster)
    operation.origin = origin
    return planning.add(actor, operation, MoreChanges(changes=requests, reason=f"Reverts operation {origin.id}"))


def _undoing(kube: Kube, change: PlannedChange) -> Request:
    before, after = change.before, change.after
    if before is None:
        return Delete.model_validate(target_of(after or {}))
    if after is None:
        return Create(object=_recreated(kube, change, before))
    edited = _restored(kube, change, before, after)
    return Edit.model_validate(target_of(before) | {"original": after, "edited": edited})


def _recreated(kube: Kube, change: PlannedChange, before: Obj) -> Obj:
    if is_secret(before):
        problem = _("Deleting %(object)s cannot be reverted. Create the Secret anew instead.", object=change.identity)
        raise Conflict(problem)
    if live.read(kube, change):
        raise Conflict(_("%(object)s is in the cluster again, or is still being deleted.", object=change.identity))
    kind, sieve = kube.kind(change.api_version, change.kind), Sieve(bare(before), before, change.for_engine().schema)
    obj = sieve.without_foreign(without_bookkeeping(before))

    def create(wish: Obj) -> Obj:
        try:
            return kube.create(kind, wish, dry_run=True)
        except Refused as refusal:
            if refusal.status != 404 or not kind.namespaced:
                raise
        return live.try_elsewhere(kube, change, wish)  # its namespace went too

    return sieve.without_defaults(obj, Trial(obj, create))


def _restored(kube: Kube, change: PlannedChange, before: Obj, after: Obj) -> Obj:
    """An old value that only the server had filled in is taken away again, not written out."""
    schema, found = change.for_engine().schema, live.read(kube, change)
    known = [_as_written(change, before, field) for field in diff(after, before, schema)]
    base = applied(without_bookkeeping(after), filter(None, known))
    settled = {field.path for field in known if field and field.new is not ABSENT}
    wanted = applied(base, [field for field in diff(base, before, schema) if field.path not in settled])
    if found is None or is_secret(before):
        return wanted
    on_live = applied(without_bookkeeping(found), diff(after, wanted, schema))
    trial = Trial.of_update(kube, kube.kind(change.api_version, change.kind), found, on_live)
    with suppress(Refused):  # the plan meets the same refusal, and shows it
        return Sieve(base, before, schema).without_defaults(wanted, trial)
    return wanted


def _as_written(change: PlannedChange, before: Obj, back: FieldChange) -> FieldChange | None:
    """Leads back to what a person had written, in the repo's own spelling where that is known."""
    outcome, schema = change.operation.outcome, change.for_engine().schema
    replaced = outcome.rows[change.operation.changes.index(change)].replaced if outcome else {}
    held = replaced.get(show_path(back.path), ABSENT)
    if held not in (None, ABSENT) and "${" not in str(held) and covers(back.new, held, schema, back.path):
        return replace(back, new=held)
    if isinstance(back.new, dict | list):
        return None  # it may hold both kinds of value
    was_set = held is not None and Ownership(before).authors(back.path)
    return back if was_set else replace(back, new=ABSENT)
