from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr
from redis import Redis
from sqlalchemy import create_engine
from sqlalchemy.orm import Session

from app.monitoring import workers
from app.operations.models import Apply, RepoWrite
from app.platform import db, queue
from tests.support.notices import add_notices

TOKEN = {"Authorization": "Bearer for-prometheus"}


@pytest.fixture
def scrape(portal):
    """Gives a function from a metric's name and labels to its value."""
    portal.configure(metrics_token=SecretStr("for-prometheus"))

    def read():
        families = text_string_to_metric_families(portal.pages().get("/metrics", headers=TOKEN).text)
        samples = [sample for family in families for sample in family.samples]
        return lambda name, **labels: next((s.value for s in samples if (s.name, s.labels) == (name, labels)), None)

    return read


def test_without_its_database_the_portal_is_alive_but_not_ready(portal, tmp_path):
    assert portal.pages().get("/readyz").status_code == 200

    for path, status in {"/healthz": 200, "/readyz": 503}.items():
        db.session.registry.set(Session(create_engine(f"sqlite:///{tmp_path}/gone/yeke.db")))
        assert portal.pages().get(path).status_code == status


def test_without_redis_the_portal_stays_ready_and_the_metrics_tell(portal, scrape, tmp_path, monkeypatch):
    assert scrape()("yeke_queue_up") == 1
    with monkeypatch.context() as patch:
        patch.setattr(queue, "redis", lambda: Redis.from_url(f"unix://{tmp_path}/gone.sock"))

        assert portal.pages().get("/readyz").status_code == 200
        assert scrape()("yeke_queue_up") == 0


def test_metrics_open_only_to_their_token(portal):
    assert portal.pages().get("/metrics", headers=TOKEN).status_code == 404
    portal.configure(metrics_token=SecretStr("for-prometheus"))

    assert portal.pages("admin").get("/metrics").status_code == 401
    assert (
        portal.pages()
        .get("/metrics", headers={"Authorization": "Bearer yanlış".encode().decode("latin-1")})
        .status_code
        == 401
    )
    assert portal.pages().get("/metrics", headers=TOKEN).status_code == 200


def test_operations_and_their_outcomes_are_counted(bound_to_nowhere, scrape):
    shop, here = bound_to_nowhere, {"cluster": "production"}
    shop.run(shop.scale(3), shop.colour("red"), reflect=False)
    waiting = shop.run(shop.create("ConfigMap", "late"), reflect=False)
    shop.ask(shop.scale(5))
    shop.tamper(waiting, status="reflecting", finished_at=None)
    shop.tamper(waiting, Apply, approved_at=db.now() - timedelta(hours=1))

    value = scrape()

    assert [value("yeke_operations", **here, status=each) for each in ("done", "planning", "stale")] == [1, 1, None]
    assert value("yeke_changes_not_in_repo", **here) == 2
    assert value("yeke_reflections_total", **here, state="not_applicable", reason="off_by_operator") == 2
    assert value("yeke_audit_events_total", action="operation.planned") == 3
    assert value("yeke_reflection_wait_seconds") >= 3600
    assert (value("yeke_queued_jobs"), value("yeke_open_proposals", **here)) == (1, None)
    shop.tamper(waiting, RepoWrite, state="proposed")
    assert scrape()("yeke_open_proposals", **here) == 1


def test_drift_is_counted_once_it_has_been_read(bound, drift, scrape):
    bound.patch_by_hand({"spec": {"replicas": 9}})
    assert scrape()("yeke_drift_items", cluster="production") is None

    drift.read()

    assert scrape()("yeke_drift_items", cluster="production") == 1
    assert scrape()("yeke_drift_age_seconds", cluster="production") > 0


def test_a_silent_worker_is_no_longer_counted(scrape):
    workers.note_alive(queue.redis())
    queue.redis().zadd("yeke:workers", {"killed:1": queue.redis().time()[0] - 11})

    assert scrape()("yeke_workers") == 1


def test_waiting_notices_are_counted(portal, scrape):
    portal.configure(webhook_url=SecretStr("http://127.0.0.1:1"))
    add_notices()
    db.session.commit()

    assert scrape()("yeke_webhook_notices", state="waiting") == 1
