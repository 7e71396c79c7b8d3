"""Asks an HTTPS remote for a branch's head in one request, on a connection that stays open.

`git ls-remote` starts two processes, makes a new TLS connection and sends two requests. Version 2 of git's protocol is
stateless over HTTP, so its `ls-refs` command can be sent alone.
"""

import re

import urllib3
from requests.utils import get_environ_proxies, select_proxy

from app.adapters.git.address import full_ref
from app.adapters.git.standby import PATIENCE

_HEADERS = {"Git-Protocol": "version=2", "Content-Type": "application/x-git-upload-pack-request"}


class LsRefs:
    """The kept connection to one remote. Threads may share it."""

    def __init__(self, remote: str, ca: str | None) -> None:
        self._url = f"{remote.rstrip('/')}/git-upload-pack"
        self._pool = urllib3.PoolManager(ca_cert_data=ca, retries=False, timeout=PATIENCE)  # follows no redirect
        self._is_usable = not select_proxy(self._url, get_environ_proxies(self._url))  # proxies are left to git

    def head(self, branch: str, authorization: str) -> str | None:
        """Return the branch's commit, or None on any failure, which an ordinary fetch will then report."""
        if not self._is_usable:
            return None
        ref = full_ref(branch).encode()
        question = _packet(b"command=ls-refs") + b"0001" + _packet(b"ref-prefix " + ref) + b"0000"
        headers = _HEADERS | {"Authorization": authorization}
        try:
            reply = self._pool.request("POST", self._url, body=question, headers=headers)
        except urllib3.exceptions.HTTPError:
            return None
        found = reply.status == 200 and re.search(rb"^[0-9a-f]{4}([0-9a-f]{40}) %b$" % re.escape(ref), reply.data, re.M)
        self._is_usable = bool(found) or reply.status >= 500  # an older server would refuse every time
        return found[1].decode() if found else None


def _packet(line: bytes) -> bytes:
    """Return the line in git's pkt-line format, whose length counts its own four digits."""
    return b"%04x%b\n" % (len(line) + 5, line)
