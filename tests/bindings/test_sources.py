"""The likely entries, the tree of sources, and an object's source."""

import pytest
import yaml

from app.bindings import source_tree
from tests.support.clusters import add_repo, config_map, created, grant, stored, trail
from tests.support.declarations import KIOSK, REMOTE, application, application_set, application_spec, document
from tests.support.portal import fields_in, html, text
from tests.support.shop import SETTINGS, WEB

OVERLAY = """\
resources: [../base]
patches: [{path: replicas.yaml}, {path: colour.yaml}]
configMapGenerator: [{name: app, literals: [a=b]}]
"""
REPLICAS = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: %d}\n"


def files(namespace):
    """`live` and `canary` declare the same names, and differ in one value. `other` declares none of them."""
    found = {"apps/base/kustomization.yaml": "resources: [web.yaml, settings.yaml]\n", **KIOSK}
    found |= {"apps/base/web.yaml": WEB, "apps/base/settings.yaml": SETTINGS}
    for name, replicas in (("canary", 1), ("live", 2)):
        found[f"clusters/{name}/shop.yaml"] = application(f"apps/{name}", namespace=namespace)
        found[f"apps/{name}/kustomization.yaml"] = OVERLAY
        found |= {f"apps/{name}/replicas.yaml": REPLICAS % replicas, f"apps/{name}/colour.yaml": SETTINGS}
    remote_chart = application_spec("", "vault", repoURL="https://charts.example", chart="x", targetRevision="1.0.0")
    helm = {"valueFiles": ["eu.yaml"], "valuesObject": {"level": "hunter2"}}
    return found | {
        "kiosk/eu.yaml": "replicas: 2\n",
        "clusters/live/more.yaml": application("kiosk", "kiosk", namespace=namespace, helm=helm)
        + application("apps/other", "old", namespace="archive", targetRevision="v1")
        + application("apps/gone", "gone", namespace=namespace)
        + document("argoproj.io/v1alpha1", "Application", "vault", "argocd", spec=remote_chart),
        "clusters/hub/all.yaml": application("apps/other", "eu", namespace=namespace, server="https://eu.example")
        + application("apps/other", "us", namespace="us", server="https://us.example"),
        "apps/other/map.yaml": yaml.safe_dump(config_map("other")),
    }


@pytest.fixture
def site(shop, gitea):
    shop.repo_id = add_repo(shop.portal, gitea.create_repo(files(shop.namespace)), scope=".")
    created(shop.admin.patch(f"/repos/{shop.repo_id}", json={"other_addresses": [REMOTE]}))
    return shop


def polled(portal, pages, path):
    """Returns the part of a page that a job has to work out."""
    assert pages.get(path, headers={"HX-Request": "true"}).status_code == 204
    portal.work()
    return pages.get(path, headers={"HX-Request": "true"})


def test_the_entry_whose_values_run_ranks_first_and_one_click_binds_it(site, portal):
    site.deploy(config_map("other"))
    pages, dialog = portal.pages("admin"), f"/clusters/{site.cluster}/binding"
    typed = {"repo": site.repo_id, "namespaces_mode": "only", "namespaces": site.namespace}
    started = html(pages.post(f"{dialog}/previews", data=typed))
    rows = html(polled(portal, pages, started.select_one('[hx-target="#candidates"]')["hx-get"])).select("tbody tr")

    said = [" ".join(row.get_text(" ").split()) for row in rows]
    assert said[:3] == [
        "clusters/live Best match 6 sources · 2 not followed 2 of 4 Choose",
        "clusters/canary 2 sources · 1 object runs with other values 2 of 3 Choose",
        "clusters/hub · https://eu.example 1 source 1 of 1 Choose",
    ]
    chosen = pages.post(dialog, data={**typed, "add_entry": rows[2].button["value"]})
    assert pages.post(dialog, data=fields_in(chosen)).status_code == 303
    (entry,) = stored(site.cluster).binding.entries
    assert (entry["path"], entry["server"]) == ("clusters/hub", "https://eu.example")


def test_the_preview_counts_what_the_network_hides_and_offers_the_switch(site, portal):
    pages, dialog = portal.pages("admin"), f"/clusters/{site.cluster}/binding"
    typed = {"repo": site.repo_id, "path": "apps", "entries.0.path": "clusters/live"}
    typed |= {"sources.0.path": "kiosk", "sources.0.values": "kiosk/eu.yaml"}
    poll = html(pages.post(f"{dialog}/previews", data=typed)).select_one("[hx-get]")["hx-get"]
    portal.work()
    preview = pages.get(poll)
    assert "1 source is hidden because this repo may not use the network." in text(preview)
    assert "kiosk/eu.yaml lies outside the binding's path" in text(preview)

    switch = html(preview).select_one('[name="network_for"]')
    pages.post(switch["hx-post"], data={**typed, "network_for": switch["value"]})  # its job is never run

    assert site.admin.get(f"/repos/{site.repo_id}").json["allow_network"] is True
    assert trail("repo.changed")[-1].details == {"allow_network": True}


