"""What people do about a change made by hand: list it, keep it, or dismiss it."""

from dataclasses import replace
from typing import Any

from flask_babel import gettext as _
from sqlalchemy import delete
from sqlalchemy.orm import undefer_group

from app.accounts.models import User
from app.adapters.cluster import Kind, Kube
from app.clusters import grants
from app.clusters.connection import connect, explained
from app.clusters.models import Cluster
from app.grants.viewers import Viewer, Viewers
from app.hand_changes import records
from app.hand_changes.forms import Keeping
from app.hand_changes.models import HandChange
from app.kube import MASK, Change, Obj, applied, diff, same, show_path, value_at, without_bookkeeping
from app.kube.masking import wrapped_values
from app.operations.fields import overlaps_any
from app.operations.forms import Delete, Keep, MoreChanges, target_of
from app.operations.live import trimmed
from app.operations.manifests import ManifestFilter, bare
from app.operations.models import Operation
from app.operations.plan import cautions, planning, repo_only
from app.operations.trials import Trial
from app.platform import audit
from app.platform.db import session
from app.platform.entitlement import gitops_licensed
from app.platform.errors import Conflict, Forbidden, Invalid, NotFound


def viewer_of(user: User, cluster: Cluster) -> Viewer:
    return Viewers(user).of(cluster, cluster.binding.repo_id if cluster.binding else None)


def listed(user: User, cluster: Cluster) -> list[HandChange]:
    """Return the open changes that the binding covers and the user may see, newest first."""
    binding, viewer = cluster.binding, viewer_of(user, cluster)
    found = records.of_clusters([cluster.id], undefer_group("objects"))
    return [one for one in found if binding and binding.covers(one.identity) and viewer.may_read(one.namespace)]


def keep(actor: User, cluster: Cluster, change_id: int, wish: Keeping) -> Operation:
    """Plan a card that commits the change. It applies again whatever of it the cluster has lost."""
    if not gitops_licensed():
        raise Forbidden(_("GitOps mode is not licensed on this server, so drift is neither read nor adopted."))
    chosen = _chosen(actor, cluster, {change_id, *wish.also})
    identity, known = chosen[0].identity, chosen[0].after or chosen[0].before or {}
    if any(record.identity != identity for record in chosen):
        raise Invalid(also=_("These changes are to different objects. Keep each object's by itself."))
    if any(map(_rests_on_secret_values, chosen)):
        raise Conflict(_("Yeke does not store Secret values, so it cannot keep this change. Make it in the repo."))
    with explained():
        kube = connect(cluster, actor)
        kind = kube.kind(known["apiVersion"], identity.kind)
        live = kube.get(kind, identity.namespace, identity.name)
        live = None if live and "deletionTimestamp" in live["metadata"] else live
        if live is None and chosen[0].verb != "delete":
            raise Conflict(_("%(object)s is no longer in the cluster.", object=identity))
        wanted = _what_to_keep(kube, kind, chosen, live)
    if isinstance(wanted, Change):
        operation = repo_only.adopt(actor, cluster, [(wanted, live and trimmed(live))], wish.reason)
    else:
        operation = planning.new_operation(actor, cluster)
        operation.reflect_choice = True
        requests: list[Any] = [wanted]  # a `Keep` is not among what the API takes
        planning.add(actor, operation, MoreChanges.model_construct(changes=requests, reason=wish.reason))
    for record in chosen:
        audit.record(actor, "drift.kept", cluster.name, operation=operation.id, **_details(record))
    session.commit()
    return operation


def dismiss(actor: User, cluster: Cluster, change_id: int) -> None:
    """Take the change off the list. The cluster and the repo stay as they are."""
    (record,) = _chosen(actor, cluster, {change_id})
    session.execute(delete(HandChange).filter_by(id=record.id))
    audit.record(actor, "drift.dismissed", cluster.name, **_details(record))
    session.commit()


def _chosen(actor: User, cluster: Cluster, ids: set[int]) -> list[HandChange]:
    """Return the records, oldest first."""
    chosen = [record for record in reversed(listed(actor, cluster)) if record.id in ids]
    if len(chosen) < len(ids):
        raise NotFound(_("This change is no longer open: it was kept, changed again or dismissed. Look at the list."))
    for record in chosen:
        grants.require_write(actor, cluster, record.identity)
    return chosen


def _details(record: HandChange) -> dict[str, Any]:
    fields = [name for name in record.names if name]
    return {"object": str(record.identity), "fields": fields, "tool": record.tool, "changed_at": record.at.isoformat()}


def _rests_on_secret_values(record: HandChange) -> bool:
    wraps_a_secret = record.after is not None and bool(wrapped_values(record.after))
    return not record.can_be_kept or (wraps_a_secret and MASK in repr(record.fields or record.after))


def _what_to_keep(kube: Kube, kind: Kind, chosen: list[HandChange], live: Obj | None) -> Change | Keep | Delete:
    """Return a `Change` if the cluster still has it all, so that only the repo needs it. Else return a request."""
    schema, first = kube.schema(kind), chosen[0]
    if live is None:
        return Change(without_bookkeeping(first.before or {}), None, schema)
    if first.verb == "delete" and cautions.takes_others_along(first.identity):
        problem = _(
            "Deleting %(object)s also deletes other things. Delete it by its name instead.", object=first.identity
        )
        raise Conflict(problem)
    if first.verb == "delete":
        return Delete.model_validate(target_of(live))
    if first.verb == "create":
        only_typed, trial = ManifestFilter(bare(live), live, schema), Trial.of_update(kube, kind, live)
        return Change(None, only_typed.without_defaults(only_typed.without_foreign(trial.obj), trial), schema)
    fields = [field for record in chosen for field in record.fields]
    still_live = [field for field in fields if same(value_at(live, field.path), field.new, schema, field.path)]
    original = edited = applied(without_bookkeeping(live), [replace(f, old=f.new, new=f.old) for f in still_live])
    for record in chosen:
        edited = _with_what_was_typed(kube, kind, live, edited, record)
    if len(still_live) < len(fields):
        return Keep.model_validate(target_of(live) | {"original": original, "edited": edited, "live": trimmed(live)})
    managed = {"metadata": original["metadata"] | {"managedFields": live["metadata"].get("managedFields", [])}}
    return Change(original | managed, edited, schema)


def _with_what_was_typed(kube: Kube, kind: Kind, live: Obj, base: Obj, record: HandChange) -> Obj:
    """Return `base` with the record's fields, less the defaults and the webhooks' additions that came with them."""
    assert record.before
    assert record.after
    schema, names = kube.schema(kind), record.names
    own = [field for field in diff(record.before, record.after, schema) if overlaps_any(show_path(field.path), names)]
    only_typed, changed = ManifestFilter(base, record.after, schema), applied(base, own)
    return only_typed.without_defaults(only_typed.without_foreign(changed), Trial.of_update(kube, kind, live, changed))
