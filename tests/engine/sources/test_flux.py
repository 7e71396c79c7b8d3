"""Kustomizations and HelmReleases: that they render as under Flux, and which input takes an edit."""

import subprocess

import pytest

from app.adapters import programs
from app.adapters.folder import write_edits
from app.engine.scope import RemoteChart, Scope
from app.engine.wording import say
from app.kube import read_objects
from tests.support.charts import container, deployment, packed, scaled
from tests.support.declarations import (
    BUILT,
    DEBUG,
    KIOSK,
    REMOTE,
    WEB,
    changing,
    document,
    entered,
    flux_source,
    helm_release,
    kustomization,
    surveyed,
    swapped,
)
from tests.support.engine import create, delete, fresh_tools, notes, obj, outcome, run, update, written
from tests.support.manifests import config, manifest

KS, STAGE, RELEASE = "clusters/prod/apps.yaml", "clusters/stage/apps.yaml", "app/release.yaml"
SCALE = update(obj(WEB, "shop"), scaled(6))
THREE = {
    "target": {"kind": "Deployment", "name": "shop"},
    "patch": "- op: replace\n  path: /spec/replicas\n  value: 3\n",
}
EXPRESSIONS = (
    "$$ $$$ $A $${A} $$${A} ${U} ${U:=d} ${U:-d${A}} ${E=d} ${A^^} ${A^} ${#A} ${A:1} ${A:1:2}",
    "${A/l/L} ${A//l/L} ${A#h*l} ${A##h*l} ${A%l*} ${A%%l*} ${A/#he/X} ${A/%lo/X} ${A:+p}",
)
OWN = (
    "resources: [web.yaml]\nnamespace: own\nnamePrefix: own-\nimages: [{name: web, newName: mirror/web, newTag: v5}]\n"
)
FEATURES = {
    "a generated kustomization": (
        {
            "app/web.yaml": WEB,
            "app/a.json": '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}',
            "app/deep/b.yml": config("b"),
            "app/deep/old.yaml": config("old"),
            "app/.sourceignore": "old.*\n",
            "app/built/kustomization.yaml": "nameSuffix: -built\nresources: [c.yaml]\n",
            "app/built/c.yaml": config("c"),
            "app/built/unlisted.yaml": config("unlisted"),
        },
        {},
    ),
    "options over the kustomization's own": (
        BUILT | {"app/kustomization.yaml": OWN},
        {"namePrefix": "eu-", "nameSuffix": "-1", "images": [{"name": "web", "newTag": "v2"}], "patches": [THREE]},
    ),
    "components and common metadata": (
        BUILT | {"extra/kustomization.yaml": "kind: Component\nresources: [a.yaml]\n", "extra/a.yaml": config()},
        {"components": ["../extra"], "commonMetadata": {"labels": {"team": "red"}, "annotations": {"a": "b"}}},
    ),
    "substitution": (
        {
            "app/web.yaml": deployment(spec="replicas: ${N}", name="${A}"),
            "app/a.yaml": manifest("ConfigMap", "a", body="data: {{a: 'x {}', b: 'x {}'}}".format(*EXPRESSIONS)),
            "app/b.yaml": config("b", theme="${A}").replace(
                "\ndata:", "\n  labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}\ndata:"
            ),
        },
        {"postBuild": {"substitute": {"A": "hello", "E": "", "N": "3"}}},
    ),
}


@pytest.mark.parametrize("feature", FEATURES)
def test_the_render_is_that_of_flux_build(feature, tmp_path):
    files, spec = FEATURES[feature]
    files = files | {KS: kustomization("./app", **spec)}
    write_edits(tmp_path, {path: content.encode() for path, content in files.items()})
    command = [programs.find("flux"), "build", "kustomization", "apps", "--path=app", f"--kustomization-file={KS}"]
    theirs = read_objects(subprocess.run([*command, "--dry-run"], cwd=tmp_path, check=True, capture_output=True).stdout)
    for metadata in (one["metadata"] for one in theirs):
        labels = {key: value for key, value in metadata.pop("labels").items() if "fluxcd.io/name" not in key}
        metadata |= {"labels": labels} if labels else {}

    ours = [declared.obj for source, declared in surveyed(files).objects if source.declaration]

    assert theirs
    assert sorted(ours, key=lambda one: one["metadata"]["name"]) == sorted(
        theirs, key=lambda one: one["metadata"]["name"]
    )


