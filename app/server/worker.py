"""An RQ worker that does not fork, so what one job has cached serves the next."""

import importlib
import pkgutil
import threading
import time

import structlog
from rq import SimpleWorker
from rq.serializers import JSONSerializer

import jobs
from app import features, queue
from app.server import logs
from jobs import clock

TICK_SECONDS = 2
log = structlog.get_logger()


class Worker(SimpleWorker):
    max_connection_wait_time = 2.0  # back at work soon after Redis is
    asked_to_stop = False

    def handle_warm_shutdown_request(self) -> None:
        self.asked_to_stop = True

    def subscribe(self) -> None:
        """Takes no commands through Redis. Nothing sends any, and their thread can hold up a stop for a minute."""


def work() -> int:
    """Runs jobs until SIGTERM or SIGINT, finishes the current one, and returns the exit status."""
    logs.set_up()
    _warm_up()
    worker = Worker(queue.queues(), connection=queue.redis(), serializer=JSONSerializer)
    threading.Thread(target=_keep_time, daemon=True).start()
    worker.work(logging_level="WARNING")
    return 0 if worker.asked_to_stop else 1


def _warm_up() -> None:
    features.load_models()
    for module in pkgutil.iter_modules(jobs.__path__, "jobs."):
        importlib.import_module(module.name)


def _keep_time() -> None:
    while True:
        try:
            clock.tick()
        except Exception:  # the clock must outlast any one fault
            log.exception("the clock's tick failed")
        time.sleep(TICK_SECONDS)


if __name__ == "__main__":
    raise SystemExit(work())
