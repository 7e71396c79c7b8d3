"""Each fault strikes while a process is held at a step, lets that go on, and is over when it returns."""

import os
import resource
import signal
import time
from contextlib import suppress

import psutil

from app.platform import queue


def kill(rig, step, operation, servers):
    if step.pid == rig.worker.process.pid:
        rig.worker.replace()
    else:
        os.kill(step.pid, signal.SIGKILL)  # gunicorn starts another
    rig.steps.release()
    rig.let_leases_run_out()


def terminate(rig, step, operation, servers):
    process = psutil.Process(step.pid)
    process.terminate()
    time.sleep(0.3)  # for the signal to be heard
    rig.steps.release()
    if step.pid == rig.worker.process.pid:
        rig.worker.process.join(60)
        assert rig.worker.process.exitcode == 0
        rig.worker.start()
    else:
        process.wait(60)


def stall(rig, step, operation, servers):
    """The process is taken for dead, and wakes up after others have dealt with its operation."""
    rig.let_leases_run_out()
    _for_a_while(lambda: rig.is_busy(operation), seconds=5)
    rig.steps.release()
    _until_quiet(rig)


def flush_redis(rig, step, operation, servers):
    queue.redis().flushall()
    rig.steps.release()


def stop_redis(rig, step, operation, servers):
    process = servers("redis_server").process
    process.stop(patience=0)
    _go_on(rig)
    process.start()
    process.wait_until(queue_answers)
    assert rig.worker.process.is_alive()


def stop_gitea(rig, step, operation, servers):
    with servers("gitea").stopped():
        _go_on(rig)


def stop_api_server(rig, step, operation, servers):
    with servers("kube_server").stopped():
        _go_on(rig)


def stop_postgresql(rig, step, operation, servers):
    with servers("postgres").stopped():
        _go_on(rig)
    rig.let_leases_run_out()


def fill_disk(rig, step, operation, servers):
    """The kernel refuses every write to a file by this process and the commands that it starts."""
    process = psutil.Process(step.pid)
    _, most = before = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (0, most))
    _go_on(rig)
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            each.rlimit(resource.RLIMIT_FSIZE, before)
    rig.let_leases_run_out()


def queue_answers():
    with suppress(queue.RedisError):
        return queue.redis().ping()


def _go_on(rig):
    rig.steps.release()
    _until_quiet(rig)


def _until_quiet(rig):
    count = None
    while count != (count := len(rig.steps.seen)):
        time.sleep(0.7)


def _for_a_while(condition, seconds):
    deadline = time.monotonic() + seconds
    while condition() and time.monotonic() < deadline:
        time.sleep(0.1)
