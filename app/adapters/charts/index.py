"""Downloads a chart from an HTTP repository. Helm chooses among its versions.

`helm pull` is not used here: it loads the whole index into memory, ignores the index's checksum, and takes the login
along a redirect to another port or to plain http.
"""

import hashlib
import os
import tempfile
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import yaml

from app.adapters.charts.access import Login, failure
from app.adapters.charts.versions import highest_in_range
from app.engine.scope import RemoteChart

MAX_REPLY_BYTES = 64 * 2**20  # the index of a large repository is a third of that
SILENCE_SECONDS, REPLY_SECONDS = 10, 60


def download(chart: RemoteChart, login: Login) -> tuple[bytes, str]:
    """Returns the archive, and its version: as it was asked for, if the index has that very one."""
    with requests.Session() as session, tempfile.NamedTemporaryFile() as bundle:
        session.trust_env = False  # no login from .netrc
        if login.ca:
            bundle.write(login.ca_bundle())
            bundle.flush()
        session.verify = bundle.name if login.ca else os.environ.get("SSL_CERT_FILE") or True
        try:
            return _download(session, chart, login)
        except requests.Timeout:
            raise failure(chart, "silent") from None
        except requests.RequestException as error:
            raise failure(chart, "unreachable", problem=_cause(error)) from None
        except (ValueError, LookupError, TypeError, yaml.YAMLError):
            raise failure(chart, "damaged") from None


def _download(session: requests.Session, chart: RemoteChart, login: Login) -> tuple[bytes, str]:
    index = _get(session, chart, login, f"{chart.repository}/index.yaml")
    entries: dict[str, dict[str, str]] = {}
    for entry in _entries(index, chart.name):
        if chart.version and entry.get("version", "").removeprefix("v") == chart.version.removeprefix("v"):
            version = chart.version
            break
        entries.setdefault(entry.get("version", ""), entry)
    else:
        entry = entries[version := highest_in_range(chart, list(entries))]
    archive = _get(session, chart, login, urljoin(f"{chart.repository}/", entry["urls"]))
    if entry.get("digest") and hashlib.sha256(archive).hexdigest() != entry["digest"].removeprefix("sha256:"):
        raise failure(chart, "damaged")
    return archive, version


def _get(session: requests.Session, chart: RemoteChart, login: Login, url: str) -> bytes:
    """Download a URL.

    It sends the login only to the repository's own server. Requests drops it when a redirect leads elsewhere.
    """
    is_own = urlsplit(url)[:2] == urlsplit(chart.repository)[:2] and "\\" not in url
    pair = login.username.encode(), login.password.encode()  # requests would send text as Latin-1
    auth: Any = pair if is_own and login.has_password else None
    proxies = requests.utils.get_environ_proxies(url)
    with session.get(url, auth=auth, proxies=proxies, timeout=SILENCE_SECONDS, stream=True) as reply:
        if reply.status_code in (401, 403, 404):
            raise failure(chart, "missing" if reply.status_code == 404 else "refused")
        if not reply.ok:
            raise failure(chart, "unreachable", problem=f"HTTP {reply.status_code}")
        body, deadline = bytearray(), time.monotonic() + REPLY_SECONDS
        for chunk in reply.iter_content(2**14):
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise failure(chart, "damaged")
            if time.monotonic() > deadline:
                raise requests.Timeout
        return bytes(body)


def _entries(index: bytes, name: str) -> Iterator[dict[str, str]]:
    """Yield one chart's versions, each with the first of its `urls`.

    The index is streamed: loaded whole, it can take a gigabyte.
    """
    entry: dict[str, str] = {}
    for path, text in _scalars(index):
        if path[:2] == ["entries", name] and text is not None and len(path) == 4 + (path[3:4] == ["urls"]):
            entry.setdefault(path[3], text)
        elif path == ["entries", name, "-"] and text is None:
            yield entry
            entry = {}


def _scalars(document: bytes) -> Iterator[tuple[list[Any], str | None]]:
    """Yield each value with its path, in which "-" is an item. None marks the end of the collection at that path."""
    path: list[Any] = []  # ends in None where a key comes next
    for event in yaml.parse(document, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            path.append(None if isinstance(event, yaml.MappingStartEvent) else "-")
        elif isinstance(event, yaml.ScalarEvent) and path[-1:] == [None]:
            path[-1] = event.value
        elif isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
            path = path[:-1] if isinstance(event, yaml.CollectionEndEvent) else path
            yield path, getattr(event, "value", None)
            if path and path[-1] != "-":
                path[-1] = None


def _cause(error: BaseException) -> str:
    """Return the text of the innermost exception, which is clearest and names no address with a token in it."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return (isinstance(error, OSError) and error.strerror) or type(error).__name__
