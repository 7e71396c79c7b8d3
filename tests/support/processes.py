"""Running `yeke` as its users do, and seeing what it leaves behind."""

import os
import subprocess
from contextlib import contextmanager, suppress

import psutil

from app.server.process import python_module
from tests.support.demo import eventually


def environment(**settings):
    return os.environ | {f"YEKE_{name.upper()}": str(value) for name, value in settings.items()}


def refusal(*arguments, **settings):
    """The one line with which `yeke` declines to start."""
    command = python_module("app.cli", *map(str, arguments))
    done = subprocess.run(command, env=environment(**settings), capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    (line,) = [line for line in done.stderr.splitlines() if not line.startswith(("Installing", "  packages"))]
    return line


@contextmanager
def started(*arguments, **settings):
    """`yeke` with these arguments. Its standard output is a pipe."""
    command = python_module("app.cli", *map(str, arguments))
    with psutil.Popen(command, env=environment(**settings), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.terminate()


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def assert_all_end(processes):
    assert processes
    eventually(lambda: not any(map(alive, processes)), timeout=10)