@pytest.mark.parametrize(
    ("spec", "patch", "old", "new"),
    [
        ({"patches": [THREE]}, scaled(6), "value: 3", "value: 6"),
        ({"images": [{"name": "web", "newTag": "v2"}]}, container(image="web:v3"), "v2", "v3"),
        ({"commonMetadata": {"labels": {"team": "red"}}}, {"metadata": {"labels": {"team": "blue"}}}, "red", "blue"),
    ],
)
def test_the_kustomizations_own_setting_takes_the_edit(spec, patch, old, new):
    files = BUILT | {KS: kustomization("app", **spec)}

    assert written(changing(files, patch)) == swapped(files, KS, old, new)


@pytest.mark.parametrize("folder", [BUILT, {"app/web.yaml": WEB}])
def test_a_folder_that_another_cluster_deploys_gets_a_patch_that_is_reused(folder):
    files = folder | dict.fromkeys((KS, STAGE), kustomization("app"))

    first = written(changing(files, scaled(6)))
    second = written(changing(files | first, scaled(7)))

    assert list(first) == [KS]
    assert second == swapped(first, KS, "replicas: 6", "replicas: 7")


def test_a_folder_without_a_kustomization_gains_and_loses_files_and_gets_none():
    files = {"app/shop.yaml": WEB, "app/old.yaml": config("old"), KS: kustomization("app")}

    reflection = run(files, create(obj(config())), delete(obj(config("old"))), scope=entered())

    assert {path: text is not None for path, text in reflection.edits.items()} == {
        "app/flags.yaml": True,
        "app/old.yaml": False,
    }


TEMPLATED = {"app/web.yaml": deployment("args:\n  - --db=${DB}:5432", "replicas: ${PODS:=1}", "shop", "web:${TAG}")}
SETTINGS = "clusters/prod/settings.yaml"
FROM_SETTINGS = {"kind": "ConfigMap", "name": "settings"}


def substituting(*references):
    settings = manifest("ConfigMap", "settings", "flux-system", "data:\n  TAG: v1\n")
    post_build = {"substituteFrom": [FROM_SETTINGS, *references], "substitute": {"DB": "db-a"}}
    return TEMPLATED | {SETTINGS: settings, KS: kustomization("app", postBuild=post_build)}


@pytest.mark.parametrize(
    ("patch", "file", "old", "new"),
    [
        (container(image="web:v1-rc"), SETTINGS, "TAG: v1", "TAG: v1-rc"),
        (container(args=["--db=db-b:5432"]), KS, "db-a", "db-b"),
        (container(args=["--db=db-a:6432"]), "app/web.yaml", "5432", "6432"),
        (container(args=["--db=db-a:5432", "${HOME}"]), "app/web.yaml", "5432\n", "5432\n            - $${HOME}\n"),
        (scaled(6), KS, "db-a\n", 'db-a\n      PODS: "6"\n'),
    ],
)
def test_a_variable_is_an_input_and_its_expression_stays(patch, file, old, new):
    files = substituting()

    assert written(changing(files, patch)) == swapped(files, file, old, new)


def test_a_variable_that_a_secret_may_set_is_not_written():
    files, login = substituting({"kind": "Secret", "name": "login"}), "clusters/prod/login.yaml"
    secret = manifest("Secret", "login", "flux-system", "stringData:\n  WORD: hunter2\n")
    retag = update(obj(WEB, "shop"), container(image="web:v2"))

    assert outcome(run(files, retag, scope=entered())) == ("write_failed", "placeholder")
    assert outcome(run(files | {login: secret.replace("WORD", "TAG")}, retag, scope=entered()))[1] == "placeholder"
    assert run(files | {login: secret}, retag, scope=entered()).files == [SETTINGS]


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"url": "ssh://git@git.example.com:2222/acme/gitops", "ref": {"branch": "main"}}, None),
        ({"url": REMOTE, "ref": {"branch": "main", "tag": "v1"}}, "not_tracked"),
        ({"url": REMOTE, "ref": {"semver": ">=1"}}, "not_tracked"),
        ({"url": "https://git.example.com/acme/other", "ref": {"branch": "main"}}, "not_declared"),
    ],
)
def test_the_git_repository_says_whether_a_commit_counts(spec, reason):
    files = BUILT | {KS: kustomization("app") + flux_source("GitRepository", "flux-system", **spec)}

    assert outcome(run(files, SCALE, scope=entered()))[1] == reason


