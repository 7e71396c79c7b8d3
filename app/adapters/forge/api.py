"""Requests to a provider's JSON API, and what their failures mean.

The providers' client libraries each bring their own errors, and sleep in a worker when the rate is limited. Yeke
needs a few routes of each, so they share this client instead.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import requests
from pydantic import TypeAdapter, ValidationError

from app.messages import Failure

T = TypeVar("T")
TIMEOUT_SECONDS = (5, 20)  # to connect, and of silence
MAX_PAGES = 100
_LONGEST_QUOTE, _LONGEST_WAIT = 300, 3600
_BY_STATUS = {401: "token", 403: "forbidden", 404: "not_found", 408: "unreachable"}


@dataclass(frozen=True)
class ApiAccess:
    """Where a repo's API is, with a token or else a GitHub App's id and private key."""

    url: str  # the provider's front page, or the root of its API
    path: str  # such as "owner/repo"
    token: str = field(default="", repr=False)
    app_id: str = ""
    app_key: str = field(default="", repr=False)
    ca: str = field(default="", repr=False)  # PEM


class ForgeError(Failure):
    status = 0  # of the reply, if there was one
    retry_after = 0.0  # seconds for which the provider wants to be left alone

    @property
    def is_transient(self) -> bool:
        """Whether trying again may help without anyone mending anything."""
        return self.message.key in ("forge.unreachable", "forge.rate_limited", "forge.not_ready")


class Api:
    def __init__(self, root: str, ca: str, authorization: Callable[[], str]) -> None:
        self.root, self._ca, self._authorization = root, ca, authorization

    def get(self, shape: type[T], path: str, **query: str) -> T:
        return _parsed(shape, self._request("GET", path, params=query))

    def ask(self, shape: type[T], method: str, path: str, **body: object) -> T:
        return _parsed(shape, self._request(method, path, json=body))

    def send(self, method: str, path: str, **body: object) -> None:
        self._request(method, path, json=body)

    def pages(self, shape: type[T], path: str, **query: str) -> Iterator[T]:
        """Yield each page. It counts them itself, since the token must not follow a link that the server made."""
        for number in range(1, MAX_PAGES + 1):
            reply = self._request("GET", path, params=query | {"page": str(number)})
            yield _parsed(shape, reply)
            if "next" not in reply.links:
                return
        raise ForgeError("forge.not_api")

    def _request(self, method: str, path: str, **options: Any) -> requests.Response:
        url, authorization = self.root + path, self._authorization()
        headers = {"Authorization": authorization, "Accept": "application/json", "User-Agent": "yeke"}
        with requests.Session() as session, tempfile.NamedTemporaryFile("w") as bundle:
            session.trust_env = False  # no login from .netrc
            session.proxies = requests.utils.get_environ_proxies(url)
            session.verify = os.environ.get("SSL_CERT_FILE") or True
            if self._ca:
                print(self._ca, file=bundle, flush=True)
                session.verify = bundle.name
            try:
                reply = session.request(
                    method, url, headers=headers, timeout=TIMEOUT_SECONDS, allow_redirects=False, **options
                )
            except requests.RequestException as error:
                is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
                raise ForgeError("forge.certificate" if is_untrusted else "forge.unreachable") from None
        if reply.status_code >= 300:
            raise _refusal(reply, secret=authorization.partition(" ")[2])
        return reply


def quoted(words: object) -> str:
    return " ".join(str(words).split())[:_LONGEST_QUOTE]


def _parsed(shape: type[T], reply: requests.Response) -> T:
    try:
        return TypeAdapter(shape).validate_json(reply.content)
    except ValidationError:
        raise ForgeError("forge.not_api") from None


def _refusal(reply: requests.Response, secret: str) -> ForgeError:
    status, words = reply.status_code, quoted(_words(reply).replace(secret, "***"))
    is_limited = "Retry-After" in reply.headers or "rate limit" in words.lower()  # GitHub says it with a 403
    if status == 429 or (status == 403 and is_limited):
        cause = "rate_limited"
    elif status < 400:
        cause = "redirect"
    else:
        cause = "unreachable" if status >= 500 else _BY_STATUS.get(status, "refused")
    error = ForgeError(f"forge.{cause}", words=words)
    error.status, error.retry_after = status, _wait(reply) if cause == "rate_limited" else 0
    return error


def _words(reply: requests.Response) -> str:
    try:
        body = reply.json()
        details = [each.get("message") if isinstance(each, dict) else each for each in body.get("errors") or ()]
        said = [body.get("message") or body.get("error_description") or body.get("error"), *details]
    except (ValueError, AttributeError, TypeError):
        said = []
    return ": ".join(str(part) for part in said if part) or f"HTTP {reply.status_code}"


def _wait(reply: requests.Response) -> float:
    reset = reply.headers.get("X-RateLimit-Reset") or reply.headers.get("RateLimit-Reset") or ""
    try:
        seconds = int(reply.headers.get("Retry-After") or int(reset) - time.time())
    except ValueError:
        seconds = 60
    return min(max(seconds, 1), _LONGEST_WAIT)
