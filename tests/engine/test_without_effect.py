"""An edit that the cluster would never see is not called reflected."""

import pytest

from app.engine.scope import Scope
from app.engine.wording import say
from tests.support.charts import chart, container, deployment, scaled, scope_of
from tests.support.engine import obj, outcome, rendered, run, tree_of, update
from tests.support.manifests import config


def live(replicas, manager=None, subresource=""):
    found = obj(deployment(spec=f"replicas: {replicas}"), "default")
    entry = {"manager": manager, "operation": "Apply", "subresource": subresource}
    found["metadata"]["managedFields"] = [entry | {"fieldsV1": {"f:spec": {"f:replicas": {}}}}] if manager else []
    return found


def plain(replicas):
    return {"web.yaml": deployment(spec=f"replicas: {replicas}" if replicas else "")}


@pytest.mark.parametrize(
    ("in_repo", "manager", "earlier", "reason"),
    [
        (1, "argocd-controller", [], "unexplained"),
        (1, "kustomize-controller", [2], "unexplained"),
        (5, "helm", [1], "unexplained"),
        (None, "argocd-controller", [], "unexplained"),
        (1, "argocd-controller", [2, 3], None),
        (5, "argocd-controller", [3], "already_in_repo"),
        (1, "kubectl", [], None),
        (1, "kube-controller-manager", [], None),
    ],
)
def test_a_value_that_a_reconciler_wrote_must_come_from_the_head_or_a_recent_commit(in_repo, manager, earlier, reason):
    trees = [tree_of(plain(replicas)) for replicas in earlier]

    reflection = run(plain(in_repo), update(live(3, manager), scaled(5)), history=lambda _: trees)

    assert outcome(reflection)[1] == reason


ENVIRONMENTS = chart("replicas: 1\n", deployment(spec="replicas: {{ .Values.replicas }}")) | {
    "chart/values-production.yaml": "replicas: 3\n",
    "chart/values-staging.yaml": "a: 1\n",
}


@pytest.mark.parametrize(
    ("replicas", "named"),
    [(3, ": chart/values-production.yaml."), (1, ": chart/values.yaml, chart/values-staging.yaml.")],
)
def test_a_chart_whose_values_nobody_has_named_is_ambiguous(replicas, named):
    reflection = run(ENVIRONMENTS, update(live(replicas), scaled(5)))

    assert outcome(reflection) == ("write_failed", "ambiguous")
    assert named in say(reflection.reason)


def test_naming_the_charts_own_values_settles_it():
    assert run(ENVIRONMENTS, update(live(1), scaled(5)), scope=scope_of("chart/values.yaml")).files == [
        "chart/values.yaml"
    ]


@pytest.mark.parametrize(("replicas", "state"), [(1, "reflected"), (7, "reflected"), (3, "write_failed")])
def test_the_command_takes_the_charts_own_values_unless_only_another_file_fits(replicas, state):
    assert run(ENVIRONMENTS, update(live(replicas), scaled(5)), scope=Scope(assumes_own_values=True)).state == state


def test_an_object_that_only_an_environment_switches_on_is_not_called_undeclared():
    files = ENVIRONMENTS | {"chart/templates/1.yaml": "{{ if .Values.a }}\n" + config() + "{{ end }}"}

    assert outcome(run(files, update(obj(config()), {"data": {"theme": "dark"}}))) == ("write_failed", "ambiguous")


@pytest.mark.parametrize(
    ("more", "patch", "reason"),
    [
        ("replicas: [{name: web, count: 3}]", scaled(5), "overridden_above"),
        ("images: [{name: shop/web, newTag: v2}]", container(image="shop/web:v3"), "overridden_above"),
        ("replicas: [{name: web, count: 3}]", container(image="shop/web:v3"), None),
        ("replicas: [{name: web, count: 3}]\nnamespace: other", scaled(5), None),
    ],
)
def test_a_root_elsewhere_that_sets_the_field_for_this_identity_overrides_the_scope(more, patch, reason):
    files = {"apps/base/kustomization.yaml": "resources: [web.yaml]\n", "apps/base/web.yaml": plain(1)["web.yaml"]}
    files["clusters/prod/kustomization.yaml"] = f"resources: [../../apps/base]\n{more}\n"

    assert outcome(run(files, update(live(1), patch), scope=Scope("apps")))[1] == reason


def test_a_name_that_only_has_a_hashs_length_is_another_object():
    files = {"kustomization.yaml": "configMapGenerator: [{name: app, literals: [theme=dark]}]\n"}
    generated = rendered(files, "ConfigMap", "app")
    darken = update(obj(config("app-production", "default")), {"data": {"theme": "dark"}})

    assert len(generated["metadata"]["name"]) == len("app-production")
    assert outcome(run(files, darken)) == ("no_counterpart", "not_declared")
