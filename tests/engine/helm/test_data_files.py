"""Values that a chart reads from files of its own."""

import pytest

from app.engine.scope import Scope
from app.kube import Change, applied, differences
from tests.support.charts import change, chart, container, deployment, scope_of
from tests.support.declarations import KIOSK, application, changing, entered, helm_release
from tests.support.engine import Link, notes, outcome, rendered, run, update, written

READ = '{{- $own := .Files.Get (printf "tags/%s/web" .Values.env) | fromYaml }}\n'
WEB = READ + deployment(image="web:{{ .Values.tag | default $own.tag }}")
ENVIRONMENTS = ("a", "b", "c", "d", "e", "prod", "stage")
FILES = chart("env: a\n", WEB) | {"chart/values-prod.yaml": "env: prod\napp: web\n"}
FILES |= {f"chart/tags/{env}/web": "# by hand\ntag: v1  # stable\n" for env in ENVIRONMENTS}
PROD, TAGS = scope_of("chart/values-prod.yaml"), "chart/tags/prod/web"
V2 = container(image="web:v2")
OVERRIDDEN = {"chart/values-prod.yaml": FILES["chart/values-prod.yaml"] + "tag: v2\n"}


def test_the_file_that_the_release_picks_is_edited_rather_than_shadowed():
    reflection = change(FILES | {"chart/values-stage.yaml": "env: stage\napp: web\n"}, V2, scope=PROD)

    assert written(reflection) == {TAGS: "# by hand\ntag: v2  # stable\n"}
    assert reflection.rows[0].inputs[0].params == {"value": "tag", "file": TAGS, "old": "v1", "new": "v2"}


def test_a_value_that_shadows_the_file_is_edited_instead():
    files = FILES | {"chart/values-prod.yaml": "env: prod\ntag: v1\n"}

    assert written(change(files, V2, scope=PROD)) == {"chart/values-prod.yaml": "env: prod\ntag: v2\n"}


def reading(expression, file):
    return {"chart/templates/0.yaml": WEB.replace('(printf "tags/%s/web" .Values.env)', expression), file: "tag: v1\n"}


@pytest.mark.parametrize(
    "more",
    [
        {"chart/values-canary.yaml": "env: prod\n"},
        {"chart/canary.yaml": "env: prod\n"},
        {"chart/values.yaml": "env: prod\n"},
        reading('"all"', "chart/all"),
        reading('"tags/prod/web"', TAGS),
        reading('(printf "apps/%s" .Values.app)', "chart/apps/web") | {"chart/values-stage.yaml": "app: web\n"},
        {TAGS: Link("../stage/web")},
        {"chart/tags/stage/web": Link("../prod/web")},
    ],
    ids=["canary", "canary by any name", "defaults", "fixed", "fixed by chance", "same app", "a link", "linked to"],
)
def test_a_file_that_is_not_the_releases_alone_is_left(more):
    assert written(change(FILES | more, V2, scope=PROD)) == OVERRIDDEN


@pytest.mark.parametrize(("other", "edited"), [("stage", TAGS), ("prod", "envs/eu/values.yaml")])
def test_the_other_environments_may_lie_in_folders_of_their_own(other, edited):
    files = {path: text for path, text in FILES.items() if path != "chart/values-prod.yaml"}
    files |= {"envs/eu/values.yaml": "env: prod\n", "envs/us/values.yaml": f"env: {other}\n"}

    assert change(files, V2, scope=scope_of("envs/eu/values.yaml")).files == [edited]


def test_a_chart_that_is_vendored_for_kustomize_is_left():
    files = {path.replace("chart/", "charts/shop/"): text for path, text in FILES.items() if "values-" not in path}
    files["kustomization.yaml"] = "helmCharts:\n  - name: shop\n    valuesInline:\n      env: prod\n"

    assert change(files, V2).files == ["kustomization.yaml"]


