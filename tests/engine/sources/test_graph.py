"""Following declarations: how far, past which faults, and at what cost."""

import pytest

from app.engine import addresses
from app.engine.scope import Entry, Scope, SourceSettings
from app.engine.sources import graph
from app.engine.survey import likely_entries
from app.engine.wording import say
from tests.support.charts import chart, scaled
from tests.support.declarations import (
    BUILT,
    KIOSK,
    REMOTE,
    WEB,
    application,
    changing,
    document,
    entered,
    flux_source,
    helm_release,
    kustomization,
    surveyed,
)
from tests.support.engine import create, fresh_tools, obj, outcome, run, tools, tree_of, update
from tests.support.manifests import config

SHOP = {"app/web.yaml": WEB, "clusters/prod/shop.yaml": application("app")}
SYNC = kustomization("./clusters/prod", "flux-system", targetNamespace=None)
BOOTSTRAPPED = {
    "clusters/prod/flux-system/kustomization.yaml": "resources: [sync.yaml]\n",
    "clusters/prod/flux-system/sync.yaml": SYNC
    + flux_source("GitRepository", "flux-system", url=REMOTE, ref={"branch": "main"}),
    "clusters/prod/apps.yaml": kustomization("app"),
}


def nested(depth):
    return {f"{n}/next.yaml": application(str(n + 1), f"level{n}") for n in range(depth)} | {f"{depth}/web.yaml": WEB}


def test_applications_are_followed_to_the_limit_of_depth():
    assert len(changing(nested(graph.MAX_DEPTH), scaled(6), scope=entered("0")).rows[0].chain) == graph.MAX_DEPTH + 2
    too_deep = run(nested(graph.MAX_DEPTH + 1), update(obj(WEB, "shop"), scaled(6)), scope=entered("0"))
    assert outcome(too_deep) == ("write_failed", "limit")


def test_too_many_sources_are_refused(monkeypatch):
    monkeypatch.setattr(graph, "MAX_SOURCES", 2)

    reflection = run(nested(3), update(obj(WEB, "shop"), scaled(6)), scope=entered("0"), using=fresh_tools())

    assert outcome(reflection) == ("write_failed", "limit")


@pytest.mark.parametrize(
    "files",
    [BUILT | BOOTSTRAPPED, SHOP | {"clusters/prod/root.yaml": application("clusters/prod", "root")}],
    ids=["Flux", "Argo CD"],
)
def test_a_reconciler_that_manages_its_own_folder_deploys_everything_once(files):
    files = files | {"clusters/prod/flags.yaml": config()}

    assert surveyed(files).failures == {}
    assert changing(files, scaled(6)).files == ["app/web.yaml"]
    assert changing(files, {"data": {"theme": "dark"}}, "flags", kind="ConfigMap").files == ["clusters/prod/flags.yaml"]


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ({"clusters/prod/a.yaml": application("gone", "a")}, "no folder gone"),
        ({"clusters/prod/a.yaml": application("../up", "a")}, "no folder ../up"),
        ({"clusters/prod/a.yaml": application("app", "a", plugin={"name": "vault"})}, "plugin"),
        ({"clusters/prod/a.yaml": application("a", "a"), "a/main.jsonnet": "{}"}, "Jsonnet"),
        ({"clusters/prod/a.yaml": application("a", "a"), "a/x.yaml": "a: ["}, "Line 1 of a/x.yaml"),
        ({"clusters/prod/a.yaml": document("argoproj.io/v1alpha1", "Application", "a", "b", spec=[1])}, "repoURL"),
        ({"clusters/prod/a.yaml": application("a", "a")} | chart("", "{{ fail `no` }}", at="a"), "does not render"),
        ({"clusters/prod/a.yaml": helm_release(chartRef={"kind": "OCIRepository", "name": "x"})}, "OCIRepository x"),
        (
            {
                "clusters/prod/a.yaml": application("a", "a"),
                "a/b.yaml": application("b", "b"),
                "b/a.yaml": application("a", "a"),
            },
            "followed only once",
        ),
    ],
)
def test_a_declaration_that_cannot_be_followed_says_why_and_stops_no_other(broken, cause):
    (why,) = surveyed(SHOP | broken).failures.values()

    reflection = changing(SHOP | broken, scaled(6))

    assert cause in say(why)
    assert (reflection.files, reflection.notes) == (["app/web.yaml"], [])


def test_a_broken_source_blocks_a_new_object_only_if_it_could_hold_it():
    def creating(namespace):
        broken = {"a/x.yaml": "a: [", "clusters/prod/a.yaml": application("a", "a", namespace=namespace)}
        return run(SHOP | broken, create(obj(config())), scope=entered()).state

    assert (creating("blog"), creating("shop")) == ("reflected", "write_failed")


def test_only_what_is_reached_or_stated_is_a_source():
    files = SHOP | {"old/flags.yaml": config()}
    darken = update(obj(config()), {"data": {"theme": "dark"}})

    assert run(files, darken, scope=entered()).state == "no_counterpart"
    assert run(files, darken, scope=entered(scope=Scope(sources=(SourceSettings("old"),)))).files == ["old/flags.yaml"]


def test_a_commit_renders_only_the_sources_that_read_its_files():
    releases, real = [], tools().helm

    def helm(files, arguments, **options):
        releases.append(arguments[-2])
        return real(files, arguments, **options)

    helm.version = real.version
    using, files = fresh_tools(helm=helm, helm_majors={}), dict(KIOSK)
    for name in ("a", "b"):
        files |= {
            f"{name}.yaml": "",
            f"clusters/prod/{name}.yaml": application("kiosk", name, helm={"valueFiles": [f"/{name}.yaml"]}),
        }
    first = surveyed(files, using=using)

    second = surveyed(files | {"b.yaml": "replicas: 2\n"}, using=using)

    assert sorted(releases) == ["a", "b", "b"]
    assert [source.name for source in second.graph.differs_from(first.graph)] == ["Application b"]


def test_the_likely_entries_are_those_that_nothing_declares():
    of_charts = chart("", application("kiosk"), at="root") | {f"root/values-{name}.yaml": "" for name in "ab"}
    files = KIOSK | BUILT | BOOTSTRAPPED | of_charts | {"app/web.yaml": application("kiosk", "inner")}

    assert likely_entries(tree_of(files), Scope(addresses=(REMOTE,)), tools()) == [
        Entry("root", ("root/values-a.yaml",)),
        Entry("root", ("root/values-b.yaml",)),
        Entry("clusters/prod"),
    ]


@pytest.mark.parametrize(
    ("known", "other", "is_same"),
    [
        (REMOTE, "git@git.example.com:acme/gitops", True),
        (REMOTE, "ssh://git@Git.Example.com:2222/Acme/GitOps.git/", True),
        (REMOTE, "http://me:word@git.example.com:3000/acme/gitops", True),
        (REMOTE, "git@git.example.com/acme/gitops", True),
        (REMOTE, "https://git.example.com/acme/gitops-2", False),
        (REMOTE, "https://git.example.org/acme/gitops", False),
        ("git@ssh.dev.azure.com:v3/acme/all/gitops", "https://acme@dev.azure.com/acme/all/_git/gitops", True),
        ("ssh://git@example.com:7999/all/gitops.git", "https://example.com/scm/all/gitops.git", True),
    ],
)
def test_an_address_means_this_repo_whatever_its_protocol_port_and_user(known, other, is_same):
    assert addresses.has_address([known], other) is is_same
