"""Lists of operations, as far as the user's grants reach."""

from typing import Literal, get_args

from sqlalchemy import ColumnElement, Select, false, or_, select, true
from sqlalchemy.orm import joinedload, selectinload, undefer

from app.accounts.models import Role, User
from app.clusters import grants
from app.clusters.models import Cluster
from app.kube import Identity
from app.operations import history, summary
from app.operations.lifecycle import AWAITING, WriteState
from app.operations.models import Apply, Operation, PlannedChange, RepoWrite, TimeLimit
from app.platform import paging
from app.platform.db import session
from app.platform.inputs import Id

Shelf = Literal["awaiting", "not_in_repo", "proposed", "temporary"]

_IS_PROPOSED = Operation.id.in_(select(RepoWrite.operation_id).filter_by(state=WriteState.PROPOSED))
_IS_TEMPORARY = Operation.id.in_(select(TimeLimit.operation_id).where(TimeLimit.ends_at.is_not(None))) & (
    Operation.cluster.has(Cluster.removed_at.is_(None))
)


class OperationQuery(paging.PageQuery):
    show: Shelf | None = None
    cluster: Id | None = None


def page(user: User, query: OperationQuery) -> paging.Page[Operation]:
    statement = _with_details(select(Operation).where(readable_by(user)))
    if query.show:
        statement = statement.where(_on(query.show))
    if query.cluster:
        statement = statement.filter_by(cluster_id=query.cluster)
    return paging.page(statement, Operation.id, query)


def load_diffs(operations: list[Operation]) -> None:
    """Load their changes' diffs in one query."""
    if operations:
        changes = select(PlannedChange).where(PlannedChange.operation_id.in_([each.id for each in operations]))
        session.scalars(changes.options(undefer(PlannedChange.diff))).all()


def needing_attention(user: User, limit: int = 10) -> dict[Shelf, paging.Page[Operation]]:
    """Return the first page of each shelf. Temporary changes come in the order in which they run out."""
    shelves = {s: page(user, OperationQuery(show=s, limit=limit)) for s in get_args(Shelf) if s != "temporary"}
    running = select(Operation).join(Operation.time_limit).where(_IS_TEMPORARY, readable_by(user))
    found = list(session.scalars(_with_details(running).order_by(TimeLimit.ends_at).limit(limit + 1)))
    return shelves | {"temporary": paging.Page(found[:limit], str(found[limit].id) if found[limit:] else None)}


def that_changed(user: User, cluster: Cluster, identity: Identity, limit: int = 10) -> list[Operation]:
    """Return the latest operations that were applied to an object, or adopted it."""
    ids = [change.operation_id for change in history.applied_to(cluster.id, identity, limit)]
    chosen = select(Operation).where(Operation.id.in_(ids), readable_by(user))
    return sorted(session.scalars(_with_details(chosen)), key=lambda operation: ids.index(operation.id))


def readable_by(user: User) -> ColumnElement[bool]:
    if user.role is not Role.OPERATOR:
        return true()
    return or_(false(), *(_within(cluster.id, namespaces) for cluster, namespaces in grants.reach(user).items()))


def _on(shelf: Shelf) -> ColumnElement[bool]:
    if shelf == "awaiting":
        return Operation.status.in_(AWAITING)
    if shelf == "temporary":
        return _IS_TEMPORARY
    if shelf == "proposed":
        return _IS_PROPOSED
    return Operation.id.in_({change.operation_id for change in summary.all_missing()}) & ~_IS_PROPOSED


def _within(cluster_id: int, namespaces: list[str] | None) -> ColumnElement[bool]:
    here = Operation.cluster_id == cluster_id
    return here if namespaces is None else here & ~Operation.changes.any(PlannedChange.namespace.not_in(namespaces))


def _with_details(statement: Select[Operation]) -> Select[Operation]:
    parts = (Operation.cluster, Operation.creator, Operation.changes)
    return statement.options(*map(selectinload, parts), joinedload(Operation.apply).selectinload(Apply.approver))
