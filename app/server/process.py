"""Child processes and temporary folders that cannot outlive the process that made them."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any


class CannotStart(Exception):
    """A process did not start. The text says which, and why."""


def python_module(name: str, *arguments: str) -> list[str]:
    """Return the command to run a module of ours, whatever the current folder holds."""
    return [sys.executable, "-P", "-m", name, *arguments]


def _tether(clean_up: str, *arguments: str) -> subprocess.Popen[bytes]:
    """Start a shell that leads a new process group, and runs `clean_up` once its standard input closes.

    The kernel closes that however this process ends, SIGKILL included.
    """
    command = ["/bin/sh", "-c", f"trap '' HUP INT TERM; read -r _; {clean_up}", "tether", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)


@contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    folder = tempfile.mkdtemp(prefix="yeke-", dir=parent)
    # The second try is for a server that was still writing there as it was killed.
    with _tether('rm -rf -- "$1" 2>/dev/null || { sleep 1; rm -rf -- "$1"; }', folder):
        yield Path(folder)


class Process:
    """A child process that ends with its parent.

    Output goes to `log`, else where the parent's goes. `options` are those of `subprocess.Popen`.
    """

    def __init__(self, name: str, command: Sequence[str | Path], log: Path | None = None, **options: Any) -> None:
        self.name = name
        self._command = command
        self._log = log
        self._options = options
        self._tether: subprocess.Popen[bytes] | None = None
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def start(self) -> None:
        self.stop(patience=0)
        self._tether = _tether("kill -s KILL 0")  # its whole group, which the child joins
        try:
            self._child = self._spawn(group=self._tether.pid)
        except OSError as error:
            self.stop()
            raise CannotStart(f"{self.name} could not be started ({error}).") from error

    def _spawn(self, group: int) -> subprocess.Popen[bytes]:
        with ExitStack() as files:
            log = files.enter_context(self._log.open("ab")) if self._log else None
            return subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=group, **self._options
            )

    def wait_until(self, ready: Callable[[], object], timeout: float = 120) -> None:
        """Wait until `ready` returns true. An OSError from `ready`, such as a refused connection, means "not yet"."""
        deadline = time.monotonic() + timeout
        while self.running and time.monotonic() < deadline:
            with suppress(OSError):
                if ready():
                    return
            time.sleep(0.05)
        outcome = f"was not ready after {timeout:.0f} seconds" if self.running else "stopped while starting"
        raise CannotStart(f"{self.name} {outcome}; {self.last_words()}")

    def last_words(self) -> str:
        if self._log is None:
            return "its messages are above."
        return "its log ends with:\n" + "\n".join(self._log.read_text(errors="replace").splitlines()[-10:])

    def ask_to_stop(self) -> None:
        if self._child:
            self._child.terminate()

    def wait(self, timeout: float | None) -> None:
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(timeout)

    def stop(self, patience: float = 5) -> None:
        """Send SIGTERM, wait up to `patience` seconds, then kill what is left of the child and its descendants."""
        if patience:
            self.ask_to_stop()
            self.wait(patience)
        if self._tether:
            self._tether.communicate()
        if self._child:
            self._child.kill()
            self._child.wait()
        self._tether = self._child = None
