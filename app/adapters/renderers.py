"""Runs kustomize and helm: in a folder of only the files they need, without credentials, and within caps."""

import contextlib
import functools
import os
import re
import resource
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from app.adapters import programs
from app.adapters.folder import system_name
from app.engine.cache import TransientError
from app.engine.tools import Tools
from app.messages import Failure

MEGABYTE = 2**20
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_NETWORK_SETTINGS = ("PATH", *_PROXIES, "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO")
DEAD_PROXY = "http://127.0.0.1:0"
# Layouts refuse remote inputs before they render. Should one slip through, it finds no git and an unusable proxy.
_OFFLINE = {"PATH": "", "HTTP_PROXY": DEAD_PROXY, "HTTPS_PROXY": DEAD_PROXY}
# Go does not always say so: its collector may crash, or a thread fail to start. A program's own bug says "panic".
_NO_MEMORY = re.compile(r"out of memory|cannot allocate memory|^SIGSEGV: |pthread_create failed", re.MULTILINE)


@functools.cache
def tools() -> Tools:
    """Return the process's renderers and cache.

    One for the process, so that every plan shares the cache. A program is looked for when it is first needed.
    """
    return Tools(
        kustomize=Program("kustomize"), helm=Program("helm"), helm_majors={3: Program("helm3"), 4: Program("helm4")}
    )


@dataclass(frozen=True)
class Program:
    """An outside program. Kustomize and helm serve as an `app.engine.tools.Renderer`."""

    name: str
    seconds: float = 30
    memory: int = 1024 * MEGABYTE
    output: int = 64 * MEGABYTE

    def version(self) -> str:
        """Return a stamp of the program's file. Asking the program for its version would cost as much as a render."""
        status = (path := self._path()).stat()
        return f"{path} {status.st_size} {status.st_mtime_ns}"

    def __call__(self, files: Mapping[str, bytes], arguments: Sequence[str], *, network: bool = False) -> bytes:
        with _scratch(files) as scratch:
            return self._result(scratch, self._run(scratch, arguments, _environment(scratch, network)))

    def download(
        self, files: Mapping[str, bytes], arguments: Sequence[str], pattern: str, settings: Mapping[str, str]
    ) -> bytes:
        """Runs with the network and further variables.

        Returns the file matching `pattern` that it wrote or, without a pattern, what it printed.
        """
        with _scratch(files) as scratch:
            status = self._run(scratch, arguments, {**_environment(scratch, network=True), **settings})
            printed = self._result(scratch, status)
            return b"".join(file.read_bytes() for file in (scratch / "repo").glob(pattern)) if pattern else printed

    def _path(self) -> Path:
        chosen = os.environ.get(programs.setting(self.name))
        try:
            if not _find(self.name, chosen).exists():
                _find.cache_clear()
            return _find(self.name, chosen)
        except programs.ProgramMissing as missing:
            raise TransientError("render_failed.missing", problem=missing) from None

    def _run(self, scratch: Path, arguments: Sequence[str], environment: dict[str, str]) -> int:
        with (scratch / "out").open("wb") as out, (scratch / "err").open("wb") as err:
            process = subprocess.Popen(
                [self._path(), *map(system_name, arguments)],
                cwd=scratch / "repo",
                env=environment | self._collecting(),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        self._cap(process.pid)
        # `wait(timeout)` polls, and would add up to 50 ms to every render.
        timer = threading.Timer(self.seconds, _kill, [process.pid])
        timer.start()
        try:
            return process.wait()
        finally:
            timer.cancel()
            if process.returncode is None:
                _kill(process.pid)

    def _collecting(self) -> dict[str, str]:
        """Return the variables that delay Go's garbage collector.

        A small render spends a third of its time collecting garbage, unless it is let wait.
        """
        return {"GOGC": "400", "GOMEMLIMIT": str(self.memory // 2)}

    def _cap(self, pid: int) -> None:
        """Set resource limits on a running child.

        It is done from outside, since code between fork and exec is unsafe with threads. Only Linux can do that.
        """
        for kind, limit in ((resource.RLIMIT_DATA, self.memory), (resource.RLIMIT_FSIZE, self.output)):
            with contextlib.suppress(ProcessLookupError, PermissionError, AttributeError):
                resource.prlimit(pid, kind, (limit, limit))

    def _result(self, scratch: Path, status: int) -> bytes:
        if (scratch / "out").stat().st_size >= self.output:
            raise Failure("limit.output", program=self.name, limit=self.output // MEGABYTE)
        if status == 0:
            return (scratch / "out").read_bytes()
        if status == -signal.SIGKILL:
            raise TransientError("limit.time", program=self.name, limit=self.seconds)
        said = (
            (scratch / "err")
            .read_text(errors="replace")
            .replace(f"{scratch}/repo/", "")
            .replace(f"{scratch}/repo", ".")
        )
        if _NO_MEMORY.search(said):
            raise TransientError("limit.memory", program=self.name, limit=self.memory // MEGABYTE)
        raise (Failure if status > 0 else TransientError)(
            "render_failed.program", program=self.name, problem=_gist(said)
        )


@functools.cache
def _find(name: str, _chosen: str | None) -> Path:
    """Return a program's path, cached since one plan asks many times."""
    return programs.find(name)


@contextlib.contextmanager
def _scratch(files: Mapping[str, bytes]) -> Iterator[Path]:
    """Yield a private folder with the files in its `repo`."""
    try:
        with tempfile.TemporaryDirectory(prefix="yeke-render-") as name:
            _write(Path(name, "repo"), files)
            yield Path(name).resolve()
    except OSError as error:
        raise TransientError("render_failed.missing", problem=error.strerror) from error


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for path in files:
        if path.startswith("/") or ".." in path.split("/"):
            raise Failure("unreadable_file.missing", file=path)
    for inner in {"", *(path.rpartition("/")[0] for path in files)}:
        (folder / system_name(inner)).mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        (folder / system_name(path)).write_bytes(content)


def _environment(scratch: Path, network: bool) -> dict[str, str]:
    reach = {name: os.environ[name] for name in _NETWORK_SETTINGS if name in os.environ} if network else _OFFLINE
    git = {"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "https:http"}
    return {"HOME": str(scratch), "TMPDIR": str(scratch), "KUBECONFIG": os.devnull, "LC_ALL": "C", **git, **reach}


def _kill(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


def _gist(said: str) -> str:
    """Return a renderer's error without the warnings before it, and of a long one only both ends."""
    text = " ".join(said[max(said.find("Error: "), 0) :].removeprefix("Error: ").split())
    return text if len(text) <= 600 else f"{text[:200]} … {text[-400:]}"
