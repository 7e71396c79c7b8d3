"""Chores that run by the clock. Every worker ticks, and Redis lets one of them enqueue each chore."""

from contextlib import suppress

from redis import RedisError

from app.queue import redis, ring

CHORES = {  # job -> seconds between runs
    "jobs.accounts.forget_old_logins": 3600,
    "jobs.operations.sweep": 2,
    "jobs.operations.watch_proposals": 10,
    "jobs.operations.notice_stale_plans": 60,
    "jobs.clusters.forget_old_previews": 3600,
}


def tick() -> None:
    with suppress(RedisError):  # the next tick tries again
        for job, seconds in CHORES.items():
            if redis().set(f"yeke:chore:{job}", 1, nx=True, ex=seconds):
                ring(job, background=True)
