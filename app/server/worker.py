"""RQ workers as threads of one process. They share its caches, and a slow remote holds up only its own jobs."""

import importlib
import pkgutil
import signal
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

import structlog
from redis import RedisError
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

import jobs
from app import features
from app.monitoring.workers import note_alive
from app.platform import queue
from app.server import logs, settle, trust
from jobs import clock, repos, webhooks

TICK_SECONDS = 2
THREADS = {"waited_for": 6, "background": 2}  # for each queue, so that no drift read keeps a person waiting
log = structlog.get_logger()


class Worker(SimpleWorker):
    """One thread's share of the work."""

    death_penalty_class = TimerDeathPenalty  # the usual one needs the main thread
    max_connection_wait_time = 2.0  # back at work soon after Redis is

    def __init__(self, jobs_from: Queue) -> None:
        super().__init__([jobs_from], connection=queue.redis(), serializer=JSONSerializer)
        self._busy = threading.Lock()

    def serve(self) -> None:
        """RQ quits when Redis goes away at any moment but that of waiting for a job."""
        while not self._stop_requested:
            with suppress(RedisError):
                self.work(logging_level="WARNING")
            time.sleep(1)
            self.name = uuid.uuid4().hex  # Redis may still list the old one as alive

    def execute_job(self, job: Job, queue: Queue) -> None:
        with self._busy:
            if self._stop_requested:
                queue.enqueue_job(job, at_front=True)  # for another worker
            else:
                super().execute_job(job, queue)

    def ask_to_stop(self) -> None:
        self._stop_requested = True

    def finish(self) -> None:
        with self._busy, suppress(RedisError):
            self.register_death()  # type: ignore[no-untyped-call]

    def _install_signal_handlers(self) -> None:
        """The main thread hears the signals."""

    def subscribe(self) -> None:
        """Takes no commands through Redis. Nothing sends any, and their thread can hold up a stop for a minute."""


def work() -> int:
    """Runs jobs until SIGTERM or SIGINT, finishes the current ones, and returns the exit status."""
    logs.set_up()
    trust.set_up()
    _warm_up()
    workers = [Worker(each) for each in queue.queues() for _ in range(THREADS[each.name])]
    threads = [threading.Thread(target=worker.serve, daemon=True) for worker in workers]
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda heard, _frame: signals.append(heard))
    # The webhook has a thread of its own, so that a receiver that hangs holds up no job.
    ticking = [threading.Thread(target=_repeat, args=[each], daemon=True) for each in (_tick, webhooks.deliver_due)]
    ticking.append(threading.Thread(target=_repeat, args=[repos.tidy_mirrors, 3600], daemon=True))  # on every host
    for thread in [*threads, *ticking]:
        thread.start()
    while not signals and all(thread.is_alive() for thread in threads):
        time.sleep(0.2)
    for worker in workers:
        worker.ask_to_stop()
    for worker in workers:
        worker.finish()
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
