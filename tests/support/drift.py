"""kubectl, and the drift of the `bound` shop."""

import json
import subprocess

import pytest

from app.adapters.programs import find
from tests.support.clusters import created


class Kubectl:
    def __init__(self, kube_server, namespace=""):
        self._command = [find("kubectl"), "--kubeconfig", kube_server.kubeconfig_file, f"--namespace={namespace}"]
        self._command += ["--cache-dir", kube_server.kubeconfig_file.with_name("kubectl-cache")]

    def __call__(self, *arguments, stdin=None, statuses=(0,)):
        done = subprocess.run([*self._command, *arguments], input=stdin, capture_output=True, text=True)
        assert done.returncode in statuses, done.stderr
        return done.stdout

    def send(self, manifests, *how):
        self(*(how or ["apply"]), "--validate=false", "-f", "-", stdin=manifests)

    def patch(self, target, patch, patch_type="strategic"):
        self("patch", target, "--type", patch_type, "-p", json.dumps(patch))


class Drift:
    def __init__(self, shop):
        self.shop = shop
        self.path = f"/clusters/{shop.cluster}/drift"

    def get(self, api=None):
        return created((api or self.shop.api).get(self.path))

    def read(self):
        created(self.shop.api.post(self.path))
        self.shop.portal.work()
        return self.get()

    def plan_adoption(self, *items):
        return self.shop.settled(created(self.shop.api.post(f"{self.path}/adopt", json=choosing(items))))

    def adopt(self, *items):
        operation = self.plan_adoption(*items)
        assert operation["status"] == "planned", operation["reflection"]
        return self.shop.finish(operation)

    def acknowledge(self, *items, reason="Known", api=None):
        return (api or self.shop.api).post(f"{self.path}/acknowledge", json=choosing(items) | {"reason": reason})


def choosing(items):
    return {"items": [{key: item[key] for key in ("kind", "namespace", "name", "fields")} for item in items]}


def listed(report):
    """ "Kind name" -> its fields."""
    found = {}
    for item in report["items"]:
        found.setdefault(f"{item['kind']} {item['name']}", set()).update(item["fields"])
    return found


def gaps(report):
    return [gap["message"] for gap in report["could_not_read"]]


@pytest.fixture
def kubectl(kube_server, namespace):
    return Kubectl(kube_server, namespace)


@pytest.fixture
def drift(bound):
    return Drift(bound)
