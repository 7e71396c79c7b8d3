from datetime import timedelta

import pytest

from app.adapters.git import GitError, Mirror
from app.operations import live
from app.platform.queue import redis
from tests.support.clusters import created
from tests.support.shop import WEB, state


class Crash(BaseException):
    """Nothing in the product catches it, so it leaves what a killed process would."""


def crash_around(monkeypatch, owner, name, *, after):
    real = getattr(owner, name)

    def crashing(*arguments):
        monkeypatch.setattr(owner, name, real)
        if after:
            real(*arguments)
        raise Crash

    monkeypatch.setattr(owner, name, crashing)


def test_if_one_change_fails_the_card_says_which_were_applied_and_nothing_is_committed(bound):
    plan = bound.plan(bound.scale(3), bound.colour("red"), bound.create("ConfigMap", "extra"))
    bound.patch_by_hand({"immutable": True}, "ConfigMap", "settings")
    failed = bound.finish(plan)
    assert (failed["status"], state(failed)) == ("apply_failed", ("write_failed", "partial_apply"))
    assert [change["result"] for change in failed["changes"]] == ["applied", "not_applied", "not_applied"]
    assert (bound.replicas(), len(bound.repo.commits())) == (3, 1)


def test_a_failed_apply_that_changed_no_field_has_nothing_to_revert(shop):
    plan = shop.plan(shop.scale(2), shop.colour("red"))
    shop.patch_by_hand({"immutable": True}, "ConfigMap", "settings")
    assert shop.act(shop.finish(plan), "revert").status_code == 409


@pytest.mark.parametrize(
    ("written", "by_hand", "status", "result"),
    [
        (True, None, "done", "applied"),
        (False, None, "apply_failed", "not_applied"),
        (True, 9, "apply_failed", "unknown"),
    ],
)
def test_after_a_crash_the_cluster_is_read_and_never_written_again(shop, monkeypatch, written, by_hand, status, result):
    plan = shop.plan(shop.scale(3))
    crash_around(monkeypatch, live, "write", after=written)
    with pytest.raises(Crash):
        shop.approve(plan)
    if by_hand:
        shop.patch_by_hand({"spec": {"replicas": by_hand}})
    generation = shop.live()["metadata"]["generation"]
    shop.sweep()
    recovered = shop.get(plan)
    assert (recovered["status"], recovered["changes"][0]["result"]) == (status, result)
    assert shop.live()["metadata"]["generation"] == generation


@pytest.mark.parametrize("pushed", [True, False])
@pytest.mark.long
def test_a_crash_around_the_push_ends_in_one_commit(bound, monkeypatch, pushed):
    applied = created(bound.approve(bound.plan(bound.scale(3))))
    crash_around(monkeypatch, Mirror, "push", after=pushed)
    with pytest.raises(Crash):
        bound.portal.work()
    bound.sweep()
    done = bound.get(applied)
    assert (state(done), done["reflection"]["commit"]) == (("reflected", None), bound.repo.head())
    assert len(bound.repo.commits()) == 2


def test_a_lost_race_is_run_again_and_a_lost_reply_commits_once(bound, monkeypatch):
    real, calls = Mirror.push, []

    def push(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            bound.repo.commit({"apps/web.yaml": WEB + "# by a rival\n"})
        real(*arguments)
        raise GitError("unreachable.timeout", server="gitea")

    monkeypatch.setattr(Mirror, "push", push)
    waiting = bound.run(bound.scale(3))
    bound.make_due(waiting)
    bound.sweep()
    assert (state(bound.get(waiting)), len(calls), bound.repo.branches()) == (("reflected", None), 2, ["main"])
    assert bound.repo.read("apps/web.yaml") == WEB.replace("replicas: 2", "replicas: 3") + "# by a rival\n"


def test_jobs_that_redis_lost_are_rung_again(bound, monkeypatch):
    monkeypatch.setattr("app.operations.recovery.sweeper.GRACE", timedelta())
    asked = created(bound.ask(bound.scale(3)))
    redis().flushdb()
    bound.sweep()
    created(bound.approve(bound.get(asked)))
    redis().flushdb()
    bound.sweep()
    assert state(bound.get(asked)) == ("reflected", None)
