"""Collects the Prometheus metrics.

Everything is counted in SQL or Redis when asked, so each process gives the same figures and a restart loses none.
"""

from collections.abc import Iterator
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from redis import RedisError
from sqlalchemy import Select, case, func, select

from app.clusters.models import Cluster
from app.drift import reports
from app.monitoring import workers
from app.operations import summary
from app.operations.lifecycle import Status, WriteState
from app.operations.models import Apply, Operation, PlannedChange, RepoWrite
from app.platform import queue
from app.platform.audit import Event
from app.platform.db import now, session
from app.platform.outbox import KEPT, Notice


class Figures(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _of_operations()
        yield from _of_drift()
        yield from _of_the_audit_trail()
        yield _of_notices()
        yield from _of_the_queue()


def _of_operations() -> Iterator[Metric]:
    cluster = select(Cluster.name.label("cluster")).select_from(Operation).join(Cluster)
    cluster = cluster.where(Cluster.removed_at.is_(None))
    unreflected = cluster.join(PlannedChange).where(PlannedChange.id.in_([each.id for each in summary.all_missing()]))
    proposed = cluster.where(Operation.write.has(RepoWrite.state == WriteState.PROPOSED))
    yield _counted("yeke_operations", "Operations by status.", cluster.add_columns(Operation.status))
    yield _counted("yeke_changes_not_in_repo", "Applied changes that did not reach the tracked branch.", unreflected)
    yield _counted("yeke_open_proposals", "Operations that wait for a merge.", proposed)
    oldest = session.scalar(select(func.min(Apply.approved_at)).join(Operation).filter_by(status=Status.REFLECTING))
    waited = (now() - oldest).total_seconds() if oldest else 0
    yield GaugeMetricFamily("yeke_reflection_wait_seconds", "The longest wait for a commit just now.", waited)


def _of_drift() -> Iterator[Metric]:
    """Yield the drift metrics. A cluster that was never read has no figure, rather than zero."""
    items = GaugeMetricFamily("yeke_drift_items", "Entries on the cluster's drift page.", labels=["cluster"])
    ages = GaugeMetricFamily("yeke_drift_age_seconds", "Time since the last good drift read.", labels=["cluster"])
    for report in reports.of_all(None, session.scalars(select(Cluster).filter_by(removed_at=None)).all()).values():
        if report.read_at:
            items.add_metric([report.cluster.name], len(report.items))
            ages.add_metric([report.cluster.name], (now() - report.read_at).total_seconds())
    yield from (items, ages)


def _of_the_audit_trail() -> Iterator[Metric]:
    """Yield the metrics that count audit events. The trail only grows, so its counts are true counters."""
    outcome = (Event.details[name].as_string().label(name) for name in ("state", "reason"))
    reflections = select(Event.subject.label("cluster"), *outcome).where(Event.action == "operation.reflection")
    yield _counted("yeke_reflections_total", "Outcomes on the repo side.", reflections)
    yield _counted("yeke_audit_events_total", "Events in the audit trail.", select(Event.action))


def _of_notices() -> Metric:
    state = case(
        (Notice.delivered_at.is_not(None), "delivered"), (Notice.due_at.is_(None), "given_up"), else_="waiting"
    )
    recent = select(state.label("state")).where(Notice.at >= now() - KEPT)
    return _counted("yeke_webhook_notices", "The last week's notices.", recent)


def _of_the_queue() -> Iterator[Metric]:
    try:
        up, alive, queued = 1, workers.alive(queue.redis()), sum(each.count for each in queue.queues())
    except RedisError:
        up = alive = queued = 0
    yield GaugeMetricFamily("yeke_queue_up", "1 if Redis answers.", up)
    yield GaugeMetricFamily("yeke_workers", "Workers heard from in the last ten seconds.", alive)
    yield GaugeMetricFamily("yeke_queued_jobs", "Jobs that wait for a worker.", queued)


def _counted(name: str, meaning: str, rows: Select[*tuple[Any, ...]]) -> Metric:
    """Return a metric of how often each row occurs. The row's columns become the labels."""
    labels = rows.subquery().columns
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    metric = kind(name, meaning, labels=labels.keys())
    for count, *values in session.execute(select(func.count(), *labels).group_by(*labels)):
        metric.add_metric([str(value or "") for value in values], count)
    return metric
