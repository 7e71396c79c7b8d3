"""A private folder for key files and connection sockets, which goes with this process, however that ends."""

import atexit
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from app.adapters import programs

# `read` returns when this process says so or dies, even by SIGKILL. Then the shared connections are told to end.
JANITOR = """trap '' TERM INT HUP; read _
for socket in "$1"/*.ssh; do [ -S "$socket" ] && "$2" -F /dev/null -S "$socket" -O exit remote; done
rm -rf "$1" """
LONGEST_PARENT = 40  # a socket's path holds about 100 bytes, and ssh adds 17 to the name

_folders: dict[int, Path] = {}  # by process id: a forked child needs its own
_lock = threading.Lock()


def folder() -> Path:
    with _lock:
        known = _folders.get(os.getpid())
        if known is None or not known.is_dir():  # a cleaner of temporary files may have been by
            known = _folders[os.getpid()] = _create()
        return known


@contextmanager
def secret_file(text: str) -> Iterator[str]:
    with tempfile.NamedTemporaryFile("w", dir=folder()) as file:
        file.write(text)
        file.flush()
        yield file.name


def _create() -> Path:
    parent = tempfile.gettempdir()
    is_fit = len(parent) <= LONGEST_PARENT and not set(parent) & set(" %\"'$")  # ssh would expand or split at these
    path = tempfile.mkdtemp(prefix="yeke-", dir=parent if is_fit else "/tmp")
    janitor = subprocess.Popen(
        ["/bin/sh", "-c", JANITOR, "janitor", path, str(programs.find("ssh"))],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(_dismiss, janitor, os.getpid())
    return Path(path)


def _dismiss(janitor: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:
        with suppress(subprocess.TimeoutExpired):
            janitor.communicate(b"\n", timeout=3)
