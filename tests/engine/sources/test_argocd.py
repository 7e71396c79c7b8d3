"""Applications: how each is rendered, and which input takes an edit."""

import pytest

from app.engine.scope import RemoteChart, Scope, SourceSettings, ValuesFile
from app.engine.wording import say
from tests.support.charts import chart, container, packed, scaled
from tests.support.declarations import (
    BUILT,
    DEBUG,
    KIOSK,
    REMOTE,
    WEB,
    application,
    application_spec,
    changing,
    document,
    entered,
    surveyed,
    swapped,
)
from tests.support.engine import create, delete, fresh_tools, notes, obj, outcome, rendered, run, update, written
from tests.support.manifests import config

APP, STAGE = "clusters/prod/shop.yaml", "clusters/stage/shop.yaml"
SCALE = update(obj(WEB, "shop"), scaled(6))


@pytest.mark.parametrize(
    ("helm", "file", "old", "new"),
    [
        ({"valueFiles": ["prod.yaml"]}, "kiosk/prod.yaml", "3", "6"),
        ({"valueFiles": ["values.yaml", "/kiosk/prod.yaml", "tag.yaml"]}, "kiosk/prod.yaml", "3", "6"),
        ({"valueFiles": ["prod.yaml"], "valuesObject": {"level": "warn"}}, "kiosk/prod.yaml", "3", "6"),
        ({"valueFiles": ["prod.yaml"], "valuesObject": {"replicas": 4}}, APP, "replicas: 4", "replicas: 6"),
        ({"values": "# busy\nreplicas: 4\n"}, APP, "replicas: 4", "replicas: 6"),
        ({"valueFiles": ["prod.yaml"], "parameters": [{"name": "replicas", "value": "4"}]}, APP, '"4"', '"6"'),
        ({}, "kiosk/values.yaml", "replicas: 1", "replicas: 6"),
    ],
)
def test_the_value_is_edited_where_it_is_decided(helm, file, old, new):
    files = KIOSK | {"kiosk/prod.yaml": "replicas: 3\n", "kiosk/tag.yaml": "tag: v2\n"}
    files[APP] = application("kiosk", helm=helm)

    assert written(changing(files, scaled(6))) == swapped(files, file, old, new)


@pytest.mark.parametrize("helm", [{}, {"helm": {"valueFiles": ["all.yaml"]}}])
def test_what_another_cluster_reads_is_overridden_in_the_application(helm):
    files = KIOSK | {"kiosk/all.yaml": "replicas: 3\n"} | dict.fromkeys((APP, STAGE), application("kiosk", **helm))

    added = "    helm:\n" * (not helm) + "      valuesObject:\n        replicas: 6\n"
    assert written(changing(files, scaled(6))) == {APP: files[APP] + added}


def test_a_folder_that_another_cluster_deploys_is_not_edited_unless_that_is_excluded_or_pinned():
    files = {"app/web.yaml": WEB} | dict.fromkeys((APP, STAGE), application("app"))
    excluding = entered(scope=Scope(sources=(SourceSettings("clusters/stage", exclude=True),)))

    refused = changing(files, scaled(6))

    assert outcome(refused) == ("write_failed", "render_mismatch")
    assert "clusters/stage → Application shop" in say(refused.reason)
    assert changing(files, scaled(6), scope=excluding).files == ["app/web.yaml"]
    assert changing(files | {STAGE: application("app", targetRevision="v1")}, scaled(6)).files == ["app/web.yaml"]


def test_a_kustomization_that_another_cluster_deploys_gets_the_applications_own_option():
    files = BUILT | dict.fromkeys((APP, STAGE), application("app"))

    assert written(changing(files, container(image="web:v2"))) == {
        APP: files[APP] + "    kustomize:\n      images:\n        - web:v2\n"
    }


@pytest.mark.parametrize(
    ("options", "patch", "old", "new"),
    [
        ({"images": ["web=mirror/web:v3", "db:v1"]}, container(image="mirror/web:v4"), "web:v3", "web:v4"),
        ({"replicas": [{"name": "shop", "count": 3}]}, scaled(6), "count: 3", "count: 6"),
        ({"commonLabels": {"team": "a"}, "replicas": [{"name": "shop", "count": 3}]}, scaled(6), "t: 3", "t: 6"),
    ],
)
def test_a_kustomize_option_is_edited_in_its_own_spelling(options, patch, old, new):
    own = "resources: [web.yaml]\nimages: [{name: web, newTag: v9}]\nreplicas: [{name: shop, count: 9}]\n"
    files = BUILT | {"app/kustomization.yaml": own, APP: application("app", kustomize=options)}

    assert written(changing(files, patch)) == swapped(files, APP, old, new)


