import textwrap
from urllib.parse import urlsplit

import pytest

from app.adapters.cluster import Refused, Unreachable
from app.clusters.connection import connect, server_contexts
from tests.support.clusters import add_cluster, grant, stored, trail, whole_database
from tests.support.portal import html, text


def test_a_registered_cluster_is_reached_and_its_credential_is_shown_nowhere(portal, admin, cluster, kube_server):
    pages = portal.pages("admin")
    reply = admin.get(f"/clusters/{cluster}")
    assert (reply.json["name"], reply.json["server"], reply.json["binding"]) == ("production", kube_server.url, None)
    assert "Reachable" in text(pages.get(f"/clusters/{cluster}/status"))
    shown = [reply, admin.get("/clusters"), pages.get("/clusters"), pages.get(f"/clusters/{cluster}/edit")]
    assert kube_server.token not in whole_database() + "".join(response.text for response in shown)
    assert [(event.actor, event.action) for event in trail("cluster")] == [("admin", "cluster.registered")]


def test_the_form_forgives_an_indented_paste(portal, kube_server):
    typed = {
        "name": " staging ",
        "kubeconfig": textwrap.indent(kube_server.kubeconfig, "  "),
        "second_approver": "true",
    }
    assert portal.pages("admin").post("/clusters/new", data=typed).status_code == 303
    assert (stored(1).name, stored(1).second_approver, stored(1).impersonate) == ("staging", True, False)


def test_a_refused_kubeconfig_gets_its_sentence_beside_the_field_and_stays_typed(portal, admin, kube_server):
    typed = {"name": "staging", "kubeconfig": kube_server.kubeconfig.replace("token:", "tokenFile:")}
    response = portal.pages("admin").post("/clusters/new", data=typed)
    assert response.status_code == 422
    assert "would read a file" in html(response).select_one("#kubeconfig-help").text
    assert html(response).select_one("#kubeconfig").text.strip() == typed["kubeconfig"].strip()
    assert "tokenFile" in admin.post("/clusters", json=typed).json["errors"]["kubeconfig"]
    assert admin.get("/clusters").json["items"] == []


def test_a_name_and_a_credential_are_required_and_the_name_must_be_free(admin, cluster, kube_server):
    for body, field in [
        ({}, "name"),
        ({"name": "x"}, "kubeconfig"),
        ({"name": "production", "kubeconfig": kube_server.kubeconfig}, "name"),
    ]:
        assert list(admin.post("/clusters", json=body).json["errors"]) == [field]


def test_a_cluster_that_is_down_can_be_registered_and_says_so(portal, dead_kubeconfig):
    cluster = add_cluster(portal, dead_kubeconfig)
    assert "could not connect" in text(portal.pages("support").get(f"/clusters/{cluster}/status"))


def test_a_new_credential_replaces_the_cached_client(admin, cluster, dead_kubeconfig):
    before = stored(cluster)
    assert connect(before) is connect(stored(cluster))
    admin.patch(f"/clusters/{cluster}", json={"name": "renamed", "second_approver": True})
    assert stored(cluster).credential_version == before.credential_version
    admin.patch(f"/clusters/{cluster}", json={"kubeconfig": dead_kubeconfig})
    with pytest.raises(Unreachable):
        connect(stored(cluster)).version()
    assert [event.action for event in trail("cluster")][1:] == ["cluster.changed", "cluster.credential_replaced"]


def test_the_edit_form_keeps_the_credential_and_can_untick_a_box(portal, kube_server):
    cluster = add_cluster(portal, kube_server.kubeconfig, second_approver=True)
    assert (
        portal.pages("admin").post(f"/clusters/{cluster}/edit", data={"name": "x", "kubeconfig": ""}).status_code == 303
    )
    assert not stored(cluster).second_approver
    assert connect(stored(cluster)).kinds()


