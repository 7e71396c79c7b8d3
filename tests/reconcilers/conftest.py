import pytest

from app.demo.argocd import API_VERSION, NAMESPACE
from tests.reconcilers.fleet import Fleet


@pytest.fixture
def kube_server(argocd):
    return argocd.cluster


@pytest.fixture
def deploy(shop, argocd):
    """`deploy(pairs)` gives a `Fleet` of these layouts and reconcilers."""
    yield lambda pairs, **application: Fleet(shop, argocd, pairs, **application)
    argocd.cluster.api.call("DELETE", argocd.cluster.path(API_VERSION, "Application", namespace=NAMESPACE))