def test_a_cluster_outside_the_scope_that_reads_the_file_is_named():
    files = {f"eu/{path}": text for path, text in FILES.items() if path != "chart/values-prod.yaml"}
    for cluster, env in {"eu": "prod", "us": "prod", "test": "stage"}.items():
        files[f"{cluster}/apps/shop.yaml"] = application("eu/chart", helm={"valuesObject": {"env": env}})

    reflection = changing(files, V2, name="web", scope=entered("eu/apps", Scope("eu")))

    assert reflection.files == [f"eu/{TAGS}"]
    assert [note.partition(" ")[0] for note in notes(reflection, "inherited_by")] == ["us/apps"]


@pytest.mark.parametrize("annotations", ["{}", "{helm.sh/hook: pre-install}"])
@pytest.mark.parametrize("read", [READ, '{{- $own := include "own" . | fromYaml }}\n'], ids=["itself", "by a helper"])
def test_a_file_that_feeds_a_secret_is_neither_edited_nor_shown(annotations, read):
    secret = f"apiVersion: v1\nkind: Secret\nmetadata: {{name: web, annotations: {annotations}}}\n"
    secret += "stringData:\n  key: {{ $own.key }}\n"
    files = FILES | {"chart/templates/1.yaml": read + secret, TAGS: "tag: v1\nkey: hunter2hunter2\n"}
    if read != READ:
        files["chart/templates/_own.tpl"] = '{{ define "own" }}' + READ + "{{ toYaml $own }}{{ end }}"

    assert written(change(files, V2, scope=PROD)) == OVERRIDDEN


def test_an_anchor_in_the_file_is_not_worked_around():
    reflection = change(FILES | {TAGS: "tag: &tag v1\nlast: *tag\n"}, V2, scope=PROD)

    assert outcome(reflection) == ("write_failed", "anchor")


@pytest.mark.parametrize(("strategy", "edited"), [("Revision", TAGS), ("ChartVersion", "clusters/prod/shop.yaml")])
def test_under_flux_the_file_is_edited_only_if_that_is_deployed(strategy, edited):
    release = helm_release({"chart": "./chart", "reconcileStrategy": strategy}, values={"env": "prod"})
    files = {path: text for path, text in FILES.items() if path != "chart/values-prod.yaml"}

    assert changing(files | {"clusters/prod/shop.yaml": release}, V2, name="web").files == [edited]


def applications(annotation, *names):
    """A chart of Applications, which gives each the same tag and also notes it in an annotation."""
    templates = [
        READ
        + application("kiosk", name, helm={"valuesObject": {"tag": "TAG"}})
        .replace("  namespace: argocd\n", f"  namespace: argocd\n  annotations: {{{annotation}: TAG}}\n")
        .replace("TAG", '"{{ $own.tag }}"')
        for name in names
    ]
    return KIOSK | FILES | chart("env: a\n", *templates), entered("chart", values=("chart/values-prod.yaml",))


def test_an_annotation_of_the_declaration_may_repeat_the_value():
    files, scope = applications("imageTag", "shop")

    reflection = changing(files | {TAGS: "tag: v1\npromote: true\n"}, V2, scope=scope)

    assert reflection.files == [TAGS]
    assert "imageTag of Application argocd/shop" in notes(reflection, "side_effect")[0]


@pytest.mark.parametrize(
    "annotation", ["argocd.argoproj.io/sync-wave", 'keep: "{{ eq $own.tag `v1` }}", imageTag'], ids=["Argo's", "other"]
)
def test_no_other_annotation_of_the_declaration_may_change(annotation):
    files, scope = applications(annotation, "shop")

    assert outcome(changing(files, V2, scope=scope)) == ("write_failed", "render_mismatch")


def test_another_application_that_shares_the_file_is_offered_by_its_workload():
    files, scope = applications("imageTag", "shop", "draft")
    shop, draft = (
        update(rendered(files, "Deployment", "shop", scope), V2),
        rendered(files, "Deployment", "draft", scope),
    )

    (also,) = run(files, shop, scope=scope, with_offers=True).rows[0].also
    offered = Change(draft, applied(draft, differences(also.request["original"], also.request["edited"])))

    assert (also.kind, also.name) == ("Deployment", "draft")
    assert run(files, shop, offered, scope=scope).files == [TAGS]
