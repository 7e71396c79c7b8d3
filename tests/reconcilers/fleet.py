"""One repo with many sources, each deployed by a real reconciler to one cluster that is bound in the portal."""

import json
import re
import secrets
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import yaml

from app.adapters.programs import find
from app.operations.recovery.rechecks import SELF_HEAL
from app.platform.db import now
from tests.reconcilers.sources import LIVE_VALUES, Source
from tests.support.clusters import add_repo
from tests.support.demo import eventually
from tests.support.drift import Drift, gaps
from tests.support.shop import state

ARGO_CD = {"argocd": {}, "argocd-server-side": {"server_side": True}}
PAIRS = [
    *((layout, name) for name in ARGO_CD for layout in ("plain", "kustomize", "helm", "packed")),
    *((layout, name) for name in ("helm3", "helm4") for layout in ("helm", "packed")),
    *((layout, "flux") for layout in ("plain", "kustomize")),
]


class Fleet:
    """`shop` is the `shop` fixture, for its ways to plan and approve. `application` are Argo CD's options."""

    def __init__(self, shop, argocd, pairs, **application):
        self.shop, self.argocd, self.cluster, self.drift = shop, argocd, argocd.cluster, Drift(shop)
        self.sources = [Source(layout, name, f"{layout}-{name}-{secrets.token_hex(2)}") for layout, name in pairs]
        self.repo = argocd.gitea.create_repo({k: v for source in self.sources for k, v in source.files().items()})
        shop.repo_id = add_repo(shop.portal, self.repo)
        self.bind()
        for source in self.sources:
            self.cluster.create_namespace(source.namespace)
            if source.reconciler in ARGO_CD:
                helm = {"helm": {"releaseName": "web", "valueFiles": [LIVE_VALUES]}} if source.is_chart else {}
                options = ARGO_CD[source.reconciler] | helm | {"self_heal": False} | application
                argocd.add_application(source.namespace, self.repo, source.path, source.namespace, **options)
        self.sync()

    def bind(self, **more):
        settings = [source.settings for source in self.sources]
        self.shop.bind(namespaces=[source.namespace for source in self.sources], sources=settings, **more)

    def sync(self):
        """Has every reconciler deploy the head of the branch."""
        others = {"helm3": self._helm, "helm4": self._helm, "flux": self._flux}
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(3) as pool:
            self.repo.export(Path(folder))
            runs = [pool.submit(others[s.reconciler], s, folder) for s in self.sources if s.reconciler in others]
            self.argocd.sync([s.namespace for s in self.sources if s.reconciler in ARGO_CD], self.repo)
            for run in runs:
                run.result()

    def _helm(self, source, checkout):
        verb = "upgrade" if self.live(source) else "install"
        values = f"--values={source.path}/{LIVE_VALUES}"
        self._run(checkout, source.reconciler, verb, "web", source.path, values, f"--namespace={source.namespace}")

    def _flux(self, source, checkout):
        """Stands in for kustomize-controller: it builds, and applies only what a dry run shows to differ."""
        spec = {"path": source.path, "targetNamespace": source.namespace, "prune": True, "interval": "10m"}
        head = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization"}
        file = Path(checkout, f"{source.namespace}.yaml")
        file.write_text(json.dumps(head | {"metadata": {"name": "apps", "namespace": "flux-system"}, "spec": spec}))
        options = [f"--path={source.path}", f"--kustomization-file={file}", "--dry-run"]
        built = self._run(checkout, "flux", "build", "kustomization", "apps", *options)
        for obj in filter(None, yaml.safe_load_all(built)):
            where = (obj["apiVersion"], obj["kind"], obj["metadata"]["name"], source.namespace)
            if _content(self._apply_as_flux(where, obj, dryRun="All")) != _content(self.cluster.get(*where)):
                self._apply_as_flux(where, obj)

    def _apply_as_flux(self, where, obj, **more):
        query = {"fieldManager": "kustomize-controller", "force": "true", **more}
        headers = {"Content-Type": "application/apply-patch+yaml"}
        return self.cluster.api.call("PATCH", self.cluster.path(*where), obj, params=query, headers=headers)

    def _run(self, checkout, program, *arguments):
        env = {"HOME": checkout, "KUBECONFIG": str(self.cluster.kubeconfig_file)}
        done = subprocess.run([find(program), *arguments], cwd=checkout, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def live(self, source, name="web"):
        return self.cluster.get("apps/v1", "Deployment", name, source.namespace)

    def seen(self, source, name="web"):
        """The fields that the tests change, or None without the Deployment."""
        if not (live := self.live(source, name)):
            return None
        (container,) = live["spec"]["template"]["spec"]["containers"]
        env = {variable["name"]: variable.get("value") for variable in container.get("env", [])}
        return {"replicas": live["spec"]["replicas"], "env": env, "probe": "livenessProbe" in container}

    def expect(self, expected, name="web", sources=None):
        """Argo CD may read Synced for a moment before it has noticed a change in the cluster, so this waits."""
        sources = sources or self.sources
        with suppress(AssertionError):
            eventually(lambda: all(self.seen(source, name) == expected for source in sources), timeout=60)
        others = {str(source): seen for source in sources if (seen := self.seen(source, name)) != expected}
        assert not others, f"expected {expected}, but found {others}"

    def target(self, source, name="web"):
        return {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": source.namespace, "name": name}

    def update(self, patch, sources=None, **more):
        """Makes the same change to each Deployment, in one operation."""
        changes = [{"verb": "update", **self.target(source), "patch": patch} for source in sources or self.sources]
        return self.shop.run(*changes, **more)

    def revert_in_git(self, operation):
        commit = operation["reflection"]["commit"]
        before = self.repo.paths(f"{commit}^")
        files = operation["reflection"]["files"]
        self.repo.commit({path: self.repo.read(path, f"{commit}^") if path in before else None for path in files})

    def edit_in_git(self, pattern, replacement):
        texts = {path: self.repo.read(path) for path in self.repo.paths() if path.endswith(".yaml")}
        edited = {path: re.sub(pattern, replacement, text) for path, text in texts.items() if re.search(pattern, text)}
        assert len(edited) == len(self.sources)
        self.repo.commit(edited)

    def let_yeke_follow_up(self, operation):
        """Saves waiting for Yeke's next look at a finished operation."""
        self.shop.make_due(operation, finished_at=now() - SELF_HEAL)
        self.shop.sweep()

    def drifted(self):
        """Reads the drift, and gives each source that has any with its fields."""
        report, names = self.drift.read(), {source.namespace: str(source) for source in self.sources}
        assert (report["status"], gaps(report)) == ("done", [])
        found = {}
        for item in report["items"]:
            found.setdefault(names[item["namespace"]], set()).update(item["fields"] or [item["situation"]])
        return found

    def everywhere(self, *fields, sources=None):
        return {str(source): set(fields) for source in sources or self.sources}


def container(**fields):
    return {"spec": {"template": {"spec": {"containers": [{"name": "web", **fields}]}}}}


def assert_reflected(operation, reason=None):
    assert (operation["status"], state(operation)) == ("done", ("reflected", reason)), operation["reflection"]
    assert not operation["reflection"]["notes"], operation["reflection"]


def _content(obj):
    return obj and (obj["metadata"].get("labels"), obj["metadata"].get("annotations"), obj["spec"])