@pytest.mark.parametrize("images", [["web=*:v3"], ["mirror/web:v3"]], ids=["a kept name", "an entry that sorts first"])
def test_an_image_is_edited_where_it_counts_after_argo_cd_has_set_its_own(images):
    own = "resources: [web.yaml]\nimages: [{name: web, newName: mirror/web, newTag: v9}]\n"
    files = BUILT | {"app/kustomization.yaml": own, APP: application("app", kustomize={"images": images})}

    edited = files | written(changing(files, container(image="mirror/web:v4")))

    (main,) = rendered(edited, "Deployment", "shop", entered())["spec"]["template"]["spec"]["containers"]
    assert (main["image"], edited != files) == ("mirror/web:v4", True)


def test_an_override_file_beats_the_application():
    override = "kiosk/.argocd-source-shop.yaml"
    files = KIOSK | {override: "helm:\n  parameters:\n  - {name: tag, value: v3}\n"}
    files[APP] = application("kiosk", helm={"parameters": [{"name": "tag", "value": "v2"}]})

    assert written(changing(files, container(image="web:v4"))) == swapped(files, override, "v3", "v4")


def test_a_chart_from_elsewhere_takes_its_values_from_a_second_source():
    remote = {"repoURL": "registry.example.com/charts", "chart": "kiosk", "targetRevision": "1.x"}
    sources = [remote | {"helm": {"valueFiles": ["$own/prod.yaml"]}}, {"repoURL": REMOTE, "ref": "own"}]
    spec = {"destination": {"name": "in-cluster", "namespace": "shop"}, "sources": sources}
    files = {"prod.yaml": "replicas: 2\n", APP: document("argoproj.io/v1alpha1", "Application", "shop", "a", spec=spec)}
    charts = {RemoteChart("oci://registry.example.com/charts", "kiosk", "1.x"): packed(KIOSK)}
    using = fresh_tools(fetch_chart=charts.__getitem__)

    reflection = run(files, SCALE, scope=entered(scope=Scope(allow_network=True)), using=using)

    assert written(reflection) == {"prod.yaml": "replicas: 6\n"}
    assert reflection.rows[0].chain == ["clusters/prod", "Application shop", "prod.yaml"]
    assert outcome(run(files, SCALE, scope=entered(), using=using)) == ("write_failed", "remote_input")


APPS = chart(
    "apps: []\n",
    """
    {{- range .Values.apps }}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: {{ .name }}}
    spec:
      destination: {name: in-cluster, namespace: shop}
      source:
        repoURL: git@git.example.com:acme/gitops
        path: kiosk
        helm:
          values: |
            {{- toYaml (omit $.Values "apps") | nindent 8 }}
            {{- with .own }}{{ toYaml . | nindent 8 }}{{ end }}
    {{- end }}
    """,
    at="root",
)
PROD = "tag: v2\napps:\n  - name: blog\n    own:\n      replicas: 3\n"
PROD += "  - name: shop\n    own:\n      replicas: 3\n  - name: wiki\n"


@pytest.mark.parametrize(
    ("name", "patch", "old", "new"),
    [
        ("shop", scaled(6), "3\n  - name: wiki", "6\n  - name: wiki"),
        ("blog", DEBUG, "  - name: shop", "      level: debug\n  - name: shop"),
        ("shop", container(image="web:v3"), "  - name: wiki", "      tag: v3\n  - name: wiki"),
        ("wiki", scaled(6), "wiki\n", "wiki\n    own:\n      replicas: 6\n"),
    ],
)
def test_a_chart_of_applications_hands_the_value_down_for_that_one_alone(name, patch, old, new):
    files, scope = KIOSK | APPS | {"root/values-prod.yaml": PROD}, entered("root", values=("root/values-prod.yaml",))

    assert written(changing(files, patch, name, scope)) == swapped(files, "root/values-prod.yaml", old, new)


@pytest.mark.parametrize(
    ("directory", "names"),
    [
        ({}, {"a", "b"}),
        ({"recurse": True}, {"a", "b", "c"}),
        ({"recurse": True, "include": "{a,*/c}.yaml"}, {"a", "c"}),
        ({"recurse": True, "exclude": "old/*"}, {"a", "b"}),
    ],
)
def test_a_directory_is_read_as_far_as_it_says(directory, names):
    files = {"app/a.yaml": config("a"), "app/b.yml": config("b"), "app/old/c.yaml": config("c")}
    files |= {
        "app/d.yaml": "# +argocd:skip-file-rendering\n" + config("d"),
        APP: application("app", directory=directory),
    }

    assert {declared.identity.name for _, declared in surveyed(files).of_kind("ConfigMap")} == names


