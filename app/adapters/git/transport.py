"""Talks to a remote with one repo's credentials and no others."""

import base64
import hashlib
import os
import re
import shlex
import subprocess
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from app.adapters import programs
from app.adapters.git import scratch
from app.adapters.git.address import Address, full_ref, object_id
from app.adapters.git.command import Repository
from app.adapters.git.errors import GitError
from app.adapters.git.ls_refs import LsRefs
from app.adapters.git.refusals import classify
from app.adapters.git.standby import Standby

# Seconds of silence. A push waits for the server's hooks.
PATIENCE = {"ls-remote": 8.0, "fetch": 10.0, "push": 20.0}
SSH_OPTIONS = {
    "BatchMode": "yes",
    "IdentitiesOnly": "yes",
    "IdentityAgent": "none",
    "PreferredAuthentications": "publickey",
    "StrictHostKeyChecking": "yes",
    "HostKeyAlias": "pinned",  # so the pin reads the same on any port
    "GlobalKnownHostsFile": os.devnull,
    "UpdateHostKeys": "no",
    "CheckHostIP": "no",
    "ConnectTimeout": "5",
    "ServerAliveInterval": "3",
    "ServerAliveCountMax": "2",
    "LogLevel": "ERROR",
}

Watcher = Callable[[GitError | None], None]  # hears of each failure at the remote, and with None of each push


@dataclass(frozen=True)
class Access:
    """The credentials for one remote.

    An SSH remote needs `private_key` and `host_key`; an HTTPS remote needs `token` or `renewed_token`.
    """

    remote: str
    private_key: str | None = field(default=None, repr=False)
    host_key: str | None = None  # the pin, as "type base64"
    token: str | None = field(default=None, repr=False)
    renewed_token: Callable[[], str] | None = None  # for tokens that expire; may raise GitError
    username: str | None = None
    ca: str | None = None  # PEM: the private authority that issued the server's certificate


