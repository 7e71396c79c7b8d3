"""Generated repos, registered and bound in the served portal, and operations on them through its API."""

import itertools
import secrets
import time
from functools import partial

from tests.support.demo import eventually

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  replicas: 1
  paused: true  # so that the cluster starts no pods, whose work would disturb the timings
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      containers:
        - name: main
          image: shop/main:1.0
"""
FOLDER = "apps/web"
EDITED = {"plain": ("web.yaml", "replicas"), "kustomize": ("web.yaml", "replicas"), "helm": ("values-live.yaml", "web")}
OBJECTS = 21  # in each source
POLL = 0.01


def rest():
    """Between turns, so that what one side left running at the server is not charged to the other."""
    time.sleep(0.6)


def source(layout, folder=FOLDER, first="web"):
    names = [first, *(f"{first}-{number}" for number in range(1, OBJECTS))]
    files = {f"{name}.yaml": DEPLOYMENT.format(name=name) for name in names}
    if layout == "kustomize":
        files["kustomization.yaml"] = "resources:\n" + "".join(f"  - {file}\n" for file in files)
    if layout == "helm":
        files = {
            f"templates/{name}.yaml": text.replace("replicas: 1", f"replicas: {{{{ .Values.replicas.{_key(name)} }}}}")
            for name, text in zip(names, files.values(), strict=True)
        }
        files["Chart.yaml"] = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
        files["values.yaml"] = "replicas:\n" + "".join(f"  {_key(name)}: 1\n" for name in names)
        files["values-live.yaml"] = "replicas:\n  web: 1\n"
    return {f"{folder}/{file}": text for file, text in files.items()}


def _key(name):
    return name.replace("-", "")


def repo_of(layout, file_count):
    """The edited source, and as many like it as make up that many files."""
    files = source(layout)
    for number in range(file_count // len(files)):
        files |= source(layout, f"apps/team-{number}", f"app{number}")
    return files


class Site:
    """`files` may be a function of the namespace and the repo's address. `binding` holds further fields of that."""

    def __init__(self, demo, files, layout="plain", deployed=("web",), scope="apps", **binding):
        self.demo, self.namespace, self.api = demo, f"bench-{secrets.token_hex(4)}", demo.api("operator")
        demo.cluster.create_namespace(self.namespace)
        demo.cluster.apply("---\n".join(DEPLOYMENT.format(name=name) for name in deployed), self.namespace)
        remote = f"{demo.gitea.ssh}/{demo.gitea.username}/{self.namespace}.git"
        self.repo = demo.gitea.create_repo(files(self.namespace, remote) if callable(files) else files, self.namespace)
        self.repo_id = demo.register_repo(self.repo, scope)
        sources = (
            [{"path": FOLDER, "release": "web", "values": [f"{FOLDER}/values-live.yaml"]}] if layout == "helm" else []
        )
        self.cluster = demo.register_cluster(
            self.namespace, repo=self.repo_id, namespaces=[self.namespace], sources=sources, **binding
        )
        self.replicas = partial(next, itertools.count(2))  # never the same twice, so no proof is served from a cache

    def ask(self, name="web", api=None, **more):
        target = {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": self.namespace, "name": name}
        change = {"verb": "update", **target, "patch": {"spec": {"replicas": self.replicas()}}}
        return (api or self.api).call("POST", "/operations", {"cluster": self.cluster, "changes": [change], **more})

    def plan(self, name="web", pause=None):
        planned = self.settled(self.ask(name), pause)
        assert planned["reflection"]["state"] == "reflected", planned
        assert planned["reflection"]["files"]
        return planned

    def approve(self, operation, api=None):
        return (api or self.api).call("POST", f"/operations/{operation['id']}/approve", {"digest": operation["digest"]})

    def settled(self, operation, pause=None):
        """It waits in one request, or polls with this pause."""

        def finished():
            now = self.api.call("GET", f"/operations/{operation['id']}?wait={0 if pause else 30}")
            return now["status"] not in ("planning", "applying", "reflecting") and now

        return eventually(finished, timeout=300, pause=pause or POLL)

    def plan_and_commit(self):
        done = self.settled(self.approve(self.plan()))
        assert (done["status"], done["reflection"]["state"]) == ("done", "reflected"), done

    def warm_up(self):
        for _ in range(3):
            self.plan()


def seconds(action, after=rest):
    after()
    start = time.perf_counter()
    action()
    return time.perf_counter() - start
