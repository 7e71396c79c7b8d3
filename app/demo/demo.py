"""The sample shop, deployed to a cluster, kept in Gitea, and registered and bound in a portal."""

import time
from typing import Any

from app.demo import sample
from app.demo.argocd import API_VERSION, NAMESPACE, ArgoCD
from app.demo.cluster import SandboxCluster
from app.demo.gitea import Gitea
from app.demo.gitea_repo import GiteaRepo
from app.demo.portal import Portal
from app.server.process import CannotStart


class Demo:
    """Takes running servers, and sets them up through their APIs as an admin would."""

    def __init__(self, cluster: SandboxCluster, gitea: Gitea, portal: Portal, argocd: ArgoCD | None = None) -> None:
        self.argocd = argocd
        self.cluster = cluster
        self.gitea = gitea
        self.portal = portal
        self.url = portal.url
        self.repo = sample.create_repo(gitea, "shop")
        sample.prepare(cluster)
        if argocd:
            self._deploy_with(argocd)
        self.reconcile()
        self.repo_id = self.register_repo(self.repo, ".", api_token=gitea.token)
        self.cluster_id = self.register_cluster("production", repo=self.repo_id, entries=[{"path": sample.ENTRY}])
        self._grant_every_cluster("operator")

    def reconcile(self) -> None:
        """Apply the branch's head again, as Flux would, and as Argo CD would unless it runs. Nothing is pruned."""
        self.cluster.apply(sample.render(self.repo, flux_only=bool(self.argocd)))

    def _deploy_with(self, argocd: ArgoCD) -> None:
        argocd.add_application("root", self.repo, sample.ENTRY, NAMESPACE)
        argocd.sync(["root"], self.repo)
        applications = self.cluster.api.call("GET", self.cluster.path(API_VERSION, "Application", "", NAMESPACE))
        argocd.sync([each["metadata"]["name"] for each in applications["items"]], self.repo)

    def register_repo(self, repo: GiteaRepo, scope: str, **more: Any) -> int:
        """Register it with any further fields, add its deploy key, and see the connection test pass."""
        admin = self.portal.api("admin")
        new = {"name": repo.name, "remote": repo.remote, "branch": repo.branch, "scope": scope, **more}
        record = admin.call("POST", "/repos", new | {"provider": "gitea", "web_url": self.gitea.url})
        repo.add_deploy_key(record["public_key"])
        path, deadline = f"/repos/{record['id']}", time.monotonic() + 120
        admin.call("POST", f"{path}/test")
        while (test := admin.call("GET", path)["test"])["status"] == "running" and time.monotonic() < deadline:
            time.sleep(0.1)
        if test["status"] != "passed":
            raise CannotStart(f"The connection test of {repo.name} did not pass: {test}")
        return int(record["id"])

    def register_cluster(self, name: str, **binding: Any) -> int:
        """Register the cluster under this name, and bind it if given a binding's fields."""
        admin = self.portal.api("admin")
        cluster_id = int(admin.call("POST", "/clusters", {"name": name, "kubeconfig": self.cluster.kubeconfig})["id"])
        if binding:
            admin.call("PUT", f"/clusters/{cluster_id}/binding", binding)
        return cluster_id

    def _grant_every_cluster(self, username: str) -> None:
        admin = self.portal.api("admin")
        (user,) = [user for user in admin.call("GET", "/users")["items"] if user["username"] == username]
        admin.call("POST", f"/users/{user['id']}/grants", {"cluster": None, "privileged": True})

    def describe(self) -> dict[str, Any]:
        """What `demo.json` holds."""
        gitea = {name: getattr(self.gitea, name) for name in ("url", "ssh", "username", "password", "token")}
        return {
            "url": self.url,
            "cluster": self.cluster_id,
            "repo": self.repo_id,
            "kubeconfig": str(self.cluster.kubeconfig_file),
            "users": self.portal.users,
            "gitea": gitea,
        }
