"""Enqueues work again whose job was lost or whose process died, and notices what only time changes."""

from datetime import timedelta

from sqlalchemy import select

from app.operations import service
from app.operations.apply import applying
from app.operations.commit import reflecting
from app.operations.lifecycle import BUSY, Status
from app.operations.models import Operation
from app.operations.plan import forecast
from app.operations.recovery import rechecks
from app.platform import leases
from app.platform.db import now, session
from app.platform.queue import enqueue_now
from app.repos.models import Repo

GRACE = timedelta(seconds=3)  # for a worker to take the first job


def sweep() -> None:
    working = leases.live()
    jobs = (_job_for(op, working) for op in session.scalars(select(Operation).where(Operation.status.in_(BUSY))).all())
    for name, its_id in dict.fromkeys(filter(None, jobs)):
        enqueue_now(f"jobs.operations.{name}", its_id)
    for its_id in rechecks.due():
        enqueue_now("jobs.operations.recheck", its_id, background=True)


def _job_for(operation: Operation, working: set[str]) -> tuple[str, int] | None:
    if operation.status is Status.PLANNING:
        lost = operation.planned_at < now() - GRACE
        unworked = forecast.lease_name(operation.id, operation.version) not in working
        return ("forecast", operation.id) if lost and unworked else None
    if operation.status is Status.APPLYING:
        return None if applying.lease_name(operation.id) in working else ("recover", operation.id)
    repo = session.get(Repo, operation.repo_id)
    due = operation.write and operation.write.attempt_at and operation.write.attempt_at <= now()
    unworked = repo is None or reflecting.lease_name(repo) not in working
    return ("reflect", operation.repo_id) if due and unworked and operation.repo_id else None


def notice_stale_plans() -> None:
    for operation in session.scalars(select(Operation).filter_by(status=Status.PLANNED)).all():
        service.notice_if_stale(operation)