def test_a_new_object_goes_where_the_application_of_its_namespace_reads():
    files = {"app/shop-deployment.yaml": WEB, "blog/web.yaml": WEB, APP: application("app")}
    files["clusters/prod/blog.yaml"] = application("blog", "blog", namespace="blog")

    assert run(files, create(obj(config())), scope=entered()).files == ["app/flags-configmap.yaml"]


def test_the_last_file_of_an_applications_folder_stays():
    """Git keeps no empty folder, and Argo CD prunes nothing for a path that is gone."""
    reflection = run({"app/web.yaml": WEB, APP: application("app")}, delete(obj(WEB, "shop")), scope=entered())

    assert outcome(reflection) == ("write_failed", "render_mismatch")


@pytest.mark.parametrize(
    ("revision", "default_branch", "state"),
    [
        ("HEAD", None, "reflected"),
        ("refs/heads/main", "other", "reflected"),
        ("HEAD", "other", "write_failed"),
        ("v1.2.0", None, "write_failed"),
    ],
)
def test_only_a_revision_that_follows_the_branch_is_reflected(revision, default_branch, state):
    files = BUILT | {APP: application("app", targetRevision=revision)}

    reflection = run(files, SCALE, scope=entered(scope=Scope(default_branch=default_branch)))

    assert outcome(reflection) == (state, None if state == "reflected" else "not_tracked")


def test_a_source_in_another_repo_is_named_without_its_login():
    files = BUILT | {APP: application("app", repoURL="https://me:hunter2@git.example.com/acme/other.git")}

    reflection = run(files, SCALE, scope=entered())

    assert outcome(reflection) == ("no_counterpart", "not_declared")
    assert "Application shop. Its files are at https://git.example.com/acme/other.git" in say(reflection.reason)


def test_of_several_destinations_the_entry_names_this_clusters():
    files = KIOSK | {
        f"clusters/prod/{name}.yaml": application(
            "kiosk", name, server=f"https://{name}", helm={"releaseName": "shop", "valuesObject": {"replicas": 2}}
        )
        for name in ("east", "west")
    }

    assert outcome(run(files, SCALE, scope=entered())) == ("write_failed", "ambiguous")
    assert run(files, SCALE, scope=entered(server="https://west")).files == ["clusters/prod/west.yaml"]


def test_an_operators_edit_to_an_application_may_change_what_it_deploys():
    files = KIOSK | {APP: application("kiosk", helm={"valuesObject": {"replicas": 2}})}
    patch = {"spec": {"source": {"helm": {"valuesObject": {"replicas": 3}}}}}

    reflection = changing(files, patch, kind="Application")

    assert written(reflection) == swapped(files, APP, "replicas: 2", "replicas: 3")
    assert "Application argocd/shop deploys" in notes(reflection, "side_effect")[0]


def test_what_an_admin_states_overrides_the_declaration():
    files = KIOSK | {"a.yaml": "replicas: 3\n", "b.yaml": "replicas: 4\n"}
    files[APP] = application("kiosk", helm={"valueFiles": ["/a.yaml"], "parameters": [{"name": "tag", "value": "v7"}]})
    scope = entered(scope=Scope(sources=(SourceSettings("kiosk", namespace="till", values=(ValuesFile("b.yaml"),)),)))

    live = rendered(files, "Deployment", "shop", scope)

    assert (live["metadata"]["namespace"], live["spec"]["replicas"]) == ("till", 4)
    assert live["spec"]["template"]["spec"]["containers"][0]["image"] == "web:v7"


def test_a_secret_value_in_an_application_is_hidden_in_the_diff():
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {a: {{ .Values.word }} }\n"
    files = KIOSK | {"kiosk/templates/login.yaml": secret}
    files[APP] = application("kiosk", helm={"valuesObject": {"replicas": 2, "word": "hunter2"}})

    diff = changing(files, scaled(6)).diff

    assert "+        replicas: 6\n         word: ********\n" in diff


def test_an_application_in_a_shared_base_gets_a_patch_in_this_clusters_overlay():
    spec = application_spec("kiosk", helm={"valuesObject": {"replicas": 2}})
    files = KIOSK | {"base/shop.yaml": document("argoproj.io/v1alpha1", "Application", "shop", "argocd", spec=spec)}
    files |= {"base/kustomization.yaml": "resources: [shop.yaml]\n"}
    files |= {f"clusters/{name}/kustomization.yaml": "resources: [../../base]\n" for name in ("prod", "stage")}

    reflection = changing(files, scaled(6))

    assert reflection.files == ["clusters/prod/kustomization.yaml"]
    assert rendered(files | reflection.edits, "Deployment", "shop", entered())["spec"]["replicas"] == 6