def test_support_reads_the_tree_and_a_limited_operator_does_not(site, portal):
    site.bind(entries=[{"path": "clusters/live"}])
    support, path = portal.pages("support"), f"/clusters/{site.cluster}/sources"
    assert path in support.get("/clusters").text
    page = polled(portal, support, path)
    tree = portal.api("support").get(path).json["tree"]["sources"]

    assert [(s["depth"], s["name"], s["failure"] and s["failure"]["code"]) for s in tree] == [
        (0, "clusters/live", None),
        (1, "Application gone", "render_failed"),
        (1, "Application kiosk", None),
        (1, "Application old", None),
        (1, "Application shop", None),
        (1, "Application vault", "remote_input"),
    ]
    assert (tree[2]["declared_in"], tree[3]["pinned"]["code"]) == ("clusters/live/more.yaml", "not_tracked")
    assert "Values kiosk/eu.yaml" in text(page)
    assert "The repo has no folder apps/gone." in text(page)
    assert "hunter2" not in page.text + str(tree)

    site.admin.delete(f"/users/{portal.user('operator').id}/grants/{site.grant}")
    grant(portal, site.cluster, namespaces=[site.namespace])
    operator, rows = portal.pages("operator"), html(page).select_one("#source-filter")["hx-get"]
    assert path not in operator.get("/clusters").text
    assert [each.status_code for each in (operator.get(path), operator.get(rows), site.api.get(path))] == [403] * 3


def test_an_objects_page_names_its_source_and_only_the_files_that_decide_it(site, portal):
    site.bind(entries=[{"path": "clusters/live"}])
    site.deploy(WEB.replace("name: web\nspec", "name: kiosk\nspec"))
    site.deploy(config_map("app-2456789bcd"), config_map("app-production"))
    site.admin.delete(f"/users/{portal.user('operator').id}/grants/{site.grant}")
    grant(portal, site.cluster, namespaces=[site.namespace])
    operator = portal.pages("operator")

    def source_of(kind, name):
        address = {"api_version": site.target(kind, name)["apiVersion"], "namespace": site.namespace}
        page = operator.get(f"/clusters/{site.cluster}/object", query_string={**address, "kind": kind, "name": name})
        return text(polled(portal, operator, html(page).select_one("dd [hx-get]")["hx-get"]))

    shop = "clusters/live → Application shop"
    assert (
        source_of("Deployment", "web") == f"{shop} apps/base/web.yaml apps/live/replicas.yaml clusters/live/shop.yaml"
    )
    assert source_of("Deployment", "kiosk").split()[5:] == [
        "kiosk/values.yaml",
        "kiosk/eu.yaml",
        "clusters/live/more.yaml",
    ]
    assert source_of("ConfigMap", "app-2456789bcd").startswith(f"{shop} apps/live/kustomization.yaml")
    unknown = source_of("ConfigMap", "app-production")
    assert unknown.startswith("Could not look")
    assert "gone" not in unknown
    elsewhere = {"api_version": "v1", "kind": "ConfigMap", "namespace": "archive", "name": "other"}
    assert operator.get(f"/clusters/{site.cluster}/object/source", query_string=elsewhere).status_code == 403


def test_a_long_tree_comes_a_page_at_a_time_and_can_be_searched(shop, gitea, portal, monkeypatch):
    monkeypatch.setattr(source_tree, "PAGE_SIZE", 5)
    elements = [{"name": f"<b>{number:02}", "folder": "gone" if number == 7 else "app"} for number in range(10)]
    generated = application_set([{"list": {"elements": elements}}], application_spec("{{folder}}"), "{{name}}")
    shop.repo_id = add_repo(portal, gitea.create_repo({"root/set.yaml": generated, "app/map.yaml": SETTINGS}))
    shop.admin.patch(f"/repos/{shop.repo_id}", json={"other_addresses": [REMOTE]})
    shop.bind(entries=[{"path": "root"}])
    pages = portal.pages("support")

    def names(page):
        return [name.text for name in html(page).select("td strong")]

    first = polled(portal, pages, f"/clusters/{shop.cluster}/sources")
    assert names(first) == ["root", "ApplicationSet shops", *(f"Application <b>0{number}" for number in range(3))]
    second = pages.get(html(first).select_one("#sources-next")["hx-get"])
    assert (names(second)[0], "6 to 10 of 12" in text(second)) == ("Application <b>03", True)
    rows = html(first).select_one("#source-filter")["hx-get"]
    assert names(pages.get(f"{rows}?search=APPLICATION+09")) == ["Application <b>09"]
    assert names(pages.get(f"{rows}?show=attention")) == ["Application <b>07"]
