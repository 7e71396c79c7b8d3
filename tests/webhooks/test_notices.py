"""What operations announce, and that the receiver can never hold one up."""

import json

import pytest
from pydantic import SecretStr

from app.demo.network import free_port
from app.platform import db
from app.platform.outbox import Notice
from jobs import webhooks
from tests.support.clusters import created, grant
from tests.support.endpoint import endpoint
from tests.support.shop import SETTINGS, WEB, state


@pytest.fixture
def received(portal):
    """Delivers what is due, and gives every body so far."""

    def bodies():
        webhooks.deliver_due()
        return [json.loads(request.body) for request in receiver.requests]

    with endpoint(lambda _request: (200, "")) as receiver:
        portal.configure(webhook_url=SecretStr(receiver.url), public_url="https://tools.example.com/yeke")
        yield bodies


def test_a_card_is_announced_once_it_can_be_approved_and_a_reflected_change_is_no_news(bound, received):
    asked = bound.ask(bound.scale(3)).json
    assert received() == []

    bound.finish(bound.replan(bound.settled(asked), reason="the sale"))

    (notice,) = received()
    title = f"Scale Deployment {bound.namespace}/web to 3"
    assert notice["type"] == "operation.awaiting_approval"
    assert notice["data"] == {
        "text": f"Planned by operator, awaits approval: {title} on production.",
        "url": f"https://tools.example.com/yeke/operations/{asked['id']}",
        "operation": asked["id"],
        "cluster": "production",
        "title": title,
    }
    assert bound.portal.pages("support").get(f"/operations/{asked['id']}").status_code == 200


@pytest.mark.long
def test_a_destination_hears_of_the_apply_the_undoing_the_merge_and_the_commit(bound, drift):
    events = ["operation.applied", "operation.undone", "operation.merged", "operation.reflected"]
    with endpoint(lambda _request: (200, "")) as receiver:
        destination = {"name": "bot", "url": receiver.url, "format": "json", "secret": "s" * 32, "events": events}
        created(bound.admin.post("/destinations", json=destination))
        direct = created(bound.approve(bound.plan(bound.colour("red"))))
        bound.deploy(SETTINGS)
        bound.settled(direct)
        bound.bind(delivery="proposal")
        proposed = bound.run(bound.scale(3))
        bound.deploy(WEB)
        drift.read()
        bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", "replicas: 3")})
        bound.sweep()
        webhooks.deliver_due()

    heard = [json.loads(request.body) for request in receiver.requests]
    for operation, expected in ((direct, set(events) - {"operation.merged"}), (proposed, events)):
        assert sorted(each["type"] for each in heard if each["data"]["operation"] == operation["id"]) == sorted(
            expected
        )
    assert bound.repo.branches() == ["main"]


def test_a_change_that_stays_out_of_the_repo_is_announced_with_its_reason(bound_to_nowhere, received):
    operation = bound_to_nowhere.run(bound_to_nowhere.scale(3), reflect=False)

    awaiting, missing = received()
    assert (awaiting["type"], missing["type"]) == ("operation.awaiting_approval", "operation.not_in_repo")
    assert (missing["data"]["state"], missing["data"]["reason"]) == ("not_applicable", "off_by_operator")
    assert missing["data"]["message"] == operation["reflection"]["message"]


def test_neither_a_refused_plan_nor_a_change_without_a_repo_counts_as_missing(shop, received):
    assert shop.plan(shop.scale(-1))["status"] == "invalid"
    assert received() == []

    assert state(shop.run(shop.scale(3))) == ("not_applicable", "unbound")
    assert [notice["type"] for notice in received()] == ["operation.awaiting_approval"]


def test_drift_is_announced_when_it_first_appears_unless_a_card_explains_it(bound, drift, received):
    def announced():
        assert drift.read()["status"] == "done"
        return [notice["data"] for notice in received() if notice["type"] == "drift.found"]

    elsewhere = {"name": "blog", "format": "slack", "url": "http://127.0.0.1:1", "namespaces": ["blog"]}
    blog = bound.portal.api("admin").post("/destinations", json=elsewhere).json["id"]
    bound.run(bound.scale(3), reflect=False)
    bound.patch_by_hand({"data": {"colour": "red"}}, "ConfigMap", "settings")
    (first,) = announced()
    assert (first["count"], first["objects"]) == (1, [f"ConfigMap {bound.namespace}/settings"])
    assert bound.portal.pages("support").get(first["url"].partition("/yeke")[2]).status_code == 200
    assert announced() == [first]

    bound.patch_by_hand({"spec": {"paused": True}})
    assert announced()[1]["text"] == f"New drift on production: Deployment {bound.namespace}/web."
    assert not db.session.query(Notice).filter_by(destination_id=blog).all()


def test_a_destination_for_some_namespaces_hears_only_of_the_objects_in_them(bound_to_nowhere):
    shop, other = bound_to_nowhere, f"{bound_to_nowhere.namespace}-other"
    shop.kube.create_namespace(other)
    grant(shop.portal, shop.cluster)
    payroll = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "payroll", "namespace": other}}
    with endpoint(lambda _request: (200, "")) as receiver:
        for name, namespaces in {"own": [shop.namespace], "both": [shop.namespace, other], "blog": ["blog"]}.items():
            destination = {"name": name, "url": f"{receiver.url}/{name}", "format": "json", "secret": "s" * 32}
            created(shop.admin.post("/destinations", json=destination | {"namespaces": namespaces}))
        shop.run(shop.scale(3), {"verb": "create", "object": payroll}, reflect=False)
        webhooks.deliver_due()

    assert {(each.path, json.loads(each.body)["data"]["title"]) for each in receiver.requests} == {
        ("/own", f"Scale Deployment {shop.namespace}/web to 3"),
        ("/both", "Change Deployment web, ConfigMap payroll"),
    }
    assert {each.path for each in receiver.requests if "payroll" in str(each.body)} == {"/both"}


def test_a_secrets_value_is_not_announced(bound_to_nowhere, received):
    bound_to_nowhere.run(bound_to_nowhere.create("Secret", "login", stringData={"image": "hunter22"}), reflect=False)

    assert len(received()) == 2
    assert not any(value in json.dumps(received()) for value in ("hunter22", "aHVudGVyMjI"))


def test_a_receiver_that_is_down_blocks_no_operation(shop):
    shop.portal.configure(webhook_url=SecretStr(f"http://127.0.0.1:{free_port()}/secret-path"))
    operation = shop.plan(shop.scale(3))
    webhooks.deliver_due()

    assert (shop.finish(operation)["status"], shop.replicas()) == ("done", 3)
    notice = db.session.get(Notice, 1)
    assert (notice.problem, notice.due_at is not None) == ("ConnectionError", True)
