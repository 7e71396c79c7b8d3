from tests.clusters.conftest import admin, cluster, dead_kubeconfig, repo

__all__ = ["admin", "cluster", "dead_kubeconfig", "repo"]
