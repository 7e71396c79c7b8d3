"""The product's own web server and worker as real processes, each with a data folder of its own.

They are forked from one process that has imported everything, so that starting one again after a kill costs little.
"""

import multiprocessing
import os
import shutil
import signal
import socket
import sys
import threading
from contextlib import suppress

from app.adapters.git import transport
from app.demo.network import Client
from tests.reliability import steps

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["pytest", "app.server.worker", "app.server.web", "app.web", "jobs.operations"])


class Host:
    def __init__(self, role, folder, environment, steps_port=None):
        folder.mkdir(exist_ok=True)
        self.folder, self.log = folder, folder / "log"
        self._listener = socket.create_server(("127.0.0.1", 0)) if role == "web" else None
        self._arguments = self._listener, self.log, environment | {"YEKE_DATA_DIR": str(folder)}, steps_port
        self.start()

    def start(self):
        self.process = _forks.Process(target=_run, args=self._arguments)
        self.process.start()

    def kill(self):
        """As when the machine is lost. A git command that it started lives on, as after a kill for want of memory."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.join()

    def replace(self):
        """By a host with an empty disk."""
        self.kill()
        shutil.rmtree(self.folder / "mirrors", ignore_errors=True)
        self.start()

    def close(self):
        self.kill()
        if self._listener:
            self._listener.close()

    def api(self, token):
        return Client(f"http://127.0.0.1:{self._listener.getsockname()[1]}/api/v1", token)


def _run(listener, log, environment, steps_port):
    from app.server import preflight, web, worker

    os.setpgid(0, 0)
    threading.Thread(target=_end_with_the_test, daemon=True).start()
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    os.environ.clear()
    os.environ.update(environment)
    _be_patient()
    preflight.prepare()
    if steps_port:
        steps.report_to(steps_port)
    if listener is None:
        sys.exit(worker.work())
    sys.argv[1:] = [str(listener.detach())]
    web.Gunicorn().run()


def _be_patient():
    """A busy machine must not look like a slow remote."""
    transport.PATIENCE.update(dict.fromkeys(transport.PATIENCE, 120))
    transport.SSH_OPTIONS.update(ConnectTimeout="120", ServerAliveCountMax="40")


def _end_with_the_test():
    multiprocessing.parent_process().join()
    os.killpg(0, signal.SIGKILL)
