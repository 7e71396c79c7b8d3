from typing import Any, Literal

from flask_babel import gettext as _

from app.accounts.models import Role
from app.bindings import previews, service
from app.bindings.findings import EntryCandidate, PreviewFindings
from app.bindings.forms import CopyOfBinding, NewBinding
from app.bindings.models import Binding, Delivery
from app.clusters import grants
from app.clusters import service as clusters
from app.platform.errors import NotFound
from app.web.access import allow, user
from app.web.api import Reply, api_blueprint, json_route

bp = api_blueprint("bindings")


class BindingReply(Reply):
    repo: int
    path: str | None
    namespaces: list[str] | None
    kinds: list[str] | None
    delivery: Delivery
    entries: list[dict[str, Any]]
    helm: int | None
    sources: list[dict[str, Any]]
    other_repos: list[dict[str, Any]]

    @classmethod
    def of(cls, binding: Binding, granted: list[str] | None) -> "BindingReply":
        """`granted` are the namespaces that the user may read, or None for all."""
        sources = binding.sources if user().has(Role.ADMIN) else service.sources_within(binding, granted)
        return cls(**binding.stated | {"namespaces": binding.namespaces_within(granted), "sources": sources})


class PreviewReply(Reply):
    id: int
    status: Literal["running", "done"]
    findings: PreviewFindings | None
    candidates: list[EntryCandidate] | None  # the likely entries, best first


@bp.get("/clusters/<int:cluster_id>/binding")
@allow(Role.SUPPORT)
@json_route()
def show_binding(cluster_id: int) -> BindingReply:
    cluster = clusters.get(cluster_id, user())
    if cluster.binding is None:
        raise NotFound(_("This cluster is not bound to a repo."))
    return BindingReply.of(cluster.binding, grants.namespaces(user(), cluster))


@bp.put("/clusters/<int:cluster_id>/binding")
@allow(Role.ADMIN)
@json_route()
def bind_cluster(cluster_id: int, body: NewBinding) -> BindingReply:
    """Null is "not narrowed"; an empty list covers nothing. Chart credentials that are left out stay as stored."""
    return BindingReply.of(service.bind(user(), clusters.get(cluster_id, user()), body), None)


@bp.post("/clusters/<int:cluster_id>/binding/copy")
@allow(Role.ADMIN)
@json_route()
def copy_binding(cluster_id: int, body: CopyOfBinding) -> BindingReply:
    """Binds this cluster as the other one is bound, but by these entries."""
    new = service.copy_of(clusters.get(body.cluster, user()), body.entries)
    return BindingReply.of(service.bind(user(), clusters.get(cluster_id, user()), new), None)


@bp.delete("/clusters/<int:cluster_id>/binding")
@allow(Role.ADMIN)
@json_route(204)
def unbind_cluster(cluster_id: int) -> None:
    service.unbind(user(), clusters.get(cluster_id, user()))


@bp.post("/clusters/<int:cluster_id>/binding/previews")
@allow(Role.ADMIN)
@json_route(202)
def start_preview(cluster_id: int, body: NewBinding) -> PreviewReply:
    """Finds the sources and likely entries, and counts the live objects that they explain. Saves nothing."""
    cluster = clusters.get(cluster_id, user())
    preview = previews.start(user(), cluster, service.draft(cluster, body))
    return PreviewReply(id=preview.id, status="running", findings=None, candidates=None)


@bp.get("/clusters/<int:cluster_id>/binding/previews/<int:preview_id>")
@allow(Role.ADMIN)
@json_route()
def show_preview(cluster_id: int, preview_id: int) -> PreviewReply:
    cluster = clusters.get(cluster_id, user())
    findings, candidates = previews.findings(cluster, preview_id), previews.entry_candidates(cluster, preview_id)
    is_done = findings is not None and candidates is not None
    return PreviewReply(
        id=preview_id, status="done" if is_done else "running", findings=findings, candidates=candidates
    )
