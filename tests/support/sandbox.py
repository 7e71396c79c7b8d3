"""Real servers, each started when the first test asks for it and shared from then on."""

import secrets

import pytest

from app.demo.cluster import Cluster
from app.demo.gitea import Gitea
from app.server.redis_server import RedisServer


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the long trials")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: a long trial, run only with --long")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


@pytest.fixture(scope="session")
def kube_server(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def gitea(tmp_path_factory):
    with Gitea(tmp_path_factory.mktemp("gitea"), hasty=True) as server:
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
