from threading import Semaphore, Timer

import pytest

from app.operations import waiting
from app.operations.plan import forecast
from tests.support.clusters import created, grant
from tests.support.shop import note_codes, state


def test_planning_changes_nothing_and_shows_only_what_was_asked(shop):
    version = shop.live("ConfigMap", "settings")["metadata"]["resourceVersion"]
    plan = shop.plan(shop.colour("red"), shop.delete("Deployment", "web"), shop.create("ConfigMap", "extra"))
    assert (plan["status"], state(plan), plan["reflection"]["forecast"]) == (
        "planned",
        ("not_applicable", "unbound"),
        True,
    )
    lines = [line for line in plan["changes"][0]["diff"].splitlines()[2:] if line[0] in "+-"]
    assert lines == ["-  colour: blue", "+  colour: red"]
    assert shop.live("ConfigMap", "settings")["metadata"]["resourceVersion"] == version
    assert (shop.replicas(), shop.live("ConfigMap", "extra")) == (2, None)


def test_what_the_server_refuses_gets_its_message_and_no_digest(shop):
    for change, words in [
        (shop.update({"spec": {"replicaz": 3}}), 'unknown field "spec.replicaz"'),
        (shop.scale(-1), "greater than or equal to 0"),
        (shop.update({"spec": {"replicas": 3}}, name="nobody"), "The cluster has no Deployment"),
        (shop.create("ConfigMap", "settings"), "already"),
        (shop.scale(2), "changes nothing"),
    ]:
        plan = shop.plan(change)
        assert (plan["status"], plan["digest"]) == ("invalid", None)
        assert words in plan["error"]
        assert shop.approve(plan, digest="0" * 64).status_code == 409


def test_a_malformed_request_is_refused_and_not_stored(shop):
    for changes in [
        [],
        [shop.update([{"op": "remove", "path": "/nothing"}], patch_type="json")],
        [shop.update({"metadata": {"name": "other"}})],
        [shop.update({"spec": {}}, kind="Deploymint")],
        [shop.scale(3) | {"namespace": None}],
        [shop.scale(3) | {"name": "../web"}],
        [shop.scale(3), shop.delete("Deployment", "web")],
        [{"verb": "create", "object": {"kind": "ConfigMap"}}],
    ]:
        reply = shop.ask(*changes)
        assert (reply.status_code, reply.mimetype) == (422, "application/problem+json"), changes
    assert shop.api.get("/operations").json["items"] == []


def test_changes_to_one_object_are_gathered_into_one_and_can_be_taken_out(shop):
    first = shop.plan(shop.scale(3))
    image = [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "shop/web:1.5"}]
    more = {"changes": [shop.update(image, patch_type="json"), shop.colour("red")]}
    plan = created(shop.api.post(f"/operations/{first['id']}/changes", json=more))
    assert [change["fields"] for change in plan["changes"]] == [
        ["spec.replicas", "spec.template.spec.containers[web].image"],
        ["data.colour"],
    ]
    assert shop.approve(first).status_code == 409
    shop.finish(created(shop.api.delete(f"/operations/{plan['id']}/changes/{plan['changes'][1]['id']}")))
    assert (shop.replicas(), shop.live("ConfigMap", "settings")["data"]) == (3, {"colour": "blue"})


def test_a_namespace_and_an_object_in_it_can_be_created_together(shop):
    name = f"{shop.namespace}-new"
    inside = shop.create("ConfigMap", "first")
    inside["object"]["metadata"]["namespace"] = name
    assert shop.run(shop.create("Namespace", name), inside)["status"] == "done"
    doomed = shop.plan(shop.delete("Namespace", name))
    assert "ConfigMap (1)" in doomed["reflection"]["notes"][0]["message"]


def test_the_card_warns_of_an_autoscaler(shop):
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": 9}
    shop.deploy(
        {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"}, "spec": spec}
    )
    assert note_codes(shop.plan(shop.scale(3))) == ["autoscaled"]
    assert note_codes(shop.plan(shop.colour("red"))) == []


def test_an_unreachable_cluster_gives_a_sentence(shop):
    nowhere = shop.kube.kubeconfig.replace(shop.kube.url, "https://127.0.0.1:1")
    created(shop.admin.patch(f"/clusters/{shop.cluster}", json={"kubeconfig": nowhere}))
    plan = shop.plan(shop.scale(3), shop.colour("red"))
    assert plan["status"] == "invalid"
    assert "could not connect to the cluster" in plan["error"]

    # Nobody could tell that this kind is cluster-scoped, so a grant for the stated namespace let it in.
    misplaced = shop.plan(shop.update({"metadata": {"labels": {"a": "b"}}}, "Namespace", shop.namespace))
    created(shop.admin.patch(f"/clusters/{shop.cluster}", json={"kubeconfig": shop.kube.kubeconfig}))
    assert (shop.replan(plan)["status"], shop.replan(misplaced)["status"]) == ("planned", "invalid")


@pytest.mark.parametrize(("namespaces", "status"), [(["elsewhere"], 403), (None, 201)])
def test_grants_decide_who_may_plan_and_read(shop, namespaces, status):
    theirs = shop.plan(shop.scale(3))
    shop.portal.add_user("narrow", "operator")
    grant(shop.portal, shop.cluster, "narrow", namespaces=namespaces)
    shop.api = shop.portal.api("narrow")
    sees = status == 201
    assert bool(shop.api.get("/operations").json["items"]) is sees
    assert bool(shop.api.get(f"/audit?operation={theirs['id']}").json["items"]) is sees
    assert shop.api.get(f"/operations/{theirs['id']}").status_code == (200 if sees else 403)
    assert shop.ask(shop.scale(4)).status_code == status
    assert shop.ask(shop.delete("Namespace", shop.namespace)).status_code == 403


@pytest.mark.long
def test_one_repo_takes_only_some_of_a_workers_threads_and_its_other_plans_follow(bound):
    room = forecast._room[bound.repo_id]
    assert all(room.acquire(blocking=False) for _ in range(forecast.AT_ONCE))  # as plans at a silent remote would
    try:
        turned_away = [bound.plan(bound.scale(count)) for count in (3, 4)]
    finally:
        room.release(forecast.AT_ONCE)
    assert [each["status"] for each in turned_away] == ["planning"] * 2
    bound.plan(bound.scale(5))
    assert [bound.get(each)["status"] for each in turned_away] == ["planned"] * 2


def test_a_script_can_wait_for_the_repo_half_in_one_request(bound, monkeypatch):
    path = f"/operations/{created(bound.ask(bound.scale(3)))['id']}"
    assert bound.api.get(f"{path}?wait=1").json["status"] == "planning"
    assert bound.api.get(f"{path}?wait=31").status_code == 422
    with monkeypatch.context() as crowded:
        crowded.setattr(waiting, "_room", Semaphore(0))
        crowded.setattr(waiting, "_is_busy", lambda _: pytest.fail("it waited without room"))
        assert bound.api.get(f"{path}?wait=30").json["status"] == "planning"

    worker = Timer(0.3, bound.portal.work)
    worker.start()
    plan = bound.api.get(f"{path}?wait=30").json
    worker.join()
    assert (plan["status"], plan["reflection"]["files"]) == ("planned", ["apps/web.yaml"])
