"""Kills that fall inside a step, that nobody hurries along, or that come again and again."""

import pytest

from app.platform.leases import MOST_DEATHS
from tests.support.demo import eventually
from tests.support.shop import state

# Only the first push waits.
HOOK = """#!/bin/sh
mkdir hooks/arrived 2>/dev/null || exit 0
for _ in $(seq 1200); do [ -e hooks/go ] && exit 0; sleep 0.1; done
"""


@pytest.mark.only_on("sqlite")
@pytest.mark.long
def test_the_push_of_a_killed_worker_may_land_while_its_successor_pushes(rig):
    hooks = rig.shop.repo.git_dir / "hooks"
    (hooks / "pre-receive.d" / "wait").write_text(HOOK)
    (hooks / "pre-receive.d" / "wait").chmod(0o755)
    plan, head = rig.plan(), rig.shop.repo.head()
    rig.approve(plan)
    eventually((hooks / "arrived").exists)
    rig.worker.kill()
    rig.steps.hold_at(lambda step: "commit-tree" in step.name)  # it has looked for the commit, and found none
    rig.start("worker")
    rig.let_leases_run_out()
    eventually(lambda: rig.steps.held)
    (hooks / "go").touch()
    eventually(lambda: rig.shop.repo.head() != head)
    rig.steps.release()
    assert state(rig.true_ending(plan)) == ("reflected", None)


@pytest.mark.long
@pytest.mark.parametrize("step_name", ["wrote settings", "git push"])
def test_after_every_host_is_lost_new_ones_finish_the_work_unaided(rig, step_name):
    plan = rig.plan()
    rig.steps.hold_at(lambda step: step.name.startswith(step_name))
    rig.approve(plan)
    eventually(lambda: rig.steps.held)
    for host in rig.hosts:
        host.replace()
    assert state(rig.true_ending(plan)) == ("reflected", None)


@pytest.mark.long
def test_an_operation_that_kills_every_worker_is_given_up(rig):
    plan = rig.plan()
    for death in range(MOST_DEATHS):
        rig.steps.hold_at(lambda step: "fast-import" in step.name)
        rig.let_leases_run_out() if death else rig.approve(plan)
        eventually(lambda: rig.steps.held)
        rig.worker.replace()
    rig.let_leases_run_out()
    assert "died each time" in rig.true_ending(plan)["reflection"]["message"]


@pytest.mark.only_on("postgresql")
@pytest.mark.long
def test_while_the_database_is_away_pages_and_the_api_say_so(portal, postgres):
    pages, api = portal.pages("operator"), portal.api("operator")
    with postgres.stopped():
        replies = [pages.get("/operations"), portal.pages().get("/login"), api.get("/operations")]
    assert [(reply.status_code, "does not answer" in reply.text) for reply in replies] == [(503, True)] * 3
    assert pages.get("/operations").status_code == 200
