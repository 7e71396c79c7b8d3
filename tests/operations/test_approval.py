from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from app.platform.db import now
from tests.support.clusters import created
from tests.support.shop import state


def test_approving_at_once_from_many_places_applies_once(shop):
    plan, generation = shop.plan(shop.scale(3)), shop.live()["metadata"]["generation"]
    clients = [shop.portal.api("admin") for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda api: shop.approve(plan, api).status_code, clients))
    assert sorted(replies) == [200, 409, 409, 409]
    assert shop.live()["metadata"]["generation"] == generation + 1
    actions = [event["action"] for event in shop.trail(plan)]
    assert actions == ["operation.planned", "operation.approved", "operation.applied", "operation.reflection"]
    assert shop.api.patch(f"/operations/{plan['id']}", json={}).status_code == 409


def test_a_replanned_or_discarded_card_cannot_be_approved_by_its_old_digest(shop):
    plan = shop.plan(shop.scale(3))
    again = shop.replan(plan)
    assert shop.approve(plan).status_code == 409
    assert shop.act(again, "discard").json["status"] == "discarded"
    assert shop.approve(again).status_code == 409
    assert shop.replicas() == 2


def test_approval_checks_the_grants_again(shop):
    plan = shop.plan(shop.scale(3))
    shop.admin.delete(f"/users/{shop.portal.user('operator').id}/grants/{shop.grant}")
    assert (shop.approve(plan).status_code, shop.replicas()) == (403, 2)


@pytest.mark.parametrize(
    "event",
    [
        lambda shop, plan: shop.tamper(plan, planned_at=now() - timedelta(hours=25)),
        lambda shop, plan: shop.bind(delivery="proposal"),
        lambda shop, plan: shop.admin.patch(f"/repos/{shop.repo_id}", json={"branch": "other"}),
        lambda shop, plan: shop.admin.patch(
            f"/clusters/{shop.cluster}", json={"kubeconfig": shop.kube.kubeconfig + " "}
        ),
    ],
    ids=["a day's age", "binding", "repo", "credential"],
)
def test_a_plan_goes_stale(bound_to_nowhere, event):
    shop = bound_to_nowhere
    plan = shop.plan(shop.scale(3), reflect=False)
    event(shop, plan)
    assert shop.approve(plan).status_code == 409
    assert (shop.get(plan)["status"], shop.replicas()) == ("stale", 2)
    assert shop.finish(shop.replan(plan))["status"] == "done"


def test_a_moved_field_stops_every_change_and_other_movement_stops_none(shop):
    plan = shop.plan(shop.colour("red"), shop.scale(3))
    shop.patch_by_hand({"spec": {"replicas": 5}})
    assert shop.approve(plan).status_code == 409
    assert (shop.get(plan)["status"], shop.live("ConfigMap", "settings")["data"]) == ("stale", {"colour": "blue"})
    assert (shop.get(plan)["digest"], shop.get(plan)["approved_by"]) == (None, None)
    again = shop.replan(plan)
    shop.patch_by_hand({"spec": {"minReadySeconds": 7}})
    assert shop.finish(again)["status"] == "done"
    assert (shop.replicas(), shop.live()["spec"]["minReadySeconds"]) == (3, 7)


def test_a_deletion_spares_a_later_namesake(shop):
    plan = shop.plan(shop.delete("ConfigMap", "settings"))
    shop.run(shop.delete("ConfigMap", "settings"))
    shop.run(shop.create("ConfigMap", "settings"))
    assert shop.approve(plan).status_code == 409
    assert shop.live("ConfigMap", "settings")


def test_a_second_approver_is_nobody_who_planned_or_replanned(shop):
    created(shop.admin.patch(f"/clusters/{shop.cluster}", json={"second_approver": True}))
    plan = shop.plan(shop.scale(3))
    assert shop.approve(plan).status_code == 403
    assert shop.approve(plan, shop.admin).status_code == 200
    plan = created(shop.admin.patch(f"/operations/{shop.plan(shop.scale(4))['id']}", json={}))
    assert shop.approve(plan, shop.admin, override_reason="  ").status_code == 403
    assert shop.approve(plan, shop.admin, override_reason="Nobody else is awake").status_code == 200
    (override,) = [event for event in shop.trail(plan) if event["action"] == "operation.second_approver_overridden"]
    assert (override["actor"], override["details"]) == ("admin", {"reason": "Nobody else is awake"})


def test_with_impersonation_the_clusters_own_rules_judge_planner_and_approver(shop):
    rbac = "rbac.authorization.k8s.io"
    subjects, role = (
        [{"kind": "User", "name": "operator"}],
        {"apiGroup": rbac, "kind": "ClusterRole", "name": "cluster-admin"},
    )
    created(shop.admin.patch(f"/clusters/{shop.cluster}", json={"impersonate": True}))
    assert "does not allow" in shop.plan(shop.scale(3))["error"]
    shop.deploy(
        {
            "apiVersion": f"{rbac}/v1",
            "kind": "RoleBinding",
            "metadata": {"name": "operator"},
            "subjects": subjects,
            "roleRef": role,
        }
    )
    refused = shop.approve(shop.plan(shop.scale(3)), shop.admin).json
    assert (refused["status"], state(refused), shop.replicas()) == ("apply_failed", ("not_applicable", "unbound"), 2)
    assert shop.finish(shop.replan(refused))["status"] == "done"
