"""A network namespace for programs that listen on all interfaces. It has only a loopback of its own."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from app.server.process import CannotStart, python_module

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


@contextmanager
def network_namespace(ports: Sequence[int]) -> Iterator[list[str]]:
    """Give the command that runs a program in a new namespace. There, `ports` lead to the same ones out here."""
    is_root = os.geteuid() == 0
    unshare, nsenter = map(shutil.which, ("unshare", "nsenter"))
    if not unshare or not nsenter:
        raise CannotStart("A network namespace needs Linux, with unshare and nsenter; install util-linux.")
    with ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair())
        user = [] if is_root else ["--user", "--map-current-user", "--keep-caps"]
        command = [unshare, *user, "--net", *python_module(__name__, *map(str, ports))]
        holder = subprocess.Popen(command, stdin=theirs.fileno())
        stack.callback(holder.wait)
        stack.callback(ours.close)
        theirs.close()
        ready, listeners, _, _ = socket.recv_fds(ours, 1, len(ports))
        if not ready:
            raise CannotStart(
                "No network namespace could be made; allow unprivileged user namespaces, or run as a root who has "
                "CAP_SYS_ADMIN."
            )
        for descriptor in listeners:
            listener = stack.enter_context(socket.socket(fileno=descriptor))
            stack.callback(listener.shutdown, socket.SHUT_RDWR)  # ends its accept()
            _in_thread(_forward, listener)
        yield [nsenter, f"--target={holder.pid}", *([] if is_root else ["--user", "--preserve-credentials"]), "--net"]


def _hold(ports: Iterable[int]) -> None:
    """Runs inside. A socket stays in the namespace that it was made in, so the listeners work from outside too."""
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    listeners = [socket.create_server(("127.0.0.1", port)) for port in ports]
    with socket.socket(fileno=0) as parent:
        socket.send_fds(parent, [b"."], [listener.fileno() for listener in listeners])
        parent.recv(1)  # until the parent closes it, or dies


def _forward(listener: socket.socket) -> None:
    address = listener.getsockname()
    with suppress(OSError):
        while True:
            _in_thread(_connect, listener.accept()[0], address)


def _connect(inside: socket.socket, address: tuple[str, int]) -> None:
    with suppress(OSError), inside, socket.create_connection(address) as outside:
        for end in (inside, outside):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        requests = _in_thread(_copy, inside, outside)
        _copy(outside, inside)
        requests.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _in_thread(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


if __name__ == "__main__":
    _hold(map(int, sys.argv[1:]))
