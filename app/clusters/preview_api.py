from typing import Literal

from app.accounts.models import Role
from app.clusters import bindings, previews, service
from app.clusters.findings import Findings
from app.clusters.forms import NewBinding
from app.web.access import allow, user
from app.web.api import Reply, api_blueprint, json_route

bp = api_blueprint("previews")


class PreviewReply(Reply):
    id: int
    status: Literal["running", "done"]
    findings: Findings | None


@bp.post("/clusters/<int:cluster_id>/binding/previews")
@allow(Role.ADMIN)
@json_route(202)
def start_preview(cluster_id: int, body: NewBinding) -> PreviewReply:
    """Discovers the sources of a binding, and counts the live objects with a counterpart, without saving it."""
    cluster = service.get(cluster_id, user())
    preview = previews.start(user(), cluster, bindings.draft(cluster, body))
    return PreviewReply(id=preview.id, status="running", findings=None)


@bp.get("/clusters/<int:cluster_id>/binding/previews/<int:preview_id>")
@allow(Role.ADMIN)
@json_route()
def show_preview(cluster_id: int, preview_id: int) -> PreviewReply:
    findings = previews.findings(service.get(cluster_id, user()), preview_id)
    return PreviewReply(id=preview_id, status="done" if findings else "running", findings=findings)
