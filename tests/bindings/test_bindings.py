import pytest
import sqlalchemy

from app.engine.scope import RemoteChart, SourceSettings, ValuesFile
from app.kube import Identity
from app.platform.db import session
from tests.support.clusters import add_cluster, stored, trail, whole_database
from tests.support.portal import text

WEB = Identity("apps", "Deployment", "shop", "web")
NODE = Identity("", "Node", "", "one")
CHART = {"repository": "https://charts.example/stable", "name": "web", "version": "1.2.3"}


@pytest.fixture
def bind(admin, cluster, repo):
    return lambda **fields: admin.put(f"/clusters/{cluster}/binding", json={"repo": repo, **fields})


@pytest.mark.parametrize(
    ("narrowing", "covered"),
    [
        ({"namespaces": None, "kinds": None}, [WEB, NODE]),
        ({"namespaces": []}, []),
        ({"kinds": []}, []),
        ({"namespaces": ["shop"]}, [WEB]),
        ({"namespaces": ["other"]}, []),
        ({"kinds": ["Node"]}, [NODE]),
    ],
)
def test_not_narrowed_and_an_empty_list_stay_apart(bind, admin, cluster, narrowing, covered):
    bind(**narrowing)
    assert narrowing.items() <= admin.get(f"/clusters/{cluster}").json["binding"].items()
    assert [identity for identity in (WEB, NODE) if stored(cluster).binding.covers(identity)] == covered


def test_lists_and_paths_are_understood_as_typed(bind):
    binding = bind(path=" ./apps//shop/ ", namespaces="Shop, web  shop", kinds=["DEPLOYMENTS, svc", "deploy"]).json
    assert (binding["path"], binding["namespaces"], binding["kinds"]) == (
        "apps/shop",
        ["shop", "web"],
        ["Deployment", "Service"],
    )


def test_a_kind_typed_with_its_group_covers_that_group_only(bind, cluster):
    assert bind(kinds=["events.events.k8s.io"]).json["kinds"] == ["Event.events.k8s.io"]
    assert [stored(cluster).binding.covers_kind(group, "Event") for group in ("events.k8s.io", "")] == [True, False]


@pytest.mark.parametrize(
    ("fields", "field", "named"),
    [
        ({"repo": 99}, "repo", "no such repo"),
        ({"path": "apps/../other"}, "path", ".."),
        ({"path": "/apps"}, "path", "leading slash"),
        ({"path": "apps-old"}, "path", "outside the repo's scope"),
        ({"namespaces": ["shop", "no_good"]}, "namespaces", "no_good"),
        ({"kinds": "Service Deploymnet"}, "kinds", "Deploymnet"),
        ({"path": "apps/*"}, "path", "not expanded"),
        ({"helm": 2}, "helm", "3 or 4"),
        ({"entries": [{"path": "../a"}]}, "entries.0.path", ".."),
        ({"entries": [{"path": "a"}, {"path": "a/"}]}, "entries.1.path", "twice"),
        ({"entries": [{"path": "a", "repo": 99}]}, "entries.0.repo", "binding's repos"),
        ({"entries": [{"path": "a", "server": "https://a:b@c"}]}, "entries.0.server", "address"),
        ({"entries": [{"path": "a", "labels": "env: prod"}]}, "entries.0.labels", "name=value"),
        ({"delivery": "force"}, "delivery", "proposal"),
        ({"sources": [{"path": "apps", "release": "--set"}]}, "sources.0.release", "release name"),
        ({"sources": [{"path": "apps", "values": ["../x.yaml"]}]}, "sources.0.values.0.path", ".."),
        ({"sources": [{"path": "apps", "extra_values": "a: [1"}]}, "sources.0.extra_values", "mapping"),
        ({"sources": [{"path": "apps", "extra_values": "a:\n  b:\u00a01"}]}, "sources.0.extra_values", "no-break"),
        ({"sources": [{"path": "apps", "extra_values": "a:\n\tb: 1"}]}, "sources.0.extra_values", "Line 2 is indented"),
        ({"sources": [{"path": "apps", "extra_values": "&a {b: *a}"}]}, "sources.0.extra_values", "mapping"),
        ({"sources": [{"path": "apps"}, {"path": "apps/"}]}, "sources.1.release", "twice"),
        ({"sources": [{"path": "apps", "chart": {**CHART, "version": "^1"}}]}, "sources.0.chart.version", "exact"),
        ({"sources": [{"path": "apps", "chart": {**CHART, "name": "-x"}}]}, "sources.0.chart.name", "name"),
        ({"sources": [{"path": "apps", "chart": {**CHART, "ca": "x"}}]}, "sources.0.chart.ca", "PEM"),
        (
            {"sources": [{"path": "apps", "chart": {**CHART, "repository": "file:///x"}}]},
            "sources.0.chart.repository",
            "oci",
        ),
        (
            {"sources": [{"path": "apps", "chart": {**CHART, "repository": "oci://a:b@c"}}]},
            "sources.0.chart.repository",
            "login",
        ),
    ],
)
def test_bad_input_is_named_and_stores_nothing(bind, cluster, fields, field, named):
    response = bind(**fields)
    assert response.status_code == 422
    assert named in response.json["errors"][field]
    assert stored(cluster).binding is None


