import threading

from redis import Redis
from rq import Queue

from app.demo.network import free_port
from app.server import worker
from tests.support.demo import eventually


def test_a_job_thread_keeps_trying_while_redis_is_down(monkeypatch):
    problems, stopping = [], threading.Event()
    monkeypatch.setattr(worker.log, "warning", lambda _event, error, **_: problems.append(error))
    thread = worker.JobThread(Queue(connection=Redis("127.0.0.1", free_port(), retry=None)), stopping)

    thread.start()
    try:
        eventually(lambda: len(problems) > 1)
        assert (thread.is_alive(), "refused" in problems[-1]) == (True, True)
    finally:
        stopping.set()
        thread.finish()
        thread.join()
