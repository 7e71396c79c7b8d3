"""Sends one HTTP request to an API server, and turns a failure into a ClusterError."""

import json
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlencode

import urllib3
from kubernetes.client.rest import RESTClientObject
from urllib3 import exceptions

from app.adapters.cluster.errors import Refused, Unreachable, detail_of

CONNECT_SECONDS = 3.0
READ_SECONDS = 8.0
WRITE_SECONDS = 15.0  # longer than the ten seconds that an admission webhook gets by default
THROTTLED_SECONDS = 10  # the most that one request waits, in all, for a server that says "too many requests"


@dataclass(frozen=True)
class ApiRequest:
    method: str
    path: str
    query: Mapping[str, object] = field(default_factory=dict)  # None values are left out
    body: object = field(default=None, repr=False)
    content_type: str = "application/json"
    accept: str = "application/json"
    writes: bool = False  # false for a dry run
    about_secret: bool = False
    seconds: float | None = None
    streams: bool = False  # the reply is read as it comes


class ApiTransport:
    def __init__(self, load: Callable[[], RESTClientObject]) -> None:
        self._load = load
        self._loaded: RESTClientObject | None = None
        self._lock = threading.Lock()

    @property
    def server(self) -> str:
        return str(self._client().configuration.host)

    def send(self, request: ApiRequest, headers: tuple[tuple[str, str], ...] = ()) -> dict[str, Any]:
        response, waited = self._attempt(request, headers), 0
        while (pause := _retry_after(response)) and (waited := waited + pause) <= THROTTLED_SECONDS:
            time.sleep(pause)
            response = self._attempt(request, headers)
        return self._read(request, response)

    def stream(self, request: ApiRequest, headers: tuple[tuple[str, str], ...] = ()) -> Iterator[dict[str, Any]]:
        """Return the reply's lines of JSON as they come. A refusal is raised at once, before any iterating."""
        response = self._attempt(replace(request, streams=True), headers)
        if response.status != 200:
            try:
                self._read(request, response)
            except exceptions.HTTPError as error:
                raise self._unreachable(request, error) from error
        return self._lines(request, response)

    def _lines(self, request: ApiRequest, response: urllib3.BaseHTTPResponse) -> Iterator[dict[str, Any]]:
        try:
            for line in response:
                if (parsed := _json_object(line)) is None:
                    raise Unreachable("cluster_unreachable.dropped", server=self.server)
                yield parsed
        except exceptions.HTTPError as error:
            raise self._unreachable(request, error) from error
        finally:
            response.close()  # a connection that was read to its end is back in the pool already

    def _attempt(self, request: ApiRequest, headers: tuple[tuple[str, str], ...]) -> urllib3.BaseHTTPResponse:
        try:
            response = self._exchange(request, headers)
        except Unreachable as error:  # a load balancer may have dropped the idle connection
            if request.method != "GET" or error.message.key != "cluster_unreachable.dropped":
                raise
            response = self._exchange(request, headers)
        if response.status == 401:  # nothing was done, and a plugin or a token file may have newer credentials
            self._loaded = None
            response = self._exchange(request, headers)
        return response

    def _client(self) -> RESTClientObject:
        with self._lock:
            self._loaded = client = self._loaded or self._load()
            return client

    def _exchange(self, request: ApiRequest, extra: tuple[tuple[str, str], ...]) -> urllib3.BaseHTTPResponse:
        client = self._client()
        headers = urllib3.HTTPHeaderDict([*extra, ("Accept", request.accept), ("Content-Type", request.content_type)])
        headers["User-Agent"], headers["Accept-Encoding"] = "yeke", "gzip"
        with self._lock:  # this may run a plugin to renew the token
            for credential in client.configuration.auth_settings().values():
                headers["Authorization"] = credential["value"].strip()
        query = urlencode({name: value for name, value in request.query.items() if value is not None})
        seconds = request.seconds or (READ_SECONDS if request.method == "GET" else WRITE_SECONDS)
        try:
            return client.pool_manager.urlopen(
                request.method,
                f"{client.configuration.host}{request.path}?{query}".removesuffix("?"),
                body=None if request.body is None else json.dumps(request.body).encode(),
                headers=headers,
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=seconds),
                retries=False,
                redirect=False,
                preload_content=not request.streams,
            )
        except exceptions.HTTPError as error:
            raise self._unreachable(request, error) from error

    def _unreachable(self, request: ApiRequest, error: exceptions.HTTPError) -> Unreachable:
        server = self.server
        if isinstance(error, exceptions.ConnectTimeoutError | exceptions.ProxyError | exceptions.LocationValueError):
            return Unreachable("cluster_unreachable", server=server)
        if isinstance(error, exceptions.TimeoutError):
            return Unreachable("cluster_unreachable.timeout", sent=request.writes, server=server)
        cause = error.args[0] if isinstance(error, exceptions.SSLError) else None
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Unreachable("cluster_unreachable.tls", server=server, detail=getattr(cause, "verify_message", cause))
        if cause is not None:
            return Unreachable("cluster_unreachable.tls", sent=request.writes, server=server, detail=cause)
        return Unreachable("cluster_unreachable.dropped", sent=request.writes, server=server)

    def _read(self, request: ApiRequest, response: urllib3.BaseHTTPResponse) -> dict[str, Any]:
        status, answer = response.status, _json_object(response.data)
        if 200 <= status < 300 and answer is not None:
            return answer
        detail = detail_of(answer or {}, about_secret=request.about_secret) or f"{status} {response.reason}"
        # After a server error a write's fate is unknown: the store may have taken it and answered too late.
        if status > 500 or (status == 500 and request.writes):
            raise Unreachable("cluster_unreachable.failing", sent=request.writes, server=self.server, detail=detail)
        if status < 400:
            raise Unreachable(
                "cluster_unreachable.not_kubernetes", sent=request.writes, server=self.server, status=status
            )
        raise Refused(status, detail, (answer or {}).get("metadata", {}).get("continue"))


def _retry_after(response: urllib3.BaseHTTPResponse) -> int:
    """Returns the seconds to wait, or 0. A throttled request was not carried out, so a write may be sent again too."""
    asked = response.headers.get("Retry-After", "")
    return max(int(asked), 1) if response.status == 429 and asked.isdecimal() else 0


def _json_object(data: bytes) -> dict[str, Any] | None:
    try:
        answer = json.loads(data)
    except ValueError:
        return None
    return answer if isinstance(answer, dict) else None