def test_kinds_cannot_be_checked_while_the_cluster_is_down_but_stored_ones_stay(bind, admin, cluster, dead_kubeconfig):
    bind(kinds=["Service"])
    admin.patch(f"/clusters/{cluster}", json={"kubeconfig": dead_kubeconfig})
    assert bind(kinds=["Service"], delivery="proposal").status_code == 200
    assert "could not connect" in bind(kinds=["Deployment"]).json["detail"]


def test_the_version_differs_after_any_change_and_each_is_audited(bind, admin, cluster):
    versions = []
    for fields in ({}, {}, {"delivery": "proposal"}, {}, None, {}):
        if fields is None:
            assert admin.delete(f"/clusters/{cluster}/binding").status_code == 204
            assert admin.get(f"/clusters/{cluster}/binding").status_code == 404
        else:
            bind(**fields)
            versions.append(stored(cluster).binding.version)
    assert versions[0] == versions[1]
    assert len(set(versions)) == 4
    events = trail("binding")
    assert [event.action.removeprefix("binding.") for event in events] == [
        "created",
        "changed",
        "changed",
        "removed",
        "created",
    ]
    assert (events[1].details["before"]["delivery"], events[1].details["delivery"]) == ("direct", "proposal")


@pytest.mark.parametrize(
    ("namespaces", "expected"), [(None, ("default", False)), (["a"], ("a", True)), (["a", "b"], ("default", False))]
)
def test_the_only_namespace_is_the_sources_default(bind, cluster, namespaces, expected):
    bind(namespaces=namespaces)
    scope = stored(cluster).binding.scope()
    assert (scope.namespace, scope.namespace_is_stated) == expected


def test_settings_reach_the_engine_and_survive_being_sent_back(bind, admin, cluster):
    source = {"path": "apps/web", "release": "web", "namespace": "Shop", "chart": CHART}
    reply = bind(
        sources=[{**source, "values": ["apps/a.yaml", "apps/b.yaml#spec.values"], "extra_values": "day: 2030-01-01"}]
    )
    files = (ValuesFile("apps/a.yaml"), ValuesFile("apps/b.yaml", "spec.values"))
    expected = SourceSettings(
        "apps/web", False, "shop", False, "web", files, {"day": "2030-01-01"}, RemoteChart(**CHART)
    )
    assert stored(cluster).binding.scope().sources == (expected,)
    assert admin.put(f"/clusters/{cluster}/binding", json=reply.json).json == reply.json
    assert len(trail("binding")) == 1


def test_a_chart_login_never_crosses_the_network_unencrypted(bind, cluster):
    plain = CHART | {"repository": "http://charts.example"}
    refused = bind(sources=[{"path": "apps", "chart": plain | {"password": "hunter2"}}])
    assert list(refused.json["errors"]) == ["sources.0.chart.repository"]
    assert bind(sources=[{"path": "apps", "chart": plain}]).status_code == 200


def test_a_login_given_with_a_source_goes_to_the_repos_record_and_is_never_shown(bind, cluster):
    def logins(**chart):
        reply = bind(sources=[{"path": "apps/web", "chart": {**CHART, **chart}}])
        assert "hunter2" not in reply.text + whole_database()
        return {login.address: login.parts for login in stored(cluster).binding.repo.chart_logins}

    given = {CHART["repository"]: {"username": "reader", "password": "hunter2"}}
    assert logins(username="reader", password="old") != given
    assert logins(password="hunter2") == given
    assert logins(version="2.0.0") == given
    assert logins(repository="https://elsewhere.example") == given
    assert logins(username="", password="") == {}


def test_only_admins_see_extra_values(portal, bind, cluster):
    assert "hunter2" in bind(sources=[{"path": "apps/web", "extra_values": {"auth": {"password": "hunter2"}}}]).text
    assert "hunter2" not in portal.api("support").get(f"/clusters/{cluster}").text + whole_database()


@pytest.mark.parametrize(
    ("scope", "path", "covered"),
    [(".", "apps/shop", True), ("apps/shop/web", "apps/shop/web", True), ("other", "other", False)],
)
def test_a_binding_never_reaches_outside_a_scope_that_was_edited_later(
    portal, bind, admin, cluster, repo, scope, path, covered
):
    bind(path="apps/shop")
    admin.patch(f"/repos/{repo}", json={"scope": scope})
    binding = stored(cluster).binding
    assert (binding.scope().path, binding.covers(WEB)) == (path, covered)
    assert ("lies outside it" in text(portal.pages("support").get("/clusters"))) is not covered


def test_the_database_keeps_a_bound_repo(bind):
    bind()
    with pytest.raises(sqlalchemy.exc.IntegrityError):
        session.execute(sqlalchemy.text("DELETE FROM repos"))


def test_without_the_licence_a_binding_stays_but_cannot_be_changed(portal, bind, cluster):
    bind()
    portal.configure(gitops_licensed=False)
    assert bind(delivery="proposal").status_code == 403
    assert stored(cluster).binding.delivery == "direct"
    for path in ("/clusters", f"/clusters/{cluster}/binding"):
        assert "not licensed" in text(portal.pages("admin").get(path))


def test_two_clusters_may_share_a_repo(portal, bind, admin, repo, kube_server):
    bind()
    other = add_cluster(portal, kube_server.kubeconfig, "staging")
    admin.put(f"/clusters/{other}/binding", json={"repo": repo, "path": "apps/staging"})
    assert [cluster["binding"]["path"] for cluster in admin.get("/clusters").json["items"]] == [None, "apps/staging"]
