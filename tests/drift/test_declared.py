"""Drift and adoption in a cluster that is bound by its entry alone."""

import pytest
import yaml

from tests.support.clusters import add_repo, config_map, created, grant
from tests.support.declarations import REMOTE, application, document, kustomization
from tests.support.drift import Drift, gaps, listed
from tests.support.shop import SETTINGS, WEB

VERSIONED = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: about
  labels:
    helm.sh/chart: kiosk-{{ .Chart.Version | replace "+" "_" }}
data:
  chart: {{ .Chart.Version }}
  level: {{ .Values.level }}
"""
CHART = {
    "kiosk/Chart.yaml": "apiVersion: v2\nname: kiosk\nversion: 1.2.3\n",
    "kiosk/values.yaml": "level: info\n",
    "kiosk/templates/about.yaml": VERSIONED,
}


@pytest.fixture
def enter(shop, gitea):
    def bind(files):
        shop.repo = gitea.create_repo(files)
        shop.repo_id = add_repo(shop.portal, shop.repo, scope=".")
        created(shop.admin.patch(f"/repos/{shop.repo_id}", json={"other_addresses": [REMOTE]}))
        shop.bind(entries=[{"path": "clusters/prod"}])
        return Drift(shop)

    return bind


def release(namespace, **spec):
    git = {"kind": "GitRepository", "name": "flux-system"}
    chart = {"spec": {"chart": "./kiosk", "sourceRef": git, "reconcileStrategy": "Revision"}}
    return document("helm.toolkit.fluxcd.io/v2", "HelmRelease", "shop", namespace, spec={"chart": chart, **spec})


def about(version, level):
    metadata = {"name": "about", "labels": {"helm.sh/chart": f"kiosk-{version.replace('+', '_')}"}}
    return yaml.safe_dump(config_map("about") | {"metadata": metadata, "data": {"chart": version, "level": level}})


@pytest.mark.long
def test_a_release_has_no_drift_from_its_revision_and_a_hand_change_goes_to_its_overlay(shop, enter, kubectl):
    overlay = "resources: [../base]\npatches: [{path: values.yaml}]\n"
    patch = release(shop.namespace, values={"level": "warn"})
    files = {"apps/base/kustomization.yaml": "resources: [shop.yaml]\n", "apps/base/shop.yaml": release(shop.namespace)}
    files |= {"apps/prod/kustomization.yaml": overlay, "apps/prod/values.yaml": patch}
    drift = enter(CHART | files | {"clusters/prod/apps.yaml": kustomization("apps/prod", targetNamespace=None)})
    as_flux = ("apply", "--server-side", "--field-manager=helm-controller")
    kubectl.send(about("1.2.3+0a1b2c3d4e5f.2", "warn"), *as_flux)
    report = drift.read()
    assert (report["status"], report["items"], gaps(report)) == ("done", [], [])  # Flux's own objects are not read

    kubectl.patch("configmap/about", {"data": {"level": "debug"}})
    assert drift.adopt(*drift.read()["items"])["reflection"]["files"] == ["apps/prod/values.yaml"]
    assert shop.repo.read("apps/prod/values.yaml") == patch.replace("warn", "debug")

    kubectl.send(about("1.2.4+0a1b2c3d4e5f", "debug"), *as_flux)
    assert "data.chart" in listed(drift.read())["ConfigMap about"]


def test_a_source_that_is_not_rendered_as_deployed_is_a_gap_and_hides_no_hand_change(shop, enter, kubectl, portal):
    here = {"namespace": shop.namespace}
    apps = application("old", "pinned", targetRevision="v1", **here) + application("gone", "payroll", **here)
    files = {"old/web.yaml": WEB.replace("web:1.4", "web:2"), "old/new.yaml": SETTINGS.replace("settings", "new")}
    drift = enter(files | {"clusters/prod/apps.yaml": apps})
    kubectl("scale", "deployment/web", "--replicas=3")
    kubectl("create", "configmap", "maybe-declared")
    report = drift.read()
    assert listed(report) == {"Deployment web": {"spec.replicas"}}
    assert sorted("another revision" in gap for gap in gaps(report)) == [False, True, True]
    assert sum("Application payroll" in gap for gap in gaps(report)) == 1

    portal.add_user("narrow", "operator")
    grant(portal, shop.cluster, "narrow", namespaces=["elsewhere"])
    (gap,) = gaps(drift.get(portal.api("narrow")))
    assert not any(word in gap for word in ("payroll", "gone", "pinned", shop.namespace))
