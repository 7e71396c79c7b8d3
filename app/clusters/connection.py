"""Connects to a registered cluster, and turns its failures into refusals that a page or the API can show."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask_babel import gettext as _

from app.accounts.models import User
from app.adapters.cluster import ClusterError, Kube, Refused, Unreachable
from app.adapters.cluster.credentials import IN_CLUSTER, contexts_in
from app.adapters.cluster.wording import WORDING
from app.clusters.models import Cluster
from app.platform.errors import Forbidden, Invalid, Problem, Unavailable
from app.platform.settings import settings

_clients: dict[int, tuple[str, Kube]] = {}  # by cluster, with the version of the credential that each holds


def connect(cluster: Cluster, user: User | None = None) -> Kube:
    """Return the cluster's client, acting for the user.

    Without a user, Yeke acts as itself even where the cluster is set to impersonate.
    """
    if cluster.removed_at:
        _clients.pop(cluster.id, None)
        raise Unreachable("cluster_unreachable.removed", name=cluster.name)
    version, kube = _clients.get(cluster.id, ("", None))
    if kube is None or version != cluster.credential_version:
        kube = (
            Kube.from_kubeconfig(cluster.kubeconfig)
            if cluster.kubeconfig
            else from_context(str(cluster.server_context))
        )
        _clients[cluster.id] = cluster.credential_version, kube
    return kube.acting_as(user.username, [f"yeke:{user.role}"]) if user and cluster.impersonate else kube


def server_contexts() -> list[str]:
    file = settings().kubeconfig
    return [*([IN_CLUSTER] if settings().in_cluster else []), *(contexts_in(file) if file else [])]


def from_context(context: str) -> Kube:
    if context not in server_contexts():
        raise Unreachable("server_context", context=context)
    own_pod = context == IN_CLUSTER and settings().in_cluster
    return Kube.from_server_context(None if own_pod else settings().kubeconfig, context)


@contextmanager
def explained() -> Iterator[None]:
    """Turns the cluster's failures inside the block into Forbidden, Invalid or Unavailable."""
    try:
        yield
    except ClusterError as error:
        raise _problem(error)(error.message.say(WORDING, _)) from error


def _problem(error: ClusterError) -> type[Problem]:
    if isinstance(error, Refused):
        return {403: Forbidden, 400: Invalid, 422: Invalid}.get(error.status, Unavailable)
    return Unavailable if isinstance(error, Unreachable) else Invalid
