"""What the watch of a cluster covers: its kinds, its state, and the times in which it saw nothing."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from sqlalchemy import insert, select
from sqlalchemy.exc import IntegrityError

from app.bindings.models import Binding
from app.clusters.models import Cluster
from app.grants.viewers import Viewer
from app.hand_changes.models import Watch, WatchGap
from app.kube.identity import is_a_reconcilers
from app.platform.db import now, session
from app.platform.entitlement import gitops_licensed
from app.platform.settings import settings

WatchStatus = Literal["off", "starting", "watching", "interrupted"]

TERM = timedelta(seconds=12)  # a worker that has been silent for this long has lost its clusters
STARTING = "starting"  # the cause of the gap before a watch's first list, which is not shown as one
USUAL_KINDS = (
    "ConfigMap", "CronJob.batch", "DaemonSet.apps", "Deployment.apps", "HorizontalPodAutoscaler.autoscaling",
    "Ingress.networking.k8s.io", "Service", "StatefulSet.apps",
)  # fmt: skip


def is_on() -> bool:
    return settings().watch and gitops_licensed()


def kinds_to_watch(binding: Binding, declared: list[str]) -> list[str]:
    """Return the usual kinds, the declared ones and those that the binding names, as far as it covers them."""
    known = {*USUAL_KINDS, *declared}
    named = {name for name in binding.kinds or () if not any(one.partition(".")[0] == name for one in known)}
    parts = {name: name.partition(".")[::2] for name in known | named if not binding.covers_nothing}
    return sorted(
        name
        for name, (kind, group) in parts.items()
        if binding.covers_kind(group, kind) and not is_a_reconcilers(group, kind)
    )


def enrol(cluster_ids: Collection[int]) -> None:
    """Give each of these clusters its row, if it has none, and commit."""
    known = session.scalars(select(Watch.cluster_id).where(Watch.cluster_id.in_(cluster_ids)))
    try:
        for cluster_id in set(cluster_ids) - set(known):
            session.execute(insert(Watch).values(cluster_id=cluster_id))
        session.commit()
    except IntegrityError:  # another process was quicker
        session.rollback()


def merged(gaps: Iterable[WatchGap]) -> list[WatchGap]:
    """Return the gaps in the order of their start, with those joined that overlap and have one cause and namespace."""
    joined: list[WatchGap] = []
    latest: dict[tuple[str, str | None, bool], int] = {}
    for gap in sorted(gaps, key=lambda gap: gap.start):
        key = gap.cause, gap.namespace, gap.end is None
        last = joined[latest[key]] if key in latest else None
        if last and (last.end is None or gap.start <= last.end):
            end = last.end and gap.end and max(last.end, gap.end)
            joined[latest[key]] = replace(last, kinds=tuple(sorted({*last.kinds, *gap.kinds})), end=end)
        else:
            latest[key] = len(joined)
            joined.append(gap)
    return joined


@dataclass(frozen=True)
class WatchState:
    status: WatchStatus
    kinds: list[str]
    gaps: list[WatchGap]  # newest first


def state_of(cluster: Cluster, viewer: Viewer) -> WatchState:
    """Return the watch as this viewer may see it. A worker that died could not store its gap, so that is added here."""
    if not is_on() or cluster.binding is None:
        return WatchState("off", [], [])
    watch = session.get(Watch, cluster.id, populate_existing=True)
    if watch is None or watch.alive_at is None:
        return WatchState("starting", [], [])
    gaps = [WatchGap.from_stored(stored) for stored in watch.gaps]
    if watch.holder is None or watch.alive_at < now() - TERM:
        gaps = [replace(gap, end=gap.end or watch.alive_at) for gap in gaps]
        gaps.append(WatchGap("no_worker", tuple(watch.kinds), None, watch.alive_at))
    gaps = [gap for gap in gaps if gap.namespace is None or viewer.may_read(gap.namespace)]
    lasting = {gap.cause for gap in gaps if gap.end is None}
    status: WatchStatus = "interrupted" if lasting - {STARTING} else "starting" if lasting else "watching"
    return WatchState(status, watch.kinds, [gap for gap in reversed(gaps) if gap.cause != STARTING])
