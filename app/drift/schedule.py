"""Which cluster is read next. One is read at a time, so that drift never takes more than one worker."""

from datetime import timedelta

import structlog
from sqlalchemy import ColumnElement, Select, insert, or_, select, update
from sqlalchemy.exc import IntegrityError

from app.bindings.models import Binding
from app.clusters.models import Cluster
from app.drift import reading
from app.drift.models import DriftRead
from app.hand_changes.models import Watch
from app.messages import Failure, Message
from app.platform import leases
from app.platform.db import now, session
from app.platform.entitlement import gitops_licensed
from app.platform.queue import enqueue
from app.platform.settings import settings

JOB = "jobs.drift.read_next"
LEASE = "drift"
PAUSE = timedelta(seconds=5)  # the least between a read and the next one that a change by hand brings about

log = structlog.get_logger()


def ask(cluster: Cluster) -> None:
    """A read that is under way may have passed what the asker just changed, so another one follows it."""
    _enrol()
    session.execute(update(DriftRead).filter_by(cluster_id=cluster.id).values(asked_at=now()))
    enqueue(JOB, background=True)
    session.commit()


def read_soon(cluster_id: int) -> None:
    """Ask for a read of a cluster that is known to differ from its repo."""
    ask(session.get_one(Cluster, cluster_id))


def read_next() -> None:
    """Reads one cluster and rings for the next, so that a plan that waits is served in between."""
    _enrol()
    if session.scalar(_waiting()) is None:
        return
    with leases.held(LEASE) as held:
        if not held:
            return
        session.expire_all()
        if record := session.scalar(_waiting()):
            _read(record)
    enqueue(JOB, background=True)
    session.commit()


def _enrol() -> None:
    """A new binding's first scheduled read is one interval away."""
    new = session.scalars(select(Binding.cluster_id).where(Binding.cluster_id.not_in(select(DriftRead.cluster_id))))
    try:
        for cluster_id in new.all():
            session.execute(insert(DriftRead).values(cluster_id=cluster_id))
        session.commit()
    except IntegrityError:  # another process was quicker
        session.rollback()


def _waiting() -> Select[DriftRead]:
    """Whoever holds the lease knows that a read which has started has lost its process."""
    reasons: list[ColumnElement[bool]] = [DriftRead.started_at.is_not(None), DriftRead.asked_at.is_not(None)]
    if (minutes := settings().drift_interval_minutes) and gitops_licensed():
        is_bound = DriftRead.cluster_id.in_(select(Binding.cluster_id))
        reasons.append(is_bound & (DriftRead.ended_at <= now() - timedelta(minutes=minutes)))
        is_behind = DriftRead.read_at.is_(None) | (DriftRead.read_at < Watch.changed_at)
        watch = select(Watch).where(Watch.cluster_id == DriftRead.cluster_id, Watch.changed_at.is_not(None), is_behind)
        is_rested = DriftRead.problem.is_(None) & (DriftRead.ended_at <= now() - PAUSE)
        reasons.append(is_bound & is_rested & watch.exists())
    order = (DriftRead.started_at.is_(None), DriftRead.asked_at.is_(None), DriftRead.asked_at, DriftRead.ended_at)
    return select(DriftRead).where(or_(*reasons)).order_by(*order).limit(1)


def _read(record: DriftRead) -> None:
    problem = Message("interrupted_read") if record.started_at else _attempt(record)
    record.problem, record.started_at, record.step, record.ended_at = problem, None, None, now()
    session.commit()


def _attempt(record: DriftRead) -> Message | None:
    started_at, cluster = now(), session.get_one(Cluster, record.cluster_id)
    record.started_at, record.step = started_at, Message("step.fetching")
    answered = (DriftRead.cluster_id == cluster.id) & (DriftRead.asked_at <= started_at)
    session.execute(update(DriftRead).where(answered).values(asked_at=None))
    session.commit()
    if cluster.binding is None or not gitops_licensed():
        return None
    try:
        reading.read(cluster, cluster.binding, record, started_at)
    except Failure as failure:
        return failure.message
    except Exception:  # the page must not wait for ever
        log.exception("drift read failed", cluster=cluster.id)
        session.rollback()
        return Message("interrupted_read")
    return None
