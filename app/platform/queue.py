"""Puts jobs on the Redis queues. What must be done is in SQL, and chores in `jobs.clock` requeue lost jobs."""

from functools import cache

import structlog
from redis import Redis, RedisError
from rq import Queue
from rq.serializers import JSONSerializer

from app.platform.db import after_commit
from app.platform.settings import settings

log = structlog.get_logger()


@cache
def redis() -> Redis:
    return Redis.from_url(settings().redis_url, socket_connect_timeout=2)


@cache
def queues() -> list[Queue]:
    """Return the queues, in the order in which workers serve them."""
    return [Queue(name, connection=redis(), serializer=JSONSerializer) for name in ("waited_for", "background")]


def enqueue(job: str, *ids: int, background: bool = False) -> None:
    """Runs the function named `job` on a worker, once the current transaction is committed."""
    after_commit(lambda: enqueue_now(job, *ids, background=background))


def enqueue_now(job: str, *ids: int, background: bool = False) -> None:
    """Enqueue a job without waiting for a commit. If Redis is down, log that and go on."""
    try:
        queues()[background].enqueue(job, *ids, job_timeout=900, result_ttl=0, failure_ttl=3600)
    except RedisError as error:
        log.warning("could not enqueue", job=job, ids=ids, error=str(error))
