"""Finds the changes by hand that are still open, and ends those that an operation, the repo or age has settled."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from sqlalchemy import Select, delete, func, select, update
from sqlalchemy.orm import undefer_group
from sqlalchemy.orm.attributes import set_committed_value
from sqlalchemy.orm.interfaces import ORMOption

from app.bindings.models import Binding
from app.engine.obstacles import covers
from app.engine.survey import Survey
from app.hand_changes import coverage
from app.hand_changes.models import HandChange, Watch
from app.kube import ABSENT, BUILT_IN, FieldChange, Identity, Obj, show_path, value_at
from app.operations.models import Operation, PlannedChange, Result
from app.platform.db import now, session

KEPT_FOR = timedelta(days=7)
MOST_PER_CLUSTER = 1000


def of_clusters(cluster_ids: Collection[int], *loading: ORMOption) -> list[HandChange]:
    """Return the open records, newest first, in two queries."""
    wanted = select(HandChange).where(HandChange.cluster_id.in_(cluster_ids), HandChange.is_by_hand)
    return _open(wanted.options(*loading))


def of_object(cluster_id: int, identity: Identity) -> list[HandChange]:
    """Return an object's open records, newest first, with a deletion that may have been a reconciler's."""
    return _open(
        select(HandChange).filter_by(cluster_id=cluster_id, **identity._asdict()).options(undefer_group("objects"))
    )


def _open(wanted: Select[HandChange]) -> list[HandChange]:
    """Return the records without the fields that a later operation has applied. Drift follows that one from there."""
    found = list(session.scalars(wanted.where(HandChange.at > now() - KEPT_FOR).order_by(HandChange.id.desc())))
    if not found:
        return []
    later = select(PlannedChange, Operation.cluster_id, Operation.planned_at).filter_by(result=Result.APPLIED)
    later = later.where(PlannedChange.changed_at > min(record.at for record in found)).join(Operation)
    applied: dict[tuple[int, Identity], list[tuple[datetime, list[str]]]] = defaultdict(list)
    for change, cluster_id, planned_at in session.execute(later.where(PlannedChange.name.in_({r.name for r in found}))):
        applied[cluster_id, change.identity].append((min(planned_at, change.changed_at or planned_at), change.paths))
    for record in found:
        names = [name for at, paths in applied[record.cluster_id, record.identity] if at > record.at for name in paths]
        set_committed_value(record, "steps", record.steps_without(names))  # so that a reader writes nothing
    return [record for record in found if record.steps]


def delete_settled(records: Iterable[HandChange]) -> None:
    """Delete those that have no field left."""
    for record in records:
        if not record.steps:
            session.delete(record)


def after_drift_read(binding: Binding, repo: Survey, started_at: datetime, *, is_complete: bool) -> None:
    """Note the kinds that the repo declares, end the records that it has caught up with, and commit.

    `is_complete` says that every source was rendered, so that an object which is not found is not declared.
    """
    coverage.enrol([binding.cluster_id])
    older = select(HandChange).filter_by(cluster_id=binding.cluster_id).where(HandChange.at < started_at)
    for record in _open(older.options(undefer_group("objects"))):
        declared = [found.declared.obj for found in repo.find(record.identity)]
        steps, values = record.steps, {}
        if record.verb == "update":
            steps = record.steps_without([show_path(f.path) for f in record.fields if _is_declared(f, declared)])
        elif (record.verb == "create") == bool(declared):
            steps = [] if declared or is_complete else steps
        elif record.verb == "delete":
            values = {"is_by_hand": True}
        # By statements, since the watch may have ended the record meanwhile.
        if not steps:
            session.execute(delete(HandChange).filter_by(id=record.id))
        elif values or steps != record.steps:
            session.execute(update(HandChange).filter_by(id=record.id).values(steps=steps, **values))
    identities = (found.declared.identity for found in repo.objects)
    kinds = sorted({f"{each.kind}.{each.group}".rstrip(".") for each in identities if binding.covers(each)})
    if is_complete or kinds:
        session.execute(update(Watch).filter_by(cluster_id=binding.cluster_id).values(declared_kinds=kinds))
    session.commit()


def _is_declared(field: FieldChange, declarations: list[Obj]) -> bool:
    def holds(held: object) -> bool:
        if field.new is ABSENT or held in (ABSENT, None, {}):
            return field.new is ABSENT and held in (ABSENT, None)
        return covers(field.new, held, BUILT_IN, field.path)

    return bool(declarations) and all(holds(value_at(declared, field.path)) for declared in declarations)


def forget_old() -> None:
    """Delete the records that have expired, that a cluster has too many of, or whose cluster is no longer bound."""
    rank = func.row_number().over(partition_by=HandChange.cluster_id, order_by=HandChange.id.desc()).label("rank")
    ranked = select(HandChange.id, rank).subquery()
    is_surplus = HandChange.id.in_(select(ranked.c.id).where(ranked.c.rank > MOST_PER_CLUSTER))
    is_unbound = HandChange.cluster_id.not_in(select(Binding.cluster_id))
    session.execute(delete(HandChange).where((HandChange.at <= now() - KEPT_FOR) | is_surplus | is_unbound))
    session.commit()
