"""How far a long reading of a cluster's repo has come, for the pages that wait for it."""

import time
from contextlib import suppress

from flask_babel import gettext as _
from redis import RedisError

from app.platform.queue import redis

_EVERY_SECONDS = 0.5
_KEPT_SECONDS = 35  # one render may take 30


class Reporter:
    """The engine's `progress` for one job. A reading that ends within half a second reports nothing."""

    def __init__(self, cluster_id: int) -> None:
        self._key, self._due, self._has_reported = _key(cluster_id), time.monotonic() + _EVERY_SECONDS, False

    def __call__(self, done: int, known: int) -> None:
        with suppress(RedisError):
            if done == known and self._has_reported:
                redis().delete(self._key)
            elif done < known and time.monotonic() >= self._due:
                self._due, self._has_reported = time.monotonic() + _EVERY_SECONDS, True
                redis().set(self._key, f"{done} {known}", ex=_KEPT_SECONDS)


def sentence(cluster_id: int) -> str:
    """Returns how many sources are rendered, or nothing if no long reading is under way."""
    with suppress(RedisError):
        if counts := redis().get(_key(cluster_id)):
            done, known = map(int, counts.split())
            return str(_("Rendered %(done)s of the %(known)s sources found so far.", done=done, known=known))
    return ""


def _key(cluster_id: int) -> str:
    return f"yeke:progress:{cluster_id}"
