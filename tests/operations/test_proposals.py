import pytest

from tests.support.shop import WEB, note_codes, state

PROPOSED, MERGED = ("write_failed", "proposed"), ("reflected", "merged")
SUPERSEDED = ("write_failed", "superseded")


def scaled(replicas):
    return WEB.replace("replicas: 2", f"replicas: {replicas}")


def test_a_protected_branch_gets_a_proposal_and_its_squash_counts_as_merged(bound):
    bound.repo.protect()
    done = bound.run(bound.scale(3))
    branch = done["reflection"]["branch"]
    assert (state(done), bound.repo.read("apps/web.yaml"), bound.repo.read("apps/web.yaml", branch)) == (
        PROPOSED,
        WEB,
        scaled(3),
    )
    assert "can undo it until someone merges" in done["reflection"]["message"]
    assert done["reflection"]["pull_request_url"].endswith(f"/compare/main...{branch}")  # no provider was stated
    assert note_codes(bound.plan(bound.colour("red"))) == ["last_push_refused"]
    bound.sweep()
    assert [each["id"] for each in bound.api.get("/operations?show=proposed").json["items"]] == [done["id"]]

    bound.repo.unprotect()
    head = bound.repo.commit({"apps/web.yaml": scaled(3)}, "A squash of the proposal")
    bound.sweep()
    merged = bound.get(done)
    assert (state(merged), merged["reflection"]["branch"], merged["reflection"]["commit"]) == (MERGED, "main", head)


@pytest.mark.long
def test_a_later_plan_builds_on_the_open_proposal_and_both_are_merged_together(bound):
    bound.bind(delivery="proposal")
    plan = bound.plan(bound.scale(3))
    assert (state(plan), plan["reflection"]["forecast"]) == (PROPOSED, True)
    first = bound.finish(plan)
    plan = bound.plan(bound.scale(4))
    assert (note_codes(plan), "-  replicas: 3" in plan["reflection"]["diff"]) == (["open_proposal"], True)
    second, apart = bound.finish(plan), bound.run(bound.colour("red"))
    assert first["reflection"]["branch"] == second["reflection"]["branch"] != apart["reflection"]["branch"]
    assert bound.repo.read("apps/web.yaml", first["reflection"]["branch"]) == scaled(4)

    bound.repo.commit({"apps/web.yaml": scaled(4)})
    bound.repo.call("DELETE", f"/branches/{apart['reflection']['branch']}")
    bound.sweep()
    assert [state(bound.get(each)) for each in (first, second, apart)] == [
        SUPERSEDED,  # main never had 3
        MERGED,
        ("write_failed", "proposal_closed"),
    ]


@pytest.mark.long
def test_going_back_to_the_tracked_value_corrects_the_open_proposal_and_is_no_merge(bound):
    bound.bind(delivery="proposal")
    first, back = bound.run(bound.scale(3)), bound.run(bound.scale(2))
    assert bound.repo.read("apps/web.yaml", first["reflection"]["branch"]) == WEB
    bound.sweep()
    assert [state(bound.get(each)) for each in (first, back)] == [
        ("write_failed", "superseded"),
        ("reflected", "already_in_repo"),
    ]


@pytest.mark.long
def test_neither_another_value_nor_a_binding_that_looks_away_is_a_merge(bound):
    bound.bind(delivery="proposal")
    done, deleted = bound.run(bound.scale(3)), bound.run(bound.delete("ConfigMap", "settings"))
    bound.bind(delivery="proposal", path="apps/other")
    bound.sweep()
    assert state(bound.get(deleted)) == ("write_failed", "binding_changed")
    bound.bind(delivery="proposal")
    bound.repo.commit({"apps/web.yaml": scaled(9)})
    bound.sweep()
    assert state(bound.get(done)) == PROPOSED
