"""Fetches charts from HTTP and OCI repositories, each once. A credential goes only to its own repository."""

import base64
import contextlib
import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote, urlencode, urljoin, urlsplit

import requests
import yaml

from app.engine.cache import TransientError
from app.engine.scope import RemoteChart
from app.engine.tools import ChartFetcher

MAX_CACHE_BYTES = 256 * 2**20
MAX_REPLY_BYTES = 64 * 2**20  # the index of a large repository is a third of that
SILENCE_SECONDS, REPLY_SECONDS = 10, 60
_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_CHART_LAYERS = ("application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip")


class Credential(Protocol):
    @property
    def username(self) -> str: ...
    @property
    def password(self) -> str: ...
    @property
    def ca(self) -> str: ...


def fetcher(cache_folder: Path, credentials: Mapping[str, Credential]) -> ChartFetcher:
    """`credentials` are by repository. What one of them fetched is not served to a caller without it."""

    def fetch(chart: RemoteChart) -> bytes:
        credential = credentials.get(chart.repository)
        login = f"{credential.username}:{credential.password}" if credential else ":"
        file = cache_folder / hashlib.sha256(repr((chart, login)).encode()).hexdigest()
        if (archive := _kept(file)) is None:
            archive = _download(chart, login, credential.ca if credential else "")
            _keep(file, archive)
        return archive

    return fetch


def _kept(file: Path) -> bytes | None:
    """A file starts with the checksum of the rest, so a damaged one is fetched again."""
    try:
        content = file.read_bytes()
        os.utime(file)
    except OSError:
        return None
    return content[32:] if hashlib.sha256(content[32:]).digest() == content[:32] else None


def _keep(file: Path, archive: bytes) -> None:
    with contextlib.suppress(OSError):  # a cache that cannot be written costs only time
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_bytes(hashlib.sha256(archive).digest() + archive)
        total = 0
        for other in sorted(file.parent.iterdir(), key=lambda path: (path == file, path.stat().st_mtime), reverse=True):
            if (total := total + other.stat().st_size) > MAX_CACHE_BYTES:
                other.unlink()


def _download(chart: RemoteChart, login: str, ca: str) -> bytes:
    with requests.Session() as session, tempfile.NamedTemporaryFile("w") as bundle:
        session.trust_env = False  # no login from .netrc
        if ca:  # besides the usual ones, since a repository may keep its archives elsewhere
            print(ca, Path(requests.utils.DEFAULT_CA_BUNDLE_PATH).read_text(), sep="\n", file=bundle, flush=True)
        session.verify = bundle.name if ca else os.environ.get("SSL_CERT_FILE") or True
        repository = _Repository(chart, session, _address(chart.repository, ca), login)
        try:
            return repository.archive()
        except requests.RequestException as error:
            raise repository.failure("unreachable", problem=_cause(error)) from None
        except (ValueError, LookupError, TypeError, yaml.YAMLError):
            raise repository.failure("damaged") from None


def _address(repository: str, ca: str) -> str:
    """A registry is reached over TLS. As with Docker, one on this host need not be."""
    parts = urlsplit(repository)
    if parts.scheme != "oci":
        return repository
    is_plain = parts.hostname in ("localhost", "127.0.0.1", "::1") and not ca
    return f"{'http' if is_plain else 'https'}://{parts.netloc}/v2{parts.path}"


