"""A scope of two repos: `gitops` at the top of the tree, and `team` mounted in it."""

from dataclasses import replace

import pytest

from app.engine.cache import TransientError
from app.engine.scope import Entry, RepoScope, Scope
from app.engine.wording import WORDING
from app.messages import Message
from tests.support.declarations import (
    BUILT,
    KIOSK,
    REMOTE,
    WEB,
    application,
    application_set,
    application_spec,
    changing,
    document,
    flux_source,
    kustomization,
    surveyed,
    swapped,
)
from tests.support.engine import Link, create, fresh_tools, obj, outcome, rendered, run, update, written

TEAM = "https://git.example.com/acme/team.git"
SEARCHED = Scope(
    namespace="shop", addresses=(REMOTE,), name="gitops", further_repos=(RepoScope("<team>", "team", (TEAM,)),)
)
ENTERED = replace(SEARCHED, entries=(Entry("clusters/prod"),))
SCALE = {"spec": {"replicas": 5}}
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own}\ndata: {a: b}\n"


def in_team(files):
    return {f"<team>/{path}": content for path, content in files.items()}


def with_values_from(address, **helm):
    sources = [
        {"repoURL": REMOTE, "path": "kiosk", "helm": {"valueFiles": ["$values/prod.yaml"], **helm}},
        {"repoURL": address, "ref": "values"},
    ]
    spec = {"destination": application_spec("")["destination"], "sources": sources}
    return {"clusters/prod/shop.yaml": document("argoproj.io/v1alpha1", "Application", "shop", "argocd", spec=spec)}


BY_FOLDER = application_set(
    [{"git": {"repoURL": TEAM, "directories": [{"path": "*"}]}}],
    application_spec("{{path}}", repoURL=TEAM),
    "{{path.basename}}",
)
DECLARATIONS = {
    "an Application": application("app", repoURL="git@git.example.com:acme/team"),
    "a git generator": BY_FOLDER,
    "a Kustomization": kustomization("./app", sourceRef={"kind": "GitRepository", "name": "team"})
    + flux_source("GitRepository", "team", url=TEAM, ref={"branch": "main"}),
}


@pytest.mark.parametrize("declaration", DECLARATIONS.values(), ids=DECLARATIONS)
def test_a_declaration_is_followed_into_another_repo_and_not_to_its_own_folder_of_that_name(declaration):
    files = BUILT | in_team(BUILT) | {"clusters/prod/apps.yaml": declaration}
    found = changing(files, SCALE, scope=ENTERED)
    assert (found.mount, written(found)) == ("<team>", swapped(BUILT, "app/web.yaml", "replicas: 2", "replicas: 5"))
    assert found.diff.startswith("diff --git a/app/web.yaml b/app/web.yaml\n--- a/app/web.yaml\n")


@pytest.mark.parametrize(
    "own", [{"web.yaml": WEB}, BUILT, {"web.yaml": WEB, "kustomization.yaml": "resources: [web.yaml]"}]
)
def test_without_entries_each_repo_is_searched_within_its_own_path(own):
    files = {"map.yaml": MAP} | in_team(own)
    found = changing(files, SCALE, scope=SEARCHED)
    assert (found.mount, found.files) == ("<team>", [path for path in own if path.endswith("web.yaml")])
    narrowed = replace(SEARCHED, further_repos=(RepoScope("<team>/other", "team", (TEAM,)),))
    live = rendered(files, "Deployment", "shop", SEARCHED)
    assert outcome(run(files, update(live, SCALE), scope=narrowed)) == ("no_counterpart", "not_declared")


def test_a_values_file_in_another_repo_gets_the_edit_and_one_objects_edits_cannot_span_two():
    files = KIOSK | with_values_from(TEAM, valuesObject={"tag": "v2"}) | in_team({"prod.yaml": "replicas: 2\n"})
    found = changing(files, SCALE, scope=ENTERED)
    assert (found.mount, written(found)) == ("<team>", {"prod.yaml": "replicas: 5\n"})
    image = {"template": {"spec": {"containers": [{"name": "main", "image": "web:v3"}]}}}
    both = changing(files, {"spec": SCALE["spec"] | image}, scope=ENTERED)
    assert (both.reason.key, both.reason.params["repo"], both.edits) == ("several_repos.object", "gitops, team", {})


