"""Charts that are kept in a chart repository, and values that lie inside another object."""

import pytest

from app.engine.scope import RemoteChart, Scope
from app.engine.wording import say
from tests.support.charts import CHART, chart, deployment, packed, release, scaled
from tests.support.engine import fresh_tools, notes, obj, outcome, run, update, written

SHOP = RemoteChart("https://charts.example.com", "shop", "1.0.0")
ARCHIVE = packed(chart("replicas: 1\n", deployment(spec="replicas: {{ .Values.replicas }}"), at="shop"))
SCALE = update(obj(deployment(spec="replicas: 1"), "default"), scaled(2))
TOOLS = fresh_tools(fetch_chart={SHOP: ARCHIVE}.__getitem__)
RELEASE = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: shop\nspec:\n  interval: 1h\n"
NAMESPACE = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n"


def scale(files, *values, allow_network=True):
    scope = Scope(sources=(release(*values, path="shop", chart=SHOP),), allow_network=allow_network)
    return run(files, SCALE, scope=scope, using=TOOLS)


@pytest.mark.parametrize(
    ("inner", "before", "added"),
    [
        ("", "a: 1\n", "replicas: 2\n"),
        ("spec.values", RELEASE + "  values:\n    a: 1\n", "    replicas: 2\n"),
        ("spec.values", f"{NAMESPACE}---\n{RELEASE}", "  values:\n    replicas: 2\n"),
        ("1.spec.values", f"{RELEASE.replace('shop', 'other')}---\n{RELEASE}", "  values:\n    replicas: 2\n"),
        ("sources.0.valuesObject", "sources:\n  - valuesObject:\n      a: 1\n", "      replicas: 2\n"),
        ("data.values.yaml", "data:\n  values.yaml: |\n    a: 1  # one\n", "    replicas: 2\n"),
    ],
)
def test_values_are_edited_wherever_in_a_file_they_lie(inner, before, added):
    assert written(scale({"shop/app.yaml": before}, f"shop/app.yaml#{inner}")) == {"shop/app.yaml": before + added}


def test_the_release_object_in_a_kustomization_changes_with_its_values():
    files = {"shop/app.yaml": RELEASE, "shop/kustomization.yaml": "resources: [app.yaml]\n"}

    reflection = scale(files, "shop/app.yaml#spec.values")

    assert list(reflection.edits) == ["shop/app.yaml"]
    assert "HelmRelease default/shop" in notes(reflection, "side_effect")[0]


def test_a_config_map_that_is_generated_from_the_values_changes_with_them():
    generator = "configMapGenerator: [{name: values, files: [values.yaml]}]\n"

    reflection = scale({"shop/values.yaml": "a: 1\n", "shop/kustomization.yaml": generator}, "shop/values.yaml")

    assert written(reflection) == {"shop/values.yaml": "a: 1\nreplicas: 2\n"}


def test_a_release_object_that_two_overlays_share_is_not_edited():
    files = {"shop/app.yaml": RELEASE, "shop/kustomization.yaml": "resources: [app.yaml]\n"}
    files |= {f"{name}/kustomization.yaml": f"namespace: {name}\nresources: [../shop]\n" for name in ("a", "b")}

    assert outcome(scale(files, "shop/app.yaml#spec.values")) == ("write_failed", "render_mismatch")


@pytest.mark.parametrize(
    ("values", "code", "words"),
    [
        ((), "not_a_value", "no values file"),
        (("shop/app.yaml#spec.values",), "render_failed", "1.spec.values"),
        (("shop/app.yaml#helm.values",), "render_failed", "nothing at helm.values"),
        (("shop/app.yaml#0.spec.interval",), "render_failed", "settings"),
    ],
)
def test_settings_that_name_no_place_for_values_are_explained(values, code, words):
    reflection = scale({"shop/app.yaml": f"{RELEASE}---\n{RELEASE}"}, *values)

    assert outcome(reflection) == ("write_failed", code)
    assert words in say(reflection.reason)


def test_nothing_is_fetched_unless_the_network_is_allowed():
    assert outcome(scale({"v.yaml": "a: 1\n"}, "v.yaml", allow_network=False)) == ("write_failed", "remote_input")


def test_a_dependency_is_fetched_in_its_locked_version():
    entry = "dependencies: [{name: shop, version: '%s', repository: 'https://charts.example.com/'}]\n"
    files = chart("a: 1\n", metadata=CHART.replace("shop", "all") + entry % "^1") | {
        "chart/Chart.lock": entry % "1.0.0"
    }

    reflection = run(files, SCALE, scope=Scope(allow_network=True), using=TOOLS)

    assert written(reflection) == {"chart/values.yaml": "a: 1\nshop:\n  replicas: 2\n"}
