import base64
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.adapters.cluster import Kube
from app.browser import service
from tests.support.clusters import add_cluster, config_map, grant
from tests.support.demo import eventually
from tests.support.portal import html, text

RBAC = "rbac.authorization.k8s.io"


@pytest.fixture
def cluster(portal, kube_server, namespace):
    cluster = add_cluster(portal, kube_server.kubeconfig)
    grant(portal, cluster, namespaces=[namespace])
    return cluster


@pytest.fixture
def operator(portal):
    return portal.pages("operator")


@pytest.fixture
def listing(operator, cluster):
    return lambda **query: operator.get(f"/clusters/{cluster}/objects", query_string=query)


@pytest.fixture
def show(operator, cluster, namespace):
    def show(kind, name, api_version="v1", namespace=namespace):
        address = {"api_version": api_version, "kind": kind, "namespace": namespace, "name": name}
        return operator.get(f"/clusters/{cluster}/object", query_string=address)

    return show


def pages_of_names(operator, response):
    names = [link.text for link in html(response).select("tbody a")]
    following = html(response).select_one("[rel=next]")
    return [names, *(pages_of_names(operator, operator.get(following["href"])) if following else [])]


@pytest.mark.parametrize("search", ["", "ODD"])
@pytest.mark.parametrize("seconds", [60, -1])
def test_paging_meets_every_match_once(kube_server, namespace, operator, listing, monkeypatch, search, seconds):
    names = [f"map-{number:02}-{'odd' if number % 2 else 'even'}" for number in range(13)]
    kube_server.apply(map(config_map, names), namespace)
    monkeypatch.setattr(service, "PAGE_SIZE", 3)
    monkeypatch.setattr(service, "CHUNK", 5)
    monkeypatch.setattr(service, "SEARCH_SECONDS", seconds)
    pages = pages_of_names(operator, listing(kind="cm", search=search))
    assert [name for page in pages for name in page] == [name for name in names if search.lower() in name]
    assert max(map(len, pages)) == 3


def test_a_narrowed_operator_is_offered_and_shown_only_their_namespaces(listing, show, namespace):
    page = html(listing())
    assert [option["value"] for option in page.select("#namespace option")] == [namespace]
    assert not page.select("#kind [value=Node]")
    refused = [
        listing(namespace="default"),
        listing(kind="Namespace", namespace=namespace),
        show("ServiceAccount", "default", namespace="default"),
        show("ServiceAccount", "default", namespace=""),
        show("Namespace", namespace),
    ]
    assert [response.status_code for response in refused] == [403] * 5


def test_support_does_not_browse(portal, cluster):
    assert portal.pages("support").get(f"/clusters/{cluster}/objects").status_code == 403


def test_secret_values_are_never_shown(kube_server, namespace, listing, show):
    encoded = base64.b64encode(b"hunter2").decode()
    copies = {
        "kubectl.kubernetes.io/last-applied-configuration": json.dumps({"stringData": {"password": "older-one"}}),
        "kapp.k14s.io/original": json.dumps({**config_map("db"), "kind": "Secret", "data": {"password": encoded}}),
    }
    secret = {**config_map("db", annotations=copies), "kind": "Secret", "data": {"password": encoded}}
    kube_server.apply([secret], namespace)
    shown = listing(kind="Secret").text + show("Secret", "db").text
    assert "password: " in shown
    assert [value for value in ("hunter2", encoded, "older-one") if value in shown] == []


def test_an_object_links_to_its_changes_and_its_owner(kube_server, namespace, operator, show):
    (web,) = kube_server.apply([{**config_map("web"), "data": {"page": "<script>\nx</script>"}}], namespace)
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "web", "uid": web["metadata"]["uid"], "controller": True}
    kube_server.apply([config_map("owned", ownerReferences=[owner])], namespace)
    page = html(operator.get(html(show("ConfigMap", "owned")).find("a", string="ConfigMap web")["href"]))
    assert "page: |-\n    <script>\n" in page.select_one("pre").text
    assert "managedFields" not in page.text
    links = [link["href"] for link in page.select(".heading .buttons a")]
    assert links
    assert {operator.get(link).status_code for link in links} == {200}


def test_an_object_that_may_not_be_changed_offers_no_change(kube_server, namespace, show):
    kube_server.apply([{"apiVersion": f"{RBAC}/v1", "kind": "Role", "metadata": {"name": "readers"}}], namespace)
    response = show("Role", "readers", f"{RBAC}/v1")
    assert "is an RBAC object" in text(response)
    assert not html(response).select(".heading .buttons a")


def test_the_clusters_rbac_decides_as_well_when_it_impersonates(portal, kube_server, namespace, cluster, listing):
    portal.api("admin").patch(f"/clusters/{cluster}", json={"impersonate": True})
    assert 'User "operator" cannot list' in text(listing(kind="ConfigMap"))
    named = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": "readers"}}
    role = {**named, "kind": "Role", "rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]}]}
    bound = {"roleRef": {"kind": "Role", "name": "readers"}, "subjects": [{"kind": "Group", "name": "yeke:operator"}]}
    kube_server.apply([role, {**named, "kind": "RoleBinding", **bound}, config_map("web")], namespace)
    assert eventually(lambda: html(listing(kind="ConfigMap")).select("tbody a"))[0].text == "web"


def test_where_namespaces_cannot_be_listed_one_can_be_typed(portal, kube_server, namespace):
    limited = kube_server.limited_kubeconfig([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["list"]}], namespace)
    response = portal.pages("admin").get(f"/clusters/{add_cluster(portal, limited)}/objects")
    assert response.status_code == 403
    assert html(response).select_one("input#namespace")


def test_bad_addresses_get_a_sentence(listing, show):
    assert "no kind “Nope”" in text(listing(kind="Nope"))
    assert "cannot be a namespace" in text(listing(namespace="a/b"))
    assert listing(cursor="0.bm9wZQ").status_code == 422
    assert "may have been deleted" in text(show("ConfigMap", "gone"))
    assert show("ConfigMap", "web/status").status_code == 422


def test_a_cluster_that_is_down_gets_a_sentence(portal, kube_server):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        dead = kube_server.kubeconfig.replace(kube_server.url, f"https://127.0.0.1:{held.getsockname()[1]}")
        response = portal.pages("admin").get(f"/clusters/{add_cluster(portal, dead)}/objects")
    assert (response.status_code, "could not connect" in text(response)) == (424, True)


@pytest.mark.long
def test_ten_thousand_objects_are_paged_and_searched(kube_server, namespace, listing):
    kube = Kube.from_kubeconfig(kube_server.kubeconfig)
    maps = kube.kind("v1", "ConfigMap")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: kube.create(maps, config_map(f"map-{number:04}", namespace)), range(10_000)))
    assert len(html(listing(kind="ConfigMap")).select("tbody a")) == service.PAGE_SIZE
    found = eventually(lambda: html(listing(kind="ConfigMap", search="9999")).select("tbody a"))
    assert [link.text for link in found] == ["map-9999"]
