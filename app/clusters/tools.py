"""What the engine needs in order to work for one binding."""

from app.adapters import renderers
from app.adapters.cluster import ClusterError
from app.clusters.connection import connect
from app.clusters.models import Binding, Cluster
from app.engine.scope import Scope
from app.engine.tools import Tools


def tools_for(binding: Binding) -> Tools:
    return renderers.tools()


def scope_for(cluster: Cluster, binding: Binding) -> Scope:
    """With the cluster's version and APIs, for charts that ask. Other layouts work on while the cluster is down."""
    try:
        return binding.scope(connect(cluster).capabilities())
    except ClusterError:
        return binding.scope()
