"""What the engine needs in order to work for one binding."""

from contextlib import suppress
from dataclasses import replace

from app.adapters import model, renderers
from app.adapters.cluster import ClusterError
from app.bindings.models import Binding
from app.bindings.progress import Reporter
from app.clusters.connection import connect
from app.clusters.models import Cluster
from app.engine.scope import Capabilities, Scope
from app.engine.tools import Tools
from app.platform.render_cache import RenderCache
from app.platform.settings import settings
from app.repos.chart_logins import with_fetcher
from app.repos.connection import learn_default_branch

_capabilities: dict[tuple[int, str], Capabilities] = {}  # by cluster and version of its credential


def tools_for(binding: Binding) -> Tools:
    server = settings()
    adviser = model.adviser(server.model_url, server.model_name, server.model_key.get_secret_value())
    tools = replace(renderers.tools(), store=RenderCache(), progress=Reporter(binding.cluster_id))
    return with_fetcher(replace(tools, adviser=adviser if server.model_url else None), binding.repo)


def scope_for(cluster: Cluster, binding: Binding) -> Scope:
    """Return the scope with the cluster's version and APIs, for charts that ask, as last known while it is down.

    Raises GitError if the remote's default branch is still unknown and cannot be asked for: without it, a declaration
    of the revision HEAD could pass for one of the tracked branch.
    """
    if binding.repo.default_branch is None:
        learn_default_branch(binding.repo)
    with suppress(ClusterError):
        _capabilities[cluster.id, cluster.credential_version] = connect(cluster).capabilities()
    return last_scope(cluster, binding)


def last_scope(cluster: Cluster, binding: Binding) -> Scope:
    """Return the scope without asking the cluster or the remote."""
    return binding.scope(_capabilities.get((cluster.id, cluster.credential_version)))
