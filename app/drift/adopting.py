"""Turns differences into the change that brings a declaration up to the live object."""

from dataclasses import replace

from flask_babel import gettext as _

from app.adapters.cluster import Kube
from app.drift.comparing import put_back
from app.drift.filling import as_sent
from app.drift.items import Item
from app.kube import Change, FieldChange, Obj, Schema, applied, diff, is_secret, masked, show_path, value_at
from app.operations import live as objects
from app.operations.fields import overlap
from app.operations.manifests import ManifestFilter, bare
from app.operations.trials import Trial
from app.platform.errors import Conflict


def change_for(kube: Kube, items: list[Item]) -> tuple[Change, Obj | None] | None:
    """The items are of one object. It is read again, since an adoption is of what is live now."""
    item = max(items, key=lambda each: each.seen is not None)
    identity, (declared, shown) = item.identity, item.sides
    if not (known := declared or shown):
        return None
    kind = kube.kind(known["apiVersion"], identity.kind)
    live = kube.get(kind, identity.namespace, identity.name)
    live = None if live and "deletionTimestamp" in live["metadata"] else live
    if (live is None) != (shown is None):
        raise Conflict(_("%(object)s has changed in the cluster since. Read the drift again.", object=identity))
    if live is None:
        return Change(declared, None), None
    if is_secret(live):  # the card says why a Secret is not written
        return Change(declared, shown), masked(objects.trimmed(live))
    schema, trial = kube.schema(kind), Trial.of_update(kube, kind, live)
    before = declared and as_sent(declared, live)
    after = _with_live_values(before, items, trial, schema) if before else trial.obj
    typed = next((each.change.after for each in items if each.change and each.change.verb == "create"), None)
    manifest_filter = ManifestFilter(before or bare(live), live, schema, typed)
    return Change(
        before, manifest_filter.without_defaults(manifest_filter.without_foreign(after), trial), schema
    ), objects.trimmed(live)


def _with_live_values(declared: Obj, items: list[Item], trial: Trial, schema: Schema) -> Obj:
    names = [name for item in items for name in item.names]
    fields = [f for f in diff(declared, trial.obj, schema) if any(overlap(name, show_path(f.path)) for name in names)]
    return applied(declared, [_from_the_servers_form(field, trial) for field in fields])


def _from_the_servers_form(field: FieldChange, trial: Trial) -> FieldChange:
    """A list without keys changes whole, but what the server made of its other items must stay out of the repo."""
    if not (isinstance(field.old, list) and isinstance(field.new, list)):
        return field
    would = trial.answer(put_back(trial.obj, [field]))
    return replace(field, old=value_at(would, field.path)) if would else field
