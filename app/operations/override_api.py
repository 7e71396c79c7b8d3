from datetime import datetime
from typing import Literal

from app.accounts.models import Role
from app.clusters import service as clusters
from app.grants.viewers import Viewers
from app.operations import overrides, service, visibility
from app.operations.api import OperationReply, reply
from app.web.access import allow, user
from app.web.api import Reply, api_blueprint, json_route

bp = api_blueprint("overrides")


class OverrideReply(Reply):
    operation: int
    title: str
    files: list[str]
    added_at: datetime | None
    removable: bool
    fields: list[str]


class OverridesReply(Reply):
    status: Literal["running", "done", "failed"]
    error: str | None = None
    items: list[OverrideReply]


@bp.get("/clusters/<int:cluster_id>/overrides")
@allow(Role.SUPPORT)
@json_route()
def list_overrides(cluster_id: int) -> OverridesReply:
    """Lists the overrides that Yeke added and that still stand. Poll it while its status is `running`."""
    cluster = clusters.get(cluster_id, user())
    if (found := overrides.listed(user(), cluster)) is None:
        return OverridesReply(status="running", items=[])
    (pairs, problem), viewer = found, Viewers(user()).of(cluster, cluster.binding.repo_id if cluster.binding else None)
    items = [
        OverrideReply(
            operation=operation.id,
            title=visibility.say(operation.title, viewer),
            files=operation.outcome.files if operation.outcome else [],
            added_at=operation.finished_at,
            removable=bool(override.removal),
            fields=override.fields,
        )
        for operation, override in pairs
    ]
    error = problem and visibility.say(problem, viewer)
    return OverridesReply(status="failed" if problem else "done", error=error, items=items)


@bp.post("/operations/<int:operation_id>/remove-override")
@allow(Role.OPERATOR)
@json_route(201)
def remove_override(operation_id: int) -> OperationReply:
    """Plans a new operation that takes this one's override out, as the list last found it."""
    return reply(overrides.plan_removal(user(), service.get(operation_id, user())))
