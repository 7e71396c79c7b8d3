"""What a read finds to be over: changes that reached the repo by other ways, and lapsed acknowledgements."""

from app.drift.models import Acknowledgement, Difference, acknowledged_value
from app.engine.obstacles import covers
from app.kube import ABSENT, FieldChange, Obj, diff, is_secret, same, show_path, value_at
from app.kube.managers import Ownership
from app.operations import fields as field_paths
from app.operations import history
from app.operations.manifests import bare
from app.operations.models import PlannedChange
from app.operations.plan.requests import as_stored


def is_in_the_repo(change: PlannedChange, declared: Obj | None) -> bool:
    """Of a created Secret it is enough that it is declared, since the repo will hold its values in another form."""
    if change.after is None or declared is None or (change.verb == "create" and is_secret(declared)):
        return (declared is None) == (change.verb == "delete")
    held = as_stored(declared) if is_secret(declared) and "sops" not in declared else declared
    later = [path for other in history.later(change) for path in other.paths]
    made = diff(change.before or bare(change.after), change.after, change.for_engine().schema)
    fields = [f for f in made if not any(field_paths.covers(p, show_path(f.path)) for p in later)]
    return all(_holds(change, field, held) for field in fields)


def _holds(change: PlannedChange, field: FieldChange, declared: Obj) -> bool:
    """The repo may spell out more of the server's defaults than the operator did."""
    held, stored = value_at(declared, field.path), value_at(change.expected, field.path)
    schema = change.for_engine().schema
    if ABSENT in (held, field.new) or "${" in str(held):
        return same(held, field.new, schema, field.path) or held == stored
    return covers(stored, held, schema, field.path) and covers(held, field.new, schema, field.path)


def has_lapsed(acknowledgement: Acknowledgement, found: Difference | None, has_open_changes: bool) -> bool:
    """The difference has gone, or is another one now."""
    if found is None:
        return True
    path = acknowledgement.path
    differs = any(bool(path) == bool(other) and path[: len(other)] == other[: len(path)] for other in found.paths)
    return not (differs or has_open_changes) or not _is_as_acknowledged(acknowledgement, found.live)


def _is_as_acknowledged(acknowledgement: Acknowledgement, live: Obj | None) -> bool:
    """Of a whole object, what controllers and the server have written since does not count."""
    path, value = acknowledgement.path, acknowledgement.value
    if path or live is None or value is False:
        return same(acknowledged_value(live, path), value)
    ownership, changed = Ownership(live), [] if value is True else diff(value, live)
    return not any(f.new is ABSENT or any(not m.is_machine for m in ownership.authors(f.path)[:1]) for f in changed)
