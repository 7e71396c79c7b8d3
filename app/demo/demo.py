"""The sample shop, deployed to a cluster, kept in Gitea, and registered and bound in a portal."""

import time
from typing import Any

from app.demo import sample
from app.demo.cluster import Cluster
from app.demo.gitea import Gitea
from app.demo.gitea_repo import GiteaRepo
from app.demo.portal import Portal
from app.server.process import CannotStart


class Demo:
    """Takes running servers, and sets them up through their APIs as an admin would."""

    def __init__(self, cluster: Cluster, gitea: Gitea, portal: Portal) -> None:
        self.cluster = cluster
        self.gitea = gitea
        self.portal = portal
        self.url = portal.url
        self.repo = gitea.create_repo(sample.files(), name="shop")
        self.reconcile()
        self.repo_id = self.register_repo(self.repo, sample.SCOPE)
        self.cluster_id = self.register_cluster("production", repo=self.repo_id, sources=sample.SOURCES)
        self._grant_every_cluster("operator")

    def reconcile(self) -> None:
        """Apply the branch's head again, as Argo CD or Flux would. Nothing is pruned."""
        for manifests, namespace in sample.render(self.repo):
            self.cluster.apply(manifests, namespace)

    def register_repo(self, repo: GiteaRepo, scope: str) -> int:
        """Register it, add its deploy key, and see the connection test pass."""
        admin = self.portal.api("admin")
        new = {"name": repo.name, "remote": repo.remote, "branch": repo.branch, "scope": scope}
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
