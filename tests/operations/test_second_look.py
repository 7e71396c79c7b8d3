"""The repo moves between planning and approval, under rows that were to commit nothing."""

import pytest

from app.db import now
from app.operations.reflecting import RETRY_AFTER
from tests.support.clusters import created
from tests.support.shop import SETTINGS, WEB, state

LOOSE = SETTINGS.replace("settings", "loose")
MOVED = ("write_failed", "repo_moved")


@pytest.fixture
def recolour(bound):
    """A change to an object that the repo does not declare."""
    bound.deploy(LOOSE)
    return bound.update({"data": {"colour": "red"}}, "ConfigMap", "loose")


def reasons(operation):
    return [row["reason"] for row in operation["reflection"]["objects"]]


def retried(shop, operation):
    return shop.finish(shop.settled(created(shop.act(operation, "retry"))))


def test_no_counterpart_stands_if_the_repo_moved_elsewhere(bound, recolour):
    plan = bound.plan(recolour)
    head = bound.repo.commit({"apps/web.yaml": WEB + "# a remark\n"})
    done = bound.finish(plan)
    assert (state(done), done["reflection"]["commit"]) == (("no_counterpart", "not_declared"), None)
    assert bound.repo.commits()[0].id == head


def test_an_update_of_an_object_declared_meanwhile_can_be_planned_again(bound, recolour):
    plan = bound.plan(recolour)
    bound.repo.commit({"apps/loose.yaml": LOOSE})
    done = bound.finish(plan)
    assert (state(done), bound.repo.read("apps/loose.yaml")) == (MOVED, LOOSE)
    assert state(retried(bound, done)) == ("reflected", None)
    assert bound.repo.read("apps/loose.yaml") == LOOSE.replace("blue", "red")


def test_a_deletion_of_an_object_declared_meanwhile_can_be_planned_again(bound, recolour):
    plan = bound.plan(bound.delete("ConfigMap", "loose"))
    bound.repo.commit({"apps/loose.yaml": LOOSE})
    done = bound.finish(plan)
    assert state(done) == MOVED
    assert state(retried(bound, done)) == ("reflected", None)
    assert "apps/loose.yaml" not in bound.repo.paths()


def test_an_object_declared_meanwhile_holds_back_the_rest_of_its_plan(bound, recolour):
    plan = bound.plan(bound.scale(3), recolour)
    head = bound.repo.commit({"apps/loose.yaml": LOOSE})
    done = bound.finish(plan)
    assert (state(done), reasons(done), bound.repo.commits()[0].id) == (MOVED, ["repo_moved"] * 2, head)


@pytest.mark.parametrize("with_an_edit", [False, True])
def test_an_object_declared_meanwhile_with_the_new_value_is_in_the_repo(bound, recolour, with_an_edit):
    plan = bound.plan(recolour, *[bound.scale(3)] * with_an_edit)
    bound.repo.commit({"apps/loose.yaml": LOOSE.replace("blue", "red")})
    assert state(bound.finish(plan)) == ("reflected", None if with_an_edit else "already_in_repo")
    assert ("replicas: 3" in bound.repo.read("apps/web.yaml")) == with_an_edit


@pytest.mark.parametrize(("replicas", "reason"), [(3, "already_in_repo"), (7, "repo_moved")])
def test_a_plan_that_is_held_back_checks_what_the_repo_had_already(bound, replicas, reason):
    anchored = SETTINGS.replace("blue", "&shade blue\n  trim: *shade")
    bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", "replicas: 3"), "apps/settings.yaml": anchored})
    plan = bound.plan(bound.scale(3), bound.colour("red"))
    assert reasons(plan) == ["already_in_repo", "anchor"]
    bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", f"replicas: {replicas}") + "# a remark\n"})
    done = bound.finish(plan)
    assert (state(done)[0], reasons(done)) == ("write_failed", [reason, "anchor"])


def test_a_repo_that_cannot_be_read_after_the_apply_is_not_no_counterpart(bound, recolour, gitea):
    plan = bound.plan(bound.delete("ConfigMap", "loose"))
    with gitea.stopped():
        done = bound.finish(plan)
        for _ in RETRY_AFTER:
            bound.tamper(done, due_at=now())
            bound.sweep()
    done = bound.get(done)
    assert (state(done), reasons(done)) == (("write_failed", "unreachable"), ["unreachable"])
