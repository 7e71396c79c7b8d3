"""The repo moves between planning and the commit, under rows that were to commit nothing."""

import pytest

from app.adapters.git import GitError, Mirror
from app.operations.commit.reflecting import RETRY_AFTER
from app.operations.plan import forecast
from tests.support.clusters import created
from tests.support.shop import SETTINGS, WEB, note_codes, state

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


@pytest.mark.long
def test_a_deletion_of_an_object_declared_meanwhile_can_be_planned_again(bound, recolour):
    applied = created(bound.approve(bound.plan(bound.delete("ConfigMap", "loose"))))
    bound.repo.commit({"apps/loose.yaml": LOOSE})  # any earlier, and the plan would go stale
    done = bound.settled(applied)
    assert state(done) == MOVED
    assert state(retried(bound, done)) == ("reflected", None)
    assert "apps/loose.yaml" not in bound.repo.paths()


def test_an_object_declared_meanwhile_holds_back_the_rest_of_its_plan(bound, recolour):
    plan = bound.plan(bound.scale(3), recolour)
    head = bound.repo.commit({"apps/loose.yaml": LOOSE})
    done = bound.finish(plan)
    assert (state(done), reasons(done), bound.repo.commits()[0].id) == (MOVED, ["repo_moved"] * 2, head)


@pytest.mark.parametrize("with_an_edit", [False, True])
@pytest.mark.long
def test_an_object_declared_meanwhile_with_the_new_value_is_in_the_repo(bound, recolour, with_an_edit):
    plan = bound.plan(recolour, *[bound.scale(3)] * with_an_edit)
    bound.repo.commit({"apps/loose.yaml": LOOSE.replace("blue", "red")})
    assert state(bound.finish(plan)) == ("reflected", None if with_an_edit else "already_in_repo")
    assert ("replicas: 3" in bound.repo.read("apps/web.yaml")) == with_an_edit


@pytest.mark.parametrize(("replicas", "reason"), [(3, "already_in_repo"), (7, "repo_moved")])
@pytest.mark.long
def test_a_plan_that_is_held_back_checks_what_the_repo_had_already(bound, replicas, reason):
    anchored = SETTINGS.replace("blue", "&shade blue\n  trim: *shade")
    bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", "replicas: 3"), "apps/settings.yaml": anchored})
    plan = bound.plan(bound.scale(3), bound.colour("red"))
    assert reasons(plan) == ["already_in_repo", "anchor"]
    bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", f"replicas: {replicas}") + "# a remark\n"})
    done = bound.finish(plan)
    assert (state(done)[0], reasons(done)) == ("write_failed", [reason, "anchor"])


@pytest.mark.long
def test_a_repo_that_cannot_be_read_after_the_apply_is_not_no_counterpart(bound, recolour, gitea):
    plan = bound.plan(bound.delete("ConfigMap", "loose"))
    with gitea.stopped():
        done = bound.finish(plan)
        for _ in RETRY_AFTER:
            bound.make_due(done)
            bound.sweep()
    done = bound.get(done)
    assert (state(done), reasons(done)) == (("write_failed", "unreachable"), ["unreachable"])
    assert bound.settled(created(bound.act(done, "retry")))["status"] == "invalid"
    assert state(bound.get(done)) == ("no_counterpart", "not_declared")
    assert bound.act(done, "retry").status_code == 409


def test_an_undeclared_row_does_not_stop_an_edit_with_a_side_effect(bound, recolour):
    stamping = "resources: [web.yaml]\nlabels:\n  - pairs: {team: shop}\n"
    bound.repo.commit({"apps/kustomization.yaml": stamping, "apps/settings.yaml": None})
    plan = bound.plan(bound.create("ConfigMap", "extra"), recolour)
    assert "side_effect" in note_codes(plan)
    done = bound.finish(plan)
    assert (reasons(done), "apps/extra.yaml" in bound.repo.paths()) == ([None, "not_declared"], True)


@pytest.mark.long
def test_a_refused_push_leaves_undeclared_rows_as_they_were_seen(bound, recolour, monkeypatch):
    bound.deploy(LOOSE.replace("loose", "gone"))
    plans = [bound.plan(bound.delete("ConfigMap", "gone")), bound.plan(bound.scale(3), recolour)]
    approved = [created(bound.approve(plan)) for plan in plans]
    bound.repo.commit({"apps/gone.yaml": LOOSE.replace("loose", "gone")})

    def refuse(*_):
        raise GitError("key_read_only")

    monkeypatch.setattr(Mirror, "push", refuse)
    assert [reasons(bound.settled(each)) for each in approved] == [["repo_moved"], ["key_read_only", "not_declared"]]


@pytest.mark.long
def test_a_push_whose_answer_is_lost_keeps_what_was_seen_before_it(bound, recolour, monkeypatch):
    plan, push = bound.plan(bound.scale(3), recolour), Mirror.push
    bound.repo.commit({"apps/loose.yaml": LOOSE.replace("blue", "red")})

    def lose_the_answer(*arguments):
        push(*arguments)
        raise GitError("unreachable.timeout", server="gitea")

    monkeypatch.setattr(Mirror, "push", lose_the_answer)
    bound.make_due(bound.finish(plan))
    bound.sweep()
    assert state(bound.get(plan)) == ("reflected", None)


@pytest.mark.long
def test_beside_an_open_proposal_the_tracked_branch_is_read_too(bound, recolour):
    bound.bind(delivery="proposal")
    bound.run(bound.scale(3))
    applied = created(bound.approve(bound.plan(bound.scale(4), bound.delete("ConfigMap", "loose"))))
    bound.repo.commit({"apps/loose.yaml": LOOSE})
    assert reasons(bound.settled(applied)) == ["repo_moved"] * 2


def test_a_plan_does_not_build_on_an_operation_that_only_looks(bound, recolour):
    bound.repo.commit({"apps/settings.yaml": SETTINGS.replace("blue", "&shade blue\n  trim: *shade")})
    held_back = created(bound.approve(bound.plan(bound.scale(3), bound.colour("red"), recolour)))
    assert held_back["status"] == "reflecting"
    plan = created(bound.ask(bound.scale(5)))
    forecast.make(plan["id"])
    assert "-  replicas: 2" in bound.get(plan)["reflection"]["diff"]
