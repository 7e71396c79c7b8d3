"""What the engine needs in order to work for one binding."""

from dataclasses import replace

from app.adapters import model, renderers
from app.adapters.cluster import ClusterError
from app.bindings.models import Binding
from app.clusters.connection import connect
from app.clusters.models import Cluster
from app.engine.scope import Scope
from app.engine.tools import Tools
from app.platform.render_cache import RenderCache
from app.platform.settings import settings
from app.repos.chart_logins import with_fetcher
from app.repos.connection import learn_default_branch


def tools_for(binding: Binding) -> Tools:
    server = settings()
    adviser = model.adviser(server.model_url, server.model_name, server.model_key.get_secret_value())
    tools = replace(renderers.tools(), adviser=adviser if server.model_url else None, store=RenderCache())
    return with_fetcher(tools, binding.repo)


def scope_for(cluster: Cluster, binding: Binding) -> Scope:
    """Return the scope with the cluster's version and APIs, for charts that ask, or without them while it is down.

    Raises GitError if the remote's default branch is still unknown and cannot be asked for: without it, a declaration
    of the revision HEAD could pass for one of the tracked branch.
    """
    if binding.repo.default_branch is None:
        learn_default_branch(binding.repo)
    try:
        return binding.scope(connect(cluster).capabilities())
    except ClusterError:
        return binding.scope()
