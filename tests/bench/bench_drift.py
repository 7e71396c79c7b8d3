"""A drift read of a running portal against `kubectl diff`, on objects that kubectl has applied."""

import time
from statistics import median

import yaml

from app.demo.network import free_port
from app.demo.portal import Portal
from tests.bench.bench_binding import deployment
from tests.bench.memory import resident_mb
from tests.support.demo import eventually
from tests.support.drift import Kubectl

FEW, MANY = 200, 2000


def manifest(number):
    named = {"apiVersion": "v1", "metadata": {"name": f"app-{number}"}}
    if number % 3 == 0:
        obj = deployment(number)
        return obj | {"spec": obj["spec"] | {"paused": True}}  # so that no controller competes for the processor
    if number % 3 == 1:
        return named | {"kind": "Service", "spec": {"selector": {"app": f"app-{number}"}, "ports": [{"port": 80}]}}
    return named | {"kind": "ConfigMap", "data": {f"setting-{each}": str(each) for each in range(10)}}


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Subject:
    """`count` objects, declared, applied and bound."""

    def __init__(self, portal, gitea, kube_server, count):
        self.portal, self.admin, self.count, self.peak_mb = portal, portal.api("admin"), count, 0
        name = f"drift-{count}"
        files = {f"apps/team-{n // 20}/app-{n}.yaml": yaml.safe_dump(manifest(n)) for n in range(count)}
        self.manifests, self.kubectl = "---\n".join(files.values()), Kubectl(kube_server, name)
        kube_server.create_namespace(name)
        self.kubectl.send(self.manifests)
        self.kubectl("label", "configmap/app-2", "by=hand")
        remote = gitea.create_repo(files)
        repo = self.admin.call(
            "POST", "/repos", {"name": name, "remote": remote.remote, "branch": "main", "scope": "apps"}
        )
        remote.add_deploy_key(repo["public_key"])
        cluster = self.admin.call("POST", "/clusters", {"name": name, "kubeconfig": kube_server.kubeconfig})["id"]
        self.admin.call("PUT", f"/clusters/{cluster}/binding", {"repo": repo["id"], "namespaces": [name]})
        self.path = f"/clusters/{cluster}/drift"

    def read(self):
        self.admin.call("POST", self.path)
        report = eventually(self._finished, timeout=900, pause=0.1)
        assert (report["compared"], len(report["items"]), report["could_not_read"]) == (self.count, 1, []), report

    def _finished(self):
        self.peak_mb = max(self.peak_mb, sum(resident_mb(self.portal.process.pid)))
        report = self.admin.call("GET", self.path)
        return report["status"] != "running" and report

    def diff(self):
        self.kubectl("diff", "-f", "-", stdin=self.manifests)


def bench_drift_read(figures, gitea, kube_server, tmp_path):
    with Portal(tmp_path, free_port()) as portal:
        few, many = (Subject(portal, gitea, kube_server, count) for count in (FEW, MANY))
        first = timed(many.read)
        few.read()
        rounds = [(timed(few.read), timed(many.read)) for _ in range(5)]
        small, large = (median(seconds) for seconds in zip(*rounds, strict=True))
        theirs = timed(many.diff)  # once, since it is slow
    note = f"{large:.2f} s against {theirs:.1f} s, {MANY} objects"
    figures.record("drift_speedup_over_kubectl_diff", theirs / large, note, at_least=5)
    figures.record(
        "drift_first_speedup_over_kubectl_diff", theirs / first, f"{first:.2f} s, with clone and parsing", at_least=5
    )
    figures.record("drift_growth_200_to_2000", large / small, f"{small:.2f} s to {large:.2f} s", at_most=MANY / FEW)
    figures.record("drift_read_mb", many.peak_mb, "peak of all processes of yeke serve", at_most=500)
