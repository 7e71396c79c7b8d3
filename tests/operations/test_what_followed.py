"""A card says what is true now and links to what followed, and home never lists what nobody can clear."""

import pytest

from app.operations.commit import reflecting, reread
from app.platform import db, leases
from app.repos.models import Repo
from tests.support.clusters import created, grant
from tests.support.portal import html
from tests.support.shop import WEB, note_codes, state


def card(shop, operation, user="operator"):
    page = html(shop.portal.pages(user).get(f"/operations/{operation['id']}")).select_one("#card")
    return " ".join(page.get_text().split()), {link["href"] for link in page.select("a")}


def not_in_repo(shop):
    return [each["id"] for each in shop.api.get("/operations?show=not_in_repo").json["items"]]


def test_one_field_acknowledged_and_the_other_adopted_leave_nothing_open(drift, bound):
    operation = bound.run(bound.update({"spec": {"replicas": 3, "minReadySeconds": 5}}), reflect=False)
    (item,) = drift.read()["items"]
    created(drift.acknowledge(item | {"fields": ["spec.replicas"]}))
    assert not_in_repo(bound) == [operation["id"]]
    adoption = drift.adopt(item | {"fields": ["spec.minReadySeconds"]})
    words, links = card(bound, operation)
    assert (not_in_repo(bound), f"/operations/{adoption['id']}" in links) == ([], True)
    assert "operator acknowledged" in words
    assert "can undo" not in words
    assert "Plan the commit" not in words


@pytest.mark.parametrize("how", ["unbound", "narrowed", "removed"])
def test_a_change_that_no_binding_covers_any_more_needs_nobody(bound_to_nowhere, how):
    shop, path = bound_to_nowhere, f"/clusters/{bound_to_nowhere.cluster}"
    operation = shop.run(shop.scale(3), reflect=False)
    assert not_in_repo(shop) == [operation["id"]]
    if how == "narrowed":
        shop.bind(namespaces=["elsewhere"])
    else:
        assert shop.admin.delete(f"{path}/binding").status_code < 300
    if how == "removed":
        assert shop.admin.delete(path).status_code < 300
    assert shop.admin.get("/operations?show=not_in_repo").json["items"] == []
    assert "No longer compared" in card(shop, operation, "admin")[0]


@pytest.mark.long
def test_a_retry_warns_that_the_cluster_has_moved_on_and_drift_keeps_the_difference(drift, bound):
    operation = bound.run(bound.scale(5), reflect=False)
    retry = bound.settled(created(bound.act(operation, "retry")))
    bound.patch_by_hand({"spec": {"replicas": 8}})
    assert bound.approve(retry).status_code == 409
    retry = bound.replan(retry)
    assert note_codes(retry) == ["moved_on"]
    assert "has since gone to 8" in card(bound, retry)[0]
    bound.finish(retry)
    assert [(each["repo"], each["live"]) for item in drift.get()["items"] for each in item["values"]] == [(5, 8)]
    words, links = card(bound, operation)
    assert (state(bound.get(operation)), f"/operations/{retry['id']}" in links) == (("reflected", "retried"), True)
    assert "stays as it is" not in words


@pytest.mark.long
def test_a_card_stops_saying_in_the_cluster_once_drift_finds_the_change_undone(drift, bound):
    bound.bind(delivery="proposal")
    operation = bound.run(bound.scale(3))
    assert "The change is in the cluster" in card(bound, operation)[0]
    bound.deploy(WEB)
    drift.read()
    words = card(bound, operation)[0]
    assert ("The change is in the cluster" in words, "back in its old state" in words) == (False, True)


def test_a_card_names_all_planners_all_reasons_and_an_override(shop):
    created(shop.admin.patch(f"/clusters/{shop.cluster}", json={"second_approver": True}))
    shop.portal.add_user("colleague", "operator")
    grant(shop.portal, shop.cluster, "colleague")
    plan = shop.plan(shop.scale(3), reason="The sale")
    assert "makes you one of its planners" in card(shop, plan, "colleague")[0]
    more = {"changes": [shop.colour("red")], "reason": "New colours"}
    plan = created(shop.portal.api("colleague").post(f"/operations/{plan['id']}/changes", json=more))
    done = created(shop.approve(plan, override_reason="Nobody is awake"))
    assert (done["planners"], done["override_reason"]) == (["operator", "colleague"], "Nobody is awake")
    words = card(shop, done, "support")[0]
    assert all(part in words for part in ("Operator, Colleague", "The sale; New colours", "Nobody is awake"))


def test_the_cluster_is_read_again_only_after_the_repos_lease_is_given_up(bound, monkeypatch):
    real, held = reread.live.read, []

    def read(*arguments):
        held.append(reflecting.lease_name(db.session.get_one(Repo, bound.repo_id)) in leases.live())
        return real(*arguments)

    applied = created(bound.approve(bound.plan(bound.scale(3))))
    monkeypatch.setattr(reread.live, "read", read)
    assert (state(bound.settled(applied)), set(held)) == (("reflected", None), {False})
