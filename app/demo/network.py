"""Ports and HTTP clients for servers on loopback."""

import random
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

import requests

_random = random.SystemRandom()  # tests seed the shared generator
_given: set[int] = set()


def free_port() -> int:
    """Below the range that outgoing connections use, so that it is still free when a stopped server returns."""
    while True:
        port = _random.randrange(10000, 32000)
        if port not in _given:
            with suppress(OSError), socket.create_server(("127.0.0.1", port)):
                _given.add(port)
                return port


class Client(requests.Session):
    """Takes paths below `base`, sends a bearer token, and ignores the environment's proxies and CAs."""

    def __init__(self, base: str, token: str = "", ca_file: Path | None = None) -> None:
        super().__init__()
        self.base = base
        self.trust_env = False
        self.verify = str(ca_file) if ca_file else True
        if token:
            self.headers["Authorization"] = f"Bearer {token}"

    def request(self, method: str | bytes, url: str | bytes, *args: Any, **options: Any) -> requests.Response:
        options.setdefault("timeout", 60)
        return super().request(method, f"{self.base}{url!s}", *args, **options)

    def call(self, method: str, path: str, body: Any = None, **options: Any) -> Any:
        """The reply's JSON. An error status raises, with the server's words."""
        reply = self.request(method, path, json=body, **options)
        if not reply.ok:
            raise requests.HTTPError(f"{method} {path}: {reply.status_code} {reply.text[:1000]}", response=reply)
        return reply.json() if reply.content else None
