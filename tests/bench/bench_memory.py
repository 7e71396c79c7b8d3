import time

from app.demo.network import free_port
from app.demo.portal import Portal
from tests.bench.memory import resident_mb


def bench_serve_at_rest(figures, tmp_path):
    """The sum over `yeke serve` and all its children, once it has stopped growing."""
    with Portal(tmp_path, free_port()) as portal:
        portal.api("admin").call("GET", "/clusters")
        earlier, sizes = [], resident_mb(portal.process.pid)
        while sum(sizes) - sum(earlier) > 1:
            time.sleep(3)
            earlier, sizes = sizes, resident_mb(portal.process.pid)
    note = f"{len(sizes)} processes, the largest {max(sizes):.0f} MB"
    figures.record("serve_at_rest_mb", sum(sizes), note, at_most=500)
