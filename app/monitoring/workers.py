"""Counts the workers on every host. RQ's own list keeps one that was killed for minutes."""

import os
import socket
from contextlib import suppress

from redis import Redis, RedisError

SILENCE_SECONDS = 10
_KEY = "yeke:workers"


def note_alive(redis: Redis) -> None:
    with suppress(RedisError):  # the next tick tries again
        redis.zadd(_KEY, {f"{socket.gethostname()}:{os.getpid()}": _clock(redis)})
        redis.zremrangebyscore(_KEY, 0, _clock(redis) - SILENCE_SECONDS)


def alive(redis: Redis) -> int:
    return int(redis.zcount(_KEY, _clock(redis) - SILENCE_SECONDS, "+inf"))


def _clock(redis: Redis) -> int:
    """Return Redis's time, since the hosts' clocks may differ."""
    return int(redis.time()[0])