@dataclass
class _Repository:
    chart: RemoteChart
    session: requests.Session
    address: str
    login: str = field(repr=False)
    token: str = field(default="", repr=False)

    def archive(self) -> bytes:
        url, digest = self._from_manifest() if self.chart.repository.startswith("oci:") else self._from_index()
        archive = self._get(url)
        if digest and hashlib.sha256(archive).hexdigest() != digest.removeprefix("sha256:"):
            raise self.failure("damaged")
        return archive

    def failure(self, what: str, **params: object) -> TransientError:
        about = {"repository": self.chart.repository, "chart": self.chart.name, "version": self.chart.version}
        return TransientError(f"render_failed.chart_{what}", **about, **params)

    def _from_index(self) -> tuple[str, str]:
        for entry in _entries(self._get(f"{self.address}/index.yaml"), self.chart.name):
            if entry.get("version", "").removeprefix("v") == self.chart.version.removeprefix("v"):
                return urljoin(f"{self.address}/", entry["urls"]), entry.get("digest", "")
        raise self.failure("missing")

    def _from_manifest(self) -> tuple[str, str]:
        base = f"{self.address}/{quote(self.chart.name, safe='')}"
        manifest = json.loads(self._get(f"{base}/manifests/{quote(self.chart.version.replace('+', '_'), safe='')}"))
        digest, *_ = (layer["digest"] for layer in manifest["layers"] if layer["mediaType"] in _CHART_LAYERS)
        return f"{base}/blobs/{quote(digest, safe=':')}", digest

    def _get(self, url: str, may_log_in: bool = True) -> bytes:
        """Requests drops the authorization when a redirect leads elsewhere."""
        headers = {"Accept": f"{_MANIFEST}, */*"} | (self._authorization if self._is_own(url) else {})
        proxies = requests.utils.get_environ_proxies(url)
        with self.session.get(url, headers=headers, proxies=proxies, timeout=SILENCE_SECONDS, stream=True) as reply:
            challenge = reply.headers.get("WWW-Authenticate", "")
            if reply.status_code == 401 and may_log_in and challenge.startswith("Bearer ") and "realm=" in challenge:
                self._log_in(dict(re.findall(r'(\w+)="([^"]*)"', challenge)))
                return self._get(url, may_log_in=False)
            if reply.status_code in (401, 403, 404):
                raise self.failure("missing" if reply.status_code == 404 else "refused")
            if not reply.ok:
                raise self.failure("unreachable", problem=f"HTTP {reply.status_code}")
            return self._body(reply)

    def _log_in(self, challenge: dict[str, str]) -> None:
        """A token service on another host is asked without the credential, which is enough for a public chart."""
        name = f"{urlsplit(self.address).path.removeprefix('/v2')}/{self.chart.name}".lstrip("/")
        query = urlencode({"service": challenge.get("service", ""), "scope": f"repository:{name}:pull"})
        self.token = ""
        reply = json.loads(self._get(f"{challenge['realm']}?{query}", may_log_in=False))
        self.token = reply["token"] if "token" in reply else reply["access_token"]

    @property
    def _authorization(self) -> dict[str, str]:
        if self.token:
            return {"Authorization": f"Bearer {self.token}"}
        return {} if self.login == ":" else {"Authorization": f"Basic {base64.b64encode(self.login.encode()).decode()}"}

    def _is_own(self, url: str) -> bool:
        return urlsplit(url)[:2] == urlsplit(self.address)[:2]

    def _body(self, reply: requests.Response) -> bytes:
        body, deadline = bytearray(), time.monotonic() + REPLY_SECONDS
        for chunk in reply.iter_content(2**14):
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise self.failure("damaged")
            if time.monotonic() > deadline:
                raise requests.Timeout("timed out")
        return bytes(body)


def _entries(index: bytes, name: str) -> Iterator[dict[str, str]]:
    """One chart's versions, each with the first of its `urls`. Loaded whole, an index can take a gigabyte."""
    entry: dict[str, str] = {}
    for path, text in _scalars(index):
        if path[:2] == ["entries", name] and text is not None and len(path) == 4 + (path[3:4] == ["urls"]):
            entry.setdefault(path[3], text)
        elif path == ["entries", name, "-"] and text is None:
            yield entry
            entry = {}


def _scalars(document: bytes) -> Iterator[tuple[list[Any], str | None]]:
    """Each value with its path, in which "-" is an item. None marks the end of the collection at that path."""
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
    """The innermost one says it best, and names no address that could hold a token."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return (isinstance(error, OSError) and error.strerror) or type(error).__name__
