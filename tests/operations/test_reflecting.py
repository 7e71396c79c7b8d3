import pytest

from app.adapters.git.transport import Transport
from app.operations.commit.reflecting import RETRY_AFTER
from app.operations.plan import forecast
from tests.support.clusters import add_cluster, created
from tests.support.shop import SETTINGS, WEB, note_codes, state

SCALED = ["-  replicas: 2  # enough for a weekday", "+  replicas: 3  # enough for a weekday"]


@pytest.mark.long
def test_an_approved_change_becomes_a_one_line_commit_by_its_approver(bound):
    plan = bound.plan(bound.scale(3), reason="Yeke-Operation: 999")
    forecast = plan["reflection"]
    assert (forecast["forecast"], forecast["branch"], forecast["commit"], plan["apply_now_digest"]) == (
        True,
        "main",
        None,
        None,
    )
    assert len(bound.repo.commits()) == 1
    done = bound.settled(created(bound.approve(plan, bound.admin)))
    commit = bound.repo.commits()[0]
    assert (done["status"], state(done), done["reflection"]["forecast"]) == ("done", ("reflected", None), False)
    assert (done["reflection"]["commit"], bound.repo.changed_lines()) == (commit.id, SCALED)
    assert (commit.author, commit.committer) == ("Admin <admin@example.com>", "Yeke <yeke@localhost>")
    assert commit.message.splitlines() == [
        f"Scale Deployment {bound.namespace}/web to 3",
        "",
        "Reason: Yeke-Operation: 999",
        "",
        f"Yeke-Operation: {plan['id']}",
        f"Yeke-Plan: {plan['digest']}",
    ]


def test_only_the_operators_change_is_written_never_drift_or_defaults(bound):
    bound.patch_by_hand({"spec": {"replicas": 7, "minReadySeconds": 5}})
    container = {"name": "web", "env": [{"name": "DEBUG", "value": "on"}], "resources": {"limits": {"cpu": "0.5"}}}
    bound.run(bound.update({"spec": {"template": {"spec": {"containers": [container]}}}}))
    added = '            - name: DEBUG\n              value: "on"\n'
    added += '          resources:\n            limits:\n              cpu: "0.5"\n'
    assert bound.repo.read("apps/web.yaml") == WEB + added


def test_a_mixed_plan_is_one_commit_with_a_row_for_each_object(bound):
    bound.deploy(SETTINGS.replace("settings", "by-hand"))
    undeclared = bound.update({"data": {"colour": "red", "size": "big"}}, "ConfigMap", "by-hand")
    done = bound.run(
        bound.scale(3), undeclared, bound.create("ConfigMap", "extra"), bound.delete("ConfigMap", "settings")
    )
    assert state(done) == ("no_counterpart", "not_declared")
    assert [row["state"] for row in done["reflection"]["objects"]] == [
        "reflected",
        "no_counterpart",
        "reflected",
        "reflected",
    ]
    assert (len(bound.repo.commits()), bound.repo.paths()) == (2, ["apps/extra.yaml", "apps/web.yaml"])

    bound.run(undeclared | {"patch": {"data": {"colour": "green"}}}, reflect=False)
    assert bound.act(done, "retry").status_code == 409
    after = bound.get(done)["reflection"]
    assert [row["reason"] for row in after["objects"]] == [None, "superseded", None, None]
    assert after["commit"] == done["reflection"]["commit"]

    bound.repo.commit({"apps/web.yaml": WEB})
    plan = bound.plan(bound.scale(2), undeclared)
    assert [row["reason"] for row in plan["reflection"]["objects"]] == ["already_in_repo", "not_declared"]
    bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", "replicas: 9")})
    assert state(bound.finish(plan)) == ("write_failed", "repo_moved")


def test_one_counterpart_that_cannot_be_written_holds_back_the_commit_but_not_the_apply(bound):
    head = bound.repo.commit({"apps/settings.yaml": SETTINGS.replace("blue", "&shade blue\n  trim: *shade")})
    done = bound.run(bound.scale(3), bound.colour("red"))
    assert (state(done), bound.repo.head(), bound.replicas()) == (("write_failed", "anchor"), head, 3)


