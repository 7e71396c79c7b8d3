"""Sends requests to the portal's JSON API.

It uses urllib, since importing requests would take half of the time that the client has to start.
"""

import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode, urlsplit

from app.client.errors import BadInput, Missing, NoAnswer, NotLoggedIn, Stopped
from app.client.terminal import printable

if TYPE_CHECKING:
    from urllib.request import OpenerDirector

Json = dict[str, Any]


@dataclass
class PortalApi:
    """One portal, and the token that is sent to it."""

    url: str
    token: str = field(repr=False)
    timeout: float = 120  # an approval applies every change before it answers

    def get(self, path: str, **query: object) -> Json:
        given = {name: value for name, value in query.items() if value is not None}
        return self.send("GET", f"{path}?{urlencode(given, errors='replace')}" if given else path)

    def send(self, method: str, path: str, body: Json | None = None) -> Json:
        """Send a request and return the reply. Raises a `Stopped` that fits the portal's refusal."""
        from http.client import HTTPException
        from urllib.request import Request

        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        data = None if method == "GET" else json.dumps(body or {}).encode()
        try:
            request = Request(f"{self.url}/api/v1{path}", data, headers, method=method)
            with self._opener.open(request, timeout=self.timeout) as response:
                status, location, content = response.status, response.headers["Location"], response.read()
        except (OSError, HTTPException) as error:
            cause = str(getattr(error, "reason", error))
            cure = " Set YEKE_CA_FILE to its certificate authority." if "CERTIFICATE_VERIFY" in cause else ""
            raise NoAnswer(printable(f"The portal at {self.url} did not answer: {cause}.{cure}")) from None
        if location and 300 <= status < 400:
            raise BadInput(printable(f"{self.url} redirects to {location}. Give the portal's own address."))
        return self._read(status, content)

    def _read(self, status: int, content: bytes) -> Json:
        try:
            reply = json.loads(b"{}" if status == 204 else content)
        except ValueError:
            reply = None
        if not isinstance(reply, dict) or (status >= 400 and "detail" not in reply):
            if status >= 500:
                raise NoAnswer(f"The portal at {self.url} did not answer: a proxy replied with status {status}.")
            raise BadInput(f"{self.url} does not answer as Yeke does (status {status}). Check the address.")
        if status < 400:
            return reply
        if status == 401:
            raise NotLoggedIn(f"{self.url} does not accept the token. Run: kubectl yeke login {self.url}")
        kinds = {404: Missing, 413: BadInput, 422: BadInput, 500: NoAnswer, 503: NoAnswer}
        raise kinds.get(status, Stopped)(printable(str(reply["detail"])))

    @cached_property
    def _opener(self) -> "OpenerDirector":
        """Return an opener that follows no redirects, so that the token goes to no other address."""
        import ssl
        from urllib import request

        opener = request.OpenerDirector()
        opener.add_handler(request.ProxyHandler())
        opener.add_handler(request.HTTPHandler())
        if self.url.startswith("https:"):
            tls = ssl.create_default_context()
            if authority := os.environ.get("YEKE_CA_FILE"):
                try:
                    tls.load_verify_locations(authority)
                except OSError:
                    raise BadInput(f"YEKE_CA_FILE names {authority}, which is not a readable PEM file.") from None
            opener.add_handler(request.HTTPSHandler(context=tls))
        return opener


def portal_address(typed: str) -> str:
    """Return a typed address without its trailing slash, and with https if it names no scheme."""
    address = typed.strip().rstrip("/")
    address = address if "://" in address else f"https://{address}"
    try:
        parts = urlsplit(address)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        is_usable = False
    if not is_usable or not all("!" <= letter <= "~" and letter not in "?#" for letter in address):
        raise BadInput("The portal's address must look like https://yeke.example.com.")
    return address
