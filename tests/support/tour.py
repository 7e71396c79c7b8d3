"""The served product with a card in each state that looks different, and the addresses of its main pages."""

import secrets
from functools import cached_property

from app.operations.plan.actions import ACTIONS
from tests.support.demo import eventually
from tests.support.shop import FILES, SETTINGS, WEB, state

CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"name": "uploads"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}


class Tour:
    """Has a namespace, a repo and a cluster record of its own. The cluster wants a second approver."""

    def __init__(self, demo):
        self.demo, self.admin, self.operator = demo, demo.api("admin"), demo.api("operator")
        self.namespace = f"tour-{secrets.token_hex(3)}"
        demo.cluster.create_namespace(self.namespace)
        for manifests in (WEB, SETTINGS, [CLAIM]):
            demo.cluster.apply(manifests, self.namespace)
        self.repo = demo.gitea.create_repo(FILES)
        self.repo_id = demo.register_repo(self.repo, "apps")
        self.cluster = demo.register_cluster(self.namespace, repo=self.repo_id, namespaces=[self.namespace])
        self.admin.call("PATCH", f"/clusters/{self.cluster}", {"second_approver": True})

    def plan(self, *changes, **more):
        return self.settled(
            self.operator.call("POST", "/operations", {"cluster": self.cluster, "changes": changes, **more})
        )

    def approve(self, operation):
        self.admin.post(f"/operations/{operation['id']}/approve", json={"digest": operation["digest"]})
        return self.settled(operation)

    def settled(self, operation):
        def at_rest():
            now = self.admin.call("GET", f"/operations/{operation['id']}")
            return now["status"] not in ("planning", "applying", "reflecting") and now

        return eventually(at_rest, pause=0.2)

    def scale(self, replicas):
        target = {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": self.namespace, "name": "web"}
        return {"verb": "update", **target, "patch": {"spec": {"replicas": replicas}}}

    def colour(self, colour):
        target = {"apiVersion": "v1", "kind": "ConfigMap", "namespace": self.namespace, "name": "settings"}
        return {"verb": "update", **target, "patch": {"data": {"colour": colour}}}

    def delete_claim(self):
        target = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": self.namespace, "name": "uploads"}
        return {"verb": "delete", **target}

    def cards(self):
        awaiting = self.plan(self.scale(9), self.delete_claim(), reason="Winter sale")
        overtaken = self.plan(self.scale(4), reflect=False)
        return {
            "awaiting": awaiting,
            "invalid": self.plan(self.scale(-1)),
            "unreflected": self.approve(self.plan(self.scale(5), reflect=False)),
            "stale": self.approve(overtaken),
        }

    def delivered_cards(self):
        """This leaves the branch protected."""
        reflected = self.approve(self.plan(self.colour("red")))
        self.repo.protect()
        proposed = self.approve(self.plan(self.colour("green")))
        assert (state(reflected), state(proposed)) == (("reflected", None), ("write_failed", "proposed"))
        return {"reflected": reflected, "proposed": proposed}

    @cached_property
    def rarer_pages(self):
        cluster, user = f"/clusters/{self.cluster}", self.operator.call("GET", "/me")["id"]
        web = f"api_version=apps/v1&kind=Deployment&namespace={self.namespace}&name=web"
        return {
            **{f"card-{name}": f"/operations/{each['id']}" for name, each in self.delivered_cards().items()},
            **{f"change-{action}": f"{cluster}/change/{action}?{web}" for action in ACTIONS},
            "object": f"{cluster}/object?{web}",
            "create": f"{cluster}/create",
            "new-cluster": "/clusters/new",
            "edit-cluster": f"{cluster}/edit",
            "grants": f"/admin/users/{user}/grants",
        }

    @cached_property
    def pages(self):
        objects = f"/clusters/{self.cluster}/objects?namespace={self.namespace}&kind=Deployment.apps"
        cards = {f"card-{name}": f"/operations/{operation['id']}" for name, operation in self.cards().items()}
        return cards | {
            "login": "/login",
            "home": "/",
            "clusters": "/clusters",
            "objects": objects,
            "drift": f"/clusters/{self.cluster}/drift",
            "operations": "/operations",
            "audit": "/audit",
            "account": "/account",
            "repo": f"/admin/repos/{self.repo_id}",
            "new-repo": "/admin/repos/new",
            "new-user": "/admin/users/new",
        }
