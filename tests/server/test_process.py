import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from redis import Redis

from app.server.process import CannotStart, Process
from app.server.redis_server import RedisServer
from tests.support.demo import eventually
from tests.support.processes import assert_all_end

PARENT = """
from app.server.process import Process, temporary_folder
with temporary_folder() as folder:
    child = Process("child", ["sh", "-c", "sleep 600 & pwd; wait"], cwd=folder)
    child.start()
    input()
"""


def test_children_grandchildren_and_temporary_folders_go_with_a_parent_that_is_killed():
    with psutil.Popen([sys.executable, "-c", PARENT], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        folder = Path(parent.stdout.readline().decode().strip())
        assert folder.name.startswith("yeke-")
        descendants = parent.children(recursive=True)

        parent.kill()

    assert len(descendants) == 4
    assert_all_end(descendants)
    assert not folder.exists()


def test_a_child_that_ignores_sigterm_is_killed(tmp_path):
    process = Process("child", ["sh", "-c", "trap '' TERM; echo deaf; sleep 600"], tmp_path / "log")
    process.start()
    eventually((tmp_path / "log").read_text)
    child = psutil.Process(process.pid)

    process.stop(patience=0.1)

    assert not child.is_running()


def test_a_child_that_stops_while_starting_is_reported_in_its_own_words(tmp_path):
    process = Process("The server", ["sh", "-c", "echo no such flag >&2; exit 2"], tmp_path / "log")
    process.start()

    with pytest.raises(CannotStart, match=r"The server stopped while starting; .*\nno such flag"):
        process.wait_until(lambda: False)
    process.stop()


@pytest.mark.parametrize("name", ["a #?%20 ş", "long" * 40], ids=["odd", "long"])
def test_redis_listens_whatever_its_folder_is_called(tmp_path, name):
    (tmp_path / name).mkdir()

    with RedisServer(tmp_path / name) as server, Redis.from_url(server.url) as connection:
        assert connection.config_get("port") == {"port": "0"}
