"""Fetches charts kept elsewhere: from OCI registries (`registry`) and from HTTP repositories (`index`)."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from app.adapters.charts import index, registry
from app.adapters.charts.access import Login, logins_for
from app.adapters.disk_cache import DiskCache
from app.engine.cache import TransientError
from app.engine.scope import EXACT_VERSION, RemoteChart
from app.messages import Message

MAX_CACHE_BYTES = 256 * 2**20
RANGE_SECONDS = 60  # Argo CD and Flux look for new versions no more often than this, by default


class Fetcher:
    """Fetches charts for the engine, as an `app.engine.tools.ChartFetcher`. Make one for each plan or drift read.

    It repeats its first answer for a chart, so that the renders before and after an edit use the same version, and a
    server that is down is waited for only once.
    """

    def __init__(self, cache_folder: Path, logins: Sequence[Login] = ()) -> None:
        self._cache, self._logins = DiskCache(cache_folder, MAX_CACHE_BYTES), logins
        self._answers: dict[RemoteChart, bytes | Message] = {}
        self._down: dict[str, Message] = {}  # by repository

    def __call__(self, chart: RemoteChart) -> bytes:
        if chart not in self._answers:
            try:
                self._answers.setdefault(chart, self._fetch(chart))
            except TransientError as error:
                self._answers.setdefault(chart, error.message)
        answer = self._answers[chart]
        if isinstance(answer, Message):
            raise TransientError.of(answer)
        return answer

    def _fetch(self, chart: RemoteChart) -> bytes:
        logins = logins_for(chart, self._logins)
        # What a login fetched is not served to a caller without it.
        key = repr((chart, [(login.username, login.password, login.ca) for login in logins]))
        if (archive := self._cache.get(key)) is None:
            archive, version = self._download(chart, logins)
            is_fixed = chart.digest or (EXACT_VERSION.fullmatch(chart.version) and version == chart.version)
            self._cache.put(key, archive, None if is_fixed else RANGE_SECONDS)
        return archive

    def _download(self, chart: RemoteChart, logins: Sequence[Login]) -> tuple[bytes, str]:
        """Download a chart, and return its archive and version. The next login is tried only if one is refused."""
        if chart.repository in self._down:
            raise TransientError.of(self._down[chart.repository])
        download = registry.download if urlsplit(chart.repository).scheme == "oci" else index.download
        try:
            return download(chart, logins[0] if logins else Login(chart.repository))
        except TransientError as error:
            if error.message.key == "render_failed.chart_refused" and logins[1:]:
                return self._download(chart, logins[1:])
            if error.message.key == "render_failed.chart_silent":
                self._down[chart.repository] = error.message
            raise
