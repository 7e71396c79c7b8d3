"""An operation that did not reach the branch is drift at once, until it is reflected, superseded or acknowledged."""

import pytest

from tests.support.clusters import created, trail
from tests.support.drift import choosing, listed
from tests.support.portal import text
from tests.support.shop import SETTINGS, WEB, state


def causes(report):
    return [(item["name"], item["fields"], item["operation"]) for item in report["items"]]


def test_it_shows_before_any_read_and_once_after_one(drift, bound):
    changes = bound.scale(3), bound.delete("ConfigMap", "settings"), bound.create("ConfigMap", "new")
    operation = bound.run(*changes, reflect=False)["id"]
    expected = [("new", [], operation), ("settings", [], operation), ("web", ["spec.replicas"], operation)]
    for status, report in (("never", drift.get()), ("done", drift.read())):
        assert (report["status"], causes(report)) == (status, expected)
        assert [item["situation"] for item in report["items"]] == ["undeclared", "missing", "differs"]
        assert [(value["repo"], value["live"]) for value in report["items"][2]["values"]] == [(2, 3)]


@pytest.mark.long
def test_it_shows_even_under_an_autoscaler_and_says_when_a_reconciler_undid_it(drift, bound, kubectl):
    bound.deploy(kubectl("autoscale", "deployment/web", "--max=5", "--dry-run=client", "-o", "yaml"))
    operation = bound.run(bound.scale(3), reflect=False)
    assert [item["undone"] for item in drift.read()["items"]] == [False]
    bound.deploy(WEB)
    assert [item["undone"] for item in drift.read()["items"]] == [True]
    assert "The operation had set: 3" in text(bound.portal.pages("support").get(drift.path))
    bound.finish(bound.settled(created(bound.act(operation, "retry"))))
    assert drift.get()["items"] == []


def test_a_proposal_and_a_change_without_counterpart_show_too(drift, bound):
    bound.deploy(SETTINGS.replace("settings", "loose"))
    loose = bound.run(bound.update({"data": {"colour": "red"}}, "ConfigMap", "loose"))
    bound.repo.protect()
    proposed = bound.run(bound.scale(3))
    assert (state(loose)[0], state(proposed)[1]) == ("no_counterpart", "proposed")
    expected = [("loose", ["data.colour"], loose["id"]), ("web", ["spec.replicas"], proposed["id"])]
    assert causes(drift.get()) == causes(drift.read()) == expected


@pytest.mark.long
def test_it_goes_at_the_next_read_once_someone_put_it_into_the_repo_by_hand(drift, bound):
    operation = bound.run(bound.scale(3), bound.colour("red"), reflect=False)["id"]
    bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", "replicas: 3")})
    assert causes(drift.read()) == [("settings", ["data.colour"], operation)]
    assert [event.operation for event in trail("drift.found_in_repo")] == [operation]
    bound.repo.commit({"apps/a-copy.yaml": SETTINGS.replace("blue", "red")})  # the other declaration still says blue
    assert causes(drift.read()) == [("settings", ["data.colour"], operation)]

    made = bound.run(bound.create("ConfigMap", "new", data={"colour": "red"}), reflect=False)["id"]
    for colour, expected in (("blue", [("new", [], made)]), ("red", [])):
        bound.repo.commit({"apps/new.yaml": SETTINGS.replace("settings", "new").replace("blue", colour)})
        assert causes(drift.read())[:-1] == expected
        assert bound.portal.pages("operator").get(drift.path).status_code == 200


def test_a_later_operation_takes_over_the_fields_that_it_changed(drift, bound):
    first = bound.run(bound.update({"spec": {"replicas": 3, "minReadySeconds": 5}}), reflect=False)["id"]
    drift.read()
    bound.run(bound.scale(4))
    assert causes(drift.get()) == causes(drift.read()) == [("web", ["spec.minReadySeconds"], first)]


def test_an_acknowledgement_takes_a_reason_and_holds_until_the_value_changes(drift, bound):
    operation = bound.run(bound.update({"spec": {"replicas": 3, "minReadySeconds": 5}}), reflect=False)
    (item,) = drift.get()["items"]
    assert drift.acknowledge(item, reason=" ").status_code == 422
    assert listed(created(drift.acknowledge(item | {"fields": ["spec.replicas"]}))) == {
        "Deployment web": {"spec.minReadySeconds"}
    }
    assert created(drift.acknowledge(*drift.read()["items"], reason="Load test"))["items"] == []
    assert drift.read()["items"] == []
    assert bound.admin.get("/operations?show=not_in_repo").json["items"] == []
    event = trail("drift.acknowledged")[-1]
    assert (event.actor, event.operation, event.details["reason"]) == ("operator", operation["id"], "Load test")
    bound.patch_by_hand({"spec": {"replicas": 4}})
    assert causes(drift.read()) == [("web", ["spec.replicas"], None)]
    assert drift.acknowledge(item).status_code == 409


def test_an_acknowledgement_shows_the_value_that_was_seen_and_can_be_withdrawn(drift, bound, portal):
    operation = bound.run(bound.scale(3), reflect=False)
    (seen,) = drift.read()["items"]
    bound.patch_by_hand({"spec": {"replicas": 9}})
    (item,) = drift.read()["items"]
    old_page = {"items": [choosing([seen])["items"][0] | {"shown": seen["shown"]}], "reason": "Sale"}
    assert bound.api.post(f"{drift.path}/acknowledge", json=old_page).status_code == 409

    (known,) = created(drift.acknowledge(item))["acknowledged"]
    assert (known["value"], trail("drift.acknowledged")[0].details["values"]) == (9, ["spec.replicas = 9"])
    said = text(portal.pages("support").get(drift.path))
    assert ("spec.replicas 9 Known" in said, "matches its repo" in said, "Withdraw" in said) == (True, False, False)

    path = f"{drift.path}/acknowledgements/{known['id']}"
    assert causes(created(bound.api.delete(path))) == [("web", ["spec.replicas"], operation["id"])]
    assert (bound.get(operation)["missing_from_repo"], bound.api.delete(path).status_code) == (True, 409)
    assert trail("drift.acknowledgement_withdrawn")[0].operation == operation["id"]


def test_an_acknowledged_undeclared_object_shows_again_when_a_person_changes_it(drift, bound, kubectl):
    kubectl("create", "configmap", "by-hand", "--from-literal=a=b")
    bound.run(bound.create("ConfigMap", "by-yeke", data={"a": "b"}), reflect=False)
    created(drift.acknowledge(*drift.read()["items"]))
    kubectl("annotate", "configmap/by-hand", "seen=yes", "--field-manager=some-controller")
    report = drift.read()
    assert (report["items"], len(report["acknowledged"])) == ([], 2)
    for name in ("by-hand", "by-yeke"):
        kubectl.patch(f"configmap/{name}", {"data": {"a": "c"}})
    for _ in range(2):
        assert set(listed(drift.read())) == {"ConfigMap by-hand", "ConfigMap by-yeke"}
