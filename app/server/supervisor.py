"""`yeke serve`: starts Redis, the web server and the workers, restarts one that dies, and stops them in order."""

import http.client
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NoReturn

from app.server import GRACE_SECONDS, preflight
from app.server.process import CannotStart, Process, python_module
from app.server.redis_server import RedisServer

RESTART_PAUSE_SECONDS = 5  # between restarts of one child, lest it eat the machine by dying at once


def serve(host: str, port: int, on_ready: Callable[[str], None]) -> NoReturn:
    """Run the portal until an exception, such as KeyboardInterrupt, ends it."""
    settings = preflight.checked_settings()
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    if "public_url" in settings.model_fields_set:
        url = settings.public_url
    with ExitStack() as stack:
        listener = stack.enter_context(preflight.listen(host, port))
        redis = None if settings.redis_url else _start_redis(stack, settings.data_dir)
        environment = {
            "MALLOC_ARENA_MAX": "2",  # else glibc keeps freed memory apart for each thread
            **os.environ,
            "YEKE_PUBLIC_URL": url,
            "YEKE_REDIS_URL": redis.url if redis else settings.redis_url,
        }
        _prepare(environment)
        children = _children(listener, settings.workers, environment)
        stack.callback(_stop, children)
        stack.callback(listener.close)  # first, so that new callers are refused rather than left waiting
        for child in children:
            child.start()
        children[0].wait_until(lambda: _answers(listener))
        on_ready(url)
        _keep_running([redis.process, *children] if redis else children)


def _start_redis(stack: ExitStack, data_dir: Path) -> RedisServer:
    stack.enter_context(preflight.claim(data_dir / "redis.lock", preflight.DATA_DIR_CURE))
    return stack.enter_context(RedisServer(data_dir))


def _prepare(environment: dict[str, str]) -> None:
    done = subprocess.run(python_module("app.server.preflight"), env=environment, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise CannotStart(done.stdout.strip() or "The data folder could not be prepared; the cause is above.")


def _children(listener: socket.socket, workers: int, environment: dict[str, str]) -> list[Process]:
    web = python_module("app.server.web", str(listener.fileno()))
    worker = python_module("app.server.worker")
    return [
        Process("The web server", web, env=environment, pass_fds=[listener.fileno()]),
        *(Process(f"Worker {number + 1}", worker, env=environment) for number in range(workers)),
    ]


def _answers(listener: socket.socket) -> bool:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with closing(http.client.HTTPConnection(host, port, timeout=2)) as connection:
        connection.request("GET", "/login")
        return bool(connection.getresponse().read())


def _keep_running(children: list[Process]) -> NoReturn:
    not_before = dict.fromkeys(children, 0.0)
    while True:
        time.sleep(0.5)
        for child in children:
            if not child.running and time.monotonic() >= not_before[child]:
                not_before[child] = time.monotonic() + RESTART_PAUSE_SECONDS
                _restart(child)


def _restart(child: Process) -> None:
    print(f"{child.name} stopped unexpectedly, and is being started again.", file=sys.stderr, flush=True)
    try:
        child.start()
    except CannotStart as refusal:
        print(refusal, file=sys.stderr, flush=True)


def _stop(children: list[Process]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        child.ask_to_stop()
    for child in children:
        child.wait(deadline - time.monotonic())
        child.stop(patience=0)
