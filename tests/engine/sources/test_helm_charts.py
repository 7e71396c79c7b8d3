"""Charts that a kustomization inflates."""

import subprocess

import pytest

from app.adapters import programs
from app.adapters.folder import write_edits
from app.engine.scope import RemoteChart, Scope
from app.kube import read_objects
from tests.support.charts import change, container, packed, scaled
from tests.support.declarations import DEBUG, KIOSK, surveyed, swapped
from tests.support.engine import fresh_tools, rendered, run, tree_of, update, written

K = "app/kustomization.yaml"
VENDORED = {f"app/charts/{path}": content for path, content in KIOSK.items()} | {"app/prod.yaml": "tag: v2\n"}
INFLATING = "helmCharts:\n  - name: kiosk\n    releaseName: shop\n"
INLINE = "    valuesInline:\n      replicas: 3\n"
GENERATOR = (
    "apiVersion: builtin\nkind: HelmChartInflationGenerator\nmetadata: {name: a}\nname: kiosk\nreleaseName: shop\n"
)


@pytest.mark.parametrize(
    "files",
    [
        {K: "namespace: shop\nnamePrefix: eu-\n" + INFLATING + "    valuesFile: prod.yaml\n" + INLINE},
        {
            K: INFLATING
            + "    valuesFile: prod.yaml\n    valuesMerge: merge\n    valuesInline: {tag: v3, replicas: 4}\n"
        },
        {
            K: INFLATING
            + "    additionalValuesFiles: [prod.yaml]\n    valuesInline: {tag: v3}\n"
            + "replicas: [{name: shop, count: 5}]\n"
        },
        {K: "generators: [chart.yaml]\n", "app/chart.yaml": GENERATOR + "valuesInline: {replicas: 3}\n"},
    ],
)
def test_the_render_is_that_of_kustomize_with_helm(files, tmp_path):
    tree = tree_of(files := VENDORED | files)
    write_edits(tmp_path, {path: tree.read(path) for path in files})
    command = [programs.find("kustomize"), "build", "--enable-helm", f"--helm-command={programs.find('helm')}", "app"]

    theirs = read_objects(subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout)

    assert [declared.obj for _, declared in surveyed(files, Scope()).objects] == theirs


def test_values_take_the_edit_and_the_vendored_chart_never_does():
    files = VENDORED | {K: INFLATING + "    valuesFile: prod.yaml\n" + INLINE}

    assert written(change(files, scaled(6), name="shop")) == swapped(files, K, "3", "6")
    assert written(change(files, container(image="web:v3"), name="shop")) == {"app/prod.yaml": "tag: v3\n"}
    assert written(change(VENDORED | {K: INFLATING}, scaled(3), name="shop")) == {K: INFLATING + INLINE}


def test_an_overlay_overrides_what_a_shared_base_inflates():
    files = VENDORED | {K: INFLATING + INLINE}
    files |= {f"{name}/kustomization.yaml": f"namePrefix: {name}-\nresources: [../app]\n" for name in ("prod", "test")}

    assert change(files, DEBUG, name="prod-shop").files == ["prod/kustomization.yaml"]


def test_a_chart_from_a_repository_is_fetched_for_the_build():
    files = {K: INFLATING + "    repo: https://charts.example.com\n    version: 1.0.0\n" + INLINE}
    using = fresh_tools(fetch_chart={RemoteChart("https://charts.example.com", "kiosk", "1.0.0"): packed(KIOSK)}.get)
    live = rendered(VENDORED | {K: INFLATING + INLINE}, "Deployment", "shop")

    reflection = run(files, update(live, scaled(6)), scope=Scope(allow_network=True), using=using)

    assert written(reflection) == swapped(files, K, "replicas: 3", "replicas: 6")