def test_a_plan_whose_edits_fall_in_two_repos_names_each_objects_repo():
    files = {"map.yaml": MAP} | in_team({"web.yaml": WEB})
    changes = update(obj(WEB, "shop"), SCALE), update(obj(MAP, "shop"), {"data": {"a": "c"}})
    found = run(files, *changes, scope=SEARCHED)
    assert (outcome(found), found.edits) == (("write_failed", "several_repos"), {})
    assert [row.reason.params["repo"] for row in found.rows] == ["team", "gitops"]


def test_a_new_object_joins_its_namespace_and_is_not_put_into_a_repo_at_a_guess():
    files = {"map.yaml": MAP.replace("own}", "own, namespace: platform}")} | in_team({"apps/web.yaml": WEB})
    found = run(files, create(obj(MAP, "shop")), scope=SEARCHED)
    assert (found.mount, [path.partition("/")[0] for path in found.files]) == ("<team>", ["apps"])
    assert outcome(run(files, create(obj(MAP, "new")), scope=SEARCHED)) == ("no_counterpart", "no_place")


@pytest.mark.parametrize(
    "way_out",
    [{"kustomization.yaml": "resources: [../app]\n"}, {"kustomization.yaml": "resources: [x]\n", "x": Link("../app")}],
)
def test_no_path_leads_from_one_repo_into_another(way_out):
    declarations = application(".", "team", repoURL=TEAM) + application(
        ".", "top", directory={"recurse": True, "exclude": "app/*"}
    )
    files = BUILT | in_team(way_out | {"map.yaml": MAP}) | {"clusters/prod/apps.yaml": declarations}
    repo = surveyed(files, ENTERED)
    assert [source.name for source in repo.failures] == ["Application team"]
    assert (repo.of_kind("Deployment"), repo.of_kind("ConfigMap")) == ((), ())


def test_a_repo_that_is_down_stops_no_write_elsewhere_and_proves_nothing_absent_or_present(monkeypatch):
    monkeypatch.setitem(WORDING, "unreachable", "No answer.")  # the portal words what git says
    down = replace(SEARCHED, unreachable={"<team>": Message("unreachable")})
    files, live = {"map.yaml": MAP} | in_team({"web.yaml": WEB}), obj(WEB, "shop")
    assert run(files, update(obj(MAP, "shop"), {"data": {"a": "c"}}), scope=down).files == ["map.yaml"]
    unknown = update(obj(MAP.replace("own", "unknown"), "shop"), {"data": {"a": "c"}})
    in_the_old_copy = update(obj(WEB.replace("replicas: 2", "replicas: 1"), "shop"), {"spec": {"replicas": 2}})
    for change in (unknown, in_the_old_copy):
        assert outcome(run(files, change, scope=down)) == ("write_failed", "unreachable")

    never_fetched = KIOSK | with_values_from(TEAM, ignoreMissingValueFiles=True)
    found = run(never_fetched, update(live, SCALE), scope=replace(down, entries=ENTERED.entries))
    assert outcome(found) == ("write_failed", "unreachable")


def test_each_repo_decides_whether_its_own_sources_may_use_the_network():
    def remote_chart(name):
        spec = application_spec("", name, repoURL="https://charts.example", chart=name, targetRevision="1.0.0")
        return document("argoproj.io/v1alpha1", "Application", name, "argocd", spec=spec)

    def fetch(chart):
        asked.append(chart.name)
        raise TransientError("render_failed")

    asked, declarations = [], remote_chart("own") + application("apps", "team", repoURL=TEAM)
    files = {"clusters/prod/apps.yaml": declarations} | in_team({"apps/theirs.yaml": remote_chart("theirs")})
    repo = surveyed(files, replace(ENTERED, allow_network=True, offline=("<team>",)), fresh_tools(fetch_chart=fetch))
    assert set(asked) == {"own"}
    assert {source.name: why.code for source, why in repo.failures.items()}["Application theirs"] == "remote_input"
