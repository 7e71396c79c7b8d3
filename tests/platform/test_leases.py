import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, update

from app.platform import db, leases
from app.platform.leases import Lease

pytestmark = [pytest.mark.postgresql, pytest.mark.usefixtures("portal")]


def holder_dies(ago=timedelta()):
    db.session.execute(update(Lease).values(holder="dead", until=db.now() - ago))
    db.session.commit()


@pytest.mark.parametrize("run_out", [False, True])
def test_of_many_who_ask_at_once_one_holds_it(run_out):
    with ExitStack() as stack, ThreadPoolExecutor(12) as pool:
        if run_out:
            stack.enter_context(leases.held("work"))
            holder_dies()
        assert sum(map(bool, pool.map(lambda _: stack.enter_context(leases.held("work")), range(12)))) == 1
    assert leases.live() == set()


def test_deaths_are_counted_until_a_holder_finishes():
    for deaths in range(3):
        with leases.held("work") as held:
            assert held.deaths == deaths
            holder_dies()
    with leases.held("work") as held:
        assert held.deaths == 3
    with leases.held("work") as held:
        assert held.deaths == 0


def test_a_living_holder_renews_it(monkeypatch):
    monkeypatch.setattr(leases, "TERM", timedelta(seconds=0.2))
    with leases.held("work"):
        first = db.session.scalar(select(Lease.until))
        while db.session.scalar(select(Lease.until)) == first:
            assert db.now() < first + timedelta(seconds=30)
            time.sleep(0.02)


def test_only_leases_that_ran_out_long_ago_are_forgotten():
    with leases.held("old"):
        holder_dies(ago=timedelta(days=2))
    with leases.held("young"):
        leases.forget_old()
        assert db.session.scalars(select(Lease.name)).all() == ["young"]


@pytest.mark.only_on("postgresql")
def test_a_host_whose_clock_is_an_hour_ahead_takes_no_living_lease(monkeypatch):
    class Ahead(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(hours=1)

    with leases.held("work"):
        monkeypatch.setattr(db, "_clock_error", timedelta())
        monkeypatch.setattr(db, "datetime", Ahead)
        db.session.remove()
        db.engine().dispose()
        with leases.held("work") as held:
            assert not held
    assert abs(db.now() - datetime.now(UTC)) < timedelta(seconds=30)
