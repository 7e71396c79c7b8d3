"""A worker's share of the watching. Each tick claims the clusters that nobody watches, and tends their streams."""

import secrets
import threading
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import delete, select, update

from app.adapters.cluster import ClusterError
from app.bindings.models import Binding
from app.clusters.connection import connect
from app.clusters.models import Cluster
from app.hand_changes import coverage
from app.hand_changes.models import Watch, WatchGap
from app.hand_changes.records import KEPT_FOR
from app.hand_changes.streams import Stream
from app.platform.db import now, session

FEW_NAMESPACES = 3  # for more, one stream over the whole cluster costs less than one for each
MOST_GAPS = 200  # that have ended, for one cluster


@dataclass
class _ClusterStreams:
    """One cluster's streams, for as long as its credential and its bound namespaces stay the same."""

    basis: tuple[str, list[str] | None]
    unwatched_since: datetime | None  # when the last worker's watch ended, until this one's streams have started
    cause: str
    streams: dict[tuple[str, str | None], Stream] = field(default_factory=dict)
    narrow: set[str] = field(default_factory=set)  # the kinds that the credential may not watch across the cluster

    def keep_up(self, cluster: Cluster, watch: Watch) -> None:
        """Start and stop streams to fit the binding, and store the kinds and the gaps in the row."""
        assert cluster.binding
        kinds = coverage.kinds_to_watch(cluster.binding, watch.declared_kinds)
        wanted = [(kind, namespace) for kind in kinds for namespace in self._places(kind)]
        for key in self.streams.keys() - set(wanted):
            self.streams.pop(key).stop()
        try:
            for key in (key for key in wanted if key not in self.streams):
                self._start(cluster, *key)
            self.unwatched_since, self.cause, lasting = None, coverage.STARTING, []
        except ClusterError:  # the credential itself cannot be used
            self.unwatched_since, self.cause = self.unwatched_since or now(), "credentials"
            lasting = [WatchGap(self.cause, tuple(kinds), None, self.unwatched_since)]
        watch.kinds = sorted({kind for (kind, _), stream in self.streams.items() if stream.is_served})
        lasting += filter(None, (stream.gap for stream in self.streams.values()))
        watch.gaps = [gap.as_stored() for gap in coverage.merged([*self._ended_gaps(watch), *lasting])]

    def stop(self) -> None:
        for stream in self.streams.values():
            stream.stop()

    def _places(self, kind: str) -> list[str | None]:
        namespaces, wide = self.basis[1], self.streams.get((kind, None))
        if namespaces and wide and (gap := wide.gap) and gap.cause == "forbidden":
            self.narrow.add(kind)
        return [*namespaces] if namespaces and (len(namespaces) <= FEW_NAMESPACES or kind in self.narrow) else [None]

    def _start(self, cluster: Cluster, kind: str, namespace: str | None) -> None:
        gap = WatchGap(self.cause, (kind,), None, self.unwatched_since or now())
        among = None if self.basis[1] is None else frozenset(self.basis[1])
        stream = self.streams[kind, namespace] = Stream(cluster.id, connect(cluster), kind, namespace, among, gap)
        stream.start()

    def _ended_gaps(self, watch: Watch) -> list[WatchGap]:
        gaps = [WatchGap.from_stored(stored) for stored in watch.gaps]
        for stream in self.streams.values():
            gaps += (stream.ended_gaps.popleft() for _ in range(len(stream.ended_gaps)))
        ended = (gap for gap in gaps if gap.end and gap.end > now() - KEPT_FOR and gap.cause != coverage.STARTING)
        return coverage.merged(ended)[-MOST_GAPS:]


class Watcher:
    """A worker process has one, and ticks it more often than `coverage.TERM`."""

    def __init__(self) -> None:
        self._name = secrets.token_hex(8)
        self._clusters: dict[int, _ClusterStreams] = {}
        self._lock = threading.Lock()
        self._is_closed = False

    def tick(self) -> None:
        with self._lock:
            if self._is_closed or not coverage.is_on():
                self._let_go()
                return
            bound = select(Cluster).join(Binding).where(Cluster.removed_at.is_(None))
            clusters = {cluster.id: cluster for cluster in session.scalars(bound)}
            coverage.enrol(clusters)
            held = self._claim(clusters)
            for cluster_id in self._clusters.keys() - held.keys():
                self._clusters.pop(cluster_id).stop()
            watches = session.scalars(select(Watch).where(Watch.cluster_id.in_(held))).all() if held else []
            for watch in watches:
                self._prepare(clusters[watch.cluster_id], watch, held[watch.cluster_id])
            session.commit()  # a claim shows only with its gap, and starting streams is too slow for this transaction
            for watch in watches:
                self._clusters[watch.cluster_id].keep_up(clusters[watch.cluster_id], watch)
            session.commit()

    def close(self) -> None:
        """Stop for good, and let another worker take over at once."""
        self._is_closed = True
        self.tick()

    def _claim(self, clusters: dict[int, Cluster]) -> dict[int, datetime | None]:
        """Renew and take what this worker may, and return those clusters, each with when it was last watched."""
        rows = session.execute(select(Watch.cluster_id, Watch.holder, Watch.alive_at)).all()
        if unbound := [row.cluster_id for row in rows if row.cluster_id not in clusters]:
            still_bound = select(Binding.cluster_id).join(Cluster).where(Cluster.removed_at.is_(None))
            session.execute(delete(Watch).where(Watch.cluster_id.in_(unbound), Watch.cluster_id.not_in(still_bound)))
        expired, held = now() - coverage.TERM, {}
        last = {row.cluster_id: row.alive_at for row in rows if row.cluster_id in clusters}
        if any(row.holder in (None, self._name) or row.alive_at < expired for row in rows):
            is_free = Watch.holder.is_(None) | (Watch.holder == self._name) | (Watch.alive_at < expired)
            claim = update(Watch).where(Watch.cluster_id.in_(last), is_free).values(holder=self._name, alive_at=now())
            held = {cluster_id: last[cluster_id] for cluster_id in session.scalars(claim.returning(Watch.cluster_id))}
        return held

    def _prepare(self, cluster: Cluster, watch: Watch, alive_at: datetime | None) -> None:
        """Start over if the cluster is new to this worker or has changed, with a gap until its streams have listed."""
        assert cluster.binding
        basis, old = (cluster.credential_version, cluster.binding.namespaces), self._clusters.get(cluster.id)
        if old and old.basis == basis:
            return
        if old:
            old.stop()
        cause, since = ("restarted", now()) if old else ("no_worker" if alive_at else coverage.STARTING, alive_at)
        ended = (replace(gap, end=gap.end or alive_at) for gap in map(WatchGap.from_stored, watch.gaps))
        lasting = WatchGap(cause, tuple(watch.kinds), None, since or now())
        watch.gaps = [gap.as_stored() for gap in (*ended, lasting)]
        self._clusters[cluster.id] = _ClusterStreams(basis, since, cause)

    def _let_go(self) -> None:
        if self._clusters:
            while self._clusters:
                self._clusters.popitem()[1].stop()
            session.execute(update(Watch).filter_by(holder=self._name).values(holder=None, alive_at=now()))
            session.commit()
