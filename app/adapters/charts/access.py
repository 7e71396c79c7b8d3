"""Which login goes to which chart repository, and what the two kinds of repository share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from requests.utils import DEFAULT_CA_BUNDLE_PATH

from app.engine.cache import TransientError
from app.engine.scope import RemoteChart

LOOPBACK = ("localhost", "127.0.0.1", "::1")
DOCKER_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")


@dataclass(frozen=True)
class Login:
    address: str  # a registry or repository; the login also serves the paths below it
    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    ca: str = field(default="", repr=False)  # PEM

    @property
    def has_password(self) -> bool:
        return bool(self.username or self.password)

    def ca_bundle(self) -> bytes:
        """Returns its authority with the usual ones, since a repository may keep its archives elsewhere."""
        return f"{self.ca}\n".encode() + Path(os.environ.get("SSL_CERT_FILE") or DEFAULT_CA_BUNDLE_PATH).read_bytes()


def logins_for(chart: RemoteChart, logins: Sequence[Login]) -> list[Login]:
    """Returns the logins whose address covers the chart, the most specific first."""
    try:
        wanted = _steps(f"{chart.repository}/{chart.name}")
    except ValueError:
        raise failure(chart, "address") from None
    covering = [login for login in logins if _covers(login.address, wanted)]
    if is_unencrypted(chart.repository):
        covering = [replace(login, username="", password="") for login in covering]
    return sorted(covering, key=lambda login: -len(_steps(login.address)))


def is_unencrypted(address: str) -> bool:
    """Returns whether requests to this address leave the host without TLS."""
    parts = urlsplit(address)
    return parts.scheme == "http" and parts.hostname not in LOOPBACK


def failure(chart: RemoteChart, what: str, **params: object) -> TransientError:
    about = {"repository": chart.repository, "chart": chart.name, "version": chart.digest or chart.version or "*"}
    return TransientError(f"render_failed.chart_{what}", **about, **params)


def _covers(address: str, wanted: list[str]) -> bool:
    try:
        steps = _steps(address)
    except ValueError:
        return False
    return wanted[: len(steps)] == steps


def _steps(address: str) -> list[str]:
    """Returns the scheme, host, port and folders. Raises ValueError where a client might read them otherwise."""
    parts = urlsplit(address)
    folders = [folder for folder in unquote(parts.path).split("/") if folder]
    is_odd = ".." in folders or "\\" in address or "@" in parts.netloc or not address.isprintable()
    if is_odd or not parts.hostname or parts.scheme not in ("http", "https", "oci"):
        raise ValueError(address)
    host = DOCKER_HUB[0] if parts.hostname in DOCKER_HUB else parts.hostname
    return [parts.scheme, host, str(parts.port or (80 if parts.scheme == "http" else 443)), *folders]