def test_an_impersonating_cluster_acts_as_the_user(portal, admin, cluster):
    version = stored(cluster).credential_version
    admin.patch(f"/clusters/{cluster}", json={"impersonate": True})
    assert stored(cluster).credential_version != version
    kube = connect(stored(cluster), portal.user("operator"))
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    seen = kube.create(kube.kind(*review.values()), review)["status"]["userInfo"]
    assert (seen["username"], seen["groups"][0]) == ("operator", "yeke:operator")
    with pytest.raises(Refused):
        kube.get(kube.kind("v1", "Namespace"), None, "default")
    assert connect(stored(cluster)).get(kube.kind("v1", "Namespace"), None, "default")


def test_only_contexts_of_the_servers_own_configuration_can_be_named(portal, admin, kube_server):
    body = {"name": "own", "server_context": "sandbox"}
    assert "YEKE_KUBECONFIG" in admin.post("/clusters", json=body).json["errors"]["server_context"]
    portal.configure(kubeconfig=kube_server.kubeconfig_file)
    assert admin.post("/clusters", json={**body, "server_context": "in-cluster"}).status_code == 422
    assert admin.post("/clusters", json={**body, "kubeconfig": kube_server.kubeconfig}).status_code == 422
    assert html(portal.pages("admin").get("/clusters/new")).select_one("#server_context [value=sandbox]")
    assert connect(stored(admin.post("/clusters", json=body).json["id"])).kinds()


def test_the_pods_own_service_account_reaches_its_cluster(portal, admin, kube_server, monkeypatch, tmp_path):
    address = urlsplit(kube_server.url)
    (tmp_path / "token").write_text(kube_server.token)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", address.hostname)
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(address.port))
    monkeypatch.setattr("kubernetes.config.incluster_config.SERVICE_TOKEN_FILENAME", str(tmp_path / "token"))
    monkeypatch.setattr("kubernetes.config.incluster_config.SERVICE_CERT_FILENAME", str(kube_server.ca_file))
    portal.configure(in_cluster=True)

    assert html(portal.pages("admin").get("/clusters/new")).select_one("#server_context [value=in-cluster]")
    cluster = admin.post("/clusters", json={"name": "own", "server_context": "in-cluster"}).json
    kube = connect(stored(cluster["id"]))
    assert cluster["server"] == kube_server.url
    assert kube.get(kube.kind("v1", "Namespace"), None, "default")["metadata"]["name"] == "default"


def test_removal_keeps_the_row_but_frees_its_name_repo_and_grants(portal, admin, cluster, repo, kube_server):
    admin.put(f"/clusters/{cluster}/binding", json={"repo": repo})
    grant(portal, cluster)
    connect(stored(cluster))
    assert "Remove production" in text(portal.pages("admin").get(f"/clusters/{cluster}/remove"))
    assert portal.pages("admin").post(f"/clusters/{cluster}/remove").status_code == 303
    assert (stored(cluster).kubeconfig, stored(cluster).binding) == (None, None)
    with pytest.raises(Unreachable):
        connect(stored(cluster))
    assert admin.get(f"/clusters/{cluster}").status_code == 404
    assert admin.delete(f"/repos/{repo}").status_code == 204
    assert {"cluster.removed", "binding.removed", "grant.revoked"} <= {event.action for event in trail("")}
    assert add_cluster(portal, kube_server.kubeconfig) != cluster


def test_a_name_stays_text(portal, kube_server):
    add_cluster(portal, kube_server.kubeconfig, "<b>%(x)s</b>")
    pages = portal.pages("admin")
    for path in (
        "/clusters",
        "/clusters/1/edit",
        "/clusters/1/remove",
        "/clusters/1/binding",
        "/clusters/1/binding/remove",
    ):
        assert "<b>%(x)s</b>" in text(pages.get(path)), path


def test_leaving_a_server_context_takes_a_kubeconfig(portal, admin, kube_server):
    portal.configure(kubeconfig=kube_server.kubeconfig_file)
    (context,) = server_contexts()
    cluster = admin.post("/clusters", json={"name": "own", "server_context": context}).json["id"]
    reply = portal.pages("admin").post(f"/clusters/{cluster}/edit", data={"name": "own", "server_context": ""})
    assert (reply.status_code, "Paste the cluster's kubeconfig." in text(reply)) == (422, True)
