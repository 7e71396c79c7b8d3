"""A small shop in a fresh namespace, for tests of operations. `shop` is unbound; `bound` has its repo in Gitea."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from app.operations.models import Apply, Operation, RepoWrite
from app.operations.proposals import watching
from app.operations.recovery import sweeper
from app.platform import db
from tests.support.clusters import add_cluster, add_repo, created, grant

WEB = """\
# The storefront.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2  # enough for a weekday
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: shop/web:1.4
          env:
            - name: MODE
              value: calm
"""
SETTINGS = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  colour: blue\n"
FILES = {"apps/web.yaml": WEB, "apps/settings.yaml": SETTINGS}
API_VERSIONS = {"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "HorizontalPodAutoscaler": "autoscaling/v2"}


class Shop:
    def __init__(self, portal, kube_server, namespace):
        self.portal, self.kube, self.namespace = portal, kube_server, namespace
        self.admin, self.api = portal.api("admin"), portal.api("operator")
        self.cluster = add_cluster(portal, kube_server.kubeconfig)
        self.grant = grant(portal, self.cluster, privileged=True)
        self.deploy(WEB, SETTINGS)

    def deploy(self, *manifests):
        for manifest in manifests:
            self.kube.apply(manifest if isinstance(manifest, str) else [manifest], self.namespace)

    def bind(self, **binding):
        binding = {"repo": self.repo_id, "namespaces": [self.namespace]} | binding
        created(self.admin.put(f"/clusters/{self.cluster}/binding", json=binding))

    def live(self, kind="Deployment", name="web"):
        return self.kube.get(API_VERSIONS.get(kind, "v1"), kind, name, self.namespace)

    def replicas(self):
        return self.live()["spec"]["replicas"]

    def patch_by_hand(self, patch, kind="Deployment", name="web"):
        path = self.kube.path(API_VERSIONS.get(kind, "v1"), kind, name, self.namespace)
        reply = self.kube.api.patch(
            path, json=patch, headers={"Content-Type": "application/strategic-merge-patch+json"}
        )
        assert reply.ok, reply.text

    def target(self, kind, name):
        return {"apiVersion": API_VERSIONS.get(kind, "v1"), "kind": kind, "namespace": self.namespace, "name": name}

    def update(self, patch, kind="Deployment", name="web", **more):
        return {"verb": "update", **self.target(kind, name), "patch": patch, **more}

    def scale(self, replicas):
        return self.update({"spec": {"replicas": replicas}})

    def colour(self, colour):
        return self.update({"data": {"colour": colour}}, "ConfigMap", "settings")

    def delete(self, kind, name):
        return {"verb": "delete", **self.target(kind, name)}

    def create(self, kind, name, **rest):
        metadata = {"name": name, "namespace": self.namespace}
        return {"verb": "create", "object": {"apiVersion": "v1", "kind": kind, "metadata": metadata, **rest}}

    def ask(self, *changes, **more):
        """The reply, before any job has run."""
        return self.api.post("/operations", json={"cluster": self.cluster, "changes": changes, **more})

    def plan(self, *changes, **more):
        return self.settled(created(self.ask(*changes, **more)))

    def approve(self, operation, api=None, **more):
        body = {"digest": operation["digest"], **more}
        return (api or self.api).post(f"/operations/{operation['id']}/approve", json=body)

    def finish(self, operation):
        return self.settled(created(self.approve(operation)))

    def run(self, *changes, **more):
        return self.finish(self.plan(*changes, **more))

    def act(self, operation, action):
        return self.api.post(f"/operations/{operation['id']}/{action}")

    def replan(self, operation, **wish):
        return self.settled(created(self.api.patch(f"/operations/{operation['id']}", json=wish)))

    def get(self, operation):
        return created(self.admin.get(f"/operations/{operation['id']}"))

    def settled(self, operation):
        self.portal.work()
        return self.get(operation)

    def tamper(self, operation, record=Operation, **columns):
        """Stands in for the passing of time, or for a crash."""
        key = record.id if record is Operation else record.operation_id
        db.session.execute(update(record).where(key == operation["id"]).values(columns))
        db.session.commit()

    def make_due(self, operation, **columns):
        """Brings forward its next attempt or check, if it has one."""
        for column in (RepoWrite.attempt_at, RepoWrite.check_at, Apply.check_at):
            its = update(column.class_).filter_by(operation_id=operation["id"]).where(column.is_not(None))
            db.session.execute(its.values({column: db.now()}))
        self.tamper(operation, id=operation["id"], **columns)

    def sweep(self):
        db.session.remove()
        sweeper.sweep()
        watching.watch_all()
        self.portal.work()

    def trail(self, operation):
        return self.admin.get(f"/audit?operation={operation['id']}").json["items"][::-1]


def state(operation):
    return operation["reflection"]["state"], operation["reflection"]["reason"]


def note_codes(operation):
    return [note["code"] for note in operation["reflection"]["notes"]]


@pytest.fixture
def shop(portal, kube_server, namespace, monkeypatch):
    # A busy machine must not look like a slow remote.
    monkeypatch.setattr("app.operations.plan.planning.APPLY_NOW_AFTER", timedelta(minutes=5))
    monkeypatch.setattr("app.operations.plan.forecast.REMOTE_PATIENCE", 60)
    monkeypatch.setattr("app.bindings.checkouts.PATIENCE", 60)
    return Shop(portal, kube_server, namespace)


@pytest.fixture
def bound(shop, gitea):
    shop.repo = gitea.create_repo(FILES)
    shop.repo_id = add_repo(shop.portal, shop.repo)
    shop.bind()
    return shop


@pytest.fixture
def bound_to_nowhere(shop):
    """Its remote refuses every connection."""
    shop.repo_id = add_repo(shop.portal)
    shop.bind()
    return shop
