"""Holds a real web server or worker between any two steps of an operation, so that a trial can strike just there.

A step is whatever the process does to the world outside: a database commit, a request to the cluster, a git
command, a job. Steps are not listed anywhere, so a new one in the product is tried without anyone remembering to.
"""

import inspect
import os
import re
import socket
import socketserver
import threading
from functools import wraps
from pathlib import Path
from typing import NamedTuple


class Step(NamedTuple):
    pid: int
    name: str


class Watcher(socketserver.ThreadingTCPServer):
    """The test's side. `held` is the step at which a process waits for `release()`."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.port = self.server_address[1]
        self._lock, self._released = threading.Lock(), threading.Event()
        self.hold_at(lambda step: False)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def hold_at(self, is_the_one):
        """Forgets the steps seen so far."""
        self.release()
        self.seen, self.held, self._is_the_one, self._released = [], None, is_the_one, threading.Event()

    def hold_nothing(self):
        self._is_the_one = lambda step: False
        self.release()

    def release(self):
        self._released.set()

    def finish_request(self, request, _address):
        pid, _, name = request.recv(1000).decode().partition(" ")
        step, released = Step(int(pid or 0), name), self._released
        with self._lock:
            self.seen.append(step)
            holds = self.held is None and self._is_the_one(step)
            self.held = step if holds else self.held
        if holds:
            released.wait()

    def __exit__(self, *_):
        self.release()
        self.shutdown()
        self.server_close()


_watched = threading.local()


def report_to(port):
    """The product's side."""
    from sqlalchemy.engine.default import DefaultDialect

    import jobs.operations
    from app.adapters.cluster.transport import ApiTransport
    from app.adapters.git.command import Repository
    from app.operations.apply import approval
    from app.platform import queue

    def report(name):
        if getattr(_watched, "now", False) or (name.startswith("wrote") and not _caller().startswith("handover.")):
            with socket.create_connection(("127.0.0.1", port)) as watcher:
                watcher.sendall(f"{os.getpid()} {name} ({_caller()})".encode())
                watcher.recv(1)

    _watch(approval, "approve")
    _watch(jobs.operations, "reflect")
    _after(DefaultDialect, "do_commit", lambda error, *_: report("commit"))
    _after(queue, "enqueue_now", lambda error, *_: report("enqueue"))
    _after(Repository, "attempt", lambda error, _, verb, *__: report(f"git {verb}"))
    _after(ApiTransport, "send", lambda error, _, request, *__: report(_exchange(request, error)))


def _exchange(request, error):
    may_have_written = request.writes and getattr(error, "sent", error is None)
    return f"{'wrote' if may_have_written else 'asked for'} {request.path.rpartition('/')[2]}"


def _caller():
    frame = inspect.currentframe()
    while frame.f_back and not re.search(r"/app/(operations/|platform/leases)", frame.f_code.co_filename):
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).stem}.{frame.f_code.co_name}"


def _watch(owner, name):
    real = getattr(owner, name)

    @wraps(real)
    def watched(*arguments):
        _watched.now = True
        try:
            return real(*arguments)
        finally:
            _watched.now = False

    setattr(owner, name, watched)


def _after(owner, name, tell):
    real = getattr(owner, name)

    def telling(*arguments, **options):
        try:
            result = real(*arguments, **options)
        except Exception as error:
            tell(error, *arguments)
            raise
        tell(None, *arguments)
        return result

    setattr(owner, name, telling)
