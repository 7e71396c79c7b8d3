"""Memory while a binding to a large repo is previewed."""

import pytest
import yaml

from app.demo.network import free_port
from app.demo.portal import Portal
from tests.bench.memory import resident_mb
from tests.support.demo import eventually

FILES, LIVE = 5000, 50


def deployment(number):
    labels = {"app": f"app-{number}"}
    container = {
        "name": "app",
        "image": f"registry.example/app-{number}:1.0",
        "env": [{"name": f"SETTING_{each}", "value": str(each)} for each in range(5)],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
    }
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": f"app-{number}"}, "spec": spec}


@pytest.fixture
def own_portal(tmp_path):
    """So that no other benchmark's caches count here, nor these there."""
    with Portal(tmp_path, free_port()) as portal:
        yield portal


def bench_preview_of_a_large_repo(figures, own_portal, gitea, kube_server, namespace):
    remote = gitea.create_repo(
        {f"apps/team-{n // 10}/app-{n}.yaml": yaml.safe_dump(deployment(n)) for n in range(FILES)}
    )
    kube_server.apply(map(deployment, range(LIVE)), namespace)
    admin = own_portal.api("admin")
    repo = admin.call("POST", "/repos", {"name": "large", "remote": remote.remote, "branch": "main", "scope": "apps"})
    remote.add_deploy_key(repo["public_key"])
    cluster = admin.call("POST", "/clusters", {"name": "large", "kubeconfig": kube_server.kubeconfig})
    path = f"/clusters/{cluster['id']}/binding/previews"
    samples = [resident_mb(own_portal.process.pid)]
    preview = admin.call("POST", path, {"repo": repo["id"], "namespaces": [namespace]})

    def findings():
        samples.append(resident_mb(own_portal.process.pid))
        return admin.call("GET", f"{path}/{preview['id']}")["findings"]

    found = eventually(findings, timeout=600, pause=0.1)
    assert (found["matched"], sum(source["declared"] for source in found["sources"])) == (LIVE, FILES)
    before, largest = sum(samples[0]), max(map(max, samples))
    note = f"peak over all of yeke serve, {FILES} files; {before:.0f} MB before, the largest process {largest:.0f} MB"
    figures.record("binding_preview_mb", max(map(sum, samples)), note, at_most=500)
