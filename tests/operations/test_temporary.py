from datetime import datetime, timedelta

import pytest
from sqlalchemy import select

from app.operations import durations, temporary
from app.operations.models import TimeLimit
from app.operations.recovery import retention
from app.platform import db, outbox
from tests.support.clusters import created
from tests.support.portal import html, text
from tests.support.shop import WEB, state

FOR = {"for": "4h"}


def run_out(shop, operation):
    shop.tamper(operation, TimeLimit, ends_at=db.now())
    for _ in range(2):  # as two workers would
        temporary.enqueue_expired()
    shop.portal.work()
    revert = shop.get(operation)["temporary"]["revert"]
    return revert and shop.get({"id": revert})


def listed(shop):
    return [each["id"] for each in shop.api.get("/operations?show=temporary").json["items"]]


def notices():
    return [each.data for each in db.session.scalars(select(outbox.Notice).filter_by(event="operation.time_up"))]


@pytest.fixture(autouse=True)
def destination(portal):
    receiver = {"name": "on call", "format": "slack", "url": "http://127.0.0.1:1/", "events": ["operation.time_up"]}
    db.session.add(outbox.Destination(**receiver))
    db.session.commit()


def test_it_is_committed_as_usual_and_its_revert_is_planned_once_but_waits_for_a_person(bound):
    done = bound.run(bound.scale(5), **FOR)
    lasts = datetime.fromisoformat(done["temporary"]["until"]) - datetime.fromisoformat(done["approved_at"])
    assert (state(done), round(lasts / timedelta(hours=1))) == (("reflected", None), 4)
    assert "Temporary: for 4h" in bound.repo.commits()[0].message
    temporary.enqueue_expired()
    assert bound.settled(done)["temporary"]["revert"] is None
    assert "Runs out in 4 hours" in html(bound.portal.pages("operator").get("/")).select_one("#temporary").text

    revert = run_out(bound, done)
    assert (revert["status"], revert["origin"], bound.replicas()) == ("planned", done["id"], 5)
    assert [(each["planner"], each["operation"]) for each in notices()] == [("operator", done["id"])]
    assert created(bound.act(done, "revert"))["id"] == revert["id"]
    assert len(bound.api.get("/operations").json["items"]) == 2
    assert bound.trail(revert)[0]["actor"] != "operator"
    bound.finish(revert)
    assert (bound.replicas(), bound.repo.read("apps/web.yaml"), listed(bound)) == (2, WEB, [])


def test_the_time_is_part_of_what_is_approved(shop):
    plan, pages = shop.plan(shop.scale(3)), shop.portal.pages("operator")
    pages.post(f"/operations/{plan['id']}/replan", data={"box": "for", "for": "1h30m"})
    assert shop.approve(plan).status_code == 409
    assert shop.replan(plan, reason="Kept")["temporary"] == {"seconds": 5400, "until": None, "revert": None}
    chosen = html(shop.portal.pages("support").get(f"/operations/{plan['id']}")).select_one("#lasting [selected]")
    assert (chosen.text, shop.replan(plan, **{"for": None})["temporary"]) == ("For 1h30m", None)


def test_extending_and_making_permanent_discard_the_planned_revert(shop):
    done, pages = shop.run(shop.scale(3), **FOR), shop.portal.pages("operator")
    first = run_out(shop, done)
    assert "since the time of a temporary change is up" in text(pages.get(f"/operations/{first['id']}"))
    assert created(shop.api.put(f"/operations/{done['id']}/temporary", json=FOR))["temporary"]["revert"] is None
    second = run_out(shop, done)
    pages.post(f"/operations/{done['id']}/time-limit", data={"permanent": "true"})
    assert [shop.get(each)["status"] for each in (first, second)] == ["discarded"] * 2
    assert (shop.get(done)["temporary"], listed(shop), len(notices())) == (None, [], 2)
    assert shop.api.delete(f"/operations/{done['id']}/temporary").status_code == 409


def test_a_revert_that_cannot_be_planned_is_announced_and_its_values_are_kept(shop):
    done, later = shop.run(shop.scale(3), **FOR), shop.run(shop.scale(4))
    assert (run_out(shop, done), listed(shop)) == (None, [done["id"]])
    assert [each["message"] for each in notices()] == ["Yeke could not plan the revert."]
    shop.finish(created(shop.act(later, "revert")))
    shop.tamper(done, finished_at=db.now() - timedelta(days=40))
    retention.clear_old()
    shop.finish(created(shop.act(done, "revert")))
    assert (shop.replicas(), listed(shop)) == (2, [])


def test_where_a_second_person_approves_a_planner_cannot_keep_the_change_alone(shop):
    done = shop.run(shop.scale(3), **FOR)
    created(shop.admin.patch(f"/clusters/{shop.cluster}", json={"second_approver": True}))
    path = f"/operations/{done['id']}/temporary"
    assert [shop.api.put(path, json=FOR).status_code, shop.api.delete(path).status_code] == [403, 403]
    created(shop.api.put(path, json=FOR | {"override_reason": "Nobody is awake"}))
    assert shop.trail(done)[-1]["action"] == "operation.second_approver_overridden"
    created(shop.admin.delete(path))


def test_what_could_not_be_reverted_cannot_be_temporary(shop):
    done = shop.run(shop.create("Secret", "db", stringData={"password": "hunter2"}), **FOR)
    assert shop.api.put(f"/operations/{done['id']}/temporary", json={"for": "2d"}).status_code == 422
    assert shop.plan(shop.delete("Secret", "db"), **FOR)["status"] == "invalid"
    for typed in ("4", "0h", "-1h", "31d", "1.5h", "soon", "", "9" * 50 + "d"):
        assert "such as 90m" in shop.ask(shop.scale(3), **{"for": typed}).json["errors"]["for"]
    assert [durations.to_text(durations.to_seconds(each)) for each in ("90m", "1D 12h")] == ["1h30m", "1d12h"]


def test_a_removed_clusters_change_is_neither_listed_nor_announced(shop):
    done = shop.run(shop.scale(3), **FOR)
    assert shop.admin.delete(f"/clusters/{shop.cluster}").status_code < 300
    assert (run_out(shop, done), notices()) == (None, [])
    assert not html(shop.portal.pages("admin").get("/")).select("#temporary")
