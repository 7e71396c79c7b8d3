from app.platform.db import now
from tests.support.clusters import created
from tests.support.shop import state


def test_after_three_seconds_apply_now_is_offered_and_outlasts_the_repo_half(bound):
    asked = created(bound.ask(bound.scale(3)))
    assert (asked["status"], asked["digest"], asked["apply_now_digest"]) == ("planning", None, None)
    bound.tamper(asked, apply_now_from=now())
    digest = bound.get(asked)["apply_now_digest"]
    planned = bound.settled(asked)
    assert planned["apply_now_digest"] == digest != planned["digest"]
    done = bound.finish(planned | {"digest": digest})
    assert (state(done), done["reflection"]["diff"]) == (("write_failed", "not_planned"), "")
    assert (bound.replicas(), len(bound.repo.commits())) == (3, 1)
    assert state(bound.finish(bound.settled(created(bound.act(done, "retry"))))) == ("reflected", None)


def test_a_failed_repo_half_offers_it_at_once_and_a_replan_ends_it(bound_to_nowhere):
    shop = bound_to_nowhere
    plan = shop.plan(shop.scale(3))
    assert state(plan) == ("write_failed", "unreachable")
    again = shop.replan(plan)
    assert shop.approve(plan, digest=plan["apply_now_digest"]).status_code == 409
    assert shop.approve(again, digest=again["apply_now_digest"]).json["status"] == "done"


def test_a_retry_is_refused_once_a_later_operation_changed_the_field(bound_to_nowhere):
    shop = bound_to_nowhere
    first = shop.run(shop.update({"spec": {"replicas": 3, "minReadySeconds": 5}}), reflect=False)
    shop.run(shop.scale(4), reflect=False)
    assert shop.act(first, "retry").status_code == 409
    assert state(shop.get(first)) == ("write_failed", "superseded")
