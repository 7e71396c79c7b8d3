"""Runs git in one bare repository, ignoring the host's git configuration."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

from git import Git

from app.adapters import programs
from app.adapters.git.errors import LocalFault
from app.adapters.git.refusals import quote

LOCAL_PATIENCE = 120  # seconds
SETTINGS = {
    "core.hooksPath": os.devnull,
    "fetch.unpackLimit": "1",  # only a pack that is kept reports its progress
    "maintenance.auto": "false",
    "gc.autoDetach": "false",
    "gc.autoPackLimit": "200",
    "gc.packRefs": "false",  # heads are read straight from their files
    "gc.pruneExpire": "2.days.ago",
    "http.followRedirects": "false",  # the token would follow
}
ENVIRONMENT = {
    "HOME": os.devnull,  # no .netrc either
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "ssh:https",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
}


class CommandResult(NamedTuple):
    status: int
    out: bytes
    err: bytes


@dataclass(frozen=True)
class Repository:
    folder: Path

    def create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.run("init", "--quiet", "--bare", "--template=")

    def run(self, *args: str, stdin: bytes = b"", **options: Any) -> str:
        """Run a git command that needs no network, and return its output."""
        try:
            result = self.attempt(*args, stdin=stdin, **options)
        except TimeoutError:
            raise LocalFault(f"git {args[0]} timed out") from None
        if result.status:
            raise LocalFault(quote(result.err.decode(errors="replace")))
        return result.out.decode(errors="surrogateescape")

    def attempt(
        self, *args: str, stdin: bytes = b"", patience: float = LOCAL_PATIENCE, **options: Any
    ) -> CommandResult:
        """Run a git command, and return its result even if it failed.

        It gives up after `patience` seconds of silence, so only a download that is alive may take long.
        """
        with self.start(*args, **options) as process:
            try:
                out, err = _communicate(process, stdin, patience)
            except BaseException:
                kill(process)
                raise
        return CommandResult(process.returncode, out, err)

    def start(
        self,
        *args: str,
        env: Mapping[str, str] | None = None,
        settings: Mapping[str, str] | None = None,
        through: Sequence[str] = (),
    ) -> "subprocess.Popen[bytes]":
        own = ENVIRONMENT | {"GIT_DIR": str(self.folder)} | _as_variables({**SETTINGS, **(settings or {})})
        own |= env or {}
        command = [*through, *_without_inherited(own), str(programs.find("git")), *args]
        runner: Any = Git("/")
        handle = runner.execute(command, istream=subprocess.PIPE, as_process=True, env=own, start_new_session=True)
        process, handle.proc = handle.proc, None  # or GitPython would end it when the handle is dropped
        return cast("subprocess.Popen[bytes]", process)


def kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)  # ssh too


def _communicate(process: "subprocess.Popen[bytes]", stdin: bytes | None, patience: float) -> tuple[bytes, bytes]:
    heard = 0
    while True:
        try:
            return process.communicate(stdin, timeout=patience)
        except subprocess.TimeoutExpired as waited:
            before, heard, stdin = heard, len(waited.stdout or b"") + len(waited.stderr or b""), None
            if heard == before:
                raise TimeoutError from None


def _as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    """Return git settings as environment variables.

    Unlike `-c`, the environment is not shown to other users, and a setting may hold a token.
    """
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def _without_inherited(own: Mapping[str, str]) -> list[str]:
    """Return a command prefix that unsets the inherited environment variables.

    GitPython can add to the environment, but not take from it.
    """
    names = [name for name in os.environ if name.startswith(("GIT_", "SSH_", "XDG_CONFIG")) and name not in own]
    return ["env", *(f"-u{name}" for name in names)] if names else []
