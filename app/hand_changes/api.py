from datetime import datetime
from typing import Any

from pydantic import Field

from app.accounts.models import Role
from app.clusters import service as clusters
from app.hand_changes import coverage, service
from app.hand_changes.forms import HandChangeQuery, Keeping
from app.hand_changes.models import HandChange
from app.hand_changes.wording import say_gap
from app.kube import ABSENT, show_path
from app.operations import api as operations
from app.web.access import allow, user
from app.web.api import Reply, api_blueprint, json_route

bp = api_blueprint("hand_changes")


class ChangedValueReply(Reply):
    field: str
    old: Any
    new: Any


class HandChangeReply(Reply):
    id: int
    group: str
    kind: str
    namespace: str
    name: str
    verb: str
    fields: list[str]
    values: list[ChangedValueReply]
    tool: str | None
    at: datetime
    undone: bool


class WatchGapReply(Reply):
    start: datetime = Field(serialization_alias="from")
    end: datetime | None = Field(serialization_alias="to")
    namespace: str | None
    message: str


class WatchReply(Reply):
    status: coverage.WatchStatus
    kinds: list[str]
    gaps: list[WatchGapReply]


class HandChangesReply(Reply):
    items: list[HandChangeReply]
    next: str | None
    watch: WatchReply


@bp.get("/clusters/<int:cluster_id>/hand-changes")
@allow(Role.SUPPORT)
@json_route()
def index(cluster_id: int, query: HandChangeQuery) -> HandChangesReply:
    """List the changes made by hand that are neither kept nor in the repo, newest first, and the watch's gaps."""
    cluster = clusters.get(cluster_id, user())
    asked = query.model_dump(include={"kind", "namespace", "name"}, exclude_none=True).items()
    found = [one for one in service.listed(user(), cluster) if all(getattr(one, key) == value for key, value in asked)]
    found = [one for one in found if query.cursor is None or one.id <= query.cursor]
    state = coverage.state_of(cluster, service.viewer_of(user(), cluster))
    gaps = [WatchGapReply(start=g.start, end=g.end, namespace=g.namespace, message=say_gap(g)) for g in state.gaps]
    return HandChangesReply(
        items=[_item(one) for one in found[: query.limit]],
        next=str(found[query.limit].id) if found[query.limit :] else None,
        watch=WatchReply(status=state.status, kinds=state.kinds, gaps=gaps),
    )


@bp.post("/clusters/<int:cluster_id>/hand-changes/<int:change_id>/keep")
@allow(Role.OPERATOR)
@json_route(201)
def keep(cluster_id: int, change_id: int, body: Keeping) -> operations.OperationReply:
    """Plan an operation that commits the change, and applies it again if a reconciler has undone it."""
    return operations.reply(service.keep(user(), clusters.get(cluster_id, user()), change_id, body))


@bp.delete("/clusters/<int:cluster_id>/hand-changes/<int:change_id>")
@allow(Role.OPERATOR)
@json_route(204)
def dismiss(cluster_id: int, change_id: int) -> None:
    """Take the change off the list, and leave the cluster and the repo as they are."""
    service.dismiss(user(), clusters.get(cluster_id, user()), change_id)


def _item(record: HandChange) -> HandChangeReply:
    values = [
        ChangedValueReply(field=show_path(field.path), old=_or_none(field.old), new=_or_none(field.new))
        for field in record.fields
    ]
    return HandChangeReply(
        id=record.id,
        **record.identity._asdict(),
        verb=record.verb,
        fields=[value.field for value in values],
        values=values,
        tool=record.tool,
        at=record.at,
        undone=record.undone_at is not None,
    )


def _or_none(value: Any) -> Any:
    return None if value is ABSENT else value
