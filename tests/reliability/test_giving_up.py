"""Work that cannot be done ends, and takes no other work with it."""

from datetime import timedelta

import pytest

from app.adapters.git import GitError, LostRace, Mirror
from app.operations.commit import delivery, reflecting
from app.operations.models import Operation
from app.operations.plan import forecast
from app.platform import db, leases
from app.platform.leases import Lease
from app.platform.queue import redis
from app.repos import connection_test
from app.repos.models import Repo
from tests.support.clusters import created
from tests.support.shop import state


def left_by_the_dead(name):
    db.session.add(Lease(name=name, holder="dead", until=db.now(), deaths=leases.MOST_DEATHS - 1))
    db.session.commit()


def two_waiting(shop):
    plans = [shop.plan(shop.scale(3)), shop.plan(shop.colour("red"))]
    return [created(shop.approve(plan)) for plan in plans]


def test_a_forecast_that_keeps_killing_its_worker_fails_and_offers_apply_now(bound):
    asked = created(bound.ask(bound.scale(3)))
    left_by_the_dead(forecast.lease_name(asked["id"], db.session.get(Operation, asked["id"]).version))
    plan = bound.settled(asked)
    assert (plan["status"], state(plan)) == ("planned", ("write_failed", "render_failed"))
    assert "died each time" in plan["reflection"]["message"]
    assert plan["apply_now_digest"]


def kills_its_worker(shop, monkeypatch):
    left_by_the_dead(reflecting.lease_name(db.session.get(Repo, shop.repo_id)))


def meets_a_fault(shop, monkeypatch):
    real = delivery.redo
    monkeypatch.setattr(delivery, "redo", lambda op, *rest: 1 / 0 if op.changes[0].name == "web" else real(op, *rest))


def is_refused_by_a_hook(shop, monkeypatch):
    real = Mirror.push

    def push(mirror, sha, branch):
        if b"replicas: 3" in mirror.tree(sha).read("apps/web.yaml"):
            raise GitError("push_refused", words="no more than two", branch=branch, server="gitea")
        real(mirror, sha, branch)

    monkeypatch.setattr(Mirror, "push", push)


@pytest.mark.parametrize("trouble", [kills_its_worker, meets_a_fault, is_refused_by_a_hook])
@pytest.mark.long
def test_of_two_waiting_operations_only_the_one_in_trouble_is_given_up(bound, monkeypatch, trouble):
    first, second = two_waiting(bound)
    trouble(bound, monkeypatch)
    assert [state(bound.settled(each))[0] for each in (first, second)] == ["write_failed", "reflected"]
    assert bound.repo.changed_lines() == ["-  colour: blue", "+  colour: red"]


def test_lost_races_are_run_again_for_minutes_but_not_for_ever(bound, monkeypatch):
    monkeypatch.setattr(delivery, "RACES", 1)
    applied, races = created(bound.approve(bound.plan(bound.scale(3)))), []

    def push(*_):
        races.append("lost")
        if len(races) == 6:  # more than a fault gets
            monkeypatch.setattr(reflecting, "RACE_FOR", timedelta())
            monkeypatch.setattr(reflecting, "RETRY_AFTER", ())
        raise LostRace("push_refused.lost_race", branch="main")

    monkeypatch.setattr(Mirror, "push", push)
    assert state(bound.settled(applied)) == ("write_failed", "push_refused")
    assert len(races) == 6


@pytest.mark.postgresql
def test_a_connection_test_whose_job_was_lost_is_rung_again_and_runs_once(bound):
    created(bound.admin.post(f"/repos/{bound.repo_id}/test"))
    redis().flushdb()
    for _ in range(2):
        connection_test.ring_for_lost_tests()
    bound.portal.work()
    assert bound.admin.get(f"/repos/{bound.repo_id}").json["test"]["status"] == "passed"
    assert len(bound.admin.get("/audit?action=repo.tested").json["items"]) == 1
