import base64
from datetime import timedelta

import pytest
from sqlalchemy import select

from app.operations.models import PlannedChange
from app.operations.recovery import retention
from app.platform import db
from tests.support.clusters import created
from tests.support.portal import text
from tests.support.shop import state

SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\nstringData:\n  password: hunter2\n"


def aged(shop, days, *operations):
    then = db.now() - timedelta(days=days, minutes=1)
    for operation in operations:
        shop.tamper(operation, planned_at=then, **({"finished_at": then} if operation["approved_at"] else {}))
    db.session.remove()
    retention.clear_old()
    db.session.remove()


def held():
    columns = (PlannedChange.requests, PlannedChange.before, PlannedChange.after, PlannedChange.expected)
    return str([tuple(row) for row in db.session.execute(select(*columns))])


@pytest.mark.postgresql
@pytest.mark.long
def test_old_objects_go_unless_the_repo_still_lacks_the_change_and_the_card_still_opens(bound):
    reflected, missing = bound.run(bound.scale(3)), bound.run(bound.colour("red"), reflect=False)
    aged(bound, 29, reflected, missing)
    assert "shop/web" in held()
    aged(bound, 30, reflected, missing)
    assert "shop/web" not in held()
    assert bound.get(reflected)["changes"] == reflected["changes"]
    assert "replicas: 3" in text(bound.portal.pages("operator").get(f"/operations/{reflected['id']}"))
    assert "no longer holds" in bound.act(reflected, "revert").json["detail"]
    assert state(bound.finish(bound.settled(created(bound.act(missing, "retry"))))) == ("reflected", None)


def test_secret_values_go_after_a_day_whatever_became_of_the_plan(bound):
    bound.repo.commit({"apps/login.yaml": SECRET})
    bound.deploy(SECRET)
    change = bound.update({"stringData": {"password": "hunter3"}}, "Secret", "login")
    never_approved, updated = bound.plan(change), bound.run(change)
    deleted = bound.run(bound.delete("Secret", "login"), reflect=False)
    values = ["hunter3", *(base64.b64encode(value).decode() for value in (b"hunter2", b"hunter3"))]
    assert all(value in held() for value in values)
    aged(bound, 1, never_approved, updated, deleted)
    assert not any(value in held() for value in values)
    assert (bound.get(never_approved)["status"], bound.act(updated, "revert").status_code) == ("discarded", 409)
    assert state(bound.finish(bound.settled(created(bound.act(deleted, "retry"))))) == ("reflected", None)
    assert "apps/login.yaml" not in bound.repo.paths()
