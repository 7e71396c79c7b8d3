"""An edit that the reconciler would override is declined. The portal tells the engine who wrote the live value."""

import subprocess

import pytest

from app.adapters import programs
from app.adapters.folder import write_edits
from tests.support.charts import chart
from tests.support.clusters import add_repo, config_map
from tests.support.drift import Drift
from tests.support.shop import WEB, state

TEMPLATE = WEB.replace("replicas: 2", "replicas: {{ .Values.replicas }}")
CHART = chart("replicas: 1\n", TEMPLATE, at="apps/web")
THREE = WEB.replace("replicas: 2", "replicas: 3")


@pytest.fixture
def bind(shop, gitea):
    def to(files, **binding):
        shop.repo = gitea.create_repo(files)
        shop.repo_id = add_repo(shop.portal, shop.repo)
        shop.bind(**binding)
        return shop

    return to


def assert_declined(shop, reason):
    """Twice, since a first try must leave nothing that makes the second look done."""
    head = shop.repo.head()
    for _ in range(2):
        assert state(shop.run(shop.scale(5))) == ("write_failed", reason)
        assert (shop.replicas(), shop.repo.head()) == (5, head)
        shop.deploy(THREE)


@pytest.mark.long
def test_a_chart_whose_values_file_nobody_stated(bind):
    values = {"apps/web/values-production.yaml": "replicas: 3\n", "apps/web/values-staging.yaml": "{}\n"}
    shop = bind(CHART | values)
    shop.deploy(THREE)

    assert_declined(shop, "ambiguous")

    shop.bind(sources=[{"path": "apps/web", "values": ["apps/web/values-production.yaml"]}])
    assert shop.run(shop.scale(5))["reflection"]["files"] == ["apps/web/values-production.yaml"]


@pytest.mark.long
def test_a_base_whose_field_a_kustomization_outside_the_scope_sets(bind, namespace):
    overlay = f"namespace: {namespace}\nresources: [../../apps/base]\nreplicas: [{{name: web, count: 3}}]\n"
    base = {"apps/base/kustomization.yaml": "resources: [web.yaml]\n", "apps/base/web.yaml": WEB}
    shop = bind(base | {"clusters/prod/kustomization.yaml": overlay})
    shop.deploy(THREE)

    assert_declined(shop, "overridden_above")


def test_a_value_that_the_reconciler_has_from_outside_the_repo(bound):
    bound.deploy(THREE)

    assert_declined(bound, "unexplained")


@pytest.mark.long
@pytest.mark.parametrize("program", ["helm3", "helm4"])
def test_a_value_that_helm_was_given_on_its_command_line(bind, program, tmp_path):
    files = chart("replicas: 1\n", TEMPLATE.replace("web", "api"), at="apps/api")
    shop = bind(files)
    write_edits(tmp_path, {path: text.encode() for path, text in files.items()})
    command = [programs.find(program), "install", "api", "apps/api", "--set=replicas=3", "-n", shop.namespace]
    env = {"HOME": tmp_path, "KUBECONFIG": shop.kube.kubeconfig_file}
    subprocess.run(command, cwd=tmp_path, env=env, check=True, capture_output=True)

    assert state(shop.plan(shop.update({"spec": {"replicas": 5}}, name="api"))) == ("write_failed", "unexplained")


@pytest.mark.long
def test_a_hand_made_value_and_a_commit_not_yet_synced_go_through(bound, kubectl):
    kubectl("scale", "deployment/web", "--replicas=3")
    assert state(bound.run(bound.scale(4))) == ("reflected", None)

    bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", "replicas: 7")})
    assert state(bound.run(bound.scale(5))) == ("reflected", None)
    assert "replicas: 5" in bound.repo.read("apps/web.yaml")


def test_a_suffix_that_is_no_hash_names_another_object(bind):
    shop = bind({"apps/kustomization.yaml": "configMapGenerator: [{name: app, literals: [colour=blue]}]\n"})
    shop.deploy(config_map("app-production") | {"data": {"colour": "blue"}})

    assert [item["situation"] for item in Drift(shop).read()["items"]] == ["missing"]
    plan = shop.plan(shop.update({"data": {"colour": "red"}}, "ConfigMap", "app-production"))
    assert state(plan) == ("no_counterpart", "not_declared")
