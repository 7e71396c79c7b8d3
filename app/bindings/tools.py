"""What the engine needs in order to work for one binding."""

import hashlib
from dataclasses import replace

from app.adapters import charts, model, renderers
from app.adapters.cluster import ClusterError
from app.bindings.models import Binding
from app.clusters.connection import connect
from app.clusters.models import Cluster
from app.engine.scope import Scope
from app.engine.tools import Tools
from app.platform.settings import settings


def tools_for(binding: Binding) -> Tools:
    server = settings()
    fetch_chart = charts.fetcher(server.data_dir / "charts", binding.chart_credentials())
    adviser = model.adviser(server.model_url, server.model_name, server.model_key.get_secret_value())
    access = hashlib.sha256(repr(sorted(binding.credentials.items())).encode()).hexdigest()
    return replace(
        renderers.tools(), fetch_chart=fetch_chart, chart_access=access, adviser=adviser if server.model_url else None
    )


def scope_for(cluster: Cluster, binding: Binding) -> Scope:
    """Return the scope with the cluster's version and APIs, for charts that ask, or without them while it is down."""
    try:
        return binding.scope(connect(cluster).capabilities())
    except ClusterError:
        return binding.scope()
