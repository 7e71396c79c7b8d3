"""A binding without entries: the declarations anywhere in the repo give the settings of what lies in scope."""

import pytest

from app.engine.scope import RemoteChart, Scope, SourceSettings, ValuesFile
from tests.support.charts import packed, scaled
from tests.support.declarations import (
    BUILT,
    KIOSK,
    REMOTE,
    WEB,
    application,
    flux_source,
    helm_release,
    kustomization,
    swapped,
)
from tests.support.engine import fresh_tools, notes, obj, outcome, run, update, written

PROD, STAGE = "clusters/prod/shop.yaml", "clusters/stage/shop.yaml"
SCALE = update(obj(WEB, "shop"), scaled(6))
VALUES = {"kiosk/values-prod.yaml": "replicas: 2\n", "kiosk/values-stage.yaml": "replicas: 2\n"}


def scale(files, path, using=None, **scope):
    return run(files, SCALE, scope=Scope(path, addresses=(REMOTE,), **scope), using=using)


def with_values(name, **settings):
    return application("kiosk", helm={"valueFiles": [f"values-{name}.yaml"]}, **settings)


@pytest.mark.parametrize("path", [".", "kiosk"])
def test_the_declaration_that_yields_the_identity_counts(path):
    files = KIOSK | VALUES | {PROD: with_values("prod"), STAGE: with_values("stage", namespace="stage")}

    assert scale(files, path).files == ["kiosk/values-prod.yaml"]


def test_two_that_need_different_edits_are_ambiguous_until_the_settings_pick_one():
    files = KIOSK | VALUES | {PROD: with_values("prod"), STAGE: with_values("stage")}
    picking = SourceSettings("kiosk", values=(ValuesFile("kiosk/values-stage.yaml"),))

    assert outcome(scale(files, "kiosk")) == ("write_failed", "ambiguous")
    assert scale(files, "kiosk", sources=(picking,)).files == ["kiosk/values-stage.yaml"]


@pytest.mark.parametrize("declaration", [application("app"), kustomization("app")], ids=["Argo CD", "Flux"])
@pytest.mark.parametrize("path", [".", "app"])
def test_two_that_need_the_same_edit_get_it(declaration, path):
    assert scale(BUILT | {PROD: declaration, STAGE: declaration}, path).files == ["app/web.yaml"]


def test_a_declaration_outside_the_scope_that_decides_the_field_is_not_written():
    inline = KIOSK | {PROD: application("kiosk", helm={"valuesObject": {"replicas": 2}})}
    option = BUILT | {PROD: application("app", kustomize={"replicas": [{"name": "shop", "count": 2}]})}

    assert outcome(scale(inline, "kiosk")) == outcome(scale(option, "app")) == ("write_failed", "overridden_above")
    assert scale(option, ".").files == [PROD]


@pytest.mark.parametrize(
    "above",
    [
        {PROD: application("apps", directory={"recurse": True})},
        {PROD: kustomization("apps")},
        {PROD: kustomization("apps"), "apps/kustomization.yaml": "resources: [shop/web.yaml, blog/web.yaml]\n"},
    ],
)
def test_a_declaration_of_a_folder_above_the_scope_gives_the_namespace(above):
    files = {"apps/shop/web.yaml": WEB, "apps/blog/web.yaml": WEB.replace("shop", "blog")} | above

    assert scale(files, "apps/shop").files == ["apps/shop/web.yaml"]
    assert scale(files, "apps/blog").state == "no_counterpart"


def test_a_deployment_to_another_namespace_must_not_change_unless_the_binding_leaves_it_out():
    files = {"app/web.yaml": WEB, PROD: application("app"), STAGE: application("app", "stage", namespace="stage")}

    narrowed = scale(files, "app", namespace="shop", namespace_is_stated=True)

    assert outcome(scale(files, "app")) == ("write_failed", "render_mismatch")
    assert "clusters/stage → Application stage" in notes(narrowed, "inherited_by")[0]


def test_a_release_in_scope_is_a_source_and_finds_its_repository_elsewhere():
    template = {"chart": "kiosk", "sourceRef": {"kind": "HelmRepository", "name": "all", "namespace": "flux-system"}}
    files = {"app/release.yaml": helm_release(template, values={"replicas": 2})}
    files["sources/all.yaml"] = flux_source("HelmRepository", "all", url="https://charts.example.com")
    using = fresh_tools(fetch_chart={RemoteChart("https://charts.example.com", "kiosk", ""): packed(KIOSK)}.get)

    reflection = scale(files, "app", using, allow_network=True)

    assert written(reflection) == swapped(files, "app/release.yaml", "replicas: 2", "replicas: 6")
