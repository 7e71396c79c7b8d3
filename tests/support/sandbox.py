"""Real servers, each started when the first test asks for it and shared from then on."""

import secrets

import pytest

from app.demo.cluster import SandboxCluster
from app.demo.gitea import Gitea
from app.server.redis_server import RedisServer

# Spares the Go servers much of their work on a small machine. Benchmarks go without, so as to meet them as they ship.
THRIFTY = {"GOMAXPROCS": "1", "GOGC": "off", "GOMEMLIMIT": "700MiB"}


class ThriftyGitea(Gitea):
    def __init__(self, folder, https=False):
        super().__init__(folder, https, THRIFTY)

    def create_repo(self, *arguments, **options):
        repo = super().create_repo(*arguments, **options)
        (repo.git_dir / "hooks" / "update").unlink()  # it starts Gitea once more for each push, to guard refs/pull
        return repo


@pytest.fixture(scope="session")
def kube_server(tmp_path_factory):
    with SandboxCluster(tmp_path_factory.mktemp("cluster"), env=THRIFTY) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def gitea(tmp_path_factory):
    with ThriftyGitea(tmp_path_factory.mktemp("gitea")) as server:
        yield server


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server.url


@pytest.fixture
def namespace(kube_server):
    """The name of a fresh namespace. It stays, since deleting one costs the cluster more than most tests do."""
    name = f"test-{secrets.token_hex(4)}"
    kube_server.create_namespace(name)
    return name
