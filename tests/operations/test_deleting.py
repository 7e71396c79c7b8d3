"""A deletion takes away what its card showed, or nothing."""

import pytest

from app.operations import live
from tests.support.clusters import config_map, created
from tests.support.shop import SETTINGS, WEB, state

NEEDS_SETTINGS = WEB + "          envFrom:\n            - configMapRef: {name: settings}\n"


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    """A busy machine must not look like a slow remote."""
    for name in ("REMOTE_PATIENCE", "RENDER_PATIENCE"):
        monkeypatch.setattr(f"app.operations.apply.deletions.{name}", 60)


def assert_stale(shop, plan, words):
    reply = shop.approve(plan)
    assert (reply.status_code, shop.settled(plan)["status"]) == (409, "stale")
    assert words in reply.json["detail"]


@pytest.mark.parametrize("patch", [{"data": {"added": "since"}}, {"metadata": {"labels": {"keep": "me"}}}])
@pytest.mark.long
def test_it_goes_stale_when_the_object_changes(bound, patch):
    plan = bound.plan(bound.delete("ConfigMap", "settings"))
    bound.patch_by_hand(patch, "ConfigMap", "settings")
    changed = bound.live("ConfigMap", "settings")

    assert_stale(bound, plan, "has changed in the cluster")

    assert (bound.live("ConfigMap", "settings"), bound.repo.read("apps/settings.yaml")) == (changed, SETTINGS)
    done = bound.finish(bound.replan(plan))
    bound.finish(bound.settled(created(bound.act(done, "revert"))))
    back = bound.live("ConfigMap", "settings")
    assert (back["data"], back["metadata"].get("labels")) == (changed["data"], changed["metadata"].get("labels"))


def test_a_secrets_new_value_counts_though_the_card_masks_it(shop):
    shop.run(shop.create("Secret", "key", stringData={"token": "first"}))
    plan = shop.plan(shop.delete("Secret", "key"))
    shop.patch_by_hand({"stringData": {"token": "second"}}, "Secret", "key")

    assert_stale(shop, plan, "has changed in the cluster")


def test_a_change_just_before_the_write_is_not_deleted(shop, monkeypatch):
    plan, real = shop.plan(shop.delete("ConfigMap", "settings")), live.write

    def after_a_rival(*arguments):
        shop.patch_by_hand({"data": {"added": "since"}}, "ConfigMap", "settings")
        return real(*arguments)

    monkeypatch.setattr(live, "write", after_a_rival)

    assert_stale(shop, plan, "has changed in the cluster")
    assert shop.live("ConfigMap", "settings")["data"]["added"] == "since"


def test_a_namespace_that_has_gained_an_object_stays(shop):
    name = f"{shop.namespace}-old"
    shop.kube.create_namespace(name)
    plan = shop.plan({"verb": "delete", "apiVersion": "v1", "kind": "Namespace", "name": name})
    shop.deploy(config_map("precious", name))

    assert_stale(shop, plan, "What would be deleted with")
    assert shop.kube.get("v1", "ConfigMap", "precious", name)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"apps/settings.yaml": SETTINGS + "  added: since\n"}, "declaration of ConfigMap"),
        ({"apps/settings.yaml": SETTINGS + "  # Billing reads this too.\n"}, "affects this deletion"),
        ({"apps/web.yaml": NEEDS_SETTINGS}, "affects this deletion"),
    ],
    ids=["key", "comment", "referrer"],
)
@pytest.mark.long
def test_it_goes_stale_when_the_repo_changes_what_the_card_showed(bound, files, words):
    plan = bound.plan(bound.delete("ConfigMap", "settings"))
    head = bound.repo.commit(files)

    assert_stale(bound, plan, words)

    assert (bool(bound.live("ConfigMap", "settings")), bound.repo.head()) == (True, head)
    assert state(bound.finish(bound.replan(plan))) == ("reflected", None)


def test_it_goes_stale_when_the_object_has_been_declared(bound):
    bound.deploy(config_map("loose"))
    plan = bound.plan(bound.delete("ConfigMap", "loose"))
    bound.repo.commit({"apps/loose.yaml": SETTINGS.replace("settings", "loose")})

    assert_stale(bound, plan, "declaration of ConfigMap")


def test_status_and_other_commits_are_no_obstacle(bound):
    plan = bound.plan(bound.delete("Deployment", "web"))
    path = bound.kube.path("apps/v1", "Deployment", "web", bound.namespace) + "/status"
    as_patch = {"Content-Type": "application/merge-patch+json"}
    bound.kube.api.call("PATCH", path, {"status": {"collisionCount": 7}}, headers=as_patch)
    bound.repo.commit({"apps/settings.yaml": SETTINGS + "  added: since\n"})

    assert (state(bound.finish(plan)), bound.live()) == (("reflected", None), None)


def test_a_remote_that_is_away_does_not_stop_the_apply(bound, gitea):
    plan = bound.plan(bound.delete("ConfigMap", "settings"))

    with gitea.stopped():
        created(bound.approve(plan))

    assert bound.live("ConfigMap", "settings") is None
