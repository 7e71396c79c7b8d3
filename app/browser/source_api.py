from typing import Literal

from app.accounts.models import Role
from app.bindings import lookups
from app.bindings.findings import SourceTree
from app.browser import sources
from app.clusters import service as clusters
from app.web.access import allow, user
from app.web.api import Reply, api_blueprint, json_route

bp = api_blueprint("sources")


class SourcesReply(Reply):
    status: Literal["running", "done"]
    tree: SourceTree | None


@bp.get("/clusters/<int:cluster_id>/sources")
@allow(Role.SUPPORT)
@json_route()
def list_sources(cluster_id: int) -> SourcesReply:
    """The binding's sources at the head of the tracked branch. Ask again while the status is "running"."""
    binding = sources.readable_binding(user(), clusters.get(cluster_id, user()))
    answer = lookups.ask(binding, lookups.ALL_SOURCES).answer
    if answer is None:
        return SourcesReply(status="running", tree=None)
    return SourcesReply(status="done", tree=SourceTree.model_validate(answer))
