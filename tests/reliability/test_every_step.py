"""A fault between any two steps from the approval to the recorded push. See `steps` for what counts as one."""

import collections
import itertools
import random

import pytest

from tests.reliability import faults
from tests.support.demo import eventually
from tests.support.shop import state

ON_EITHER = [faults.kill, faults.terminate, faults.stall, faults.fill_disk]
ON_ONE = [faults.flush_redis, faults.stop_redis, faults.stop_gitea, faults.stop_api_server, faults.stop_postgresql]
MAY_COST_THE_COMMIT = [faults.stop_gitea, faults.fill_disk]  # if it outlasts the retries, and the card says so
STEPS = 20  # at least


def strike(rig, fault, number, servers):
    """Returns how the operation ended, or None if it has fewer steps."""
    plan, counter = rig.plan(), itertools.count()
    rig.steps.hold_at(lambda step: next(counter) == number)
    reply = rig.approve(plan)
    eventually(lambda: rig.steps.held or (reply.done() and not rig.is_busy(plan)), timeout=120)
    if step := rig.steps.held:
        fault(rig, step, plan, servers)
    rig.steps.hold_nothing()
    assert reply.result() in (200, 409, 503, None)
    ended = rig.true_ending(plan)
    print(f"{fault.__name__} after step {number}, {step and step.name}: {ended['status']} {state(ended)}")
    if ended["status"] == "done" and fault not in MAY_COST_THE_COMMIT:
        assert state(ended) == ("reflected", None)
    if fault in (faults.terminate, faults.flush_redis, faults.stop_redis, faults.stop_gitea):
        assert ended["status"] == "done"
    approvals = [event for event in rig.shop.trail(plan) if event["action"] == "operation.approved"]
    assert len(approvals) == (ended["status"] != "planned")
    return step and (ended["status"] if ended["status"] != "done" else state(ended)[0])


def assert_no_commit_came_twice(rig):
    messages = [commit.message for commit in rig.shop.repo.commits()]
    assert len(messages) == len(set(messages))


def strike_some(rig, request, counts):
    rng = random.Random(request.node.name)
    for fault, count in counts.items():
        for number in rng.sample(range(STEPS), count):
            assert strike(rig, fault, number, request.getfixturevalue)
    assert_no_commit_came_twice(rig)


def strike_all(rig, request, fault):
    endings = (strike(rig, fault, number, request.getfixturevalue) for number in itertools.count())
    counted = collections.Counter(itertools.takewhile(bool, endings))
    print(f"FIGURE {request.node.name}: {counted.total()} steps, {dict(counted)}")
    assert counted.total() >= STEPS
    assert_no_commit_came_twice(rig)


@pytest.mark.only_on("sqlite")
@pytest.mark.long
def test_faults_at_some_steps_on_one_host(rig, request):
    once = [faults.flush_redis, faults.stop_gitea, faults.stop_api_server]
    strike_some(rig, request, {faults.kill: 2, faults.fill_disk: 2} | dict.fromkeys(once, 1))


@pytest.mark.only_on("postgresql")
@pytest.mark.long
def test_faults_at_some_steps_on_several_hosts(rig, request):
    once = [faults.terminate, faults.stall, faults.stop_redis, faults.stop_postgresql]
    strike_some(rig, request, {faults.kill: 4} | dict.fromkeys(once, 1))


@pytest.mark.long
@pytest.mark.parametrize("fault", ON_EITHER)
def test_a_process_that_fails_at_any_step_leaves_a_true_state(rig, request, fault):
    strike_all(rig, request, fault)


@pytest.mark.long
@pytest.mark.only_on("postgresql")
@pytest.mark.parametrize("fault", ON_ONE)
def test_a_server_that_fails_at_any_step_leaves_a_true_state(rig, request, fault):
    strike_all(rig, request, fault)
