import tempfile

import pytest

from app.demo.cluster import SandboxCluster
from app.demo.gitea import Gitea
from tests.support.demo import served


@pytest.fixture(scope="session")
def kube_server(tmp_path_factory):
    with SandboxCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def demo(kube_server, tmp_path_factory):
    yield from served(kube_server, tmp_path_factory.mktemp("demo"), Gitea)


@pytest.fixture
def short_folder():
    """pytest's own folders are too deep for an SSH control socket."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder
