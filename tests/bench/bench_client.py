"""How long `kubectl yeke` takes before it can send its first request."""

import os
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median

from app.demo.network import free_port


def bench_start(figures, tmp_path):
    """Processor time of a command whose portal refuses the connection, from compiled files."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env |= {"PYTHONPYCACHEPREFIX": str(tmp_path), "YEKE_URL": f"http://127.0.0.1:{free_port()}", "YEKE_TOKEN": "none"}

    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def run():
        before = used()
        ended = subprocess.run([Path(sys.executable).with_name("kubectl-yeke"), "list"], env=env, capture_output=True)
        assert b"did not answer" in ended.stderr
        return used() - before

    figures.record("client_start_cpu_seconds", median([run() for _ in range(16)][1:]), at_most=0.2)
