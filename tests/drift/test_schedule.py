"""When reads run, and that none stays "running"."""

from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.drift import schedule
from app.drift.models import DriftRead
from app.platform import db, leases, queue
from tests.support.clusters import add_cluster, created
from tests.support.drift import Drift


@pytest.fixture
def drift(bound_to_nowhere):
    """Its reads fail quickly, which serves as well to show that they ran."""
    return Drift(bound_to_nowhere)


def tick(drift):
    queue.enqueue_now(schedule.JOB, background=True)
    drift.shop.portal.work()
    return drift.get()["status"]


def tamper(**columns):
    db.session.execute(update(DriftRead).values(columns))
    db.session.commit()


def test_a_cluster_is_read_once_its_interval_has_passed_unless_that_is_switched_off(drift, portal):
    assert tick(drift) == "never"
    tamper(ended_at=db.now() - timedelta(minutes=16))
    for off in ({"drift_interval_minutes": 0}, {"drift_interval_minutes": 15, "gitops_licensed": False}):
        portal.configure(**off)
        assert tick(drift) == "never"
    assert drift.shop.api.post(drift.path).status_code == 403
    portal.configure(gitops_licensed=True)
    assert tick(drift) == "failed"


def test_a_read_whose_ring_was_lost_still_runs_and_a_killed_one_fails(drift):
    assert created(drift.shop.api.post(drift.path))["status"] == "running"
    queue.redis().flushdb()
    assert tick(drift) == "failed"
    tamper(started_at=db.now(), problem=None)
    with leases.held(schedule.LEASE):
        assert tick(drift) == "running"
    assert (tick(drift), "did not finish" in drift.get()["error"]) == ("failed", True)
    tamper(asked_at=db.now() - timedelta(hours=1), problem=None)  # and no worker came
    assert drift.get()["status"] == "failed"


def test_a_job_reads_one_cluster_in_the_background_and_those_asked_for_come_first(drift, portal):
    shop = drift.shop
    other = add_cluster(portal, shop.kube.kubeconfig, "other")
    assert shop.admin.post(f"/clusters/{other}/drift").status_code == 409
    created(shop.admin.put(f"/clusters/{other}/binding", json={"repo": shop.repo_id}))
    created(shop.admin.post(f"/clusters/{other}/drift"))
    tamper(ended_at=db.now() - timedelta(hours=1))
    schedule.read_next()
    assert db.session.scalars(select(DriftRead.cluster_id).where(DriftRead.problem.is_not(None))).all() == [other]
    assert [len(each) for each in queue.queues()] == [0, 2]


def test_asking_during_a_read_brings_another(drift, monkeypatch):
    reads = []

    def read(cluster, *_):
        reads.append(cluster.id)
        if len(reads) == 1:
            schedule.ask(cluster)

    monkeypatch.setattr("app.drift.reading.read", read)
    drift.read()
    assert len(reads) == 2
