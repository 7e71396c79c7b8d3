import subprocess

import pytest

from app.adapters import ssh
from app.queue import queues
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


def test_ticking_replans(bound):
    off = bound.plan(bound.scale(3), reflect=False)
    on = bound.replan(off, reflect=True)
    assert (on["reflection"]["files"], on["reflect_origin"]) == (["apps/web.yaml"], "operator")
    assert bound.approve(off).status_code == 409
