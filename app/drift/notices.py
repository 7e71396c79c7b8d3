"""Tells the webhook of new drift. What a card explains is left out, since its operation announced that."""

from collections.abc import Iterator
from contextlib import contextmanager

from app.clusters.models import Cluster
from app.drift import reports
from app.kube import Identity
from app.platform import outbox
from app.platform.db import now, session

LISTED, NAMED = 20, 3


@contextmanager
def of_what_is_new(cluster: Cluster) -> Iterator[None]:
    """Around the storing of a read."""
    known = _unexplained(cluster)
    yield
    session.flush()
    new = {identity for identity, _field in _unexplained(cluster) - known}
    for destination in outbox.subscribers("drift.found", cluster.id) if new else ():
        if objects := sorted(str(identity) for identity in new if destination.covers(identity.namespace)):
            more = f" and {len(objects) - NAMED} more" if len(objects) > NAMED else ""
            outbox.notify(
                destination,
                "drift.found",
                f"{cluster.id} {now().isoformat()}",
                f"New drift on {cluster.name}: {', '.join(objects[:NAMED])}{more}.",
                f"/clusters/{cluster.id}/drift",
                cluster=cluster.name,
                count=len(objects),
                objects=objects[:LISTED],
            )


def _unexplained(cluster: Cluster) -> set[tuple[Identity, str]]:
    items = reports.summary(None, cluster).items
    return {(item.identity, field) for item in items if item.change is None for field in item.names}
