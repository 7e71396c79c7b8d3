"""Differences of text that are no drift. Each test first shows that the texts do differ."""

import re
from pathlib import Path

import pytest
import yaml

from app.demo import sample
from app.kube import Identity, value_at
from app.kube.identity import is_a_reconcilers
from tests.support.clusters import add_repo
from tests.support.demo import eventually
from tests.support.drift import Drift, Kubectl, gaps, listed
from tests.support.shop import WEB

LOOKALIKES = Path(__file__).with_name("lookalikes.yaml").read_text().removesuffix("\n")
APPLYING = ["apply", "apply --server-side"]
CONTAINER = ("spec", "template", "spec", "containers", 0)
DIFFERING = {
    "quantities": [(*CONTAINER, "resources", *end) for end in (("limits", "cpu"), ("limits", "memory"), ("requests",))],
    "blanks": [
        ("metadata", "creationTimestamp"),
        ("metadata", "annotations"),
        ("spec", "replicas"),
        (*CONTAINER, "args"),
        (*CONTAINER, "env", 0),
        (*CONTAINER, "env", 1, "name"),
        ("spec", "template", "spec", "priorityClassName"),
    ],
    "claims": [("spec", "volumeClaimTemplates", 0, "spec")],
    "metrics": [("spec", "metrics", 0, "resource", "name")],
    "allocations": [("spec", "clusterIP"), ("spec", "ports")],
    "labels": [("spec", "template", "metadata", "labels")],
    "admitted": [("spec", "tolerations"), ("spec", "volumes")],
    "unended": [("data", "text")],
    "folded": [("stringData",)],
    "defaults": [("spec", "durable"), ("spec", "consumers")],
    "aggregated": [("rules",)],
    "injected": [("webhooks", 0, "clientConfig", "caBundle")],
}
MARKS = {
    "labels": {"app.kubernetes.io/instance": "shop", "kustomize.toolkit.fluxcd.io/name": "apps"},
    "annotations": {"argocd.argoproj.io/tracking-id": "shop:apps", "meta.helm.sh/release-name": "shop"},
}


@pytest.mark.parametrize("how", ["create", *(pytest.param(how, marks=pytest.mark.long) for how in APPLYING)])
@pytest.mark.long
def test_what_the_server_and_controllers_make_of_a_manifest_is_no_drift(drift, bound, kubectl, queues, how):
    manifests = LOOKALIKES.replace("NAMESPACE", bound.namespace)
    declared = list(yaml.safe_load_all(manifests))
    bound.repo.commit({"apps/lookalikes.yaml": manifests})
    bound.bind(namespaces=None, sources=[{"path": "apps", "namespace": bound.namespace}])
    kubectl.send(manifests, *how.split())
    swap = [{"op": "move", "from": "/spec/metrics/0", "path": "/spec/metrics/-"}]
    kubectl.patch("hpa/metrics", swap, "json")
    swap = [
        {
            "op": "move",
            "from": "/spec/template/spec/containers/0/env/1",
            "path": "/spec/template/spec/containers/0/env/-",
        }
    ]
    kubectl.patch("deployment/blanks", swap, "json")
    kubectl.patch("deployment/blanks", {"metadata": MARKS, "spec": {"replicas": 1}})
    injected = {"webhooks": [{"name": "unused.example.com", "clientConfig": {"caBundle": "Q0E="}}]}
    kubectl.patch(f"validatingwebhookconfiguration/{bound.namespace}-injected", injected)
    for obj in declared:
        where = (obj["apiVersion"], obj["kind"], obj["metadata"]["name"], bound.namespace)
        for path in DIFFERING[obj["metadata"]["name"].rpartition("-")[2]]:
            eventually(lambda: value_at(bound.kube.get(*where), path) != value_at(obj, path), timeout=20)  # noqa: B023

    report = drift.read()

    assert (report["status"], gaps(report), listed(report)) == ("done", [], {})


