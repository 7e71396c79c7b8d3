"""RQ workers as threads of one process. They share its caches, and a slow remote holds up only its own jobs."""

import importlib
import pkgutil
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import structlog
from redis import RedisError
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty
from sqlalchemy.exc import DBAPIError

import jobs
from app import features
from app.monitoring.workers import note_alive
from app.platform import queue
from app.platform.settings import settings
from app.server import logs, settle, trust
from jobs import bindings, clock, hand_changes, repos, webhooks

TICK_SECONDS = 2
THREADS = {"waited_for": 6, "background": 2}  # for each queue, so that no drift read keeps a person waiting
log = structlog.get_logger()


class _ThreadWorker(SimpleWorker):
    death_penalty_class = TimerDeathPenalty  # the usual one needs the main thread
    max_connection_wait_time = 2.0  # back at work soon after Redis is


class JobThread(threading.Thread):
    """Runs the jobs of one queue, one at a time.

    It drives an RQ worker step by step, since RQ's own loop installs signal handlers, which only the main thread may
    do, and quits when Redis goes away.
    """

    def __init__(self, jobs_from: Queue, stopping: threading.Event) -> None:
        super().__init__(daemon=True)
        self._queue, self._stopping = jobs_from, stopping
        self._busy = threading.Lock()
        self._worker: SimpleWorker | None = None

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                # A new name each time, since Redis may list the old one as alive. Making a worker needs Redis too.
                self._worker = _ThreadWorker([self._queue], serializer=JSONSerializer)
                self._worker.register_birth()  # type: ignore[no-untyped-call]
                while not self._stopping.is_set():
                    self._run_next_job(self._worker)
            except Exception as error:  # the thread must outlast any one fault
                log.warning("a worker starts again", error=str(error), exc_info=not isinstance(error, RedisError))
                time.sleep(1)

    def finish(self) -> None:
        """Wait for the job in progress, and take the worker off RQ's list."""
        with self._busy, suppress(RedisError):
            if self._worker:
                self._worker.register_death()  # type: ignore[no-untyped-call]

    def _run_next_job(self, worker: SimpleWorker) -> None:
        if taken := worker.dequeue_job_and_maintain_ttl(worker.dequeue_timeout):
            with self._busy:
                if self._stopping.is_set():
                    self._queue.enqueue_job(taken[0], at_front=True)  # for another process
                else:
                    worker.execute_job(*taken)


def work() -> int:
    """Run jobs until SIGTERM or SIGINT, finish the current ones, and return the exit status."""
    logs.set_up()
    trust.set_up()
    _warm_up()
    stopping = threading.Event()
    threads = [JobThread(each, stopping) for each in queue.queues() for _ in range(THREADS[each.name])]
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda heard, _frame: signals.append(heard))
    # The webhook has a thread of its own, so that a receiver that hangs holds up no job.
    ticking = [threading.Thread(target=_repeat, args=[each], daemon=True) for each in (_tick, webhooks.deliver_due)]
    ticking.append(threading.Thread(target=_repeat, args=[repos.tidy_mirrors, 3600], daemon=True))  # on every host
    ticking.append(threading.Thread(target=_repeat, args=[hand_changes.keep_watching], daemon=True))
    if seconds := settings().warm_interval_seconds:
        ticking.append(threading.Thread(target=_repeat, args=[bindings.warm_all, seconds], daemon=True))
    for thread in [*threads, *ticking]:
        thread.start()
    while not signals and all(thread.is_alive() for thread in threads):
        time.sleep(0.2)
    stopping.set()
    for thread in threads:
        thread.finish()
    with suppress(DBAPIError):  # else its claim runs out
        hand_changes.stop_watching()
    return 0 if signals else 1


def _warm_up() -> None:
    features.load_models()
    for module in pkgutil.iter_modules(jobs.__path__, "jobs."):
        importlib.import_module(module.name)
    settle()


def _tick() -> None:
    note_alive(queue.redis())
    clock.tick()


def _repeat(step: Callable[[], None], seconds: float = TICK_SECONDS) -> None:
    while True:
        try:
            step()
        except Exception:  # it must outlast any one fault
            log.exception("a repeated step failed", step=step.__name__)
        time.sleep(seconds)


if __name__ == "__main__":
    raise SystemExit(work())
