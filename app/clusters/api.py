from typing import Any

from flask_babel import gettext as _

from app.accounts.models import Role
from app.clusters import bindings, service
from app.clusters.forms import ClusterChange, NewBinding, NewCluster
from app.clusters.models import Binding, Cluster, Delivery
from app.grants import service as grants
from app.platform.errors import NotFound
from app.web.access import allow, user
from app.web.api import Listing, Reply, api_blueprint, json_route

bp = api_blueprint("clusters")


class BindingReply(Reply):
    repo: int
    path: str | None
    namespaces: list[str] | None
    kinds: list[str] | None
    delivery: Delivery
    sources: list[dict[str, Any]]

    @classmethod
    def of(cls, binding: Binding, granted: list[str] | None) -> "BindingReply":
        """`granted` are the namespaces that the user may read, or None for all."""
        plain = {name: getattr(binding, name) for name in ("path", "kinds", "delivery")}
        sources = binding.sources if user().has(Role.ADMIN) else bindings.sources_within(binding, granted)
        return cls(repo=binding.repo_id, namespaces=binding.namespaces_within(granted), sources=sources, **plain)


class ClusterReply(Reply):
    id: int
    name: str
    server: str
    server_context: str | None
    second_approver: bool
    impersonate: bool
    binding: BindingReply | None

    @classmethod
    def of(cls, cluster: Cluster, granted: list[str] | None) -> "ClusterReply":
        plain = {name: getattr(cluster, name) for name in cls.model_fields if name != "binding"}
        return cls(binding=BindingReply.of(cluster.binding, granted) if cluster.binding else None, **plain)


@bp.get("/clusters")
@allow(Role.SUPPORT)
@json_route()
def list_clusters() -> Listing[ClusterReply]:
    return Listing(items=[ClusterReply.of(cluster, granted) for cluster, granted in grants.reach(user()).items()])


@bp.post("/clusters")
@allow(Role.ADMIN)
@json_route(201)
def register_cluster(body: NewCluster) -> ClusterReply:
    """Takes the text of a kubeconfig with inline credentials, or a context of the server's own configuration."""
    return ClusterReply.of(service.create(user(), body), None)


@bp.get("/clusters/<int:cluster_id>")
@allow(Role.SUPPORT)
@json_route()
def show_cluster(cluster_id: int) -> ClusterReply:
    cluster = service.get(cluster_id, user())
    return ClusterReply.of(cluster, grants.namespaces(user(), cluster))


@bp.patch("/clusters/<int:cluster_id>")
@allow(Role.ADMIN)
@json_route()
def update_cluster(cluster_id: int, body: ClusterChange) -> ClusterReply:
    cluster = service.get(cluster_id, user())
    service.update(user(), cluster, body)
    return ClusterReply.of(cluster, None)


@bp.delete("/clusters/<int:cluster_id>")
@allow(Role.ADMIN)
@json_route(204)
def remove_cluster(cluster_id: int) -> None:
    """Forgets its credential, binding and grants. Its operations stay."""
    service.remove(user(), service.get(cluster_id, user()))


@bp.get("/clusters/<int:cluster_id>/binding")
@allow(Role.SUPPORT)
@json_route()
def show_binding(cluster_id: int) -> BindingReply:
    cluster = service.get(cluster_id, user())
    if cluster.binding is None:
        raise NotFound(_("This cluster is not bound to a repo."))
    return BindingReply.of(cluster.binding, grants.namespaces(user(), cluster))


@bp.put("/clusters/<int:cluster_id>/binding")
@allow(Role.ADMIN)
@json_route()
def bind_cluster(cluster_id: int, body: NewBinding) -> BindingReply:
    """Null is "not narrowed"; an empty list covers nothing. Chart credentials that are left out stay as stored."""
    return BindingReply.of(bindings.bind(user(), service.get(cluster_id, user()), body), None)


@bp.delete("/clusters/<int:cluster_id>/binding")
@allow(Role.ADMIN)
@json_route(204)
def unbind_cluster(cluster_id: int) -> None:
    bindings.unbind(user(), service.get(cluster_id, user()))
