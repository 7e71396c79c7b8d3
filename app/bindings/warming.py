"""Fetches and renders each bound repo ahead of need, so that a person's plan rarely has to."""

import structlog
from sqlalchemy import select

from app.bindings.checkouts import Checkouts
from app.bindings.models import Binding
from app.bindings.tools import tools_for
from app.clusters.models import Cluster
from app.engine.survey import survey
from app.messages import Failure
from app.platform.db import session
from app.platform.entitlement import gitops_licensed

log = structlog.get_logger()
_warmed: dict[int, tuple[str, str]] = {}  # by cluster: the commits and the scope that this process last rendered


def warm_all() -> None:
    """Brings this process's renders up to date. Every worker runs it, since each has its own memory."""
    clusters = session.scalars(select(Cluster).join(Binding).order_by(Cluster.id)).all() if gitops_licensed() else ()
    for cluster in clusters:
        try:
            if cluster.binding:
                _warm(cluster, cluster.binding)
        except Failure as failure:  # whoever needs that repo will be told
            log.debug("not read ahead", cluster=cluster.name, reason=failure.message.key)


def _warm(cluster: Cluster, binding: Binding) -> None:
    checkouts = Checkouts.of_all(binding)
    scope = checkouts.scope(cluster)
    # With more bindings than the cache holds, rendering unchanged ones again would push out those in use.
    if _warmed.get(cluster.id) != (state := (repr(checkouts.heads), repr(scope))):
        survey(checkouts.tree(), scope, tools_for(binding)).others  # noqa: B018 (a cached property)
        _warmed[cluster.id] = state
