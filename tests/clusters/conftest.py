import socket

import pytest

from tests.support.clusters import add_cluster, add_repo


@pytest.fixture
def admin(portal):
    return portal.api("admin")


@pytest.fixture
def cluster(portal, kube_server):
    return add_cluster(portal, kube_server.kubeconfig)


@pytest.fixture
def repo(portal):
    return add_repo(portal)


@pytest.fixture
def dead_kubeconfig(kube_server):
    """For a port that is held, but not listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield kube_server.kubeconfig.replace(kube_server.url, f"https://127.0.0.1:{held.getsockname()[1]}")
