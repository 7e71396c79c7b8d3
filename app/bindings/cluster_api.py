"""The API for clusters. It lives here because a cluster's JSON holds its binding."""

from app.accounts.models import Role
from app.bindings.api import BindingReply
from app.clusters import grants, service
from app.clusters.forms import ClusterChange, NewCluster
from app.clusters.models import Cluster
from app.web.access import allow, user
from app.web.api import Listing, Reply, api_blueprint, json_route

bp = api_blueprint("clusters")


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
