"""A revert is a new plan whose changes undo those that an operation applied. `proving` brings the old lines back."""

from contextlib import suppress
from dataclasses import replace

from flask_babel import gettext as _

from app.accounts.models import User
from app.adapters.cluster import Kube, Refused
from app.clusters.connection import connect, explained
from app.engine.obstacles import covers
from app.kube import ABSENT, FieldChange, Obj, applied, diff, is_secret, show_path, without_bookkeeping
from app.kube.managers import Ownership
from app.operations import history, live, service
from app.operations.forms import Create, Delete, Edit, Request, target_of
from app.operations.lifecycle import AWAITING
from app.operations.manifests import ManifestFilter, bare
from app.operations.models import Operation, PlannedChange
from app.operations.plan import dry_run, planning
from app.operations.plan.gathering import gather
from app.operations.trials import Trial
from app.operations.wording import say
from app.platform.errors import Conflict


def revert(actor: User, origin: Operation) -> Operation:
    """Plan the revert of a finished operation, or return the one that Yeke planned when its time was up."""
    if origin.time_limit and (waiting := origin.time_limit.revert) and waiting.status in AWAITING:
        service.require_write(actor, waiting)
        return waiting
    return planning.store(actor, prepare(actor, origin))


def prepare(actor: User, origin: Operation) -> Operation:
    """Return the revert with its changes dry-run, not yet stored."""
    service.require_write(actor, origin)
    if why := history.revert_obstacle(origin):
        raise Conflict(say(why))
    # Last first, except that a namespace must be back before what lives in it.
    done = history.changes_to_undo(origin)[::-1]
    done.sort(key=lambda change: (change.verb, change.kind) != ("delete", "Namespace"))
    with explained():
        kube = connect(origin.cluster, actor)
        requests = [_undoing(kube, change) for change in done]
    operation = planning.new_operation(actor, origin.cluster, reason=f"Reverts operation {origin.id}")
    operation.origin = origin
    gather(actor, operation, requests)
    dry_run.examine(actor, operation)
    for change, undone in zip(operation.changes, done, strict=True):
        replaced = undone.row.replaced if undone.row and undone.verb == "update" else {}
        change.undeclared_paths = [path for path, held in replaced.items() if held is None]
    return operation


def _undoing(kube: Kube, change: PlannedChange) -> Request:
    before, after = change.before, change.after
    if before is None:
        if why := history.why_not_revertible(change, live.read(kube, change)):
            raise Conflict(say(why))
        return Delete.model_validate(target_of(after or {}))
    if after is None:
        return Create(object=_recreated(kube, change, before))
    edited = _restored(kube, change, before, after)
    return Edit.model_validate(target_of(before) | {"original": after, "edited": edited})


def _recreated(kube: Kube, change: PlannedChange, before: Obj) -> Obj:
    if live.read(kube, change):
        raise Conflict(_("%(object)s is in the cluster again, or is still being deleted.", object=change.identity))
    kind, manifest_filter = (
        kube.kind(change.api_version, change.kind),
        ManifestFilter(bare(before), before, change.for_engine().schema),
    )
    obj = manifest_filter.without_foreign(without_bookkeeping(before))

    def create(wish: Obj) -> Obj:
        try:
            return kube.create(kind, wish, dry_run=True)
        except Refused as refusal:
            if refusal.status != 404 or not kind.namespaced:
                raise
        return live.try_elsewhere(kube, change, wish)  # its namespace went too

    return manifest_filter.without_defaults(obj, Trial(obj, create))


def _restored(kube: Kube, change: PlannedChange, before: Obj, after: Obj) -> Obj:
    """Return the object with its old values. One that only the server had filled in is taken away, not written out."""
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
        return ManifestFilter(base, before, schema).without_defaults(wanted, trial)
    return wanted


def _as_written(change: PlannedChange, before: Obj, back: FieldChange) -> FieldChange | None:
    """Return the way back to what a person had written, in the repo's own spelling where that is known.

    None leaves it to a dry run to tell a person's value from the server's default.
    """
    schema, replaced = change.for_engine().schema, change.row.replaced if change.row else {}
    held = replaced.get(show_path(back.path), ABSENT)
    if held not in (None, ABSENT) and "${" not in str(held) and covers(back.new, held, schema, back.path):
        return replace(back, new=held)
    if isinstance(back.new, dict | list):
        return None  # it may hold both kinds of value
    if not Ownership(before).authors(back.path):
        return replace(back, new=ABSENT)
    return None if held is None else back  # a value that the repo lacked may be an autoscaler's, or a default