def test_a_generated_artifact_leads_to_the_folder_that_it_copies():
    copy = {"from": "@all/app/**", "to": "@artifact/inner/"}
    spec = {
        "sources": [{"alias": "all", "kind": "GitRepository", "name": "x"}],
        "artifacts": [{"name": "a", "copy": [copy]}],
    }
    generator = document("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "g", "flux-system", spec=spec)
    files = BUILT | {KS: kustomization("./inner", sourceRef={"kind": "ExternalArtifact", "name": "a"}) + generator}

    assert changing(files, scaled(6)).files == ["app/web.yaml"]


def released(*more, **spec):
    return KIOSK | {KS: kustomization("app"), RELEASE: "".join([*more, helm_release(**spec)])}


def test_a_chart_in_git_is_edited_only_where_flux_packages_every_revision():
    by_version, by_revision = released(), released(template={"reconcileStrategy": "Revision"})

    assert written(changing(by_version, scaled(6))) == {RELEASE: by_version[RELEASE] + "  values:\n    replicas: 6\n"}
    assert changing(by_revision, scaled(6)).files == ["kiosk/values.yaml"]


def test_a_release_in_a_shared_base_gets_its_value_in_the_overlays_patch():
    patch = helm_release(chartRef=None, values={"replicas": 3}).replace("  chartRef: null\n", "")
    files = KIOSK | {"base/release.yaml": helm_release(values={"level": "warn"}), "app/shop.yaml": patch}
    files |= {
        "base/kustomization.yaml": "resources: [release.yaml]\n",
        "stage/kustomization.yaml": "resources: [../base]\n",
    }
    files |= {
        "app/kustomization.yaml": "resources: [../base]\npatches: [{path: shop.yaml}]\n",
        KS: kustomization("app"),
    }

    reflection = changing(files, DEBUG)

    assert written(reflection) == {"app/shop.yaml": patch + "    level: debug\n"}
    assert reflection.rows[0].chain == ["clusters/prod", "Kustomization apps", "HelmRelease shop", "shop.yaml"]


def test_values_from_a_generated_config_map_are_edited_in_its_file():
    references = "nameReference:\n- kind: ConfigMap\n  fieldSpecs: [{kind: HelmRelease, path: spec/valuesFrom/name}]\n"
    own = "resources: [release.yaml]\nconfigurations: [refs.yaml]\n"
    own += "configMapGenerator: [{name: v, files: [values.yaml]}]\n"
    files = released(valuesFrom=[{"kind": "ConfigMap", "name": "v"}])
    files |= {"app/kustomization.yaml": own, "app/refs.yaml": references, "app/values.yaml": "replicas: 3  # busy\n"}

    assert written(changing(files, scaled(6))) == {"app/values.yaml": "replicas: 6  # busy\n"}


def test_a_value_at_a_target_path_is_edited_in_its_config_map():
    reference = {"kind": "ConfigMap", "name": "flags", "valuesKey": "theme", "targetPath": "level"}
    files = released(config(), valuesFrom=[reference])

    assert written(changing(files, DEBUG)) == swapped(files, RELEASE, "light", "debug")


def test_what_a_secret_may_override_is_set_above_it():
    values = manifest("ConfigMap", "v", body='data: {values.yaml: "replicas: 3"}\n')
    files = released(values, valuesFrom=[{"kind": "ConfigMap", "name": "v"}, {"kind": "Secret", "name": "v"}])

    assert written(changing(files, scaled(6))) == {RELEASE: files[RELEASE] + "  values:\n    replicas: 6\n"}
    unexplained = run(files, SCALE, scope=entered(), history=lambda _: [])
    assert outcome(unexplained) == ("write_failed", "unexplained")
    assert "Secret v" in say(unexplained.reason)


def test_a_variable_in_a_releases_values_is_set_where_the_kustomization_defines_it():
    files = released(values={"tag": "${TAG}"}) | {KS: kustomization("app", postBuild={"substitute": {"TAG": "v2"}})}

    assert written(changing(files, container(image="web:v3"))) == swapped(files, KS, "v2", "v3")


def test_a_post_renderer_decides_its_field_and_leaves_the_rest_to_the_values():
    files = released(values={"tag": "v2"}, postRenderers=[{"kustomize": {"patches": [THREE]}}])

    assert written(changing(files, scaled(6))) == swapped(files, RELEASE, "value: 3", "value: 6")
    assert written(changing(files, container(image="web:v4"))) == swapped(files, RELEASE, "tag: v2", "tag: v4")
    assert outcome(changing(files, {"spec": {"paused": True}})) == ("write_failed", "not_a_value")


@pytest.mark.parametrize(
    ("source", "spec", "wanted"),
    [
        (
            flux_source("HelmRepository", "all", "shop", url="https://charts.example.com/"),
            {"template": {"chart": "kiosk", "version": ">=1", "sourceRef": {"kind": "HelmRepository", "name": "all"}}},
            RemoteChart("https://charts.example.com", "kiosk", ">=1"),
        ),
        *(
            (
                flux_source("OCIRepository", "one", "shop", url="oci://example.com/a/kiosk", ref=ref),
                {"chartRef": {"kind": "OCIRepository", "name": "one"}},
                RemoteChart("oci://example.com/a", "kiosk", **how),
            )
            for ref, how in [
                ({"semver": "1.x", "tag": "2.0.0"}, {"version": "1.x", "tag_filter": ""}),
                ({"semver": "1.x", "semverFilter": "-rc"}, {"version": "1.x", "tag_filter": "-rc"}),
                ({"tag": "stable"}, {"version": "stable", "is_tag": True}),
                ({}, {"version": "latest", "is_tag": True}),
                ({"semver": "1.x", "digest": "sha256:0"}, {"version": "", "digest": "sha256:0"}),
            ]
        ),
    ],
    ids=["HelmRepository", "range", "filter", "tag", "no ref", "digest"],
)
def test_a_chart_from_elsewhere_is_fetched_or_else_could_not_be_searched(source, spec, wanted):
    files = released(source, **spec, values={"replicas": 2})
    using = fresh_tools(fetch_chart={wanted: packed(KIOSK)}.__getitem__)

    fetched = run(files, SCALE, scope=entered(scope=Scope(allow_network=True)), using=using)

    assert written(fetched) == swapped(files, RELEASE, "replicas: 2", "replicas: 6")
    assert outcome(run(files, SCALE, scope=entered())) == ("write_failed", "remote_input")
    assert outcome(run(files, update(obj(WEB, "blog"), scaled(6)), scope=entered())) == (
        "no_counterpart",
        "not_declared",
    )
    created = run(files, create(obj(config())), scope=entered())
    assert (created.state, created.notes) == ("reflected", [])


@pytest.mark.parametrize("mark", ["reconcile: disabled", "ssa: IfNotPresent", "ssa: Ignore"])
def test_no_edit_goes_through_a_release_that_flux_does_not_update(mark):
    files = released(values={"replicas": 2})
    marked = f"metadata:\n  annotations:\n    kustomize.toolkit.fluxcd.io/{mark}\n"

    reflection = changing(files | swapped(files, RELEASE, "metadata:\n", marked), scaled(6))

    assert outcome(reflection) == ("write_failed", "not_tracked")
    assert mark in say(reflection.reason)


@pytest.mark.parametrize("suspend", [True, False])
def test_the_card_says_that_a_suspended_release_waits(suspend):
    reflection = changing(released(values={"replicas": 2}, suspend=suspend), scaled(6))

    assert outcome(reflection) == ("reflected", None)
    assert ["HelmRelease shop/shop" in note for note in notes(reflection, "suspended")] == [True] * suspend
