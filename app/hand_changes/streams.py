"""Follows one kind in one cluster: list it, watch from there, and start again after whatever goes wrong."""

import threading
from collections import deque
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta

import structlog

from app.adapters.cluster import ClusterError, Kind, Kube, Refused, UnknownKind
from app.hand_changes import snapshots
from app.hand_changes.models import WatchGap
from app.hand_changes.recording import Observation
from app.kube import Identity, Obj
from app.platform.db import now, session

WATCH_SECONDS = 60  # of one request. A connection that died in silence is noticed soon after this
LONGEST_PAUSE = 8  # seconds between attempts
LONGEST_PAUSE_IF_REFUSED = 60
SHORTEST_GAP = timedelta(seconds=1)  # a shorter one is a reconnection, after which the server sends what was missed
_PAGE = 250
_SELECTORS = {"Secret": "type!=helm.sh/release.v1"}  # Helm's stored releases are large, and nobody edits them
_listing = threading.Semaphore(2)  # bounds the memory and the processor time that a worker's first lists take

log = structlog.get_logger()


class Stream(threading.Thread):
    """It lists in `namespace`, or everywhere if that is None, and looks only at objects in the namespaces `among`."""

    def __init__(
        self,
        cluster_id: int,
        kube: Kube,
        kind_name: str,
        namespace: str | None,
        among: Collection[str] | None,
        gap: WatchGap | None,
    ) -> None:
        super().__init__(daemon=True)
        self.gap: WatchGap | None = gap  # the one that lasts
        self.ended_gaps: deque[WatchGap] = deque()  # until the watcher has stored them
        self.is_served = True  # False while the cluster has no such kind
        self._cluster_id, self._kube, self._kind_name = cluster_id, kube, kind_name
        self._namespace, self._among = namespace, among
        self._stopping = threading.Event()
        self._kind: Kind | None = None
        self._objects: dict[tuple[str, str], bytes] | None = None  # by namespace and name; None before the first list
        self._version: str | None = None  # the resourceVersion to go on from
        self._heard_at = now()
        self._blind_since: datetime | None = None
        self._failures = 0

    def stop(self) -> None:
        """Record nothing more. The thread ends with its next event or request."""
        self._stopping.set()

    def run(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            started = now()
            try:
                self._follow()
                pause = max(0.0, (started + SHORTEST_GAP - now()).total_seconds())  # should a proxy end it at once
            except Exception as error:  # the thread must outlast any one fault
                longest = self._note_failure(error)
                pause, self._failures = min(2 ** min(self._failures, 10) - 0.9, longest), self._failures + 1

    def _follow(self) -> None:
        if self._kind is None or self._version is None:
            self._kube.version()  # so that a cluster which is down holds up no other's list
            with _listing:
                self._kind = self._kube.find_kind(self._kind_name)
                self._list(self._kind)
            self._heard_at = now()
        if self._stopping.is_set():
            return
        kind = self._kind
        events = self._kube.watch(kind, self._namespace, self._version, WATCH_SECONDS, _SELECTORS.get(kind.full_name))
        self.is_served = True
        self._set_gap(None)
        for event, obj in events:
            if self._stopping.is_set():
                return
            version = obj["metadata"]["resourceVersion"]
            if event != "BOOKMARK":
                self._see(kind, _key(obj), None if event == "DELETED" else obj)
            self._version, self._heard_at, self._failures = version, now(), 0
        self._blind_since, self._heard_at, self._failures = None, now(), 0

    def _list(self, kind: Kind) -> None:
        """Read every object. After an interruption, what differs from the last snapshots is recorded."""
        first: dict[tuple[str, str], bytes] = {}
        unseen, version = set(self._objects or ()), None
        for page in self._kube.pages(kind, self._namespace, _PAGE, _SELECTORS.get(kind.full_name)):
            if self._stopping.is_set():
                return
            version = version or page.version
            for obj in page.items:
                unseen.discard(key := _key(obj))
                if self._objects is not None:
                    self._see(kind, key, obj)
                elif self._is_bound(key) and (kept := snapshots.snapshot(obj)):
                    first[key] = snapshots.packed(kept)
        for key in unseen:
            self._see(kind, key, None)
        self._objects, self._version = first if self._objects is None else self._objects, version

    def _see(self, kind: Kind, key: tuple[str, str], live: Obj | None) -> None:
        assert self._objects is not None
        if not self._is_bound(key):
            return
        after = live and snapshots.snapshot(live)
        old, new = self._objects.get(key), snapshots.packed(after) if after else None
        is_taken_over = live is not None and after is None and "deletionTimestamp" not in live["metadata"]
        if old != new and not is_taken_over:
            self._record(kind, Identity(kind.group, kind.kind, *key), snapshots.unpacked(old) if old else None, after)
        if new:
            self._objects[key] = new
        else:
            self._objects.pop(key, None)

    def _record(self, kind: Kind, identity: Identity, before: Obj | None, after: Obj | None) -> None:
        """A failure of the database or the cluster passes through, so that the event is fetched and tried again."""
        try:
            Observation(
                self._cluster_id, identity, before, after, lambda: self._kube.schema(kind), self._blind_since
            ).record()
        except (TypeError, ValueError, LookupError, AttributeError, RecursionError):  # the others are still watched
            log.exception("could not record a change", cluster=self._cluster_id, object=str(identity))
        finally:
            session.remove()

    def _is_bound(self, key: tuple[str, str]) -> bool:
        return self._among is None or key[0] in self._among

    def _note_failure(self, error: Exception) -> float:
        """Open the gap that the failure leaves, and return the longest pause before the next attempt."""
        status = error.status if isinstance(error, Refused) else None
        if isinstance(error, UnknownKind) or status in (404, 405):
            self.is_served, self._version = False, None
            self._set_gap(None)
            return LONGEST_PAUSE_IF_REFUSED
        if status == 410:
            cause, self._version = "expired", None
        elif isinstance(error, ClusterError):
            cause = {401: "credentials", 403: "forbidden"}.get(status or 0, "unreachable")
        else:
            cause = "fault"
            log.exception("a watch starts again", cluster=self._cluster_id, kind=self._kind_name)
        was_silent = isinstance(error, ClusterError) and error.message.key.endswith("timeout")
        is_late = self.gap is None and (was_silent or cause == "expired")  # the gap began before it was noticed
        start = max(self._heard_at, self._blind_since or self._heard_at) if is_late else now()
        self._blind_since = self._blind_since or start
        if self.gap is None or self.gap.cause != cause:
            self._set_gap(WatchGap(cause, (self._kind_name,), self._namespace if status == 403 else None, start))
        return {403: LONGEST_PAUSE_IF_REFUSED, 410: 1}.get(status or 0, LONGEST_PAUSE)

    def _set_gap(self, gap: WatchGap | None) -> None:
        if self.gap and now() - self.gap.start >= SHORTEST_GAP:
            self.ended_gaps.append(replace(self.gap, end=now()))
        self.gap = gap


def _key(obj: Obj) -> tuple[str, str]:
    return obj["metadata"].get("namespace", ""), obj["metadata"]["name"]
