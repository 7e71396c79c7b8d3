"""Checks remotes and branch names, so that nothing typed can pass as an option or name a local file."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from app.messages import Failure

_USER = r"(?:(?P<user>\w[\w.+%-]*)@)?"
_HOST = r"(?P<host>[A-Za-z0-9][\w.-]*|\[[0-9A-Fa-f:]+\])"
_PATH = r"(?P<path>/?[\w~.%(][\w~.%+@=()!/-]*)"
_URL = re.compile(rf"(?P<scheme>ssh|https)://{_USER}{_HOST}(?::(?P<port>\d{{1,5}}))?/{_PATH}", re.ASCII)
_SHORT = re.compile(rf"{_USER}{_HOST}:{_PATH}", re.ASCII)
_BAD_IN_BRANCH = re.compile(r"^[-/+]|[ ~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|[/.]$|^(@|HEAD)$|^refs/")
_LONGEST_USER = 30  # Bitbucket's limit; its tokens and those of Azure DevOps are longer


class Address(NamedTuple):
    is_ssh: bool
    host: str
    port: int
    path: str  # without slashes around it, or ".git"
    user: str = ""

    @classmethod
    def parse(cls, remote: str) -> "Address":
        if re.match(r"(ssh|https)://[^/@]*:[^/]*@", remote):
            raise Failure("bad_remote.login")
        match = _URL.fullmatch(remote) or _SHORT.fullmatch(remote)
        if not match or match["host"] in ("file", "ssh", "http", "https"):
            raise Failure("bad_remote.http" if remote.startswith("http://") else "bad_remote")
        parts = match.groupdict()
        is_ssh = parts.get("scheme") != "https"
        port = int(parts.get("port") or (22 if is_ssh else 443))
        if not 0 < port < 65536 or not all(0 < len(label) < 64 for label in match["host"].rstrip(".").split(".")):
            raise Failure("bad_remote")
        path = match["path"].strip("/").removesuffix(".git")
        address = cls(is_ssh, match["host"].strip("[]").lower(), port, path, unquote(match["user"] or ""))
        if address.user and not is_ssh and not address._has_the_providers_user():
            raise Failure("bad_remote.login")
        return address

    def _has_the_providers_user(self) -> bool:
        """Return whether the user in the address is one that the provider put there.

        Bitbucket and Azure DevOps put a user into their HTTPS addresses. Elsewhere one is often a token.
        """
        folders = self.path.split("/")
        is_theirs = self.host == "bitbucket.org" or "scm" in folders or "_git" in folders
        return is_theirs and (len(self.user) <= _LONGEST_USER or self.user == folders[0])

    def token_user(self, token: str) -> str:
        """Returns the user name that the provider expects beside this token."""
        if self.host != "bitbucket.org" or token.startswith("ATBB"):  # an app password goes with its owner's name
            return self.user or "x-access-token"
        return "x-bitbucket-api-token-auth" if token.startswith("ATAT") else "x-token-auth"

    @property
    def server(self) -> str:
        return f"{self.url_host}:{self.port}"

    @property
    def url_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host


def is_branch_name(name: str) -> bool:
    """Return whether the name passes `git check-ref-format --branch` and is not a full ref."""
    return bool(name) and name.isprintable() and not _BAD_IN_BRANCH.search(name)


def full_ref(branch: str) -> str:
    if not is_branch_name(branch):
        raise ValueError(f"not a branch name: {branch!r}")
    return f"refs/heads/{branch}"


def object_id(sha: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}", sha):
        raise ValueError(f"not an object id: {sha!r}")
    return sha
