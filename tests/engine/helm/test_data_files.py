"""Values that a chart reads from files of its own."""

import pytest

from app.kube import Change, applied, differences
from tests.support.charts import change, chart, container, deployment, scope_of
from tests.support.declarations import KIOSK, application, changing, entered, helm_release
from tests.support.engine import outcome, rendered, run, update, written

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


@pytest.mark.parametrize(
    "more",
    [
        {"chart/values-canary.yaml": "env: prod\n"},
        {"chart/templates/0.yaml": WEB.replace('(printf "tags/%s/web" .Values.env)', '"all"'), "chart/all": "tag: v1"},
    ],
    ids=["another environment picks it", "every release reads it"],
)
def test_a_file_that_is_not_the_releases_alone_is_left(more):
    assert written(change(FILES | more, V2, scope=PROD)) == OVERRIDDEN


@pytest.mark.parametrize("annotations", ["{}", "{helm.sh/hook: pre-install}"])
def test_a_file_that_feeds_a_secret_is_neither_edited_nor_shown(annotations):
    secret = f"apiVersion: v1\nkind: Secret\nmetadata: {{name: web, annotations: {annotations}}}\n"
    secret += "stringData:\n  key: {{ $own.key }}\n"
    files = FILES | {"chart/templates/1.yaml": READ + secret, TAGS: "tag: v1\nkey: hunter2hunter2\n"}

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


@pytest.mark.parametrize(("annotation", "edited"), [("imageTag", [TAGS]), ("argocd.argoproj.io/sync-wave", [])])
def test_the_declaration_may_note_the_value_unless_that_steers_the_reconciler(annotation, edited):
    files, scope = applications(annotation, "shop")

    assert changing(files, V2, scope=scope).files == edited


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
