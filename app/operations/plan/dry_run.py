"""The cluster half of a plan: read each object, work out the change, and have the server dry-run it."""

from concurrent.futures import ThreadPoolExecutor, wait

from app.accounts.models import User
from app.adapters.cluster import Kube, Refused, Unreachable
from app.clusters.connection import connect
from app.kube import Obj, show_path
from app.kube.value_types import wrong_values
from app.messages import Failure
from app.operations import diffs, history, live
from app.operations.models import Operation, PlannedChange
from app.operations.plan import cautions, referrers
from app.operations.plan.requests import asked_for, starting_point

_beside = ThreadPoolExecutor(16)  # one for each request, kept since starting a thread costs more than its work


def examine(actor: User, operation: Operation) -> None:
    """Work out and dry-run each change. Whatever goes wrong becomes the change's `problem`."""
    unreachable: Unreachable | None = None
    for change in operation.changes:
        change.problem = change.warning = change.before = change.after = change.expected = change.changed_at = None
        change.paths = [""]
        try:
            if unreachable:  # waiting once is enough
                raise unreachable
            _examine(connect(operation.cluster, actor), operation, change)
        except Failure as failure:
            change.problem = failure.message
            change.diff = diffs.of_change(change)
            unreachable = failure if isinstance(failure, Unreachable) else None
    deletes = any(change.verb == "delete" and not change.problem for change in operation.changes)
    operation.referrers = referrers.notes(connect(operation.cluster, actor), operation) if deletes else []


def _examine(kube: Kube, operation: Operation, change: PlannedChange) -> None:
    for tries_left in reversed(range(live.CONFLICT_TRIES)):
        found = _work_out(kube, change)
        reverted = not operation.removes_override and operation.origin and operation.origin.change_to(change.identity)
        if reverted and (why := history.why_not_revertible(reverted, found)):
            raise Failure.of(why)
        for_the_card = _beside.submit(lambda: (cautions.about(kube, change), diffs.of_change(change)))
        try:
            stored = _dry_run(kube, operation, change, found)
            break
        except Refused as refusal:
            if refusal.status != 409 or not tries_left:  # a controller wrote the status in between
                raise
        finally:
            wait([for_the_card])  # it reads the change, which belongs to this thread's session
    change.expected = stored and live.trimmed(stored)
    change.warning, change.diff = for_the_card.result()


def _dry_run(kube: Kube, operation: Operation, change: PlannedChange, found: Obj | None) -> Obj | None:
    try:
        return live.write(kube, change, found, dry_run=True)
    except Refused as refusal:
        # The server answers a bad quantity with a regular expression, and does not always name the field.
        if refusal.status in (400, 422) and (wrong := next(wrong_values(change.for_engine()), None)):
            raise Failure(f"cluster_refused.value/{wrong.key}", **wrong.params) from None
        if refusal.status != 404 or not _namespace_is_new(operation, change):
            raise
    return _dry_run_elsewhere(kube, change)


def _work_out(kube: Kube, change: PlannedChange) -> Obj | None:
    kind = kube.kind(change.api_version, change.kind)
    if change.namespace and not kind.namespaced:  # asked for while the cluster was away; grants go by the namespace
        raise Failure("cluster_scoped", kind=change.kind)
    found = live.read(kube, change)
    if (found is None) != (change.verb == "create"):
        raise Failure("already_exists" if found else "not_found", object=change.identity)
    schema = kube.schema(kind)
    change.schema = schema.as_json
    # With its managed fields, by which a revert tells the server's doing from a person's.
    change.before = starting_point(found, change.requests or [], schema)
    change.after = asked_for(change.before, change.requests or [], schema)
    if change.verb == "update" and change.after:
        change.after = live.trimmed(change.after)
        change.paths = [show_path(field.path) for field in change.for_engine().fields]
    return found


def _namespace_is_new(operation: Operation, change: PlannedChange) -> bool:
    earlier = operation.changes[: operation.changes.index(change)]
    return any(
        other.verb == "create" and other.identity == ("", "Namespace", "", change.namespace) for other in earlier
    )


def _dry_run_elsewhere(kube: Kube, change: PlannedChange) -> Obj | None:
    """Have the server check the fields of an object whose namespace does not exist yet."""
    obj = change.after or {}
    try:
        live.try_elsewhere(kube, change, obj)
    except Refused as refusal:
        if refusal.status not in (403, 409):  # those are about the stand-in namespace
            raise
    return obj
