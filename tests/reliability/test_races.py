"""Two people act at the same moment, on two web hosts."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, text

from app.operations.models import Operation
from app.platform.db import engine
from tests.support.demo import eventually
from tests.support.shop import state

pytestmark = pytest.mark.postgresql


@pytest.fixture
def people(rig):
    return rig.web.api(rig.shop.api.token), rig.start("web").api(rig.shop.admin.token)


def at_once(*calls):
    start = threading.Barrier(len(calls))
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: (start.wait(), call())[1], calls))


def approving(api, plan):
    return lambda: api.post(f"/operations/{plan['id']}/approve", json={"digest": plan["digest"]})


def replanning(api, plan):
    return lambda: api.patch(f"/operations/{plan['id']}", json={})


def race_for_a_card(rig, people, second):
    plan = rig.plan()
    rig.steps.hold_at(lambda step: False)
    replies = at_once(approving(people[0], plan), second(people[1], plan))
    assert sorted(reply.status_code for reply in replies) == [200, 409]
    assert max(replies, key=lambda reply: reply.status_code).json()["detail"]
    was_approved = second is approving or replies[0].ok
    assert rig.true_ending(plan)["status"] == ("done" if was_approved else "planned")
    assert sum(step.name.startswith("wrote") for step in rig.steps.seen) == 2 * was_approved


def race_for_a_name(people, number):
    user = {"username": f"twin{number}", "name": "Twin", "email": "twin@example.com", "role": "support"}
    replies = at_once(*[lambda: people[1].post("/users", json=user | {"password": "long-enough-for-a-test"})] * 2)
    assert sorted(reply.status_code for reply in replies) in ([201, 409], [201, 422])


@pytest.mark.long
def test_of_two_who_act_at_once_one_wins_and_the_other_is_told(rig, people):
    race_for_a_card(rig, people, approving)
    race_for_a_card(rig, people, replanning)
    race_for_a_name(people, 0)


@pytest.mark.long
def test_many_races_for_one_card(rig, people):
    for number in range(25):
        race_for_a_card(rig, people, approving)
        race_for_a_card(rig, people, replanning)
        race_for_a_name(people, number)


@pytest.mark.only_on("postgresql")
@pytest.mark.long
def test_of_two_who_replan_at_once_one_wins_and_the_other_is_told(rig, people):
    plan = rig.plan()
    rig.steps.hold_at(lambda step: False)
    with engine().begin() as connection, ThreadPoolExecutor(2) as pool:
        connection.execute(select(Operation.id).filter_by(id=plan["id"]).with_for_update())  # both must have read it
        replies = [pool.submit(replanning(api, plan)) for api in people]
        eventually(lambda: _waiting_for_a_lock() == 2)
        connection.commit()
    assert sorted(reply.result().status_code for reply in replies) == [200, 409]
    assert rig.at_rest(plan)["digest"] not in (None, plan["digest"])


def _waiting_for_a_lock():
    with engine().connect() as connection:
        return connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))


@pytest.mark.only_on("sqlite")
def test_a_replan_between_the_check_and_the_claim_ends_the_approval(rig):
    plan = rig.plan()
    rig.steps.hold_at(lambda step: "_take" in step.name)
    reply = rig.approve(plan)
    eventually(lambda: rig.steps.held)
    assert rig.shop.api.patch(f"/operations/{plan['id']}", json={"reflect": False}).status_code == 200
    rig.steps.release()
    assert reply.result() == 409
    assert state(rig.true_ending(plan)) == ("not_applicable", "off_by_operator")
    assert rig.shop.replicas() == 2