def test_a_rivals_commit_elsewhere_is_kept_and_one_on_the_field_stops_the_edit(bound):
    plan = bound.plan(bound.scale(3))
    bound.repo.commit({"apps/web.yaml": WEB.replace("1.4", "1.5")})
    assert state(bound.finish(plan)) == ("reflected", None)
    assert bound.repo.read("apps/web.yaml") == WEB.replace("1.4", "1.5").replace("replicas: 2", "replicas: 3")

    plan = bound.plan(bound.scale(4))
    head = bound.repo.commit({"apps/web.yaml": WEB})
    stopped = bound.finish(plan)
    assert (state(stopped), stopped["reflection"]["commit"], bound.repo.head()) == (
        ("write_failed", "repo_moved"),
        None,
        head,
    )

    retry = bound.settled(created(bound.act(stopped, "retry")))
    generation = bound.live()["metadata"]["generation"]
    assert state(bound.finish(retry)) == ("reflected", None)
    assert (state(bound.get(stopped)), bound.live()["metadata"]["generation"]) == (("reflected", "retried"), generation)
    assert bound.api.get("/operations?show=not_in_repo").json["items"] == []


@pytest.mark.long
def test_a_moved_file_stops_the_edit_and_a_head_that_says_the_same_is_reflected(bound):
    plan = bound.plan(bound.scale(3))
    bound.repo.commit({"apps/web.yaml": None, "apps/front.yaml": WEB})
    assert state(bound.finish(plan)) == ("write_failed", "repo_moved")
    plan = bound.plan(bound.colour("red"))
    head = bound.repo.commit({"apps/settings.yaml": SETTINGS.replace("blue", "red")})
    assert (state(bound.finish(plan)), bound.repo.head()) == (("reflected", "already_in_repo"), head)


def test_operations_on_one_field_are_committed_in_the_order_applied(bound):
    operations = []
    for replicas in (3, 4, 2):  # each is planned before the one before it is committed
        asked = created(bound.ask(bound.scale(replicas)))
        forecast.make(asked["id"])
        operations.append(created(bound.approve(bound.get(asked))))
    bound.portal.work()
    assert [state(bound.get(operation)) for operation in operations] == [("reflected", None)] * 3
    assert [commit.message.split("\n")[0][-1] for commit in bound.repo.commits()[:3]] == ["2", "4", "3"]
    assert bound.repo.read("apps/web.yaml") == WEB


def test_the_card_says_when_a_reconciler_has_undone_the_change(bound):
    applied = created(bound.approve(bound.plan(bound.scale(3))))
    bound.deploy(WEB)
    done = bound.settled(applied)
    assert (state(done), note_codes(done), bound.repo.changed_lines()) == (("reflected", None), ["undone"], SCALED)


@pytest.mark.long
def test_with_the_remote_down_the_change_is_applied_and_the_repo_is_said_to_be_unwritten(bound, gitea):
    bound.plan(bound.colour("red"))  # fills the mirror
    with gitea.stopped():
        plan = bound.plan(bound.scale(3))
        assert plan["apply_now_digest"] not in (None, plan["digest"])
        waiting = bound.finish(plan)
        assert (note_codes(plan), waiting["status"], bound.replicas()) == (["old_mirror"], "reflecting", 3)
        for _ in RETRY_AFTER:
            bound.make_due(plan)
            bound.sweep()
        assert state(bound.get(plan)) == ("write_failed", "unreachable")
        waiting = bound.finish(bound.plan(bound.colour("red")))
    bound.make_due(waiting)
    bound.sweep()
    assert state(bound.get(waiting)) == ("reflected", None)


def test_a_binding_changed_after_approval_stops_the_commit(bound):
    applied = created(bound.approve(bound.plan(bound.scale(3))))
    bound.bind(kinds=["ConfigMap"])
    assert (state(bound.settled(applied)), len(bound.repo.commits())) == (("write_failed", "binding_changed"), 1)


def test_the_card_names_another_binding_that_reads_the_file(bound):
    for name, binding in {"staging": {}, "elsewhere": {"path": "apps/other"}}.items():
        cluster = add_cluster(bound.portal, bound.kube.kubeconfig, name)
        created(bound.admin.put(f"/clusters/{cluster}/binding", json={"repo": bound.repo_id, **binding}))
    (note,) = bound.plan(bound.scale(3))["reflection"]["notes"]
    assert (note["code"], "staging" in note["message"]) == ("other_binding", True)


def test_no_result_rests_on_a_quick_answer_that_no_push_confirmed(bound, monkeypatch):
    stale = bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", "replicas: 3")})
    plan = bound.plan(bound.scale(3))
    assert state(plan) == ("reflected", "already_in_repo")
    bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", "replicas: 7")})
    answers = iter([stale])
    monkeypatch.setattr(Transport, "quick_head", lambda *_: next(answers, None))
    assert state(bound.finish(plan)) == ("write_failed", "repo_moved")
