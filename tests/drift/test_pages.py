"""The drift page, the summaries, and who sees what."""

import pytest
from sqlalchemy import event

from app.platform import db
from tests.support.clusters import add_cluster, created, grant
from tests.support.drift import choosing
from tests.support.portal import html, text


def summary(pages, path):
    return " ".join(html(pages.get(path)).select_one("[data-drift]").text.split())


@pytest.mark.long
def test_never_none_some_and_could_not_read_all_look_different(drift, bound):
    pages = bound.portal.pages("support")
    assert summary(pages, "/").startswith("Never read")
    drift.read()
    assert summary(pages, "/clusters").startswith("No drift Last read")
    bound.portal.configure(gitops_licensed=False)
    assert drift.get()["status"] == "done"
    bound.portal.configure(gitops_licensed=True)
    bound.repo.commit({"apps/torn.yaml": "a: ["})
    bound.patch_by_hand({"data": {"colour": "<b>red</b>"}}, "ConfigMap", "settings")
    drift.read()
    assert summary(pages, "/").startswith("1 object differs Could not read everything")
    page = pages.get(drift.path)
    assert "data.colour blue <b>red</b> python-requests" in text(page)
    assert "apps/torn.yaml" in text(page)
    assert not html(page).select("main button, main [name=chosen]")
    bound.bind(kinds=["Deployment"])
    assert summary(pages, "/").startswith("Never read")


@pytest.mark.long
def test_an_operator_sees_and_acts_only_within_their_namespaces(drift, bound, portal):
    bound.run(bound.scale(3), reflect=False)
    bound.patch_by_hand({"data": {"colour": "red"}}, "ConfigMap", "settings")
    items = drift.read()["items"]
    portal.add_user("narrow", "operator")
    narrow = portal.api("narrow")
    assert narrow.get(drift.path).status_code == 403
    grant(portal, bound.cluster, "narrow", namespaces=["elsewhere"])
    assert drift.get(narrow)["items"] == []
    said = text(portal.pages("narrow").get(drift.path))
    assert ("No drift in your namespaces" in said, "matches its repo" in said) == (True, False)
    assert narrow.post(f"{drift.path}/adopt", json=choosing(items)).status_code == 403
    assert drift.acknowledge(*items, api=narrow).status_code == 403
    grant(portal, bound.cluster, "narrow", namespaces=[bound.namespace])
    assert drift.get(narrow)["items"] == items


def test_the_form_keeps_its_ticks_when_the_reason_is_missing(bound_to_nowhere):
    shop = bound_to_nowhere
    shop.run(shop.scale(3), reflect=False)
    pages, path = shop.portal.pages("operator"), f"/clusters/{shop.cluster}/drift"
    chosen = html(pages.get(path)).select_one("[name=chosen]")["value"]
    assert "Select at least one" in text(pages.post(f"{path}/adopt"))
    assert pages.post(f"{path}/adopt", data={"chosen": "{"}).status_code == 422
    refused = html(pages.post(f"{path}/acknowledge", data={"chosen": chosen}))
    assert refused.select("[name=chosen][checked]")
    assert refused.select("#reason[aria-invalid]")
    page = html(pages.post(f"{path}/acknowledge", data={"chosen": chosen, "reason": "Sale"}, follow_redirects=True))
    assert ("Sale" in page.select_one("#acknowledged").text, page.select("[name=chosen]")) == (True, [])


def test_the_summaries_of_many_clusters_take_no_more_queries_than_one(bound_to_nowhere, portal):
    shop, statements = bound_to_nowhere, []
    event.listen(db.engine(), "before_cursor_execute", lambda *given: statements.append(given[2]))
    pages = portal.pages("admin")

    def queries():
        db.session.remove()
        statements.clear()
        assert pages.get("/").status_code == 200
        return sum("drift_" in statement for statement in statements)

    for_one = queries()
    for name in "ab":
        cluster = add_cluster(portal, shop.kube.kubeconfig, name)
        created(shop.admin.put(f"/clusters/{cluster}/binding", json={"repo": shop.repo_id}))
    assert queries() == for_one > 0


def test_the_page_takes_no_more_queries_for_many_operations_than_for_one(bound_to_nowhere):
    shop, statements, counts = bound_to_nowhere, [], []
    event.listen(db.engine(), "before_cursor_execute", lambda *given: statements.append(given[2]))
    pages = shop.portal.pages("operator")
    for name in "abc":
        shop.run(shop.create("ConfigMap", name), reflect=False)
        db.session.remove()
        statements.clear()
        assert len(html(pages.get(f"/clusters/{shop.cluster}/drift")).select("[data-object]")) == len(counts) + 1
        counts.append(sum(statement.startswith("SELECT") for statement in statements))
    assert counts[0] == counts[2] > 0
