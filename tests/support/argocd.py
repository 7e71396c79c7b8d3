"""A real Argo CD."""

import pytest

from app.demo.argocd import ArgoCD
from app.demo.cluster import SandboxCluster
from tests.support.sandbox import THRIFTY

# It looks at git only when a test refreshes it, and heals without its growing pauses.
ON_DEMAND = {"poll_seconds": 86400, "env": THRIFTY | {"ARGOCD_APPLICATION_CONTROLLER_SELF_HEAL_TIMEOUT_SECONDS": "1"}}


@pytest.fixture(scope="module")
def argocd(gitea, tmp_path_factory):
    """It has a cluster of its own, `argocd.cluster`, since it watches every kind that other tests may leave broken."""
    folder = tmp_path_factory.mktemp("argocd")
    with (
        SandboxCluster(folder / "cluster", env=THRIFTY) as cluster,
        ArgoCD(folder / "argocd", cluster, gitea, **ON_DEMAND) as server,
    ):
        yield server