class Transport:
    def __init__(self, repository: Repository, access: Access, *, reuse: bool, watch: Watcher | None = None) -> None:
        self._repository = repository
        self._access = access
        self._address = Address.parse(access.remote)
        self._reuse = reuse and self._address.is_ssh
        self._watch = watch
        self._standby: deque[Standby] = deque(maxlen=1)
        self._ls_refs = None if self._address.is_ssh else LsRefs(access.remote, access.ca)

    def heads(self, *patterns: str) -> dict[str, str]:
        return _heads_in(self._run("ls-remote", ["--heads"], [f"refs/heads/{pattern}" for pattern in patterns]))

    def default_branch(self) -> str:
        """Return the branch that the remote's HEAD names, or "" if it names none."""
        found = re.search(r"^ref: refs/heads/(.+)\tHEAD$", self._run("ls-remote", ["--symref"], ["HEAD"]), re.MULTILINE)
        return found[1] if found else ""

    def stand_by(self) -> None:
        """Start a standby `ls-remote`, but only over a connection that is already open, so that it needs no key."""
        if self._reuse and self._socket().exists() and not any(each.is_waiting for each in tuple(self._standby)):
            ssh = [*_ssh_command(), "-S", str(self._socket()), "-oProxyCommand=false"]
            self._standby.append(Standby(self._repository, self._access.remote, ssh))

    def quick_head(self, branch: str) -> str | None:
        """Return the branch's head from the kept HTTPS connection or the standby session, or None if that fails."""
        if self._ls_refs:
            return self._ls_refs.head(branch, self._authorization(self._token()))
        try:
            return _heads_in(self._standby.pop().ask() or "").get(branch)
        except IndexError:
            return None

    def fetch(self, branch: str, into: str, *options: str) -> None:
        flags = ["--progress", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", *options]
        self._run("fetch", flags, [f"+{full_ref(branch)}:{into}"], branch)

    def push(self, sha: str, branch: str) -> str:
        said = self._run("push", ["--porcelain", "--progress"], [f"{object_id(sha)}:{full_ref(branch)}"], branch)
        if self._watch:
            self._watch(None)
        return said

    def delete(self, branch: str, sha: str) -> None:
        """Remove a branch. The lease makes the server refuse if it has moved on from `sha`."""
        lease = f"--force-with-lease={full_ref(branch)}:{object_id(sha)}"
        self._run("push", ["--porcelain", lease], [f":{full_ref(branch)}"], branch)

    def check_write_access(self) -> None:
        """Raise GitError unless the credentials may push.

        The server checks the key before it hears what is to be pushed, and a dry run then sends nothing.
        """
        self._run("push", ["--porcelain", "--dry-run"], [":refs/heads/yeke-connection-test"])

    def missing(self, branch: str) -> GitError:
        return GitError("unreachable.no_branch" if self.heads() else "unreachable.empty", branch=branch)

    def _run(self, verb: str, flags: list[str], refs: list[str], branch: str = "", *, may_retry: bool = True) -> str:
        was_connected = self._reuse and self._socket().exists()
        try:
            return self._run_once(verb, flags, refs, branch)
        except GitError as error:
            if self._reuse and error.message.code != "push_refused":
                self._disconnect()
                if may_retry and was_connected and _new_connection_may_help(verb, error):
                    return self._run(verb, flags, refs, branch, may_retry=False)
            if self._watch:
                self._watch(error)
            raise

    def _run_once(self, verb: str, flags: list[str], refs: list[str], branch: str) -> str:
        params = {"server": self._address.server, "branch": branch}
        token = self._token()
        with self._ssh() if self._address.is_ssh else self._https(token) as options:
            try:
                args = (verb, *flags, "--", self._access.remote, *refs)
                result = self._repository.attempt(*args, patience=PATIENCE[verb], **options)
            except TimeoutError:
                raise GitError("unreachable.timeout", **params) from None
        if result.status:
            secrets = [self._basic_credentials(token), token] if token else []
            error = classify((result.err + result.out).decode(errors="replace"), secrets, **params)
            # Over HTTPS, providers refuse a push by a reader in words that could also be about a key, or about reading.
            is_reader = verb == "push" and error.message.key in ("key_refused.forbidden", "key_read_only")
            raise GitError("key_read_only.token") if is_reader and not self._address.is_ssh else error
        return (result.err if verb == "push" else result.out).decode(errors="replace")

    @contextmanager
    def _ssh(self) -> Iterator[dict[str, Any]]:
        with (
            scratch.secret_file(self._access.private_key or "") as key,
            scratch.secret_file(f"pinned {self._access.host_key}\n") as pin,
        ):
            options = SSH_OPTIONS | {"IdentityFile": key, "UserKnownHostsFile": pin}
            if self._reuse:
                options |= {"ControlMaster": "auto", "ControlPath": str(self._socket()), "ControlPersist": "600"}
            command = [*_ssh_command(), *(f"-o{name}={value}" for name, value in options.items())]
            yield {"env": {"GIT_SSH_COMMAND": shlex.join(command), "GIT_SSH_VARIANT": "ssh"}}

    @contextmanager
    def _https(self, token: str) -> Iterator[dict[str, Any]]:
        settings = {"http.extraHeader": f"Authorization: {self._authorization(token)}"}
        with ExitStack() as files:
            if self._access.ca:
                settings["http.sslCAInfo"] = files.enter_context(scratch.secret_file(self._access.ca))
            elif trusted := os.environ.get("SSL_CERT_FILE"):  # git does not read it by itself
                settings["http.sslCAInfo"] = trusted
            yield {"settings": settings}

    def _token(self) -> str:
        return self._access.renewed_token() if self._access.renewed_token else self._access.token or ""

    def _authorization(self, token: str) -> str:
        return f"Basic {self._basic_credentials(token)}"

    def _basic_credentials(self, token: str) -> str:
        username = self._access.username or self._address.token_user(token)
        return base64.b64encode(f"{username}:{token}".encode()).decode()

    def _socket(self) -> Path:
        """Return the path of the shared SSH connection's socket.

        An open connection checks neither key nor pin again, so each combination has its own.
        """
        identity = f"{self._access.remote}\n{self._access.private_key}\n{self._access.host_key}"
        return scratch.folder() / f"{hashlib.sha256(identity.encode()).hexdigest()[:20]}.ssh"

    def _disconnect(self) -> None:
        """Close the shared SSH connection, once other threads' commands have finished."""
        self._standby.clear()
        if self._socket().exists():
            command = [*_ssh_command(), "-S", str(self._socket()), "-O", "stop", "remote"]
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=2, check=False)
            self._socket().unlink(missing_ok=True)


def _heads_in(listing: str) -> dict[str, str]:
    rows = (line.split("\t") for line in listing.split("\n") if line)
    return {ref.removeprefix("refs/heads/"): sha for sha, ref in rows}


def _new_connection_may_help(verb: str, error: GitError) -> bool:
    """Return whether a failed command is worth repeating on a new connection.

    An open connection keeps the rights that its key had at login, and may have died unnoticed.
    """
    if error.message.code != "unreachable":
        return True
    return verb != "push" and error.message.key != "unreachable.timeout"  # a push without a reply may have landed


def _ssh_command() -> list[str]:
    return [str(programs.find("ssh")), "-F", os.devnull]
