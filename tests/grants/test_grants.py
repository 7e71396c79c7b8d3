import pytest

from app.clusters import grants
from app.kube import Identity
from app.platform.errors import Forbidden
from tests.support.clusters import add_cluster, grant, stored, trail
from tests.support.portal import html, text

RBAC = "rbac.authorization.k8s.io"
OBJECTS = {
    "web": Identity("apps", "Deployment", "shop", "web"),
    "elsewhere": Identity("apps", "Deployment", "bank", "web"),
    "role": Identity(RBAC, "RoleBinding", "shop", "readers"),
    "role elsewhere": Identity(RBAC, "RoleBinding", "bank", "readers"),
    "namespace": Identity("", "Namespace", "", "shop"),
    "cluster role": Identity(RBAC, "ClusterRole", "", "readers"),
}


@pytest.fixture
def clusters(portal, kube_server):
    return [add_cluster(portal, kube_server.kubeconfig, name) for name in ("production", "staging")]


def refusals(portal, username, cluster_id):
    cluster, refused = stored(cluster_id), {}
    for name, identity in OBJECTS.items():
        try:
            grants.require_write(portal.user(username), cluster, identity)
        except Forbidden as refusal:
            refused[name] = refusal.detail
    return refused


@pytest.mark.parametrize(
    ("grants", "writable"),
    [
        ([], set()),
        ([{}], {"web", "elsewhere"}),
        ([{"namespaces": ["shop"]}], {"web"}),
        ([{"namespaces": ["shop"], "privileged": True}], {"web", "role"}),
        ([{}, {"namespaces": ["shop"], "privileged": True}], {"web", "elsewhere", "role"}),
        ([{"privileged": True}], set(OBJECTS)),
    ],
)
def test_an_operator_writes_only_what_one_grant_allows(portal, clusters, grants, writable):
    for narrowing in grants:
        grant(portal, clusters[0], **narrowing)
    assert set(OBJECTS) - set(refusals(portal, "operator", clusters[0])) == writable
    assert set(refusals(portal, "operator", clusters[1])) == set(OBJECTS)


def test_a_refusal_names_the_missing_grant(portal, clusters):
    grant(portal, clusters[0], namespaces=["shop"])
    refused = refusals(portal, "operator", clusters[0])
    assert "namespace bank of production" in refused["elsewhere"]
    assert "is an RBAC object" in refused["role"]
    assert "is cluster-scoped" in refused["namespace"]


def test_the_role_decides_before_any_grant(portal, clusters):
    grant(portal, None, "support", privileged=True)
    assert refusals(portal, "admin", clusters[0]) == {}
    assert set(refusals(portal, "support", clusters[0])) == set(OBJECTS)
    grant(portal, None, privileged=True)
    portal.api("admin").patch(f"/users/{portal.user('operator').id}", json={"disabled": True})
    assert set(refusals(portal, "operator", clusters[0])) == set(OBJECTS)


def test_reading_follows_the_union_of_grants(portal, clusters):
    grant(portal, None, namespaces=["shop"])
    grant(portal, clusters[0], namespaces="Bank, shop")
    cluster = stored(clusters[0])
    assert grants.namespaces(portal.user("operator"), cluster) == ["bank", "shop"]
    assert [grants.may_read(portal.user("operator"), cluster, name) for name in ("bank", "x", "")] == [
        True,
        False,
        False,
    ]
    assert grants.may_read(portal.user("support"), cluster, "")


def test_an_operator_sees_only_granted_clusters(portal, clusters):
    assert "Ask an admin" in text(portal.pages("operator").get("/clusters"))
    grant(portal, clusters[1])
    api, pages = portal.api("operator"), portal.pages("operator")
    assert [cluster["name"] for cluster in api.get("/clusters").json["items"]] == ["staging"]
    assert "production" not in pages.get("/clusters").text
    closed = [api.get(f"/clusters/{clusters[0]}{rest}") for rest in ("", "/binding")]
    assert {reply.status_code for reply in [*closed, pages.get(f"/clusters/{clusters[0]}/status")]} == {403}
    assert len(portal.api("support").get("/clusters").json["items"]) == 2


@pytest.mark.parametrize(
    ("body", "field"),
    [({}, "cluster"), ({"cluster": 9}, "cluster"), ({"cluster": None, "namespaces": []}, "namespaces")],
)
def test_an_unclear_grant_is_refused(portal, body, field):
    reply = portal.api("admin").post(f"/users/{portal.user('operator').id}/grants", json=body)
    assert list(reply.json["errors"]) == [field]


def test_the_page_adds_and_revokes_and_both_are_audited(portal, clusters):
    pages, user_id = portal.pages("admin"), portal.user("operator").id
    path = f"/admin/users/{user_id}/grants"
    typed = {"cluster": "all", "namespaces_mode": "only", "namespaces": "Shop bank"}
    assert pages.post(path, data={**typed, "namespaces": ""}).status_code == 422
    for _twice in range(2):
        page = pages.post(path, data=typed, follow_redirects=True)
    (listed,) = portal.api("admin").get(f"/users/{user_id}/grants").json["items"]
    assert (listed["cluster"], listed["namespaces"], listed["privileged"]) == (None, ["shop", "bank"], False)
    assert portal.api("admin").delete(f"/users/{portal.user('support').id}/grants/{listed['id']}").status_code == 404
    assert "No grants yet" in text(pages.post(html(page).select_one("td form")["action"], follow_redirects=True))
    assert [(event.action, event.subject) for event in trail("grant")] == [
        ("grant.added", "operator"),
        ("grant.revoked", "operator"),
    ]
