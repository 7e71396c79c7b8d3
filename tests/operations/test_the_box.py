import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.adapters import ssh
from app.operations import service
from app.platform.queue import queues
from tests.support.clusters import created
from tests.support.demo import eventually
from tests.support.shop import state


@pytest.fixture
def shop_without_repo_work(bound_to_nowhere, monkeypatch):
    """Git and the renderers are programs, and only a job asks the model: none of these may be started."""

    def forbidden(*arguments, **_):
        pytest.fail(f"repo work was started: {arguments}")

    with monkeypatch.context() as patch:
        patch.setattr(subprocess.Popen, "__init__", forbidden)
        patch.setattr(ssh, "host_key", forbidden)
        for queue in queues():
            patch.setattr(queue, "enqueue", forbidden)
        yield bound_to_nowhere


def box_in_trail(shop, operation):
    details = [event["details"] for event in shop.trail(operation) if "reflect" in event["details"]]
    return {(each["reflect"], each["reflect_origin"]) for each in details}


def test_unticked_no_repo_work_happens(shop_without_repo_work):
    shop = shop_without_repo_work
    done = shop.run(shop.scale(3), reflect=False)
    assert (done["status"], state(done), shop.replicas()) == ("done", ("not_applicable", "off_by_operator"), 3)
    assert box_in_trail(shop, done) == {(False, "operator")}


def test_the_repos_default_is_told_from_the_operators_choice(shop_without_repo_work):
    shop = shop_without_repo_work
    created(shop.admin.patch(f"/repos/{shop.repo_id}", json={"reflect_by_default": False}))
    done = shop.run(shop.scale(3))
    assert state(done) == ("not_applicable", "off_by_repo_default")
    assert box_in_trail(shop, done) == {(False, "repo_default")}


def test_an_owned_object_has_no_box_and_names_its_owner(shop_without_repo_work):
    shop = shop_without_repo_work
    path = shop.kube.path("apps/v1", "ReplicaSet", namespace=shop.namespace)
    owned = eventually(lambda: shop.kube.api.call("GET", path)["items"])[0]["metadata"]["name"]
    done = shop.run(shop.update({"metadata": {"labels": {"seen": "yes"}}}, "ReplicaSet", owned), reflect=True)
    assert (state(done), done["reflect"]) == (("not_applicable", "controller_owned"), None)
    assert "Deployment web" in done["reflection"]["message"]


def test_outside_the_binding_or_the_licence_changes_still_apply(shop_without_repo_work):
    shop = shop_without_repo_work
    shop.bind(kinds=[])
    assert state(shop.run(shop.scale(3))) == ("not_applicable", "out_of_scope")
    shop.bind()
    shop.portal.configure(gitops_licensed=False)
    assert (state(shop.run(shop.scale(4))), shop.replicas()) == (("not_applicable", "unlicensed"), 4)


def test_updates_only_unticks_plans_that_create_or_delete_within_the_binding(bound_to_nowhere):
    shop = bound_to_nowhere
    created(shop.admin.patch(f"/repos/{shop.repo_id}", json={"reflect_by_default": "updates_only"}))
    plans = [[shop.scale(3)], [shop.scale(3), shop.delete("ConfigMap", "settings")]]
    assert [shop.ask(*changes).json["reflect"] for changes in plans] == [True, False]
    shop.bind(kinds=["Deployment"])
    assert shop.ask(*plans[1]).json["reflect"] is True


def test_the_repo_halfs_arrival_does_not_refuse_a_change_to_the_plan(bound_to_nowhere, monkeypatch):
    shop, real = bound_to_nowhere, service.require_write

    def as_the_repo_half_arrives(*arguments):
        with ThreadPoolExecutor(1) as worker:
            worker.submit(shop.portal.work).result()
        real(*arguments)

    plan = created(shop.ask(shop.scale(3)))
    path = f"/operations/{plan['id']}"
    monkeypatch.setattr(service, "require_write", as_the_repo_half_arrives)
    first, second = created(shop.api.post(f"{path}/changes", json={"changes": [shop.colour("red")]}))["changes"]
    assert created(shop.api.delete(f"{path}/changes/{first['id']}"))["changes"] == [second]
    assert state(created(shop.api.patch(path, json={"reflect": False}))) == ("not_applicable", "off_by_operator")
    created(shop.api.patch(path, json={"reflect": True}))
    assert created(shop.act(plan, "discard"))["status"] == "discarded"


def test_ticking_replans(bound):
    off = bound.plan(bound.scale(3), reflect=False)
    on = bound.replan(off, reflect=True)
    assert (on["reflection"]["files"], on["reflect_origin"]) == (["apps/web.yaml"], "operator")
    assert bound.approve(off).status_code == 409
