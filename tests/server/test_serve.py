"""One `yeke serve` for the tests that leave it running, since a start takes seconds."""

import sys
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest
from redis import Redis, RedisError
from rq import Queue
from rq.serializers import JSONSerializer

from app.demo.network import Client, free_port
from app.server.process import Process
from app.server.redis_server import RedisServer
from tests.support import wheel
from tests.support.demo import eventually
from tests.support.processes import assert_all_end, environment, refusal, started


@contextmanager
def serving(folder):
    port = free_port()
    with started("serve", "--port", port, data_dir=folder) as process:
        assert process.stdout.readline() == f"Yeke is ready at http://127.0.0.1:{port}\n"
        (redis_server,) = [child for child in process.children() if child.name() == "redis-server"]
        redis = Redis(unix_socket_path=f"{redis_server.cwd()}/redis.sock")
        queue = Queue("waited_for", connection=redis, serializer=JSONSerializer)
        yield SimpleNamespace(process=process, folder=folder, port=port, redis=redis, queue=queue)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served") / "data") as running:
        yield running


def result_of(queue, function, *arguments):
    job = queue.enqueue(function, *arguments)
    return eventually(job.latest_result).return_value


def workers_of(process):
    return {child.pid for child in process.children() if "app.server.worker" in child.cmdline()}


def test_only_the_portal_listens_and_only_on_loopback(served):
    family = [served.process, *served.process.children(recursive=True)]
    addresses = {each.laddr for process in family for each in process.net_connections() if each.status == "LISTEN"}

    assert addresses == {("127.0.0.1", served.port)}
    assert "create-admin" in Client(f"http://127.0.0.1:{served.port}").get("/login").text


def test_a_connection_outlasts_a_pause_between_requests(served):
    with closing(HTTPConnection("127.0.0.1", served.port)) as connection:
        connection.request("GET", "/healthz")
        connection.getresponse().read()
        time.sleep(3.5)  # by itself, gunicorn would have closed it
        connection.request("GET", "/healthz")

        assert connection.getresponse().status == 200


def test_jobs_run_in_the_workers_themselves_and_a_slow_one_blocks_no_other(served, tmp_path):
    slow = served.queue.enqueue("os.system", f"until [ -e {tmp_path}/go ]; do sleep 0.05; done")
    eventually(lambda: slow.is_started)

    assert result_of(served.queue, "os.getpid") in workers_of(served.process)
    assert slow.is_started
    (tmp_path / "go").touch()


def test_idle_workers_keep_ticking(served):
    served.redis.delete(*eventually(lambda: served.redis.keys("yeke:chore:*")))

    assert eventually(lambda: served.redis.keys("yeke:chore:*"))


def test_a_second_portal_may_not_take_over_the_data_folder(served):
    line = refusal("serve", "--port", free_port(), data_dir=served.folder)

    assert line == f"Error: Another Yeke is running in {served.folder}; stop it first."


def test_a_port_in_use_stops_the_start(served, tmp_path):
    line = refusal("serve", "--port", served.port, data_dir=tmp_path)

    assert f"port {served.port} (Address already in use)" in line


@pytest.mark.long
def test_children_that_die_are_started_again(served):
    old_workers = workers_of(served.process)
    killed = [child for child in served.process.children() if child.name() != "sh"]
    orphaned = [grandchild for child in killed for grandchild in child.children()]
    for child in killed:
        child.kill()
    assert_all_end(killed + orphaned)

    def redis_answers():
        with suppress(RedisError):
            return served.redis.ping()

    eventually(redis_answers)
    assert result_of(served.queue, "os.getpid") not in old_workers
    assert Client(f"http://127.0.0.1:{served.port}").get("/login").ok


@pytest.mark.long
def test_sigterm_lets_a_job_finish_and_leaves_nothing_running(tmp_path):
    with serving(tmp_path / "data") as served:
        served.queue.enqueue("os.system", f"cd {tmp_path}; touch begun; sleep 2; touch finished")
        eventually((tmp_path / "begun").exists)
        descendants = served.process.children(recursive=True)

        served.process.terminate()

        assert served.process.wait(30) == 0
        assert (tmp_path / "finished").exists()
        assert_all_end(descendants)


def test_an_unwritable_data_folder_stops_the_start(tmp_path):
    (tmp_path / "file").touch()  # a folder below a file is unwritable even for root

    line = refusal("serve", "--port", free_port(), data_dir=tmp_path / "file" / "data")

    assert f"cannot write to the folder {tmp_path}/file/data (Not a directory); set YEKE_DATA_DIR" in line


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"workers": "many"}, "The setting YEKE_WORKERS is wrong"),
        ({"redis_url": "localhost"}, "correct YEKE_REDIS_URL"),
        ({"database_url": "not an address"}, "correct YEKE_DATABASE_URL"),
        ({"program_helm": "/no/helm"}, "YEKE_PROGRAM_HELM is /no/helm, which is not a program"),
        ({"kubeconfig": "/no/kubeconfig"}, "from /no/kubeconfig; fix the file or correct YEKE_KUBECONFIG"),
    ],
)
@pytest.mark.long
def test_a_wrong_setting_stops_the_start(tmp_path, setting, cause):
    assert cause in refusal("serve", "--port", free_port(), data_dir=tmp_path, **setting)


@pytest.mark.parametrize("installed", [True, pytest.param(False, marks=pytest.mark.long)], ids=["wheel", "checkout"])
@pytest.mark.long
def test_the_parts_can_be_run_separately(tmp_path, installed):
    port = free_port()
    python = wheel.install(tmp_path / "venv").with_name("python") if installed else sys.executable
    folder, name = (tmp_path, "app.wsgi:app") if installed else (wheel.CHECKOUT, "wsgi:app")
    command = [python, "-m", "gunicorn", "--no-control-socket", f"--bind=127.0.0.1:{port}", name]
    with RedisServer(tmp_path) as redis, started("worker", data_dir=tmp_path, redis_url=redis.url) as worker:
        settings = environment(data_dir=tmp_path, redis_url=redis.url)
        web = Process("gunicorn", command, tmp_path / "log", cwd=folder, env=settings)
        web.start()
        web.wait_until(lambda: Client(f"http://127.0.0.1:{port}").get("/login").ok)
        web.stop()
        queue = Queue("background", connection=Redis.from_url(redis.url), serializer=JSONSerializer)

        assert result_of(queue, "os.getpid") == worker.pid
        worker.terminate()
        assert worker.wait(30) == 0