@pytest.mark.parametrize("how", APPLYING)
@pytest.mark.long
def test_the_demos_layouts_show_no_drift_when_freshly_applied(shop, gitea, how):
    """In namespaces of its own, since other tests change the demo's."""

    def own(path, content):
        key = rb"name" if path.endswith("namespaces.yaml") else rb"namespace"
        return re.sub(rb"(?m)^( *%b: )" % key, rb"\1%b-" % shop.namespace.encode(), content)

    files = sample.files(f"{gitea.url}/{gitea.username}/{shop.namespace}.git")
    repo = gitea.create_repo({path: own(path, content) for path, content in files.items()}, name=shop.namespace)
    shop.repo_id = add_repo(shop.portal, repo, scope=".")
    shop.bind(namespaces=None, entries=[{"path": sample.ENTRY}])
    objects = [obj for obj in sample.render(repo) if not is_a_reconcilers(*Identity.of(obj)[:2])]
    objects.sort(key=lambda obj: obj["kind"] != "Namespace")
    Kubectl(shop.kube).send(yaml.safe_dump_all(objects), *how.split())
    report = Drift(shop).read()
    assert (report["status"], report["compared"], gaps(report), listed(report)) == ("done", len(objects), [], {})


def patch_as(bound, manager, patch):
    path = bound.kube.path("apps/v1", "Deployment", "web", bound.namespace)
    headers = {"Content-Type": "application/strategic-merge-patch+json"}
    assert bound.kube.api.patch(path, json=patch, params={"fieldManager": manager}, headers=headers).ok


def test_what_other_programs_add_is_no_drift_unless_it_looks_like_a_persons(drift, bound):
    sidecar = {"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "mesh/proxy"}]}}}}
    patch_as(bound, "sidecar-injector", sidecar)
    patch_as(bound, "lighthouse", {"metadata": {"annotations": {"lighthouse.example.com/seen": "1", "note": "mine"}}})
    assert len(bound.live()["spec"]["template"]["spec"]["containers"]) == 2
    assert listed(drift.read()) == {"Deployment web": {"metadata.annotations.note"}}


def test_a_placeholder_is_no_drift_but_a_scripts_own_variable_is_compared(drift, bound, kubectl):
    script = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: script}\ndata: {run: 'cd ${HOME}'}\n"
    templated = WEB.replace("web:1.4", "web:${TAG}").replace("replicas: 2", "replicas: ${COUNT}")
    bound.repo.commit({"apps/web.yaml": templated.replace("name: MODE", "name: ${KEY}"), "apps/script.yaml": script})
    bound.deploy(script.replace("${HOME}", "${HOME}/bin"))
    assert bound.replicas() == 2
    assert listed(drift.read()) == {"ConfigMap script": {"data.run"}}


def test_unknown_fields_owned_objects_and_finished_jobs_are_no_drift(drift, bound):
    job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: once}\nspec: {ttlSecondsAfterFinished: 60}\n"
    bound.repo.commit({"apps/web.yaml": WEB.replace("  replicas:", "  misspelt: 1\n  replicas:"), "apps/job.yaml": job})
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "controller": True}
    owned = {"ownerReferences": [owner | {"uid": bound.live()["metadata"]["uid"]}]}
    bound.patch_by_hand({"metadata": owned, "data": {"colour": "red"}}, "ConfigMap", "settings")
    assert "misspelt" not in bound.live()["spec"]
    report = drift.read()
    assert (gaps(report), listed(report)) == ([], {})


CHART = {
    "apps/chart/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
    "apps/chart/templates/all.yaml": """\
apiVersion: v1
kind: Secret
metadata: {name: random}
stringData: {password: "{{ randAlphaNum 16 }}", user: shop}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}
""",
}


def test_a_charts_random_values_and_hooks_are_no_drift(drift, bound, kubectl):
    bound.repo.commit(CHART)
    bound.deploy(
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "random"}, "stringData": {"password": "x"}}
    )
    report = drift.read()
    assert (gaps(report), listed(report)) == ([], {"Secret random": {"data.user"}})
