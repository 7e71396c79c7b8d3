"""Chores that run by the clock. Every worker ticks, and Redis lets one of them enqueue each chore."""

from contextlib import suppress

from redis import RedisError

from app.platform.queue import enqueue_now, redis

SWEEP = "jobs.operations.sweep"  # people wait for what it finds, so it never queues behind a drift read
CHORES = {  # job -> seconds between runs
    "jobs.accounts.forget_old_logins": 3600,
    "jobs.accounts.forget_old_submissions": 3600,
    SWEEP: 2,
    "jobs.repos.ring_for_lost_tests": 10,
    "jobs.operations.clear_old_plans": 3600,
    "jobs.leases.forget_old": 3600,
    "jobs.operations.watch_proposals": 10,
    "jobs.operations.enqueue_expired": 10,
    "jobs.operations.notice_stale_plans": 60,
    "jobs.drift.read_next": 5,
    "jobs.hand_changes.forget_old": 600,
    "jobs.bindings.forget_old_previews": 3600,
    "jobs.webhooks.forget_old": 3600,
}


def tick() -> None:
    with suppress(RedisError):  # the next tick tries again
        for job, seconds in CHORES.items():
            if redis().set(f"yeke:chore:{job}", 1, nx=True, ex=seconds):
                enqueue_now(job, background=job != SWEEP)
